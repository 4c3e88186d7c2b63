"""The fixed vocabulary: the other classes in each tag's softmax."""

import functools
from pathlib import Path

import numpy as np

FILE = Path(__file__).with_name("vocabulary.txt")


@functools.cache
def vocabulary_words() -> tuple[str, ...]:
    return tuple(read_vocabulary()[0])


def read_vocabulary() -> tuple[list[str], np.ndarray]:
    """The words, and their hierarchy as `Prior.kinds`."""
    index: dict[str, int] = {}
    links = []
    for line in FILE.read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            broad, _, narrow = line.rpartition(": ")
            columns = [index.setdefault(word, len(index)) for word in narrow.split(", ")]
            if broad:
                links.append((index.setdefault(broad, len(index)), columns))
    kinds = np.eye(len(index), dtype=bool)
    for row, columns in links:
        kinds[row, columns] = True
    for word in range(len(index)):  # the transitive closure
        kinds[kinds[:, word]] |= kinds[word]
    return list(index), kinds
