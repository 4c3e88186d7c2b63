"""From features to a score for each tag: a prior from the tag's words, plus a correction learned from labels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from tagwell.model.features import Features, unit
from tagwell.model.prior import Prior

MAX_TAGS = 10_000
_ARRAYS = ("trust", "weights", "bias", "thresholds")


@dataclass(frozen=True)
class Tag:
    name: str
    score: float  # a probability

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "score": round(self.score, 4)}


@dataclass(frozen=True, eq=False)
class Head:
    names: tuple[str, ...]
    descriptions: tuple[str, ...]  # empty where the name says it
    prior: Prior | None  # None with a backbone that knows no words
    trust: np.ndarray  # float32 (tags,): the prior's weight. Labels lower it from 1 where a name misleads.
    weights: np.ndarray  # float32 (tags, width)
    bias: np.ndarray  # float32 (tags,)
    thresholds: np.ndarray  # float32 (tags,), as probabilities

    def __post_init__(self) -> None:
        parts = [
            self.descriptions,
            *(getattr(self, name) for name in _ARRAYS),
            self.prior.tags if self.prior else self.names,
        ]
        if any(len(part) != len(self.names) for part in parts):
            raise ValueError("the parts of the head are for different numbers of tags")

    def prior_logits(self, features: Features) -> np.ndarray:
        return self.prior.logits(features) if self.prior else np.zeros(len(self.names), np.float32)

    def scores(self, features: Features) -> np.ndarray:
        """(tags,)"""
        if features.blank:
            return np.zeros(len(self.names))
        correction = self.weights @ features.whole.astype(np.float32) + self.bias
        logits = self.trust * self.prior_logits(features) + correction
        return np.exp(-np.logaddexp(0, -logits.astype(np.float64)))

    def tags(self, features: Features, *, top: int | None = None, every: bool = False) -> list[Tag]:
        """Best first: the tags at or over their thresholds, or else the `top` best, or `every` one."""
        scores = self.scores(features)
        order = np.argsort(-scores, kind="stable")
        chosen = order[:top] if every or top else order[scores[order] >= self.thresholds[order]]
        return [Tag(self.names[index], float(scores[index])) for index in chosen]

    def where(self, features: Features, name: str) -> np.ndarray:
        """(rows, columns): how strongly each part of the photo speaks for a tag, from 0 to 1 at the strongest."""
        index = self.names.index(name)
        regions = unit(features.regions)
        logits = regions @ self.weights[index, : regions.shape[1]]
        if self.prior:
            logits += self.trust[index] * self.prior.region_log_shares(features)[:, index]
        cells = logits[features.cells]
        return np.exp(cells - cells.max()).reshape(math.isqrt(len(cells)), -1)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        if self.prior:
            arrays |= {f"prior.{field.name}": getattr(self.prior, field.name) for field in fields(Prior)}
        return arrays

    @classmethod
    def from_arrays(cls, names: list[str], descriptions: list[str], arrays: Mapping[str, np.ndarray]) -> "Head":
        prior = Prior(*(arrays[f"prior.{field.name}"] for field in fields(Prior))) if "prior.tags" in arrays else None
        return cls(tuple(names), tuple(descriptions), prior, *(arrays[name] for name in _ARRAYS))
