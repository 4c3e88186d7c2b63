"""Active learning's update: a Bayesian logistic regression on a person's answers, around the tag's start.

The start's margins are its offset, and a Gaussian prior keeps the correction small. docs/teaching.md gives the reasons.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from tagwell.train.active.background import Background
from tagwell.train.probe.logistic import LogisticBatch

THRESHOLD_LOGIT = -0.65  # a photo gets the tag from a probability of a third, which suits F1
# The prior's variances: of a photo's own correction and of one that all share, in squared logits, and of the slope.
PHOTO_VARIANCE, BIAS_VARIANCE, SLOPE_VARIANCE = 10.0, 0.55, 0.01
TRAINED_SHARE = 0.2  # of the first, for a start that was fitted to a label file
MAX_CHANCE_SHARE = 0.15  # of a photo's correction reaches one that has nothing to do with it
EXAMPLES_WEIGHT = 5  # in answers, for all of them together
ONE_SIDED_SURPRISE = 1.8  # in answers that the start got wholly wrong
OPPOSED_SHARE = 0.6  # under 1, so that a no frees less pull for the yeses than it has itself


@dataclass(frozen=True, eq=False)
class Answers:
    pooled: np.ndarray  # float32 (photos, width)
    margins: np.ndarray  # the start's logits over its threshold
    is_yes: np.ndarray
    batch: np.ndarray  # those that were given at once have one number


@dataclass(frozen=True, eq=False)
class TagUpdate:
    """The new margins are `scale` x the start's + `weights` . features + `bias`."""

    scale: float
    weights: np.ndarray
    bias: float


def update_tag(
    answers: Answers,
    background: Background,
    *,
    examples: np.ndarray | None = None,
    trained_threshold: float | None = None,
    is_class: bool = False,
) -> TagUpdate:
    """`examples` are the rows that the start was made from, whose held-out margins have set its slope.

    A start that was fitted to a label file is calibrated, so its threshold, a logit, keeps its meaning.
    A class keeps its slope, as its rivals do.
    """
    share, shift = (1, THRESHOLD_LOGIT) if trained_threshold is None else (TRAINED_SHARE, trained_threshold)
    offsets = answers.margins + (shift := 0 if is_class else shift)
    scale = np.sqrt(share * PHOTO_VARIANCE / max(background.variance, background.chance_covariance / MAX_CHANCE_SHARE))
    regression = LogisticBatch(
        (scale * (answers.pooled - background.mean)).astype(np.float32),
        offsets[None].astype(np.float32),
        answers.is_yes[None].astype(np.float32),
        _sample_weights(np.abs(answers.is_yes - expit(offsets)), answers, examples)[None].astype(np.float32),
        bias_l2=0.5 / BIAS_VARIANCE,
        prior_weight_l2=1e9 if is_class or examples is not None else 0.5 / SLOPE_VARIANCE,
    )
    (parameters,) = regression.solve(np.array([0.5]))
    weights, bias, slope = scale * parameters[:-2], parameters[-2], parameters[-1]
    return TagUpdate(1 + float(slope), weights, float(bias + slope * shift - weights @ background.mean))


def _sample_weights(surprise: np.ndarray, answers: Answers, examples: np.ndarray | None) -> np.ndarray:
    """People often report only what was missed, or only what was wrong, which says nothing of the other photos.

    So their total pull has a limit, which answers of the other kind raise. A batch with both kinds counts in full.
    """
    is_yes, batch = answers.is_yes, answers.batch
    is_example = np.isin(np.arange(len(is_yes)), [] if examples is None else examples)
    is_one_sided = ~is_example & ~np.isin(batch, np.intersect1d(batch[is_yes], batch[~is_yes]))
    weights = np.where(is_example, min(1, EXAMPLES_WEIGHT / max(1, is_example.sum())), 1.0)
    for kind in (is_yes, ~is_yes):
        limit = ONE_SIDED_SURPRISE + OPPOSED_SHARE * surprise[~kind & ~is_example].sum()
        excess = surprise[kind & is_one_sided].sum() / limit + 1e-9
        weights[kind & is_one_sided] = (1 - np.exp(-excess)) / excess
    return weights
