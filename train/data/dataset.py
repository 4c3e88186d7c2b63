"""Labelled photos, whatever file or folder they were read from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

YES, NO, UNKNOWN = 1, 0, -1
MOST_BAD = 0.5  # of the photos. With more missing or broken, the folder must be wrong.
ROW_FOR_EACH_ANSWER = "a row for each answer"
Split = Literal["train", "valid", "test"]


@dataclass(frozen=True)
class Problem:
    kind: str  # a heading, such as "Missing photos"
    text: str


@dataclass(frozen=True)
class Example:
    photo: Path
    place: str  # where the user wrote it, for messages: 'labels.csv, row 12: "IMG_7"'
    split: Split = "train"


@dataclass(frozen=True, eq=False)
class Dataset:
    tags: tuple[str, ...]
    examples: tuple[Example, ...]
    labels: np.ndarray  # int8 (examples, tags): YES, NO or UNKNOWN
    layout: str = ""  # how it was read, in words
    # Each row says all there is about its photo, or gives it one tag among others, or names its class. A photo in
    # several classes is a conflict if that is rare, and otherwise shows that the classes are tags.
    rows_give: Literal["everything", "a tag", "a class"] = "everything"
    problems: tuple[Problem, ...] = ()
    from_folders: bool = False

    @property
    def spells_out_noes(self) -> bool:
        """Otherwise, where a row gives one tag, its noes only mean that it is about another."""
        return self.layout.startswith(ROW_FOR_EACH_ANSWER)

    def keeping(self, rows: Sequence[int], problems: Iterable[Problem] = ()) -> "Dataset":
        examples = tuple(self.examples[row] for row in rows)
        return replace(self, examples=examples, labels=self.labels[list(rows)], problems=(*self.problems, *problems))

    def rows_in(self, *splits: Split) -> list[int]:
        return [row for row, example in enumerate(self.examples) if example.split in splits]

    @property
    def counts(self) -> dict[str, int]:
        return dict(zip(self.tags, (self.labels == YES).sum(axis=0).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Labels:
    """What one layout makes of a table: a row of labels for each of its rows."""

    tags: tuple[str, ...]
    values: np.ndarray
    layout: str
    rows_give: Literal["everything", "a tag", "a class"] = "everything"
    problems: tuple[Problem, ...] = ()


def sample(names: Sequence[object], most: int = 5) -> str:
    """The first few of a list, for a message."""
    return ", ".join(map(str, names[:most])) + (f" and {len(names) - most} more" if len(names) > most else "")


def by_kind(problems: Iterable[Problem]) -> dict[str, list[str]]:
    kinds: dict[str, list[str]] = {}
    for problem in problems:
        kinds.setdefault(problem.kind, []).append(problem.text)
    return kinds


def problem_lines(problems: Iterable[Problem], most: int = 10) -> list[str]:
    """For a terminal: the first few of each kind."""
    lines = []
    for kind, texts in by_kind(problems).items():
        lines += [f"{kind}: {len(texts)}", *(f"  {text}" for text in texts[:most])]
        if len(texts) > most:
            lines.append(f"  And {len(texts) - most} more, which `tagwell check --json` lists.")
    return lines
