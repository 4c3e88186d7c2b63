"""Statistics for each tag: its answers, how sure it is, and how much it needs teaching."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from tagwell.library.db.answers import spot_check_answers
from tagwell.library.db.models import active_model, last_changes, read_heads, tags_with_a_previous
from tagwell.library.db.tags import StoredTag, all_tags
from tagwell.library.search.parser import query_for, spelling
from tagwell.library.search.snapshot import Snapshot
from tagwell.library.search.tag_index import MODEL
from tagwell.library.teach.first_pass import unfinished_tags
from tagwell.library.teach.questions import ROUND, near_miss_count

MIN_CHECKS = 6
MAX_CHECKS = 24  # older ones were of an older model
CONFIDENCE = 0.9


@dataclass(frozen=True)
class ShareInterval:
    """The share of some photos that really show a tag.

    Most questions are chosen because they are hard, and the model is then fitted to them, so they can measure nothing.
    This counts only spot checks, each drawn by chance and answered before the model had learned from it.
    """

    checks: int
    right: int
    low: float | None = None  # None while it cannot tell
    high: float | None = None

    @classmethod
    def of(cls, answers: list[int]) -> "ShareInterval":
        checks, right = len(answers), sum(answers)
        if checks < MIN_CHECKS:
            return cls(checks, right)
        from scipy.stats import binomtest  # slow to import

        low, high = binomtest(right, checks).proportion_ci(CONFIDENCE, "wilson")
        return cls(checks, right, round(low, 2), round(high, 2))


@dataclass(frozen=True)
class TagStats:
    id: int
    name: str
    description: str
    query: str
    hidden: bool
    threshold: float | None  # None where it has none to move
    photos: int
    yes: int
    no: int
    sureness: ShareInterval  # of the photos that the model gives it to
    missed: ShareInterval  # of the `near_misses`
    near_misses: int  # the photos that come closest to it without having it
    basis: str  # "words", "examples" or "answers"
    merged: list[dict[str, Any]]  # the `id` and `name` of each tag that was merged into it, and can leave again
    is_unfinished: bool  # only its likeliest photos have been scored so far
    can_go_back: bool  # to the head from before its last learning
    last_change: dict[str, Any] | None
    need: float  # about how many of its photos are wrong, less for each round that it has had


def removed_tags(snapshot: Snapshot) -> list[dict[str, Any]]:
    """Each one's `id` and `name`. One that was undone at its first answer is not worth listing."""
    with snapshot.library.reading() as database:
        removed = [tag for tag in all_tags(database).values() if tag.state == "removed" and tag.has_head]
    removed.sort(key=lambda tag: tag.name.casefold())
    return [{"id": tag.id, "name": tag.name} for tag in removed if tag.has_answers or not tag.basis]


def tag_stats(snapshot: Snapshot) -> list[TagStats]:
    """The one that needs attention most comes first."""
    with snapshot.library.reading() as database:
        every = all_tags(database).values()
        tags, linked = [tag for tag in every if tag.is_active], [tag for tag in every if tag.merged_into]
        heads = read_heads(database, model := active_model(database))
        checks, changes = spot_check_answers(database), last_changes(database, model)
        with_a_previous, unfinished = tags_with_a_previous(database, model), unfinished_tags(database)
    thresholds = {} if model.single_label else dict(zip(heads.tags, heads.head.thresholds.tolist(), strict=True))
    said = snapshot.tags.human_labels
    yes, no = (Counter(said["tag"][chosen].tolist()) for chosen in (said["score"] > 0, said["score"] < 0))

    def stats(tag: StoredTag) -> TagStats:
        given = snapshot.tags.photos_with(tag.id)
        is_guess = (given["source"] == MODEL) & ~np.isin(given["photo"], snapshot.tags.photos_by_kinds(tag.id))
        doubt = float(np.sum(1 - given["score"][is_guess]))
        return TagStats(
            tag.id,
            tag.name,
            tag.description,
            query_for(tag.id, snapshot) if tag.id in snapshot.tags.names else spelling(tag.name),
            tag.state == "hidden",
            thresholds.get(tag.id),
            len(given),
            yes[tag.id],
            no[tag.id],
            ShareInterval.of(checks[tag.id, True][-MAX_CHECKS:]),
            ShareInterval.of(checks[tag.id, False][-MAX_CHECKS:]),
            min(
                near_miss_count(int(np.sum(given["source"] == MODEL))),
                len(snapshot.photos.newest_first) - len(given) - no[tag.id],
            ),
            tag.basis or "words",
            [{"id": one.id, "name": one.name} for one in linked if one.merged_into == tag.uid],
            tag.id in unfinished,
            tag.id in with_a_previous,
            changes.get(tag.id),
            round(doubt / (1 + (yes[tag.id] + no[tag.id]) / ROUND) ** 2, 2),
        )

    return sorted(map(stats, tags), key=lambda one: (-one.need, one.name.casefold()))
