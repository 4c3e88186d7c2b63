"""Searching. The command, the page, the API and every export come through here."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tagwell.library.search.facets import Facet, other_facets, tag_facets
from tagwell.library.search.fields import InFolder, Match
from tagwell.library.search.parser import parse
from tagwell.library.search.photos import Photo, describe, describe_all
from tagwell.library.search.pieces import Reading
from tagwell.library.search.snapshot import Snapshot
from tagwell.library.search.terms import AllOf, Described, HasTag, Ranking, leaves, loosened, ranks

Order = Literal["best", "newest", "oldest"]
MAX_RANKED = 200  # a likeness lets every photo through, so its result is the best so many


@dataclass(frozen=True, eq=False)
class SearchResult:
    snapshot: Snapshot
    numbers: np.ndarray  # of the photos, in order
    tags: list[str]  # that the query asks for
    is_ranked: bool
    folders: frozenset[int]  # that it asks for. Of a photo's copies, one in those is shown.
    interpretation: list[Reading]
    is_described: bool  # so there may be weaker matches

    def photos(self, start: int = 0, count: int | None = None) -> list[Photo]:
        return describe(self.snapshot, self.numbers[start:][:count], self.folders)

    def __iter__(self) -> Iterator[Photo]:
        return describe_all(self.snapshot, self.numbers, self.folders)

    def counts(self) -> list[Facet]:
        """The result's tags. There are none for a likeness, where adding a tag would bring in other photos."""
        return [] if self.is_ranked else tag_facets(self.snapshot, self.snapshot.photos.mask(self.numbers))

    def facets(self) -> list[Facet]:
        return [] if self.is_ranked else other_facets(self.snapshot, self.snapshot.photos.mask(self.numbers))


def search(
    snapshot: Snapshot,
    query: str,
    order: Order = "best",
    limit: int | None = None,
    like: Ranking | None = None,
    weaker: bool = False,
) -> SearchResult:
    """With `weaker`, it gives the photos that nearly match the query's descriptions, in place of those that do."""
    photo_index = snapshot.photos
    term, interpretation, (mask, scores) = _read(query, snapshot, like)
    if weaker:
        mask, scores = AllOf((loosened(term),)).match(snapshot, photo_index.present & ~mask)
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
    return SearchResult(
        snapshot,
        numbers[:limit],
        tags,
        ranks(term),
        folders,
        interpretation,
        any(isinstance(leaf, Described) for leaf in wanted),
    )


def _read(query: str, snapshot: Snapshot, like: Ranking | None) -> tuple[AllOf, list[Reading], Match]:
    """The likeliest reading, unless that finds nothing and a lenient one finds something."""
    tried: list[tuple[AllOf, list[Reading], Match]] = []
    for is_lenient in (False, True):
        parsed, interpretation = parse(query, snapshot, is_lenient)
        term = AllOf((parsed, *([like] if like else [])))
        if not tried or term != tried[0][0]:
            tried.append((term, interpretation, match := term.match(snapshot)))
            if match[0].any():
                return tried[-1]
    return tried[0]
