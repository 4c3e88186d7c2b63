"""Searching. The command, the page, the API and every export come through here."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tagwell.library.search.album_index import Album
from tagwell.library.search.facets import Facet, other_facets, tag_facets
from tagwell.library.search.fields import InAlbum, InFolder, IsFavourite, Match
from tagwell.library.search.parser import parse
from tagwell.library.search.photos import Photo, describe, describe_all
from tagwell.library.search.pieces import Reading
from tagwell.library.search.snapshot import Snapshot
from tagwell.library.search.terms import AllOf, Described, HasTag, Ranking, leaves, loosened, ranks

Order = Literal["best", "newest", "oldest"]
# What a unit of quality is worth beside a tag's probability, and beside a description's logit.
QUALITY_BESIDE_TAGS, QUALITY_BESIDE_WORDS = 0.1, 0.4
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
    order: Order | Literal["album"]
    matches: np.ndarray | float  # by the photos' numbers: how well each fits the query, in units of quality
    album: Album | None  # if the query asks for one
    is_chosen: bool  # it asks for what the owner has chosen: an album, or the favourites

    def photos(self, start: int = 0, count: int | None = None) -> list[Photo]:
        return describe(self.snapshot, self.numbers[start:][:count], self.folders)

    def __iter__(self) -> Iterator[Photo]:
        return describe_all(self.snapshot, self.numbers, self.folders)

    @property
    def tops(self) -> np.ndarray:
        """For each of its photos, the best of those in the same stack."""
        return self.snapshot.photos.quality.tops(self.numbers, self.snapshot.albums.favourites)

    @cached_property
    def merit(self) -> np.ndarray:
        """By the photos' numbers: match and quality together, in units of quality."""
        return self.snapshot.quality + self.matches

    @property
    def missing(self) -> list[int]:
        """Where it is a whole album: the photos of that which have no file now."""
        return self.album.missing if self.album and len(self.numbers) == len(self.album.photos) else []

    def counts(self) -> list[Facet]:
        """The result's tags. There are none for a likeness, where adding a tag would bring in other photos."""
        return [] if self.is_ranked else tag_facets(self.snapshot, self.snapshot.photos.mask(self.numbers))

    def facets(self) -> list[Facet]:
        return [] if self.is_ranked else other_facets(self.snapshot, self.snapshot.photos.mask(self.numbers))


def search(
    snapshot: Snapshot,
    query: str,
    order: Order | None = None,
    limit: int | None = None,
    like: Ranking | None = None,
    weaker: bool = False,
) -> SearchResult:
    """With `weaker`, it gives the photos that nearly match the query's descriptions, in place of those that do.

    With no `order`, an album has its own. Otherwise the best come first, or the newest if all match equally well.
    """
    photo_index = snapshot.photos
    term, interpretation, (mask, scores) = _read(query, snapshot, like)
    if weaker:
        mask, scores = AllOf((loosened(term),)).match(snapshot, photo_index.present & ~mask)
    wanted = list(leaves(term, negated_too=False))
    is_described = any(isinstance(leaf, Described) for leaf in wanted)
    matches = scores / (QUALITY_BESIDE_WORDS if is_described or ranks(term) else QUALITY_BESIDE_TAGS)
    albums = [snapshot.albums.albums[leaf.album] for leaf in wanted if isinstance(leaf, InAlbum)]
    album = albums[0] if len(albums) == 1 and np.count_nonzero(mask) == mask[albums[0].photos].sum() else None
    has_degrees = is_described or ranks(term) or len(np.unique(np.broadcast_to(scores, mask.shape)[mask])) > 1
    used: Order | Literal["album"] = order or (
        "album" if album and not ranks(term) else "best" if has_degrees else "newest"
    )

    numbers = by_date = photo_index.newest_first[mask[photo_index.newest_first]]
    if ranks(term):
        numbers = by_date[np.argsort(-np.asarray(scores)[by_date], kind="stable")][: limit or MAX_RANKED]
    elif used == "best":
        numbers = by_date[np.argsort(-(snapshot.quality + matches)[by_date], kind="stable")]
    if used == "album" and album:
        numbers = album.photos[mask[album.photos]]
    elif used != "best":
        numbers = by_date[photo_index.mask(numbers)[by_date]]
    if used == "oldest":  # those with no date stay last
        dated = np.count_nonzero(photo_index.taken[numbers])
        numbers = np.concatenate([numbers[:dated][::-1], numbers[dated:]])

    return SearchResult(
        snapshot,
        numbers[:limit],
        [snapshot.tags.names[leaf.tag] for leaf in wanted if isinstance(leaf, HasTag)],
        ranks(term),
        frozenset(folder for leaf in wanted if isinstance(leaf, InFolder) for folder in leaf.folders(photo_index)),
        interpretation,
        is_described,
        used,
        matches,
        album,
        bool(album) or IsFavourite() in wanted,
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
