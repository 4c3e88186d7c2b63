"""Scores from stored features. The library stores those that pass, and all logits of the tags that are taught."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from tagwell.library.db.features import Block, blocks, blocks_of, prior_logits
from tagwell.library.db.models import Heads, Model
from tagwell.library.db.photos import photo_count_bound
from tagwell.library.db.sql import ANY_OF, FAMILY, column, listed, scalar
from tagwell.library.db.tags import touch
from tagwell.model.head import Head, predicted, probabilities

Tagged = tuple[int, int, float]  # a tag, a photo and its score
HAS_FEATURES = "EXISTS (SELECT 1 FROM features WHERE features.photo = tagged.photo AND space = ?)"


@dataclass(frozen=True, eq=False)
class TagLogits:
    """Each array is float32 (photos' numbers, tags). Logits are NaN for a photo that is blank or has no features."""

    heads: Heads
    priors: np.ndarray
    logits: np.ndarray
    through: int = 0  # as in `Block`

    def under(self, heads: Heads) -> "TagLogits":
        """For a head that gives the same logits."""
        return replace(self, heads=heads)

    def odds(self, tag: int) -> np.ndarray:
        """The log-odds of the tag's score. A class has the other classes against it."""
        index = self.heads.tags.index(tag)
        if not self.heads.head.single_label:
            return self.logits[:, index]
        with np.errstate(invalid="ignore"):
            return self.logits[:, index] - np.logaddexp.reduce(np.delete(self.logits, index, axis=1), axis=1)


def read_logits(database: sqlite3.Connection, heads: Heads) -> TagLogits:
    """For every photo. What was stored is used as far as it goes."""
    query = f"SELECT through, priors, logits FROM logits WHERE model = ? AND tag IN {ANY_OF} ORDER BY tag"
    rows = database.execute(query, [heads.model.id, listed(heads.tags)]).fetchall()
    if not rows or len(rows) < len(heads.tags):
        return compute_logits(database, heads)
    length = min(len(priors) for _, priors, _ in rows)
    priors, logits = (np.column_stack([np.frombuffer(row[part][:length], "<f4") for row in rows]) for part in (1, 2))
    return with_new_photos(database, TagLogits(heads, priors, logits, min(through for through, *_ in rows)))


def compute_logits(database: sqlite3.Connection, heads: Heads) -> TagLogits:
    return with_new_photos(database, TagLogits(heads, *np.empty((2, 0, len(heads.tags)), np.float32)))


def with_new_photos(database: sqlite3.Connection, known: TagLogits) -> TagLogits:
    return with_blocks(database, known, blocks(database, known.heads.model, known.through))


def with_blocks(database: sqlite3.Connection, known: TagLogits, some: Iterable[Block]) -> TagLogits:
    head, model, through = known.heads.head, known.heads.model, known.through
    more = ((0, photo_count_bound(database) - len(known.priors)), (0, 0))
    priors, logits = (np.pad(part, more, constant_values=np.nan) for part in (known.priors, known.logits))
    prior = head.prior if head.prior and head.prior.tags.any() else None  # a tag from examples has no words
    for block in some:
        priors[block.photos] = prior_logits(database, model, prior, block)[0] if prior else 0
        logits[block.photos], through = logits_of(head, block, priors[block.photos]), block.through
    return TagLogits(known.heads, priors, logits, through)


def rescored(database: sqlite3.Connection, known: TagLogits, heads: Heads) -> TagLogits:
    """For a head with the same words. Their prior stays, so the regions, which are most of the bytes, are not read."""
    known = with_new_photos(database, known)
    logits = np.full_like(known.logits, np.nan)
    scored = np.flatnonzero(~np.isnan(known.priors).all(axis=1))  # after a first pass, only a few are
    for block in (
        blocks_of(database, heads.model, scored) if len(scored) < len(logits) / 2 else blocks(database, heads.model)
    ):
        logits[block.photos] = logits_of(heads.head, block, known.priors[block.photos])
    return replace(known, heads=heads, logits=logits)


def logits_of(head: Head, block: Block, priors: np.ndarray | float) -> np.ndarray:
    priors = np.broadcast_to(np.float32(priors), (len(block.photos), len(head.names)))
    logits = head.logits(block.pooled if head.weights.any() else None, priors)
    logits[block.blank] = np.nan
    return logits


def passing(heads: Heads, photos: np.ndarray, logits: np.ndarray) -> list[Tagged]:
    scored = ~np.isnan(logits).any(axis=1)
    return passing_scores(heads, photos[scored], probabilities(logits[scored], heads.head.single_label))


def passing_scores(heads: Heads, photos: np.ndarray, scores: np.ndarray) -> list[Tagged]:
    tags, rows = np.nonzero(predicted(scores, heads.head.thresholds, heads.head.single_label).T)
    parts = np.array(heads.tags)[tags], photos[rows], scores[rows, tags]
    return list(zip(*(part.tolist() for part in parts), strict=True))


def tagged_with(database: sqlite3.Connection, model: Model, tag: int) -> Iterator[tuple[int, float]]:
    """Also those of the tags that were merged into it. A photo's best score comes first."""
    family = column(database, f"SELECT id FROM {FAMILY}", tag)
    query = f"SELECT photo, score FROM tagged WHERE model = ? AND tag IN {ANY_OF}"
    return database.execute(query + " ORDER BY score DESC" * (len(family) > 1), [model.id, listed(family)])


def add_tagged(database: sqlite3.Connection, model: Model, rows: Iterable[Tagged]) -> None:
    database.executemany(f"REPLACE INTO tagged (model, tag, photo, score) VALUES ({model.id}, ?, ?, ?)", rows)


def untag(database: sqlite3.Connection, model: Model, photo: int) -> None:
    query = "DELETE FROM tagged WHERE model = ? AND tag IN (SELECT id FROM tags) AND photo = ?"
    database.execute(query, [model.id, photo])


def inherit_tagged(database: sqlite3.Connection, old: Model, new: Model) -> None:
    """The photos that have no features for the new model, such as those on an unplugged drive, keep their tags."""
    database.execute(
        "REPLACE INTO tagged (model, tag, photo, score) "
        f"SELECT ?, tag, photo, score FROM tagged WHERE model = ? AND NOT {HAS_FEATURES}",
        [new.id, old.id, new.space],
    )


def write_logits(database: sqlite3.Connection, computed: TagLogits) -> None:
    """Also the photos that pass. It takes in what the indexer has added since they were computed."""
    computed, (model, tags) = with_new_photos(database, computed), (computed.heads.model, computed.heads.tags)
    query = f"DELETE FROM tagged WHERE model = ? AND tag IN {ANY_OF} AND {HAS_FEATURES}"
    database.execute(query, [model.id, listed(tags), model.space])
    add_tagged(database, model, passing(computed.heads, np.arange(len(computed.logits)), computed.logits))
    cache_logits(database, computed)
    touch(database, tags)


def cache_logits(database: sqlite3.Connection, computed: TagLogits) -> None:
    for tag, *parts in zip(computed.heads.tags, computed.priors.T, computed.logits.T, strict=True):
        database.execute(
            "REPLACE INTO logits (model, tag, through, priors, logits) VALUES (?, ?, ?, ?, ?)",
            [computed.heads.model.id, tag, computed.through, *(part.astype("<f4").tobytes() for part in parts)],
        )


def cached_through(database: sqlite3.Connection, model: Model, tag: int) -> int | None:
    return scalar(database, "SELECT through FROM logits WHERE model = ? AND tag = ?", model.id, tag)


def drop_logits(database: sqlite3.Connection, tag: int) -> None:
    database.execute("DELETE FROM logits WHERE tag = ?", [tag])
