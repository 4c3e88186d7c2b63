"""Embeds the vocabulary and the built-in tags. Run it after changing a text file here, or a backbone's prompts.

python -m tagwell.model.zeroshot.write_shipped
"""

from itertools import chain

import numpy as np

from tagwell.model.backbones.registry import BACKBONES, require_zero_shot, zero_shot_spec
from tagwell.model.zeroshot import appeal, builtin
from tagwell.model.zeroshot.prompts import to_phrase
from tagwell.model.zeroshot.shipped import GIBBERISH, shipped_path
from tagwell.model.zeroshot.tag_file import read_tag_file
from tagwell.model.zeroshot.torch_text_encoder import TorchTextEncoder
from tagwell.model.zeroshot.translation import parallel_words
from tagwell.model.zeroshot.vocabulary import read_vocabulary


def phrases_to_ship(backbone: str) -> list[str]:
    tags = read_tag_file(builtin.TAG_FILE) if backbone == builtin.BACKBONE else []
    parallel = parallel_words() if require_zero_shot(backbone, "Embedding words").is_multilingual else []
    return sorted(
        {
            *read_vocabulary()[0],
            *GIBBERISH,
            *appeal.PHRASES,
            *chain(*parallel),
            *(to_phrase(tag.description or tag.name) for tag in tags),
        }
    )


def main() -> None:
    for backbone in filter(zero_shot_spec, BACKBONES):
        phrases = phrases_to_ship(backbone)
        embeddings = TorchTextEncoder(backbone).embed(phrases)
        np.savez_compressed(shipped_path(backbone), phrases=phrases, embeddings=embeddings)


if __name__ == "__main__":
    main()
