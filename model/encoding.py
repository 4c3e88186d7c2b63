"""From a decoded picture to its features."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from PIL import Image

from tagwell.model.backbones import Preprocessing
from tagwell.model.decode import Decoder, Source
from tagwell.model.errors import PhotoError
from tagwell.model.features import Features, is_blank


class Encoder(Protocol):
    space: str
    preprocessing: Preprocessing
    precision: str
    batch_size: int

    def run(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `Network.forward`, for up to `batch_size` photos. Safe to call from several threads."""


def to_pixels(picture: Image.Image, preprocessing: Preprocessing) -> np.ndarray:
    side, method = preprocessing.size, Image.Resampling[preprocessing.resample.upper()]
    if not preprocessing.keep_aspect:
        return np.asarray(picture.resize((side, side), method))
    left, top, right, bottom = (round(side * share) for share in place_in_square(picture.size))
    small = picture.resize((max(1, right - left), max(1, bottom - top)), method)
    # Padding would make a picture of one colour look as if it showed something.
    colour = (
        small.getpixel((0, 0)) if is_blank(np.asarray(small)) else tuple(round(255 * m) for m in preprocessing.mean)
    )
    square = Image.new("RGB", (side, side), colour)
    square.paste(small, (left, top))
    return np.asarray(square)


def place_in_square(size: tuple[int, int]) -> tuple[float, float, float, float]:
    """The box of a padded picture, in shares of the square's side."""
    left, top = ((1 - length / max(size)) / 2 for length in size)
    return left, top, 1 - left, 1 - top


def picture_or_error(decoder: Decoder, source: Source, size: int) -> Image.Image | PhotoError:
    try:
        return decoder.decode(source, size)
    except PhotoError as error:
        return type(error)(*error.args)  # without its traceback, which holds the half-read picture


def encode(encoder: Encoder, pixels: Sequence[np.ndarray]) -> list[Features]:
    if not pixels:
        return []
    return [Features.from_network(*outputs) for outputs in zip(pixels, *encoder.run(np.stack(pixels)), strict=True)]
