"""One tag's new row of the head, from its start and its labels."""

import sqlite3
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from tagwell.library.db.answers import LABEL, own_answers
from tagwell.library.db.features import blocks_of, pooled_of
from tagwell.library.db.models import BIAS, PRIOR_WEIGHT, THRESHOLD, WEIGHTS, Model, log_odds, rows_of
from tagwell.library.db.scores import TagLogits
from tagwell.library.db.tags import Basis, StoredTag, root_of
from tagwell.library.search.snapshot import Snapshot
from tagwell.library.search.tag_index import KEYWORD
from tagwell.library.teach.starts import UNTRAINED_BIAS
from tagwell.train.active.background import Background
from tagwell.train.active.examples import start_from_examples
from tagwell.train.active.update import Answers, update_tag

BACKGROUND_PHOTOS = 2048
MAX_ANSWERS = 4000  # of each kind, which bounds a fit's time and memory
# A tag from examples starts from its first so many, with all that were given at once. Later ones only add to that.
FIRST_EXAMPLES, MAX_FIRST_EXAMPLES = 5, 200


def labels_of(database: sqlite3.Connection, snapshot: Snapshot, tags: Mapping[int, StoredTag], tag: int) -> np.ndarray:
    """The answers and keywords that a tag's head learns from, in the order of their photos."""
    if tags[tag].basis == "answers":
        return np.empty(0, LABEL)
    said, answers = snapshot.tags.labels_for(root_of(tags, tag).id), own_answers(database, tag)
    keywords = np.zeros(np.count_nonzero(said["source"] == KEYWORD), LABEL)
    keywords["photo"], keywords["yes"], keywords["time"] = said["photo"][said["source"] == KEYWORD], True, -1
    answers = answers[np.isin(answers["photo"], said["photo"][said["source"] != KEYWORD])]
    return np.sort(np.concatenate([keywords, answers]), order="photo")


class Fitter:
    """For the tags of one refit. `present` is a mask of the library's photos."""

    def __init__(self, database: sqlite3.Connection, model: Model, present: np.ndarray) -> None:
        self._database, self._model, self._present = database, model, present

    def fit(self, start: TagLogits, tag: int, labels: np.ndarray, basis: Basis | None) -> np.ndarray:
        head, index, odds = start.heads.head, start.heads.tags.index(tag), start.odds(tag)
        row, labels = rows_of(head)[index], _shuffled(labels[~np.isnan(odds[labels["photo"]])], "photo")
        labels = np.concatenate([labels[labels["yes"]][:MAX_ANSWERS], labels[~labels["yes"]][:MAX_ANSWERS]])
        is_trained, weights = bool(head.weights[index].any()), slice(WEIGHTS, WEIGHTS + self._model.width)
        if basis:  # the embedding of its words stays in the row, since the cached priors are theirs
            row[[PRIOR_WEIGHT, BIAS, THRESHOLD]], row[weights], is_trained = (0, UNTRAINED_BIAS, 0.5), 0, False
        has_start = is_trained or bool(head.prior and row[PRIOR_WEIGHT])
        if not len(labels) or not (has_start or labels["yes"].any()):
            return row

        threshold = 0 if head.single_label else float(log_odds(row[THRESHOLD]))
        pooled = pooled_of(self._database, self._model, labels["photo"])
        margins, first = odds[labels["photo"]] - threshold, None
        if not has_start:
            row[weights], bias, held_out = start_from_examples(
                pooled[first := _first_examples(labels)], self._background
            )
            row[BIAS], margins = bias + threshold, pooled @ row[weights] + bias
            margins[first] = held_out
        update = update_tag(
            Answers(pooled, margins, labels["yes"], labels["time"]),
            self._background,
            examples=first,
            trained_threshold=threshold if is_trained else None,
            is_class=head.single_label,
        )
        row[PRIOR_WEIGHT] *= update.scale
        row[BIAS] = update.scale * (row[BIAS] - threshold) + update.bias + threshold
        row[weights] = update.scale * row[weights] + update.weights
        return row

    @cached_property
    def _background(self) -> Background:
        sample = blocks_of(
            self._database, self._model, np.sort(_shuffled(np.flatnonzero(self._present))[:BACKGROUND_PHOTOS])
        )
        blocks = [block.pooled for block in sample]
        # A model that is being built may have seen few photos yet.
        return Background(np.concatenate(blocks or [np.zeros((1, self._model.width))]).astype(np.float32))


def _first_examples(labels: np.ndarray) -> np.ndarray:
    yeses = np.flatnonzero(labels["yes"])
    last = np.sort(labels["time"][yeses])[:FIRST_EXAMPLES][-1]
    return yeses[labels["time"][yeses] <= last][:MAX_FIRST_EXAMPLES]


def _shuffled(rows: np.ndarray, field: str = "") -> np.ndarray:
    """By a hash of the photos' numbers, so that one photo more or less leaves a sample nearly as it was."""
    return rows[np.argsort((rows[field] if field else rows) * 0x9E3779B1 % 2**32)]
