"""The cache of checkpoints that are compiled for the CPU.

The head is a NumPy file, which names the feature space of its ONNX encoder. Checkpoints in one space share the encoder.
"""

import json
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tagwell.core.settings import Settings
from tagwell.media import decode
from tagwell.model.head import Head
from tagwell.model.runtime.encoder import LoadedModel
from tagwell.model.runtime.onnx_encoder import OnnxEncoder

# Raise it when compiling changes, so that caches are made again.
VERSION = 4


class TextEncoderFiles(NamedTuple):
    tokenizer: Path
    token_table: Path  # float16 (tokens, width)
    network: Path  # from rows of that table to the embedding


def _folder(cache: Path) -> Path:
    return cache / f"compiled-{VERSION}.{decode.VERSION}"


def encoder_path(settings: Settings, space: str) -> Path:
    return _folder(settings.cache) / f"encoder-{space}-{settings.precision}.onnx"


def text_encoder_files(cache: Path, backbone: str) -> TextEncoderFiles:
    return TextEncoderFiles(*(_folder(cache) / f"text-{backbone}.{suffix}" for suffix in ("json", "npy", "onnx")))


def head_path(cache: Path, key: str) -> Path:
    return _folder(cache) / f"head-{key}.npz"


def write_head(path: Path, head: Head, backbone: str, space: str, training: dict[str, Any]) -> None:
    metadata = json.dumps(head.metadata() | {"backbone": backbone, "space": space, "training": training})
    np.savez(path, allow_pickle=False, about=np.frombuffer(metadata.encode(), np.uint8), **head.to_arrays())


def load_compiled(settings: Settings, key: str, threads: int) -> LoadedModel | None:
    """None if a part is missing, or the head is damaged."""
    try:
        with head_path(settings.cache, key).open("rb") as file, np.load(file) as arrays:
            metadata = json.loads(arrays["about"].tobytes())
            head = Head.from_parts(metadata, arrays)
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
        return None
    if not (path := encoder_path(settings, metadata["space"])).exists():
        return None
    return LoadedModel(OnnxEncoder(path, threads), head, metadata["backbone"], metadata["training"])
