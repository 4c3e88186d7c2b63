"""Whether two images are one picture, at another size, quality or central crop."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from tagwell.model.features import Features, unit
from tagwell.model.previews import preview

SIDE = 24
LEAST_COSINE = 0.7  # a quick first test, which nearly all pairs of different pictures fail
MOST_DIFFERENCE = 0.13  # of their pixels, against their contrast


@dataclass(frozen=True, eq=False)
class Likeness:
    embedding: np.ndarray
    thumbnail: Image.Image

    @classmethod
    def of(cls, picture: Image.Image, features: Features) -> "Likeness":
        return cls(unit(features.embedding), preview(picture, 5 * SIDE))

    def matches(self, other: "Likeness") -> bool:
        if self.embedding @ other.embedding < LEAST_COSINE:
            return False
        return _is_crop(self.thumbnail, other.thumbnail) or _is_crop(other.thumbnail, self.thumbnail)


def _is_crop(part: Image.Image, whole: Image.Image) -> bool:
    pair = (part, ImageOps.fit(whole, part.size, Image.Resampling.BILINEAR))
    first, second = (np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR), np.float32) for image in pair)
    contrast = np.abs(first - first.mean(axis=(0, 1))).mean()
    return bool(np.abs(first - second).mean() <= MOST_DIFFERENCE * contrast)
