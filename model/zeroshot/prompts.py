"""Prompt ensembling: a tag's words go into a few prompts, whose embeddings are averaged."""

import re
import string
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tagwell.model.backbones.hub import download
from tagwell.model.backbones.registry import BACKBONES, require_zero_shot
from tagwell.model.features import l2_normalize


def download_tokenizer(backbone: str) -> Path:
    return download(BACKBONES[backbone], "tokenizer.json")


class Prompts:
    def __init__(self, backbone: str, tokenizer: Path) -> None:
        from tokenizers import Tokenizer  # a deployment has it only with the text encoder

        self.spec = require_zero_shot(backbone, "Making tags from words")
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()

    def tokens(self, phrases: Sequence[str]) -> list[list[int]]:
        return [self._tokenize(prompt.format(phrase)) for phrase in phrases for prompt in self.spec.prompts]

    def first_prompt_tokens(self, phrase: str) -> list[int]:
        return self._tokenize(self.spec.prompts[0].format(phrase))

    def is_one_token(self, word: str) -> bool:
        return len(self._tokenizer.encode(f"the {word}").ids) == len(self._tokenizer.encode("the dog").ids)

    def ensemble(self, embeddings: np.ndarray) -> np.ndarray:
        """From an embedding for each prompt to their mean for each phrase, in float16."""
        by_phrase = l2_normalize(embeddings).reshape(-1, len(self.spec.prompts), embeddings.shape[1])
        return l2_normalize(by_phrase.mean(axis=1)).astype(np.float16)

    def _tokenize(self, text: str) -> list[int]:
        if self.spec.strips_punctuation:
            text = text.translate(str.maketrans("", "", string.punctuation))
        *tokens, end = self._tokenizer.encode(text).ids
        tokens = [*tokens[: self.spec.context_length - 1], end]
        return tokens + [0] * (self.spec.context_length - len(tokens)) * self.spec.pads_to_context


def to_phrase(phrase: str) -> str:
    """Separate the words of "Blond_Hair" and "HotDog", and drop an article, since the prompts have their own."""
    spaced = re.sub(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", phrase)
    return re.sub(r"^(an?|the) +", "", spaced.lower()).rstrip(".")
