"""Which classes a single-label model takes for which, and how to lay that out so that it can be read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagwell.train.report.findings import Scored


@dataclass(frozen=True)
class Confusion:
    """A cell of the matrix that is not zero."""

    actual: str
    predicted: str
    photos: int


@dataclass(frozen=True)
class Matrix:
    classes: list[str]
    counts: list[list[int]]  # a row for each actual class
    elsewhere: list[int]  # of each row's photos, those that were given a class that is not shown

    @property
    def totals(self) -> list[int]:
        return [sum(row) + rest for row, rest in zip(self.counts, self.elsewhere, strict=True)]


def count_confusions(scored: Scored) -> list[Confusion]:
    """The most frequent first. A blank picture gets no class, and is in no cell."""
    rows, predicted = np.nonzero(scored.given())
    cells = Counter(zip(scored.dataset.labels[rows].argmax(axis=1).tolist(), predicted.tolist(), strict=True))
    tags = scored.dataset.tags
    return [Confusion(tags[actual], tags[said], count) for (actual, said), count in cells.most_common()]


def matrix(classes: Sequence[str], confusions: Sequence[Confusion], most: int) -> Matrix:
    """Of more than `most` classes it keeps the most confused, and sets those that are confused side by side."""
    shown = list(classes)
    if len(classes) > most:
        families: dict[str, tuple[str, ...]] = {}
        for cell in confusions:
            if cell.actual != cell.predicted and len(families.keys() | {cell.actual, cell.predicted}) <= most:
                joined = [*families.get(cell.actual, [cell.actual]), *families.get(cell.predicted, [cell.predicted])]
                families |= dict.fromkeys(joined, tuple(dict.fromkeys(joined)))
        shown = list(dict.fromkeys(name for family in families.values() for name in family))
    place = {name: index for index, name in enumerate(shown)}
    counts = np.zeros((len(shown), len(shown) + 1), int)
    for cell in confusions:
        if cell.actual in place:
            counts[place[cell.actual], place.get(cell.predicted, -1)] += cell.photos
    return Matrix(shown, counts[:, :-1].tolist(), counts[:, -1].tolist())
