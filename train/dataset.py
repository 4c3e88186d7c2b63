"""Labelled photos, whatever file or folder they were read from."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

YES, NO, UNKNOWN = 1, 0, -1


@dataclass(frozen=True)
class Example:
    photo: Path
    place: str  # where the user wrote it, for messages: 'labels.csv, row 12: "IMG_7"'


@dataclass(frozen=True, eq=False)
class Dataset:
    tags: tuple[str, ...]
    examples: tuple[Example, ...]
    labels: np.ndarray  # int8 (examples, tags): YES, NO or UNKNOWN
    problems: tuple[str, ...] = ()

    def keeping(self, rows: list[int], problems: list[str]) -> "Dataset":
        examples = tuple(self.examples[row] for row in rows)
        return replace(self, examples=examples, labels=self.labels[rows], problems=(*self.problems, *problems))
