"""The text embeddings that ship with tagwell, so that tagging needs no text encoder: the vocabulary's, and the tags'.

After changing a text file here, or a backbone's prompts, run: python -m tagwell.model.zeroshot.shipped
"""

import functools
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

import numpy as np

from tagwell.model.backbones.registry import BACKBONES, require_zero_shot, zero_shot_spec
from tagwell.model.zeroshot import builtin
from tagwell.model.zeroshot.prompts import to_phrase
from tagwell.model.zeroshot.tag_file import read_tag_file
from tagwell.model.zeroshot.translation import parallel_words
from tagwell.model.zeroshot.vocabulary import read_vocabulary


@functools.cache
def shipped_embeddings(backbone: str) -> Mapping[str, np.ndarray]:
    """By phrase, in float16."""
    with np.load(_path(backbone)) as stored:
        return dict(zip(stored["phrases"].tolist(), stored["embeddings"], strict=True))


def phrases_to_ship(backbone: str) -> list[str]:
    tags = read_tag_file(builtin.TAG_FILE) if backbone == builtin.BACKBONE else []
    parallel = parallel_words() if require_zero_shot(backbone, "Embedding words").is_multilingual else []
    return sorted({*read_vocabulary()[0], *chain(*parallel), *(to_phrase(tag.description or tag.name) for tag in tags)})


def _path(backbone: str) -> Path:
    return Path(__file__).with_name(f"embeddings-{backbone}.npz")


def _write_all() -> None:
    from tagwell.model.zeroshot.torch_text_encoder import TorchTextEncoder

    for backbone in filter(zero_shot_spec, BACKBONES):
        phrases = phrases_to_ship(backbone)
        np.savez_compressed(_path(backbone), phrases=phrases, embeddings=TorchTextEncoder(backbone).embed(phrases))


if __name__ == "__main__":
    _write_all()
