"""How well scores match labels. Figures are fractions, and None where a tag cannot be scored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score

from tagwell.train.dataset import UNKNOWN, YES


@dataclass(frozen=True)
class TagMetrics:
    name: str
    examples: int
    threshold: float
    average_precision: float | None
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Metrics:
    photos: int
    map: float | None  # average precision, averaged over the tags that can be scored
    micro_f1: float | None
    macro_f1: float | None
    tags: list[TagMetrics]


def measure(names: Sequence[str], scores: np.ndarray, thresholds: np.ndarray, labels: np.ndarray) -> Metrics:
    """`scores` and `labels` are (photos, tags). An unknown label, or a score of NaN, does not count."""
    counted = (labels != UNKNOWN) & ~np.isnan(scores)
    actual, given = counted & (labels == YES), counted & (scores >= thresholds)
    tags = []
    for tag, name in enumerate(names):
        right, said, examples = (int(cells[:, tag].sum()) for cells in (actual & given, given, actual))
        rows = counted[:, tag]
        can_rank = 0 < examples < rows.sum()
        average_precision = float(average_precision_score(actual[rows, tag], scores[rows, tag])) if can_rank else None
        f1 = _ratio(2 * right, said + examples) if examples else None
        threshold = round(float(thresholds[tag]), 4)
        tags.append(
            TagMetrics(name, examples, threshold, average_precision, _ratio(right, said), _ratio(right, examples), f1)
        )
    return Metrics(
        photos=len(labels),
        map=_mean([tag.average_precision for tag in tags]),
        micro_f1=_ratio(2 * int((actual & given).sum()), int(actual.sum() + given.sum())),
        macro_f1=_mean([tag.f1 for tag in tags]),
        tags=tags,
    )


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _mean(figures: list[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return _ratio(sum(known), len(known))
