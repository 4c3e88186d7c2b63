"""A query as a small tree. Each part knows which photos it lets through, and how well they fit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tagwell.core.errors import QueryError
from tagwell.library.db.features import encoded_photos, pooled_of
from tagwell.library.db.photos import number_of
from tagwell.library.search.embeddings import Embeddings
from tagwell.library.search.fields import Filter, Match
from tagwell.library.search.snapshot import Snapshot, standardised
from tagwell.library.search.tag_index import MODEL
from tagwell.model.backbones.registry import zero_shot_spec
from tagwell.model.zeroshot.onnx_text_encoder import text_encoder


@dataclass(frozen=True)
class HasTag:
    tag: int

    def match(self, snapshot: Snapshot) -> Match:
        entries, scores = snapshot.tags.photos_with(self.tag), np.zeros(snapshot.photos.size)
        scores[entries["photo"]] = entries["score"] + 0.01 * (entries["source"] != MODEL)
        return snapshot.photos.mask(entries["photo"]), scores


class Ranking:
    """It lets every photo through, and only puts them in order."""

    def vector(self, snapshot: Snapshot, embeddings: Embeddings) -> np.ndarray:
        raise NotImplementedError

    def match(self, snapshot: Snapshot) -> Match:
        embeddings = snapshot.snapshots.embeddings()
        cosines = embeddings.cosines(self.vector(snapshot, embeddings), snapshot.photos.size)
        return snapshot.photos.present, standardised(cosines, snapshot.photos.present)


@dataclass(frozen=True)
class LikeText(Ranking):
    text: str

    def vector(self, snapshot: Snapshot, embeddings: Embeddings) -> np.ndarray:
        if not zero_shot_spec(backbone := embeddings.model.backbone):
            raise QueryError(
                f"Searching by words needs a backbone with a text encoder, and this library's {backbone} has none. "
                "Search by tags, or index it with --built-in."
            )
        return text_encoder(backbone, snapshot.library.settings).embed_search(self.text)


@dataclass(frozen=True)
class LikePhoto(Ranking):
    id: str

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

    def match(self, snapshot: Snapshot) -> Match:
        mask, scores = self.part.match(snapshot)
        if all(isinstance(leaf, Ranking) for leaf in leaves(self.part)):
            return mask, -0.5 * scores  # at full weight, what is least like those words would come first
        return ~mask, 0


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Term", ...]

    def match(self, snapshot: Snapshot) -> Match:
        total: Match = snapshot.photos.present, 0
        for mask, scores in (part.match(snapshot) for part in self.parts):
            total = total[0] & mask, total[1] + scores
        return total


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Term", ...]

    def match(self, snapshot: Snapshot) -> Match:
        mask, best = np.zeros(snapshot.photos.size, bool), np.full(snapshot.photos.size, -1e9)
        for part in self.parts:
            passes, scores = part.match(snapshot)
            # A text lets all photos through, so beside it a tag must count for as much as a good match does.
            weight = 3 if ranks(self) and not ranks(part) else 1
            mask, best = mask | passes, np.where(passes, np.maximum(best, weight * scores + weight - 1), best)
        return mask, best


Term = HasTag | Filter | Ranking | Not | AllOf | AnyOf


def leaves(term: Term, negated_too: bool = True) -> Iterator[Term]:
    if isinstance(term, AllOf | AnyOf):
        yield from (leaf for part in term.parts for leaf in leaves(part, negated_too))
    elif isinstance(term, Not):
        yield from leaves(term.part) if negated_too else ()
    else:
        yield term


def ranks(term: Term) -> bool:
    return any(isinstance(leaf, Ranking) for leaf in leaves(term, negated_too=False))
