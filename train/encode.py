"""Getting a data set's photos through the encoder, and leaving out those that cannot be used."""

import logging
from dataclasses import replace

import numpy as np

from tagwell.model import PhotoError, TagwellError
from tagwell.train.dataset import NO, UNKNOWN, YES, Dataset
from tagwell.train.feature_cache import FeatureCache, Track

log = logging.getLogger(__name__)


def encode_dataset(dataset: Dataset, cache: FeatureCache, track: Track) -> tuple[Dataset, list[str]]:
    """Gives the data set with one row for each readable photo, and those photos' keys in the cache.

    Logs every problem with the data set.
    """
    keys = cache.add([example.photo for example in dataset.examples], track)
    rows_of: dict[str, list[int]] = {}
    problems = []
    for row, (example, key) in enumerate(zip(dataset.examples, keys, strict=True)):
        if isinstance(key, PhotoError):
            problems.append(f"{example.place} cannot be read: {key}. It is left out.")
        else:
            rows_of.setdefault(key, []).append(row)
    if len(problems) > len(keys) / 2:
        raise TagwellError(f"{len(problems)} of the {len(keys)} photos cannot be read. The first: {problems[0]}")

    # Copies become one row. Otherwise one could be fitted while the other is held out, and flatter the score.
    labels = dataset.labels.copy()
    for first, *copies in rows_of.values():
        if copies:
            said = labels[[first, *copies]]
            conflicts = (said == YES).any(axis=0) & (said == NO).any(axis=0)
            labels[first] = np.where(conflicts, UNKNOWN, said.max(axis=0))
            disputed = ", ".join(tag for tag, conflict in zip(dataset.tags, conflicts, strict=True) if conflict)
            outcome = f"They disagree on {disputed}, which is treated as unknown." if disputed else "It counts once."
            original = dataset.examples[first].place
            problems += [f"{dataset.examples[row].place} is the same photo as {original}. {outcome}" for row in copies]
    for problem in (*dataset.problems, *problems):
        log.warning("%s", problem)
    return replace(dataset, labels=labels).keeping([rows[0] for rows in rows_of.values()], problems), list(rows_of)
