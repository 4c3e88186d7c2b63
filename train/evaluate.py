"""Scoring a model on labelled photos."""

import logging
from pathlib import Path

import numpy as np

from tagwell.model import Tagger, TagwellError
from tagwell.train.dataset import Dataset
from tagwell.train.encode import encode_dataset
from tagwell.train.feature_cache import FeatureCache, Track, quietly
from tagwell.train.metrics import Metrics, measure

log = logging.getLogger(__name__)


def evaluate(tagger: Tagger, dataset: Dataset, cache_folder: Path, track: Track = quietly) -> Metrics:
    """Scores the tags that the model and the data set share, in whatever letter case."""
    head = tagger.head
    in_model = {name.casefold(): index for index, name in enumerate(head.names)}
    shared = {column: in_model[tag.casefold()] for column, tag in enumerate(dataset.tags) if tag.casefold() in in_model}
    if not shared:
        raise TagwellError(
            f"The model has none of these tags: {', '.join(dataset.tags[:10])}. Give the right one with --model."
        )
    if absent := [tag for column, tag in enumerate(dataset.tags) if column not in shared]:
        log.warning("The model has no tag for these, so they are not scored: %s", ", ".join(absent))

    cache = FeatureCache(tagger, cache_folder)
    dataset, keys = encode_dataset(dataset, cache, track)
    indexes = list(shared.values())
    scores = np.stack([head.scores(features)[indexes] for features in cache.read(keys)])
    names = [head.names[index] for index in indexes]
    return measure(names, scores, head.thresholds[indexes], dataset.labels[:, list(shared)])
