"""From a decoded picture to its features."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from PIL import Image

from tagwell.model.backbones import Preprocessing
from tagwell.model.decode import Decoder, Source
from tagwell.model.errors import PhotoError
from tagwell.model.features import Features


class Encoder(Protocol):
    space: str
    preprocessing: Preprocessing
    precision: str
    batch_size: int

    def run(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `Network.forward`, for up to `batch_size` photos. Safe to call from several threads."""


def to_pixels(picture: Image.Image, preprocessing: Preprocessing) -> np.ndarray:
    square = (preprocessing.size, preprocessing.size)
    return np.asarray(picture.resize(square, Image.Resampling[preprocessing.resample.upper()]))


def picture_or_error(decoder: Decoder, source: Source, size: int) -> Image.Image | PhotoError:
    try:
        return decoder.decode(source, size)
    except PhotoError as error:
        return type(error)(*error.args)  # without its traceback, which holds the half-read picture


def encode(encoder: Encoder, pixels: Sequence[np.ndarray]) -> list[Features]:
    if not pixels:
        return []
    return [Features.from_network(*outputs) for outputs in zip(pixels, *encoder.run(np.stack(pixels)), strict=True)]
