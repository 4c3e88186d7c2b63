from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tagwell.model.features import Features
from tagwell.model.prior import CALIBRATION, Prior
from tagwell.train import fit
from tagwell.train.dataset import NO, UNKNOWN
from tagwell.train.fit import fit_head
from tagwell.train.logistic import Regressions
from tagwell.train.metrics import measure

from toy import plain_head

WIDTH = 12


def photos(count, seed=0):
    """Tag n is there where feature n is large."""
    random = np.random.default_rng(seed)
    wholes = random.normal(0, 0.3, (count, WIDTH))
    regions = random.integers(-127, 127, (count, 16, WIDTH), dtype=np.int8)
    features = [
        Features(whole.astype("f2"), part, np.arange(49) % 16) for whole, part in zip(wholes, regions, strict=True)
    ]
    return features, (wholes[:, :3] > 0.2).astype(np.int8)


def start(tags=3, with_prior=False):
    """Its prior, if it has one, has nothing to do with the labels."""
    head = plain_head("abc"[:tags], np.zeros((tags, WIDTH)))
    words = np.random.default_rng(1).normal(size=(23, WIDTH))
    prior = Prior(words[:tags], np.ones(tags), words[3:], np.eye(20, dtype=bool), np.array(CALIBRATION))
    return replace(head, prior=prior) if with_prior else head


def scores(head, features):
    return np.stack([head.scores(photo) for photo in features])


def test_the_solver_finds_what_scikit_learn_finds():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(200, 5)).astype(np.float32)
    targets = inputs[:, 0] + random.normal(size=200) > 0.5
    regressions = Regressions(inputs, np.zeros((1, 200), np.float32), targets[None], np.ones((1, 200), bool))
    parameters = regressions.solve(np.array([[0.5] * 5 + [1e-6, 1]], np.float32))[0]
    expected = LogisticRegression(C=1, tol=1e-8).fit(inputs, targets)
    assert parameters[:6] == pytest.approx([*expected.coef_[0], *expected.intercept_], abs=1e-3)


@pytest.mark.parametrize("with_prior", [False, True])
@pytest.mark.parametrize("many", [10_000, 100], ids=["cross-validation", "one split"])
def test_a_head_learns_its_labels_even_under_misleading_names(with_prior, many, monkeypatch):
    monkeypatch.setattr(fit, "MANY_PHOTOS", many)
    result = fit_head(start(with_prior=with_prior), *photos(400))
    features, labels = photos(300, seed=1)
    assert measure("abc", scores(result.head, features), result.head.thresholds, labels).micro_f1 > 0.85
    assert np.isnan(result.held_out).mean() == (0.85 if many == 100 else 0)


def test_held_out_scores_have_not_seen_their_labels():
    random = np.random.default_rng(0)
    features = [Features(whole, np.zeros((16, 1)), np.zeros(49)) for whole in random.normal(0, 0.3, (120, 500))]
    labels = random.integers(0, 2, (120, 1))
    result = fit_head(plain_head("a", np.zeros((1, 500))), features, labels)
    assert measure("a", scores(result.head, features), result.head.thresholds, labels).map > 0.95
    assert measure("a", result.held_out, result.head.thresholds, labels).map < 0.7


@pytest.mark.parametrize("label", [NO, UNKNOWN])
def test_a_tag_with_no_examples_keeps_its_prior(label):
    (features, labels), before = photos(100), start(with_prior=True)
    labels[:, 2] = label
    after = fit_head(before, features, labels).head
    assert np.array_equal(scores(after, features)[:, 2], scores(before, features)[:, 2])
    assert after.thresholds[2] == before.thresholds[2]


@pytest.mark.parametrize("label", [NO, UNKNOWN])
def test_a_tag_with_neither_examples_nor_a_prior_is_never_given(label):
    features, labels = photos(100)
    labels[:, 2] = label
    head = fit_head(start(), features, labels).head
    assert np.all(scores(head, features)[:, 2] < head.thresholds[2])


def test_an_unknown_label_is_not_a_no():
    features, labels = photos(300)
    hidden = labels.copy()
    hidden[::2] = UNKNOWN
    assert scores(fit_head(start(), features, hidden).head, features).mean() == pytest.approx(labels.mean(), abs=0.04)


def test_another_column_changes_no_tags_score():
    features, labels = photos(200)
    two, three = (fit_head(start(tags, with_prior=True), features, labels[:, :tags]).head for tags in (2, 3))
    assert scores(three, features)[:, :2] == pytest.approx(scores(two, features), abs=1e-3)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_very_few_photos_give_no_nan(count):
    features, labels = photos(count)
    labels[0] = 1
    head = fit_head(start(with_prior=True), features, labels).head
    assert all(np.isfinite(array).all() for array in head.to_arrays().values())
