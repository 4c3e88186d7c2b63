"""How a student compares with its teacher, and which photos are most worth a person's label."""

import io
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np

from tagwell.core.spreadsheet import write_rows
from tagwell.train.data.dataset import FEW_EXAMPLES
from tagwell.train.report.error_analysis import Predictions

QUESTIONS, MAX_QUESTIONS_PER_TAG = 48, 12
MAX_ANSWERS = 5000
MIN_DOUBT = 0.2  # the chance that the two models give opposite answers


@dataclass(frozen=True)
class TagAgreement:
    name: str
    photos: int  # that have it, by the teacher or by their label
    agreement: float | None


@dataclass(frozen=True)
class Question:
    path: str
    place: str
    tag: str
    teacher: float  # this and the next are scores
    student: float


@dataclass(frozen=True)
class Distillation:
    """Agreement is the F1 of the student's cross-validated tags against the teacher's. Both can be wrong together."""

    teacher: str
    photos: int
    labels: int  # that were given, in all splits
    agreement: float | None
    tags: list[TagAgreement]  # those that need attention most come first
    to_label: list[Question]
    answers: list[tuple[str, str, str]]  # the labels as rows of the sheet, if it can hold all that they say
    sheet_path: str = ""
    next_command: str = ""  # that trains again on the sheet, if that has all the labels

    @property
    def sheet_has_all_labels(self) -> bool:
        return len(self.answers) == self.labels

    def sheet(self) -> str:
        """A file of answers: the questions, with their answers left empty, and then those that were given before."""
        rows = [("path", "tag", "answer"), *((one.path, one.tag, "") for one in self.to_label), *self.answers]
        write_rows(text := io.StringIO(), rows)
        return "\ufeff" + text.getvalue()  # by which a spreadsheet knows UTF-8


def compare_with_teacher(
    name: str,
    student: Predictions,
    targets: np.ndarray,
    is_labelled: np.ndarray,
    test_labels: int,
    first: Collection[str] = (),
) -> Distillation:
    """`student` has the teacher's decisions for its labels. `targets` and `is_labelled` are (photos, tags).

    The tags in `first` lead, and then those with enough photos to judge by.
    """
    metrics, dataset = student.measure(), student.dataset

    def priority(tag: int) -> tuple[bool, bool, float]:
        found = metrics.tags[tag]
        return found.name not in first, found.examples < FEW_EXAMPLES, 2 if found.f1 is None else found.f1

    order = sorted(range(len(metrics.tags)), key=priority)
    doubt = np.where(is_labelled, 0, targets * (1 - student.scores) + student.scores * (1 - targets))
    is_first_copy = np.isin(np.arange(len(doubt)), np.unique(dataset.groups, return_index=True)[1])
    doubt *= is_first_copy[:, None]

    def questions(tag: int) -> list[tuple[int, int]]:
        rows = np.argsort(-doubt[:, tag], kind="stable")[:MAX_QUESTIONS_PER_TAG]
        return [(tag, row) for row in rows if doubt[row, tag] >= MIN_DOUBT]

    groups = (
        [tag for tag in order if dataset.tags[tag] in first],
        [tag for tag in order if dataset.tags[tag] not in first],
    )
    in_turn = (cell for tags in groups for turn in zip_longest(*map(questions, tags)) for cell in turn if cell)
    to_label = [
        Question(
            str(dataset.examples[row].photo.absolute()),
            "/".join(dataset.examples[row].photo.parts[-2:]),
            dataset.tags[tag],
            round(float(targets[row, tag]), 4),
            round(float(student.scores[row, tag]), 4),
        )
        for tag, row in sorted(islice(in_turn, QUESTIONS), key=lambda cell: order.index(cell[0]))
    ]
    tags = [TagAgreement(one.name, one.examples, one.f1) for one in (metrics.tags[tag] for tag in order)]
    labels = int(is_labelled.sum()) + test_labels
    answers = [
        (str(dataset.examples[row].photo.absolute()), dataset.tags[tag], "yes" if targets[row, tag] else "no")
        for row, tag in (np.argwhere(is_labelled) if labels <= MAX_ANSWERS and not test_labels else ())
    ]
    return Distillation(name, metrics.photos, labels, metrics.micro_f1, tags, to_label, answers)
