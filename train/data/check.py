"""What is wrong with a data set, and what can be used of it."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tagwell.model import PhotoError, TagwellError
from tagwell.train.data.copies import group_copies
from tagwell.train.data.dataset import MOST_BAD, NO, UNKNOWN, YES, Dataset, Problem, sample
from tagwell.train.data.read import picking

FEW_EXAMPLES = 10
MANY_IN_SEVERAL = 0.05  # of the photos. Where more have several classes, the classes are tags.


@dataclass(frozen=True, eq=False)
class Glance:
    key: str  # the hash of the file's content
    sketch: np.ndarray


# `check` only decodes the photos. `train` encodes them in the same pass.
Look = Callable[[Sequence[Path]], Sequence[Glance | PhotoError]]


@dataclass(frozen=True, eq=False)
class Checked:
    dataset: Dataset  # the usable photos, each once
    keys: list[str]
    groups: np.ndarray  # (photos,): copies of one picture share a number
    single_label: bool

    def keeping(self, rows: list[int]) -> "Checked":
        return Checked(
            self.dataset.keeping(rows), [self.keys[row] for row in rows], self.groups[rows], self.single_label
        )

    @property
    def fingerprint(self) -> str:
        """Of the photos' content, their labels and their splits."""
        about = (self.dataset.tags, self.keys, [example.split for example in self.dataset.examples])
        return hashlib.sha256(repr(about).encode() + self.dataset.labels.tobytes()).hexdigest()[:12]


def check(dataset: Dataset, look: Look, only: Sequence[str] = (), single_label: bool | None = None) -> Checked:
    if only:
        picking(dataset, only)  # a misspelt tag should not show only after every photo has been read
    photos = list(dict.fromkeys(example.photo for example in dataset.examples))
    seen = dict(zip(photos, look(photos), strict=True))
    glances = {photo: glance for photo, glance in seen.items() if isinstance(glance, Glance)}

    dataset = _without_broken(dataset, seen)
    # Copies in two folders are one photo with two labels. Under two names in a table they stay two rows.
    same = [(glances[one.photo].key if dataset.from_folders else one.photo, one.split) for one in dataset.examples]
    dataset = _merged(dataset, _rows_by(same))
    if only and single_label:  # these are the classes, and photos of none of them are not wanted
        dataset = picking(dataset, only)
        dataset = dataset.keeping(np.flatnonzero((dataset.labels == YES).any(axis=1)).tolist())
    dataset, single_label = _with_task_settled(dataset, single_label)
    if only:
        dataset = picking(dataset, only)  # the photos of other classes stay, as noes
        single_label &= bool((dataset.labels == YES).any(axis=1).all())
    if not dataset.examples:
        raise TagwellError("No photo has exactly one tag, so the data is not single-label.")
    if single_label:
        dataset = replace(dataset, labels=np.maximum(dataset.labels, NO))  # one yes is a no to every other class

    keys = [glances[example.photo].key for example in dataset.examples]
    groups = group_copies(keys, np.stack([glances[example.photo].sketch for example in dataset.examples]))
    dataset, rows = _copies_on_one_side(dataset, groups)
    dataset = replace(dataset, problems=(*dataset.problems, *_scarce_tags(dataset)))
    return Checked(dataset, [keys[row] for row in rows], groups[rows], single_label)


def _rows_by(keys: Iterable[Hashable]) -> list[list[int]]:
    rows: dict[Hashable, list[int]] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    return list(rows.values())


def _without_broken(dataset: Dataset, seen: dict[Path, Glance | PhotoError]) -> Dataset:
    rows, problems = [], []
    for row, example in enumerate(dataset.examples):
        if isinstance(error := seen[example.photo], PhotoError):
            problems.append(Problem("Broken photos", f"{example.place} cannot be read: {error}. It is left out."))
        else:
            rows.append(row)
    if len(problems) > MOST_BAD * len(dataset.examples):
        raise TagwellError(f"{len(problems)} of the {len(dataset.examples)} photos cannot be read. {problems[0].text}")
    return dataset.keeping(rows, problems)


