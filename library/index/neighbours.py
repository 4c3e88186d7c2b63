"""Finding pairs of similar vectors without comparing all with all: SimHash, and sorted neighbourhoods (Charikar, 2002).

Signatures are sorted from each of their bytes on, and each is compared with those that land next to it.
"""

import functools
import math
from collections.abc import Iterable

import numpy as np

BITS = 256
WINDOW = 8  # on each side, in each order
NEIGHBOURS = 4  # that are kept for each vector


def simhash(vectors: np.ndarray) -> np.ndarray:
    """uint8 (vectors, BITS / 8). The share of bits in which two differ estimates their angle."""
    return np.packbits(vectors @ _hyperplanes(vectors.shape[1]) > 0, axis=1)


def near_pairs(
    signatures: np.ndarray, asked: np.ndarray, min_cosine: float, orders: Iterable[np.ndarray] = ()
) -> np.ndarray:
    """(pairs, 2): the nearest rows to each in the mask `asked`. Similar rows also adjoin in the `orders`."""
    words, wrapped = np.ascontiguousarray(signatures).view("u8"), np.hstack([signatures, signatures[:, :8]])
    keys = (np.ascontiguousarray(wrapped[:, start : start + 8]).view(">u8")[:, 0] for start in range(BITS // 8))
    steps, found = np.r_[-WINDOW:0, 1 : WINDOW + 1], []
    for order in [*orders, *(np.argsort(key).astype(np.int32) for key in keys)]:
        places = np.flatnonzero(asked[order])
        ones, others = order[places], order.take(places[:, None] + steps, mode="wrap")
        mine = words[ones]
        distances = np.stack(
            [np.bitwise_count(mine ^ words[other]).sum(axis=1, dtype=np.int16) for other in others.T], 1
        )
        distances[others == ones[:, None]] = BITS
        # The nearest on each side, or two pairs of a burst could each find only one another.
        for side in (slice(WINDOW), slice(WINDOW, None)):
            best = np.arange(len(ones)), distances[:, side].argmin(axis=1)
            is_near = distances[:, side][best] <= BITS * math.acos(min_cosine) / math.pi
            row, distance, other = (
                part[is_near].astype(np.int64) for part in (ones, distances[:, side][best], others[:, side][best])
            )
            found.append((row * BITS + distance) * len(words) + other)
        found = [_nearest(np.concatenate(found), len(words))]
    return np.column_stack([found[0] // (BITS * len(words)), found[0] % len(words)])


def _nearest(coded: np.ndarray, count: int) -> np.ndarray:
    """Each number holds a row, a distance and another row, so that they sort in that order."""
    coded = np.unique(coded)
    rows = coded // (BITS * count)
    return coded[np.arange(len(coded)) - np.searchsorted(rows, rows) < NEIGHBOURS]


@functools.cache
def _hyperplanes(length: int) -> np.ndarray:
    # Signatures are stored, and only NumPy's legacy generator promises the same numbers in every version.
    return np.random.RandomState(0).standard_normal((length, BITS)).astype(np.float32)
