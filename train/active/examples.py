"""A tag's start from examples: their discriminant against the library, scaled by how well they find each other."""

from typing import NamedTuple

import numpy as np

from tagwell.train.active.background import Background

SLOPE = 14.0  # logits from the library's average photo to a typical example that is held out
PASSING = 0.83  # a photo gets the tag this far along the way
ASSUMED_SIMILARITY = 0.45  # of two photos of one thing, as a share of a photo's similarity to itself
LIKELY = 0.7  # of the way to a typical example
MIN_OTHERS = 0.7  # a share of the library. Where more are likely, the examples have little in common.
SIGNIFICANT = 2.0  # standard errors, at which the examples' similarity counts half


class ExampleStart(NamedTuple):
    """Its margin is `weights` . features + `bias`, in logits over the threshold."""

    weights: np.ndarray
    bias: float
    held_out: np.ndarray  # each example's margin by the others


def start_from_examples(examples: np.ndarray, background: Background) -> ExampleStart:
    """A subject that is common in the library would count against itself, so its likely photos are left out of that."""
    first, sample = _start(examples, background), background.centred + background.mean
    base = -SLOPE * PASSING  # the average photo's margin
    is_other = sample @ first.weights + first.bias - base < LIKELY * (np.median(first.held_out) - base)
    return _start(examples, Background(sample[is_other])) if MIN_OTHERS < is_other.mean() < 1 else first


def _start(examples: np.ndarray, background: Background) -> ExampleStart:
    count, discriminants = len(examples), background.discriminants(examples)
    similarities = discriminants @ (examples - background.mean).T
    own = max(float(np.diag(similarities).mean()), 1e-9)
    typical, held_out = ASSUMED_SIMILARITY * own, np.diag(similarities)
    if count > 1:
        others = similarities[~np.eye(count, dtype=bool)].reshape(count, -1)
        measured, held_out = max(float(np.median(others)), 0), others.mean(axis=1)
        # Photos that have nothing in common are as similar as any two, and must not set the scale.
        by_chance = float((discriminants @ background.centred.T).std()) / np.sqrt(others.size / 2)
        evidence = (measured / (SIGNIFICANT * by_chance + 1e-12)) ** 4
        # A few pairs are a noisy measure, so it moves only to the geometric mean.
        typical += (np.sqrt(measured * typical) - typical) * evidence / (1 + evidence)
    weights = SLOPE / typical * discriminants.mean(axis=0)
    return ExampleStart(
        weights, -SLOPE * PASSING - float(weights @ background.mean), SLOPE * (held_out / typical - PASSING)
    )
