"""Statistics for each tag: its answers, its estimated precision, and how much it needs teaching."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from tagwell.library.db.answers import spot_check_answers
from tagwell.library.db.models import active_model, last_changes, read_heads
from tagwell.library.db.tags import StoredTag, all_tags
from tagwell.library.search.parser import query_for, spelling
from tagwell.library.search.snapshot import Snapshot
from tagwell.library.search.tag_index import MODEL

MIN_CHECKS = 8
MAX_CHECKS = 24  # older ones were of an older model
CONFIDENCE = 0.9
ROUND = 12


@dataclass(frozen=True)
class PrecisionInterval:
    """The share of the model's own tags that are right.

    Most questions are chosen because they are hard, and the model is then fitted to them, so they can measure nothing.
    This counts only spot checks, each drawn by chance and answered before the model had learned from it.
    """

    checks: int
    right: int
    low: float | None = None  # None while it cannot tell
    high: float | None = None

    @classmethod
    def of(cls, answers: list[int]) -> "PrecisionInterval":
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
    sureness: PrecisionInterval
    last_change: dict[str, Any] | None
    need: float  # about how many of its photos are wrong, less for each round that it has had


def tag_stats(snapshot: Snapshot) -> list[TagStats]:
    """The one that needs attention most comes first."""
    with snapshot.library.reading() as database:
        tags = [tag for tag in all_tags(database).values() if tag.is_active]
        heads = read_heads(database, model := active_model(database))
        checks, changes = spot_check_answers(database), last_changes(database, model)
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
            PrecisionInterval.of(checks[tag.id][-MAX_CHECKS:]),
            changes.get(tag.id),
            round(doubt / (1 + (yes[tag.id] + no[tag.id]) / ROUND) ** 2, 2),
        )

    return sorted(map(stats, tags), key=lambda one: (-one.need, one.name.casefold()))
