"""The text embeddings that ship with tagwell, so that tagging needs no text encoder. `write_shipped` makes them."""

import functools
from collections.abc import Mapping
from pathlib import Path

import numpy as np

# A search that is near their mean describes nothing.
GIBBERISH = ("blarg snorf", "wxkqj", "fnord zib", "hjkl uiop", "vrembo", "glorptastic", "aaaa bbb", "kfjdls qpwo")


def shipped_path(backbone: str) -> Path:
    return Path(__file__).with_name(f"embeddings-{backbone}.npz")


@functools.cache
def shipped_embeddings(backbone: str) -> Mapping[str, np.ndarray]:
    """By phrase, in float16."""
    with np.load(shipped_path(backbone)) as stored:
        return dict(zip(stored["phrases"].tolist(), stored["embeddings"], strict=True))
