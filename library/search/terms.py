"""A query as a small tree. Each part knows which photos it lets through, and how well they fit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tagwell.core.errors import QueryError
from tagwell.core.tag_names import clean
from tagwell.library.db.features import encoded_photos, pooled_of
from tagwell.library.db.files import last_path
from tagwell.library.db.photos import number_of
from tagwell.library.search.descriptions import NO_MATCH, Description
from tagwell.library.search.embeddings import Embeddings
from tagwell.library.search.fields import Filter, InCaption, Match
from tagwell.library.search.snapshot import Snapshot, standardised
from tagwell.library.search.tag_index import MODEL

CAPTION_MARGIN = 5.0  # a person's own words come before the model's best match
WEAKER_MARGIN, MIN_MARGIN = -2.5, -10.0


@dataclass(frozen=True)
class HasTag:
    tag: int

    def match(self, snapshot: Snapshot) -> Match:
        entries, scores = snapshot.tags.photos_with(self.tag), np.zeros(snapshot.photos.size)
        scores[entries["photo"]] = entries["score"] + 0.01 * (entries["source"] != MODEL)
        return snapshot.photos.mask(entries["photo"]), scores


@dataclass(frozen=True)
class Rejected:
    """The photos that the owner has said do not show this tag."""

    tag: int

    def match(self, snapshot: Snapshot) -> Match:
        said, given = snapshot.tags.labels_for(self.tag), snapshot.tags.photos_with(self.tag)
        return snapshot.photos.mask(np.setdiff1d(said["photo"], given["photo"])), 0


@dataclass(frozen=True)
class Described:
    """The photos that look like these words, or have them all in their caption."""

    text: str
    min_margin: float = 0  # in logits over the threshold
    is_quoted: bool = False

    def match(self, snapshot: Snapshot, among: np.ndarray | None = None) -> Match:
        """Only the photos in the mask `among` are looked at."""
        photos, margins = snapshot.photos, np.full(snapshot.photos.size, NO_MATCH)
        if snapshot.model and snapshot.model.vocabulary:
            margins = Description.of(self.text, snapshot.model, snapshot).margins(
                snapshot, photos.present if among is None else among
            )
        captioned = InCaption(self.text).photos(photos)
        margins[captioned] = np.maximum(margins[captioned], 0) + CAPTION_MARGIN
        return margins >= self.min_margin, np.maximum(margins, MIN_MARGIN)


class Ranking:
    """Likeness to a photo. It lets every photo through, and only puts them in order."""

    def vector(self, snapshot: Snapshot, embeddings: Embeddings) -> np.ndarray:
        raise NotImplementedError

    def match(self, snapshot: Snapshot) -> Match:
        embeddings = snapshot.snapshots.embeddings()
        cosines = embeddings.cosines(self.vector(snapshot, embeddings), snapshot.photos.size)
        return snapshot.photos.present, standardised(cosines, snapshot.photos.present)


@dataclass(frozen=True)
class LikePhoto(Ranking):
    id: str

    def name(self, snapshot: Snapshot) -> str:
        with snapshot.library.reading() as database:
            path = last_path(database, number_of(database, self.id.lower()) or 0)
        return clean(path.name) if path else "a photo"

    def vector(self, snapshot: Snapshot, embeddings: Embeddings) -> np.ndarray:
        with snapshot.library.reading() as database:
            if not (photo := number_of(database, self.id.lower())):
                raise QueryError(f'No photo in the library has the id "{self.id}".')
            if not encoded_photos(database, embeddings.model, [photo]):
                raise QueryError("The library's model has not seen that photo yet. Index its folder first.")
            return embeddings.of(pooled_of(database, embeddings.model, [photo])[0])


@dataclass(frozen=True, eq=False)
class LikeFeatures(Ranking):
    pooled: np.ndarray
    space: str

    def vector(self, snapshot: Snapshot, embeddings: Embeddings) -> np.ndarray:
        if self.space != embeddings.model.space:
            raise QueryError("The library is from another version of its model. Run `tagwell index` first.")
        return embeddings.of(self.pooled)


@dataclass(frozen=True)
class Not:
    part: "Term"

    def match(self, snapshot: Snapshot, among: np.ndarray | None = None) -> Match:
        mask, scores = _match(self.part, snapshot, among)
        if all(
            isinstance(leaf, Ranking) or (isinstance(leaf, Described) and leaf.is_quoted) for leaf in leaves(self.part)
        ):
            return snapshot.photos.present, -0.5 * scores  # at full weight, the least alike would come first
        return ~mask, 0


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Term", ...]

    def match(self, snapshot: Snapshot, among: np.ndarray | None = None) -> Match:
        total: Match = snapshot.photos.present if among is None else among, 0
        for part in sorted(self.parts, key=is_described):  # so that words are scored only on what the rest lets through
            mask, scores = _match(part, snapshot, total[0])
            total = total[0] & mask, total[1] + scores
        return total


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Term", ...]

    def match(self, snapshot: Snapshot, among: np.ndarray | None = None) -> Match:
        mask, best = np.zeros(snapshot.photos.size, bool), np.full(snapshot.photos.size, -1e9)
        for part in self.parts:
            passes, scores = _match(part, snapshot, among)
            # Beside words or a likeness, a tag must count for as much as a good match does.
            weight = 3 if (ranks(self) or is_described(self)) and not (ranks(part) or is_described(part)) else 1
            mask, best = mask | passes, np.where(passes, np.maximum(best, weight * scores + weight - 1), best)
        return mask, best


Term = HasTag | Rejected | Filter | Described | Ranking | Not | AllOf | AnyOf


def leaves(term: Term, negated_too: bool = True) -> Iterator[Term]:
    if isinstance(term, AllOf | AnyOf):
        yield from (leaf for part in term.parts for leaf in leaves(part, negated_too))
    elif isinstance(term, Not):
        yield from leaves(term.part) if negated_too else ()
    else:
        yield term


def is_described(term: Term) -> bool:
    return any(isinstance(leaf, Described) for leaf in leaves(term))


def loosened(term: Term) -> Term:
    """With the weaker matches of its descriptions too."""
    if isinstance(term, AllOf | AnyOf):
        return replace(term, parts=tuple(map(loosened, term.parts)))
    return replace(term, min_margin=WEAKER_MARGIN) if isinstance(term, Described) else term


def _match(term: Term, snapshot: Snapshot, among: np.ndarray | None) -> Match:
    return term.match(snapshot, among) if isinstance(term, Described | Not | AllOf | AnyOf) else term.match(snapshot)


def ranks(term: Term) -> bool:
    return any(isinstance(leaf, Ranking) for leaf in leaves(term, negated_too=False))
