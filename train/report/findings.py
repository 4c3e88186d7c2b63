"""What the scores say about the model and about the labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from tagwell.train.data.dataset import UNKNOWN, YES, Dataset
from tagwell.train.metrics import Metrics, measure
from tagwell.train.validation import SHARES

MOST_SUSPECTS = 100
MOST_MISTAKES = 12
GALLERY = 18
SUSPECT_LOGIT = 2.2  # odds of nine to one against the label


@dataclass(frozen=True, eq=False)
class Scored:
    """Photos, and their scores from a model that was not fitted on them."""

    dataset: Dataset
    scores: np.ndarray  # (photos, tags)
    thresholds: np.ndarray

    def measure(self) -> Metrics:
        return measure(self.dataset.tags, self.scores, self.thresholds, self.dataset.labels)

    def keeping(self, rows: list[int]) -> "Scored":
        return Scored(self.dataset.keeping(rows), self.scores[rows], self.thresholds)

    def against_label(self) -> np.ndarray:
        """(photos, tags): the log-odds that the model gives against each label."""
        logits, labels = logit(self.scores.astype(np.float64).clip(1e-9, 1 - 1e-9)), self.dataset.labels
        return np.where(labels == UNKNOWN, -np.inf, np.where(labels == YES, -logits, logits))


@dataclass(frozen=True)
class Disagreement:
    path: str
    place: str
    tag: str
    labelled: bool  # whether the label says that the photo has the tag
    score: float


@dataclass(frozen=True)
class Comparison:
    path: str
    place: str
    right: list[str]
    wrong: list[str]  # given, and labelled no
    missed: list[str]


@dataclass(frozen=True)
class Want:
    tag: str
    examples: int
    gain: float | None  # how far the last doubling of the photos cut its held-out loss, for each example. None: untried


def suspects(scored: Scored) -> list[Disagreement]:
    """Labels that are probably wrong, the likeliest first."""
    against = scored.against_label()
    cells = np.argwhere(against > SUSPECT_LOGIT)
    order = np.argsort(-against[cells[:, 0], cells[:, 1]], kind="stable")
    return [_disagreement(scored, row, tag) for row, tag in cells[order[:MOST_SUSPECTS]]]


def mistakes(scored: Scored) -> list[Disagreement]:
    """The most confident ones, a tag each: half of them tags that were given wrongly, and half missed ones."""
    labels, against = scored.dataset.labels, scored.against_label()
    is_wrong = (scored.scores >= scored.thresholds) != (labels == YES)
    found = []
    for labelled in (False, True):
        errors = np.where(is_wrong & ((labels == YES) == labelled), against, -np.inf)
        tags = np.argsort(-errors.max(axis=0), kind="stable")[: MOST_MISTAKES // 2]
        found += [
            _disagreement(scored, int(errors[:, tag].argmax()), tag) for tag in tags if errors[:, tag].max() > -np.inf
        ]
    return found


def gallery(scored: Scored) -> list[Comparison]:
    """Photos at random, so that it shows how the model usually does."""
    dataset, comparisons = scored.dataset, []
    for row in np.random.default_rng(0).permutation(len(dataset.examples))[:GALLERY]:
        given, labels = scored.scores[row] >= scored.thresholds, dataset.labels[row]
        kinds = [given & (labels == YES), given & (labels != YES) & (labels != UNKNOWN), ~given & (labels == YES)]
        names = [[dataset.tags[tag] for tag in np.flatnonzero(kind)] for kind in kinds]
        comparisons.append(Comparison(str(dataset.examples[row].photo), dataset.examples[row].place, *names))
    return comparisons


def history(training: dict[str, Any]) -> list[dict[str, float]]:
    """The learning curve of a checkpoint's `training`: the loss over all tags, against the photos fitted on."""
    if not training.get("fits"):
        return []
    losses = np.mean([fit["losses"] for fit in training["fits"].values()], axis=0).round(5).tolist()
    return [
        {"photos": round(share * training["photos_in_fit"]), "training_loss": fitted, "validation_loss": held_out}
        for share, (fitted, held_out) in zip(SHARES, losses, strict=True)
    ]


def wants(training: dict[str, Any]) -> list[Want]:
    """The tags that would gain most from more examples: those with none, then those that were still improving."""
    found = []
    for tag, examples in training.get("examples", {}).items():
        if not examples:
            found.append(Want(tag, 0, None))
            continue
        (_, with_half), (_, with_all) = training["fits"][tag]["losses"][-2:]
        if with_half > with_all:
            found.append(Want(tag, examples, round((with_half - with_all) * training["photos"] / examples, 3)))
    return sorted(found, key=lambda want: -np.inf if want.gain is None else -want.gain)


def _disagreement(scored: Scored, row: int, tag: int) -> Disagreement:
    example, labelled = scored.dataset.examples[row], bool(scored.dataset.labels[row, tag] == YES)
    score = round(float(scored.scores[row, tag]), 4)
    return Disagreement(str(example.photo), example.place, scored.dataset.tags[tag], labelled, score)
