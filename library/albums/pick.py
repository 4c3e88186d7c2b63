"""Picking the best and most varied photos of a result, by maximal marginal relevance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tagwell.core.errors import RefusalError
from tagwell.library.albums.albums import Entries, editing
from tagwell.library.db.embeddings import embedding_length, embeddings_of
from tagwell.library.db.features import blocks_of
from tagwell.library.db.photos import photo_numbers
from tagwell.library.search.engine import SearchResult, search
from tagwell.library.search.photos import ids_of
from tagwell.library.search.snapshot import Snapshot
from tagwell.media.dates import clock_seconds

MAX_PICKS = 1000
MIN_POOL, POOL_PER_PICK = 2000, 4  # how many of the best are compared with each other
# The rest are in units of quality, in which a plain fault costs about 2.
COSINES, REPEAT_COSTS = (0.7, 0.8, 0.9, 1.0), (0, 0.7, 2.5, 6)  # by the cosine with the most similar pick
SUBJECT_COSINE, SUBJECT_COST = 0.75, 0.5  # for each doubling of the picks that are so similar
TRIP_COST = 1.5  # when a trip has had its share, and four times as much at twice that
MOMENT_SECONDS, MOMENT_COST = 300, 1.0


def pick(result: SearchResult, count: int) -> list[int]:
    """At most one from a stack. They come in the order of their dates, as a book has them."""
    if count > MAX_PICKS:
        raise RefusalError(f"It picks {MAX_PICKS:,} photos at most. For more, search with the best first.")
    picks = _best(result, count)
    taken = result.snapshot.photos.taken
    return sorted(picks, key=lambda photo: (not taken[photo], taken[photo]))


def swap(snapshot: Snapshot, album: int, old: str) -> tuple[str, Entries]:
    """Put the next best of its search in a pick's place. Gives that photo's id, and the undoing."""
    with snapshot.library.reading() as database:
        (photo,) = photo_numbers(database, [old])
    held = snapshot.albums.albums.get(album)
    if not held or photo not in held.picked_from:
        raise RefusalError("Only a photo that was picked for this album can be swapped.")
    # Its name must not be read as the album, if that was named after the search.
    unnamed = replace(snapshot.albums, albums=snapshot.albums.albums | {album: replace(held, name=f"\0{held.name}")})
    result = search(replace(snapshot, albums=unnamed), held.picked_from[photo])
    if not (found := _best(result, 1, held.photos[held.photos != photo].tolist(), list(held.picked_from))):
        raise RefusalError("That search has no other photo to offer.")
    (new,) = ids_of(snapshot.library, found)
    with editing(snapshot.library, album) as edit:
        edit.swap(old, new)
        return new, edit.undo()


def _best(result: SearchResult, count: int, chosen: Sequence[int] = (), refused: Sequence[int] = ()) -> list[int]:
    """The best first. They go with those that are `chosen` already."""
    snapshot, stack = result.snapshot, result.snapshot.photos.quality.stack
    tops = np.unique(result.tops)
    used = np.array([photo for photo in (*chosen, *refused) if photo < snapshot.photos.size], int)
    if not len(tops := tops[~np.isin(stack[tops], stack[used])]):
        return []
    _, trip, sizes = np.unique(snapshot.trips.trip[tops], return_inverse=True, return_counts=True)
    weight = (np.sqrt(sizes) / np.sqrt(sizes).sum())[trip]  # a long trip gets more, but not in proportion
    pool = _pool(result.merit[tops], trip, weight, max(MIN_POOL, POOL_PER_PICK * count))
    photos, share = tops[pool], np.maximum((count + len(chosen)) * weight[pool], 0.5)

    every = np.r_[photos, chosen].astype(int)
    embeddings, taken = _embeddings(snapshot, every), snapshot.photos.taken[every]
    seconds, trip_of = clock_seconds(taken), snapshot.trips.trip[every]
    merit, nearest, picks = result.merit[photos].astype(float), np.zeros(len(photos)), list[int]()
    similar, of_trip, of_moment = np.zeros((3, len(photos)))

    def take(row: int) -> None:
        cosines = embeddings[: len(photos)] @ embeddings[row]
        np.maximum(nearest, cosines, out=nearest)
        similar[:] += cosines > SUBJECT_COSINE
        of_trip[:] += trip_of[: len(photos)] == trip_of[row]
        of_moment[:] += np.abs(seconds[: len(photos)] - seconds[row]) < MOMENT_SECONDS

    for row in range(len(photos), len(every)):
        take(row)
    for _ in range(min(count, len(photos))):
        costs = np.interp(nearest, COSINES, REPEAT_COSTS) + SUBJECT_COST * np.log2(1 + similar)
        costs += TRIP_COST * (of_trip / share) ** 2 + MOMENT_COST * (of_moment > 0)
        take(best := int(np.argmax(merit - costs)))
        picks.append(int(photos[best]))
        merit[best] = -np.inf
    return picks


def _pool(merit: np.ndarray, trip: np.ndarray, weight: np.ndarray, size: int) -> np.ndarray:
    """The rows that are worth comparing: the best of all, and the best of each trip however good the others are."""
    by_trip, rank = np.lexsort((-merit, trip)), np.empty(len(merit))
    rank[by_trip] = np.arange(len(merit)) - np.searchsorted(trip[by_trip], trip[by_trip])
    return np.union1d(np.argsort(-merit)[: size // 2], np.argsort(rank / weight)[:size])


def _embeddings(snapshot: Snapshot, photos: np.ndarray) -> np.ndarray:
    """0 for a photo that the model has not seen."""
    assert snapshot.model
    embeddings = np.zeros((len(photos), embedding_length(snapshot.model)), np.float32)
    row = dict(zip(photos.tolist(), range(len(photos)), strict=True))
    with snapshot.library.reading() as database:
        for block in blocks_of(database, snapshot.model, np.sort(photos)):
            embeddings[[row[photo] for photo in block.photos.tolist()]] = embeddings_of(snapshot.model, block.pooled)
    return embeddings
