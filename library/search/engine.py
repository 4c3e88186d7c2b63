"""Searching. The command, the page, the API and every export come through here."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tagwell.library.search.fields import InFolder
from tagwell.library.search.parser import parse, query_for
from tagwell.library.search.photos import Photo, describe, describe_all
from tagwell.library.search.snapshot import Snapshot
from tagwell.library.search.terms import AllOf, HasTag, Ranking, leaves, ranks

Order = Literal["best", "newest", "oldest"]
MAX_RANKED = 200  # words and likeness let every photo through, so their result is the best so many


@dataclass(frozen=True, eq=False)
class SearchResult:
    snapshot: Snapshot
    numbers: np.ndarray  # of the photos, in order
    tags: list[str]  # that the query asks for
    is_ranked: bool
    folders: frozenset[int]  # that it asks for. Of a photo's copies, one in those is shown.

    def photos(self, start: int = 0, count: int | None = None) -> list[Photo]:
        return describe(self.snapshot, self.numbers[start:][:count], self.folders)

    def __iter__(self) -> Iterator[Photo]:
        return describe_all(self.snapshot, self.numbers, self.folders)

    def counts(self) -> list[tuple[str, int, str]]:
        """The result's tags, the most frequent first: each one's name, its count, and how to ask for it."""
        names, counts = (
            self.snapshot.tags.names,
            self.snapshot.tags.counts(self.snapshot.photos.mask(self.numbers)),
        )
        return [(names[tag], count, query_for(tag, self.snapshot.tags)) for tag, count in counts.most_common(100)]


def search(
    snapshot: Snapshot, query: str, order: Order = "best", limit: int | None = None, like: Ranking | None = None
) -> SearchResult:
    photo_index = snapshot.photos
    term = AllOf((parse(query, snapshot.tags), *([like] if like else [])))
    mask, scores = term.match(snapshot)
    numbers = by_date = photo_index.newest_first[mask[photo_index.newest_first]]
    if isinstance(scores, np.ndarray) and (order == "best" or ranks(term)):
        numbers = by_date[np.argsort(-scores[by_date], kind="stable")]
    if ranks(term):
        numbers = numbers[: limit or MAX_RANKED]
    if order != "best":
        numbers = by_date[photo_index.mask(numbers)[by_date]]
    if order == "oldest":  # those with no date stay last
        dated = np.count_nonzero(photo_index.taken[numbers])
        numbers = np.concatenate([numbers[:dated][::-1], numbers[dated:]])

    wanted = list(leaves(term, negated_too=False))
    tags = [snapshot.tags.names[leaf.tag] for leaf in wanted if isinstance(leaf, HasTag)]
    folders = frozenset(folder for leaf in wanted if isinstance(leaf, InFolder) for folder in leaf.folders(photo_index))
    return SearchResult(snapshot, numbers[:limit], tags, ranks(term), folders)
