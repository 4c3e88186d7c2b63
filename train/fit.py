"""Fitting a head to labels: each tag's penalty and threshold from held-out photos, then a refit on all."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from tagwell.model.features import Features
from tagwell.model.head import Head
from tagwell.train.dataset import NO, UNKNOWN, YES
from tagwell.train.logistic import Regressions

# Penalties on the squared parameters, against the summed loss.
PENALTIES = (0.4, 0.1, 0.025, 0.006, 0.0015)  # those tried for the weights, strongest first
USUAL_PENALTY = 0.05
STRAYING_COST = 0.5  # held-out loss that a penalty must save, for each squared log-distance from the usual one
BIAS_PENALTY = 0.25
BIAS_PENALTY_WITHOUT_PRIOR = 0.01  # the bias then has all of a tag's rarity to learn
TRUST_PENALTY = 10.0

FOLDS = 5
MANY_PHOTOS = 5000  # from here on, one split of 85 to 15 holds out enough

USUAL_THRESHOLD = -0.6  # as a logit
THRESHOLD_DOUBT = 200  # the count of examples at which held-out photos get half the say in a threshold
CELLS_AT_ONCE = 4_000_000  # fits times photos or inputs, which bounds memory


@dataclass(frozen=True, eq=False)
class Fit:
    head: Head
    held_out: np.ndarray  # (photos, tags): scores from fits that did not see the label, or NaN where there is none
    penalties: dict[str, float]  # of the tags that were fitted


def fit_head(start: Head, features: Iterable[Features], labels: np.ndarray, seed: int = 0) -> Fit:
    """Learn a correction to `start`, a head from words. A tag with no example keeps its prior."""
    inputs = np.empty((len(labels), start.weights.shape[1]), np.float32)
    priors = np.empty(labels.shape[::-1], np.float32)  # (tags, photos)
    for row, photo in enumerate(features):
        inputs[row], priors[:, row] = photo.whole, start.prior_logits(photo)
    centre = inputs.mean(axis=0)
    inputs -= centre

    if start.prior is None:  # then a tag with no example is a no everywhere, or it would score one half
        labels = np.where((labels == YES).any(axis=0), labels, NO)
    fitted = np.flatnonzero((labels == YES).any(axis=0) | (start.prior is None))
    parameters = np.zeros((len(priors), inputs.shape[1] + 2), np.float32)
    held_out, penalties = priors.copy(), np.zeros(len(priors))
    bias_penalty = BIAS_PENALTY if start.prior else BIAS_PENALTY_WITHOUT_PRIOR
    at_once = max(1, CELLS_AT_ONCE // (FOLDS * max(inputs.shape)))
    for first in range(0, len(fitted), at_once):
        tags = fitted[first : first + at_once]
        regressions = Regressions(inputs, priors[tags], labels.T[tags] == YES, labels.T[tags] != UNKNOWN)
        penalties[tags], held_out[tags] = _validate(regressions, bias_penalty, seed)
        parameters[tags] = regressions.solve(_penalty_rows(penalties[tags], bias_penalty, inputs.shape[1]))

    thresholds = start.thresholds.copy()
    thresholds[fitted] = expit(_thresholds(held_out[fitted], labels.T[fitted]))
    weights = parameters[:, :-2].copy()
    bias = parameters[:, -2] - weights @ centre
    head = replace(start, trust=1 + parameters[:, -1], weights=weights, bias=bias, thresholds=thresholds)
    return Fit(head, expit(held_out.T), {start.names[tag]: float(penalties[tag]) for tag in fitted})


def _penalty_rows(on_weights: np.ndarray, on_bias: float, width: int) -> np.ndarray:
    rows = np.repeat(on_weights.astype(np.float32)[:, None], width + 2, axis=1)
    rows[:, -2:] = on_bias, TRUST_PENALTY
    return rows


def _held_out_parts(regressions: Regressions, seed: int) -> np.ndarray:
    """bool (tags, parts, photos). Each tag is stratified by its own labels, so no tag's split depends on another."""
    tags, photos = regressions.targets.shape
    order = np.random.default_rng(seed).permutation(photos)
    turn = np.full((tags, photos), -1)
    for tag, (targets, known) in enumerate(zip(regressions.targets, regressions.counted, strict=True)):
        dealt = np.concatenate([order[(known & (targets == answer))[order]] for answer in (True, False)])
        turn[tag, dealt] = np.arange(len(dealt))
    parts = (
        [turn % FOLDS == fold for fold in range(FOLDS)] if photos < MANY_PHOTOS else [np.isin(turn % 20, (3, 10, 17))]
    )
    return np.stack(parts, axis=1) & regressions.counted[:, None]


def _validate(regressions: Regressions, bias_penalty: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each tag's best penalty (tags,), and the held-out logits that it gave (tags, photos)."""
    held = _held_out_parts(regressions, seed)
    tags, parts, photos = held.shape
    width = regressions.inputs.shape[1]
    best_cost, best_penalty = np.full(tags, np.inf), np.zeros(tags)
    best_logits = np.zeros((tags, photos), np.float32)
    parameters = np.zeros((tags * parts, width + 2), np.float32)
    trying = np.arange(tags)  # a tag goes on to weaker penalties for as long as they help it
    for penalty in PENALTIES:
        each = np.repeat(trying, parts)
        counted = regressions.counted[each] & ~held[trying].reshape(-1, photos)
        folds = Regressions(regressions.inputs, regressions.priors[each], regressions.targets[each], counted)
        parameters = folds.solve(_penalty_rows(np.full(len(each), penalty), bias_penalty, width), parameters)
        logits = folds.logits(parameters)
        cost = folds.losses(logits).reshape(-1, parts, photos).sum(axis=(1, 2), where=held[trying])
        cost += STRAYING_COST * np.log(penalty / USUAL_PENALTY) ** 2

        better = cost < best_cost[trying]
        out_of_fold = logits.reshape(-1, parts, photos).sum(axis=1, where=held[trying])
        trying, parameters = trying[better], parameters[np.repeat(better, parts)]
        best_cost[trying], best_penalty[trying], best_logits[trying] = cost[better], penalty, out_of_fold[better]
        if not len(trying):
            break
    return best_penalty, np.where(held.any(axis=1), best_logits, np.nan)


def _thresholds(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The logit of each tag's best F1, leaning toward that of all tags together, and that toward the usual one."""
    candidates = np.linspace(-2.5, 1.5, 41)
    scored = ~np.isnan(logits) & (labels != UNKNOWN)
    examples = (scored & (labels == YES)).sum(axis=1)
    right, given = np.zeros((2, len(candidates), len(logits)))
    for index, candidate in enumerate(candidates):
        passes = expit((logits - candidate) * 3)  # a soft step, so that the best F1 does not hang on one photo
        right[index], given[index] = (
            passes.sum(axis=1, where=scored & (labels == YES)),
            passes.sum(axis=1, where=scored),
        )

    def lean(right: np.ndarray, given: np.ndarray, examples: np.ndarray, toward: float | np.ndarray) -> np.ndarray:
        best = candidates[(right / (given + examples + 1e-9)).argmax(axis=0)]
        return toward + (best - toward) * examples / (examples + THRESHOLD_DOUBT)

    return lean(right, given, examples, lean(right.sum(axis=1), given.sum(axis=1), examples.sum(), USUAL_THRESHOLD))
