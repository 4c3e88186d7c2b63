"""A tag's words as the tokens of a few prompts, whose embeddings are then merged."""

import re
import string
from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from tagwell.model.backbones import BACKBONES, download, require_words
from tagwell.model.features import unit

CLIP_CONTEXT = 77
SIGLIP_CONTEXT = 64


class Prompts:
    def __init__(self, backbone: str) -> None:
        self._prompts = require_words(backbone, "Making tags from words").prompts
        self._tokenizer = Tokenizer.from_file(str(download(BACKBONES[backbone].repository, "tokenizer.json"))).compile()
        self._tokens = self._siglip_tokens if backbone == "siglip2" else self._clip_tokens

    def tokens(self, phrases: Sequence[str]) -> list[list[int]]:
        return [self._tokens(prompt.format(phrase)) for phrase in phrases for prompt in self._prompts]

    def first_tokens(self, phrase: str) -> list[int]:
        return self._tokens(self._prompts[0].format(phrase))

    def merged(self, embeddings: np.ndarray) -> np.ndarray:
        """From an embedding for each prompt to one in float16 for each phrase."""
        by_phrase = unit(embeddings).reshape(-1, len(self._prompts), embeddings.shape[1])
        return unit(by_phrase.mean(axis=1)).astype(np.float16)

    def _clip_tokens(self, text: str) -> list[int]:
        *tokens, end = self._tokenizer.encode(text).ids
        return [*tokens[: CLIP_CONTEXT - 1], end]

    def _siglip_tokens(self, text: str) -> list[int]:
        """It learned from text with no punctuation, padded to one length."""
        *tokens, end = self._tokenizer.encode(text.translate(str.maketrans("", "", string.punctuation))).ids
        return [*tokens[: SIGLIP_CONTEXT - 1], end, *[0] * (SIGLIP_CONTEXT - 1 - len(tokens))]


def as_words(phrase: str) -> str:
    """Part the words of "Blond_Hair" and "HotDog", and drop an article, which the prompts bring."""
    spaced = re.sub(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", phrase)
    return re.sub(r"^(an?|the) +", "", spaced.lower()).rstrip(".")
