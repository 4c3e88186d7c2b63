"""How good each photo is, and which stack it is in, as arrays over the photos' numbers."""

import sqlite3
from dataclasses import dataclass

import numpy as np

from tagwell.library.db.photos import read_qualities
from tagwell.library.db.stacks import read_stacks
from tagwell.media.quality import technical_score

# On the scale of `technical_score`, where a plain fault costs about 2.
STARS = {-1: -10, 1: -0.5, 2: 0, 3: 1, 4: 2, 5: 3}  # -1 is for a photo that its owner has rejected
FAVOURITE = 3
DOCUMENT = -3


@dataclass(frozen=True, eq=False)
class QualityIndex:
    stack: np.ndarray  # photos of one stack have one number
    sharpness: np.ndarray
    technical: np.ndarray  # with the owner's stars
    appeal: np.ndarray  # of what it shows

    @classmethod
    def read(cls, database: sqlite3.Connection, pixels: np.ndarray, rating: np.ndarray) -> "QualityIndex":
        """A photo that has not been analysed yet counts as an average one."""
        size = len(pixels)
        measured, stacked = (rows[rows["photo"] < size] for rows in (read_qualities(database), read_stacks(database)))
        sharpness, exposure = (_filled(size, measured["photo"], measured[name]) for name in ("sharpness", "exposure"))
        megapixels = _filled(size, np.flatnonzero(pixels), pixels[pixels > 0] / 1e6, 1)
        stars = sum(worth * (rating == count) for count, worth in STARS.items())
        stack = np.arange(size)
        stack[stacked["photo"]] = stacked["stack"]
        appeal = _filled(size, stacked["photo"], stacked["appeal"] + DOCUMENT * stacked["is_document"])
        return cls(stack, sharpness, technical_score(sharpness, exposure, megapixels) + stars, appeal)

    def overall(self, favourites: np.ndarray) -> np.ndarray:
        return self.technical + self.appeal + FAVOURITE * favourites

    def tops(self, photos: np.ndarray, favourites: np.ndarray) -> np.ndarray:
        """For each of these photos, the best of them in its stack. Appeal does not count: they show the same."""
        sizes, tops = np.bincount(stacks := self.stack[photos]), photos.copy()
        shared = photos[is_shared := sizes[stacks] > 1]
        best_first = shared[np.lexsort((shared, -self.technical[shared], ~favourites[shared]))]
        distinct, firsts = np.unique(self.stack[best_first], return_index=True)
        tops[is_shared] = best_first[firsts][np.searchsorted(distinct, stacks[is_shared])]
        return tops


def _filled(size: int, photos: np.ndarray, values: np.ndarray, default: float = 0) -> np.ndarray:
    filled = np.full(size, np.median(values) if len(values) else default, np.float32)
    filled[photos] = values
    return filled
