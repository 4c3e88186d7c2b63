"""CLIP's text tower: from a few words to an embedding that can be compared with a photo's."""

import itertools
import re
from collections.abc import Sequence

import numpy as np
import torch
from open_clip.transformer import QuickGELU, TextTransformer
from safetensors.torch import load_file
from tokenizers import Tokenizer

from tagwell.model.backbones import BackboneSource, download
from tagwell.model.features import unit

PROMPTS = ("a photo of a {}.", "there is a {} in the scene.", "a photo with a {} in it.", "{}")
CONTEXT_LENGTH = 77
BATCH_SIZE = 64


class TextEncoder:
    def __init__(self, source: BackboneSource) -> None:
        self._tokenizer = Tokenizer.from_file(str(download(source.repository, "tokenizer.json"))).compile()
        weights = load_file(download(source.repository, source.weights_file))
        self._tower = TextTransformer(output_dim=weights["text_projection"].shape[1], act_layer=QuickGELU).eval()
        self._tower.load_state_dict({key: weights[key] for key in self._tower.state_dict()})

    @torch.inference_mode()
    def embed(self, phrases: Sequence[str]) -> np.ndarray:
        """float16 (phrases, embedding)"""
        prompts = [self._tokens(prompt.format(phrase)) for phrase in phrases for prompt in PROMPTS]
        embeddings = np.empty((len(prompts), self._tower.output_dim), np.float32)
        # Prompts of one length go together. Padding them to the full context would cost seven times the work.
        by_length = sorted(range(len(prompts)), key=lambda index: len(prompts[index]))
        for _, group in itertools.groupby(by_length, key=lambda index: len(prompts[index])):
            while batch := list(itertools.islice(group, BATCH_SIZE)):
                embeddings[batch] = self._tower(torch.tensor([prompts[index] for index in batch])).numpy()
        return unit(unit(embeddings).reshape(len(phrases), len(PROMPTS), -1).mean(axis=1)).astype(np.float16)

    def _tokens(self, text: str) -> list[int]:
        *tokens, end = self._tokenizer.encode(text).ids
        return [*tokens[: CONTEXT_LENGTH - 1], end]


def as_words(phrase: str) -> str:
    """Part the words of "Blond_Hair" and "HotDog", and drop an article, which the prompts bring."""
    spaced = re.sub(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", phrase)
    return re.sub(r"^(an?|the) +", "", spaced.lower()).rstrip(".")