def _disputed(dataset: Dataset, rows: list[int]) -> np.ndarray:
    return (dataset.labels[rows] == YES).any(axis=0) & (dataset.labels[rows] == NO).any(axis=0)


def _names(dataset: Dataset, chosen: np.ndarray) -> str:
    return sample([dataset.tags[tag] for tag in np.flatnonzero(chosen)])


def _merged(dataset: Dataset, rows_of_photos: list[list[int]]) -> Dataset:
    """One row for each photo."""
    labels, examples, problems = dataset.labels.copy(), list(dataset.examples), []
    # A row that gives one tag says nothing against another, unless it holds a spelt-out no.
    rows_add_up = dataset.rows_give != "everything" and not dataset.spells_out_noes
    for rows in (rows for rows in rows_of_photos if len(rows) > 1):
        first, disputed = examples[rows[0]], _disputed(dataset, rows) & (not rows_add_up)
        labels[rows[0]] = np.where(disputed, UNKNOWN, dataset.labels[rows].max(axis=0))
        places = sample([examples[row].place for row in rows])
        if disputed.any():
            text = f"{places} are one photo, and disagree on {_names(dataset, disputed)}. That is treated as unknown."
            problems.append(Problem("Conflicting rows", text))
        elif len({dataset.labels[row].tobytes() for row in rows}) < len(rows):
            problems.append(Problem("Repeated rows", f"{places} repeat one photo. It counts once."))
        if dataset.rows_give == "a class":
            examples[rows[0]] = replace(first, place=places)
    return replace(dataset, examples=tuple(examples), labels=labels).keeping(
        [rows[0] for rows in rows_of_photos], problems
    )


def _with_task_settled(dataset: Dataset, single_label: bool | None) -> tuple[Dataset, bool]:
    counts = (dataset.labels == YES).sum(axis=1)
    if single_label is None:
        single_label = dataset.rows_give == "a class" and bool(
            (counts > 1).sum() <= max(1, MANY_IN_SEVERAL * len(counts))
        )
    if not single_label:
        return dataset, False
    problems = [
        Problem(
            "Conflicting rows",
            f"{dataset.examples[row].place}: one photo has {_names(dataset, dataset.labels[row] == YES) or 'none'}, "
            "and it needs exactly one class. It is left out. If you meant that, give --multi-label.",
        )
        for row in np.flatnonzero(counts != 1)
    ]
    return dataset.keeping(np.flatnonzero(counts == 1).tolist(), problems), True


def _copies_on_one_side(dataset: Dataset, groups: np.ndarray) -> tuple[Dataset, list[int]]:
    """A model that is fitted on one copy and scored on another looks better than it is. The scored one stays."""
    left_out, problems = set(), []
    for rows in (rows for rows in _rows_by(groups.tolist()) if len(rows) > 1):
        examples = [dataset.examples[row] for row in rows]
        last_split = max((example.split for example in examples), key=["train", "valid", "test"].index)
        straddling = [row for row in rows if dataset.examples[row].split != last_split]
        left_out.update(straddling)
        text = f"{sample([example.place for example in examples])} are the same photo."
        if (disputed := _disputed(dataset, rows)).any():
            text += f" Their labels disagree on {_names(dataset, disputed)}."
        outcome = f"Only its copy in the {last_split} split is used." if straddling else "They are held out together."
        problems.append(Problem("Copies", f"{text} {outcome}"))
    rows = [row for row in range(len(groups)) if row not in left_out]
    return dataset.keeping(rows, problems), rows


def _scarce_tags(dataset: Dataset) -> list[Problem]:
    problems = []
    for tag, labels in zip(dataset.tags, dataset.labels.T, strict=True):
        if not len(rows := np.flatnonzero(labels == YES)):
            problems.append(Problem("Tags with no examples", f"{tag} has no examples."))
        elif NO not in labels:
            problems.append(
                Problem("Tags on every photo", f"No photo is without {tag}. Add some, or it is always given.")
            )
        elif len(rows) < FEW_EXAMPLES:
            places = sample([dataset.examples[row].place for row in rows], 3)
            count = "1 example" if len(rows) == 1 else f"{len(rows)} examples"
            problems.append(Problem("Tags with few examples", f"{tag} has only {count}: {places}."))
    return problems
