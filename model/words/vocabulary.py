"""The fixed words that every tag is compared with."""

from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import shortest_path

FILE = Path(__file__).with_name("vocabulary.txt")


def read_vocabulary() -> tuple[list[str], np.ndarray]:
    """The words, and which are kinds of which, as `Prior.kinds`."""
    index: dict[str, int] = {}
    links = []
    for line in FILE.read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            broad, _, narrow = line.rpartition(": ")
            columns = [index.setdefault(word, len(index)) for word in narrow.split(", ")]
            if broad:
                links.append((index.setdefault(broad, len(index)), columns))
    direct = np.zeros((len(index), len(index)))
    for row, columns in links:
        direct[row, columns] = 1
    return list(index), np.isfinite(shortest_path(direct))
