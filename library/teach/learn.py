"""Refitting the linear probes of the tags that have new answers. A refit is atomic, and the last can be undone."""

import hashlib
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from tagwell.core.errors import RefusalError
from tagwell.library.db import models
from tagwell.library.db.features import encoded_photos
from tagwell.library.db.models import (
    TO_RELEARN,
    Heads,
    Model,
    read_heads,
    rows_of,
)
from tagwell.library.db.notes import note, set_note
from tagwell.library.db.photos import photo_ids
from tagwell.library.db.scores import TagLogits, read_logits, rescored, tagged_with, write_logits
from tagwell.library.db.tags import StoredTag, all_tags, root_of
from tagwell.library.search.snapshot import Snapshot, SnapshotCache
from tagwell.library.teach.fit import Fitter, labels_of

TAG_BATCH_SIZE = 64
EXAMPLES_SHOWN = 3


@dataclass(frozen=True)
class TagChange:
    """What the model now says otherwise, of photos that have no answer."""

    name: str
    gained: int
    lost: int
    gained_photos: list[str]  # the ids of a few
    lost_photos: list[str]


def learn(snapshots: SnapshotCache, only: Iterable[int] | None = None) -> list[TagChange]:
    with snapshots.library.lock("learning"):
        with snapshots.library.reading() as database:
            model = models.active_model(database)
        return refit(snapshots.current(), model, only)


def refit(snapshot: Snapshot, model: Model, only: Iterable[int] | None) -> list[TagChange]:
    """Each fit is from the tag's start and all its answers, so taking an answer back takes back what it taught.

    The caller holds the learning lock.
    """
    with snapshot.library.reading() as database:
        learned_from, known = models.learned_from(database, model), all_tags(database)
        wanted = _with_merged(known, learned_from, only)
        said = {tag: labels_of(database, snapshot, known, tag) for tag in wanted}
        digests = {tag: _digest(database, model, labels, learned_from[tag]) for tag, labels in said.items()}
        due = [tag for tag in said if digests[tag] != learned_from[tag]]
        fitter, rows, parts = Fitter(database, model, snapshot.photos.present), dict[int, np.ndarray](), []
        for tags in _groups(due, model):
            now = read_logits(database, read_heads(database, model, tags))
            start = _initial_logits(database, model, now)
            rows |= {tag: fitter.fit(start, tag, said[tag], known[tag].basis) for tag in tags}
            parts.append(_with_rows(database, model, now, rows))
    if not due:
        return []
    with snapshot.library.writing("model") as database:
        for tag, row in rows.items():
            models.write_learned(database, model, tag, row, digests[tag])
        if models.is_in_state(database, model):
            set_note(database, "last_learned", due)
        return _write(snapshot, database, model, parts, due)


def undo(snapshots: SnapshotCache, only: Iterable[int] | None = None) -> list[TagChange]:
    """Of these tags, or else of those that learned last. A second undo takes back the first.

    The answers stay, and are learned from again when a tag gets a new one.
    """
    with (library := snapshots.library).lock("learning"):
        snapshot = snapshots.current()
        with library.reading() as database:
            model, only = models.active_model(database), note(database, "last_learned", []) if only is None else only
            scored = models.learned_from(database, model).keys() & models.tags_with_a_previous(database, model)
            earlier = read_heads(database, model, last := _with_merged(all_tags(database), scored, only), "previous")
            rows = {tag: row for tag, row in zip(earlier.tags, rows_of(earlier.head), strict=True) if tag in last}
            if not rows:
                raise RefusalError("There is no earlier model to bring back.")
            parts = [
                _with_rows(database, model, read_logits(database, read_heads(database, model, tags)), rows)
                for tags in _groups(list(rows), model)
            ]
        with library.writing("model") as database:
            models.swap_with_previous(database, model, rows)
            return _write(snapshot, database, model, parts, rows)


def _with_merged(known: dict[int, StoredTag], scored: Iterable[int], only: Iterable[int] | None) -> list[int]:
    wanted = set(known if only is None else only)
    return sorted(tag for tag in scored if tag in wanted or root_of(known, tag).id in wanted)


def _digest(database: sqlite3.Connection, model: Model, labels: np.ndarray, before: str | None) -> str | None:
    """Of the labels that can be used. While others wait for their photos' features, the indexer will ask again."""
    if not len(labels):
        return before if before == TO_RELEARN else None
    usable = labels[np.isin(labels["photo"], encoded_photos(database, model, labels["photo"]))]
    digest = hashlib.sha256((usable["photo"] * np.where(usable["yes"], 1.0, -1.0)).tobytes()).hexdigest()[:20]
    return digest if len(usable) == len(labels) else f"{TO_RELEARN}, and {digest}"


def _groups(tags: list[int], model: Model) -> list[list[int]]:
    size = len(tags) + 1 if model.single_label else TAG_BATCH_SIZE
    return [tags[start : start + size] for start in range(0, len(tags), size)]


def _initial_logits(database: sqlite3.Connection, model: Model, now: TagLogits) -> TagLogits:
    start = read_heads(database, model, now.heads.tags, "start")
    if not start.head.weights.any():  # then the features need not be read
        return replace(now, heads=start, logits=start.head.logits(None, now.priors) + 0 * now.logits)
    return rescored(database, now, start)


def _with_rows(database: sqlite3.Connection, model: Model, now: TagLogits, new: dict[int, np.ndarray]) -> TagLogits:
    rows = np.stack([new.get(tag, row) for tag, row in zip(now.heads.tags, rows_of(now.heads.head), strict=True)])
    return rescored(database, now, Heads(model, now.heads.tags, model.head_of(rows)))


def _write(
    snapshot: Snapshot, database: sqlite3.Connection, model: Model, parts: Sequence[TagLogits], tags: Iterable[int]
) -> list[TagChange]:
    def tagged(tag: int) -> dict[int, float]:
        """By the model alone."""
        scores = dict(tagged_with(database, model, tag))
        unanswered = scores.keys() - set(snapshot.tags.labels_for(tag)["photo"].tolist())
        return {
            photo: scores[photo]
            for photo in unanswered
            if photo < snapshot.photos.size and snapshot.photos.present[photo]
        }

    known, changes = all_tags(database), []
    before = {root: tagged(root) for root in dict.fromkeys(root_of(known, tag).id for tag in tags)}
    for columns in parts:
        # Read again for the owner's shifts of the thresholds.
        write_logits(database, columns.under(read_heads(database, model, columns.heads.tags)))
    for tag, old in before.items():
        new = tagged(tag)
        gained = sorted(new.keys() - old.keys(), key=lambda photo: -new[photo])
        lost = sorted(old.keys() - new.keys(), key=lambda photo: -old[photo])
        name = known[tag].name
        change = TagChange(
            name, len(gained), len(lost), *(photo_ids(database, some[:EXAMPLES_SHOWN]) for some in (gained, lost))
        )
        models.set_last_change(database, model, tag, asdict(change))
        changes.append(change)
    return changes
