"""The text encoder without PyTorch, for searches and for tags that a model lacks. It is compiled at first need."""

import functools
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tagwell.core.child_process import has_pytorch, run_child
from tagwell.core.settings import Settings
from tagwell.model.runtime.compiled_cache import TextEncoderFiles, text_encoder_files
from tagwell.model.runtime.onnx_encoder import open_session
from tagwell.model.zeroshot.prompts import Prompts

CACHED_PROMPTS = 1024  # of 4 KB at most


def is_available(backbone: str, settings: Settings) -> bool:
    """A deployment has no PyTorch, and so only what was compiled when it was built."""
    return text_encoder_files(settings.cache, backbone).network.exists() or has_pytorch()


def prepare_text_encoder(backbone: str, settings: Settings) -> TextEncoderFiles:
    if not (files := text_encoder_files(settings.cache, backbone)).network.exists():
        run_child("tagwell.model.compile.text_encoder", settings, backbone)
    return files


class _Parts(NamedTuple):
    prompts: Prompts
    token_table: np.ndarray
    session: Any


class OnnxTextEncoder:
    """It loads at first use, and is safe to share between threads."""

    def __init__(self, backbone: str, settings: Settings) -> None:
        self._backbone, self._settings = backbone, settings
        self._parts: _Parts | None = None
        self._loading = threading.Lock()
        self._run = functools.lru_cache(CACHED_PROMPTS)(self._encode)

    def embed(self, phrases: Sequence[str]) -> np.ndarray:
        """As `TorchTextEncoder.embed`."""
        prompts = self._load().prompts
        return prompts.ensemble(np.stack([self._run(tuple(tokens)) for tokens in prompts.tokens(phrases)]))

    def is_word(self, word: str) -> bool:
        """Whether the tokenizer has it whole, as it has the common words of its languages and few misspellings."""
        return self._load().prompts.is_one_token(word)

    def _load(self) -> _Parts:
        with self._loading:
            if not self._parts:
                files = prepare_text_encoder(self._backbone, self._settings)
                prompts, table = Prompts(self._backbone, files.tokenizer), np.load(files.token_table, mmap_mode="r")
                self._parts = _Parts(prompts, table, open_session(files.network, self._settings.threads))
            return self._parts

    def _encode(self, tokens: tuple[int, ...]) -> np.ndarray:
        _, table, session = self._load()
        return session.run(None, {"token_embeddings": table[None, list(tokens)].astype(np.float32)})[0][0]


def text_encoder(backbone: str, settings: Settings) -> OnnxTextEncoder:
    """One for the whole process, since it takes hundreds of megabytes."""
    with _creating:
        return _shared(backbone, settings.cache, settings.threads)


_creating = threading.Lock()


@functools.lru_cache(2)  # a library that is changing its model has two backbones
def _shared(backbone: str, cache: Path, threads: int) -> OnnxTextEncoder:
    return OnnxTextEncoder(backbone, Settings.read(cache=cache, threads=threads))
