"""How well scores match labels. Figures are fractions, and None where a tag cannot be scored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score

from tagwell.train.data.dataset import UNKNOWN, YES


@dataclass(frozen=True)
class TagMetrics:
    name: str
    examples: int
    threshold: float
    average_precision: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    accuracy: float | None


@dataclass(frozen=True)
class Metrics:
    photos: int
    map: float | None  # average precision, averaged over the tags that can be scored
    micro_f1: float | None
    macro_f1: float | None
    loss: float | None  # the mean binary cross-entropy
    tags: list[TagMetrics]


def measure(names: Sequence[str], scores: np.ndarray, thresholds: np.ndarray, labels: np.ndarray) -> Metrics:
    """`scores` and `labels` are (photos, tags). An unknown label does not count."""
    counted = labels != UNKNOWN
    actual, given = counted & (labels == YES), counted & (scores >= thresholds)
    tags = []
    for tag, name in enumerate(names):
        right, said, examples = (int(cells[:, tag].sum()) for cells in (actual & given, given, actual))
        rows = counted[:, tag]
        can_rank = 0 < examples < rows.sum()
        average_precision = float(average_precision_score(actual[rows, tag], scores[rows, tag])) if can_rank else None
        figures = [
            _ratio(right, said),
            _ratio(right, examples),
            _ratio(2 * right, said + examples),
            _ratio(int((actual[rows, tag] == given[rows, tag]).sum()), int(rows.sum())),
        ]
        threshold = round(float(thresholds[tag]), 4)
        tags.append(TagMetrics(name, examples, threshold, average_precision, *(figures if examples else [None] * 4)))
    losses = -np.log(np.where(actual, scores, 1 - scores).clip(1e-7))
    return Metrics(
        photos=len(labels),
        map=_mean([tag.average_precision for tag in tags]),
        micro_f1=_ratio(2 * int((actual & given).sum()), int(actual.sum() + given.sum())),
        macro_f1=_mean([tag.f1 for tag in tags]),
        loss=_ratio(float(losses.sum(where=counted)), int(counted.sum())),
        tags=tags,
    )


def percent(figure: float | None) -> str:
    return "n/a" if figure is None else f"{100 * figure:.1f}"


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _mean(figures: list[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return _ratio(sum(known), len(known))
