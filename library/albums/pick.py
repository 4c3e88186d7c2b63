"""Picking the best and most varied photos of a result, by maximal marginal relevance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tagwell.core.errors import RefusalError
from tagwell.core.tag_names import clean, tag_key
from tagwell.library.albums.albums import Entries, editing
from tagwell.library.db.embeddings import embedding_length, embeddings_of
from tagwell.library.db.features import blocks_of
from tagwell.library.db.photos import photo_numbers
from tagwell.library.search.album_index import Album
from tagwell.library.search.engine import SearchResult, search
from tagwell.library.search.photos import ids_of
from tagwell.library.search.snapshot import Snapshot
from tagwell.media.dates import clock_seconds

MAX_PICKS = 1000
MIN_POOL, POOL_PER_PICK = 2000, 4  # how many of the best are compared with each other
# The rest are in units of quality, in which a plain fault costs about 2.
COSINES, REPEAT_COSTS = (0.7, 0.8, 0.9, 1.0), (0, 0.7, 2.5, 6)  # by the cosine with the most similar pick
SUBJECT_COSINE, SUBJECT_COST = 0.75, 0.5  # for each doubling of the picks that are so similar
TRIP_COST, MIN_SHARE = 1.5, 0.25  # for each doubling of a trip's picks over its share of them
HOME, MONTH_COST = 0, 0.75  # all time at home counts as one trip, whose picks are spread over its months
MOMENT_SECONDS, MOMENT_COST = 300, 1.0


def pick(result: SearchResult, count: int, album: Album | None = None) -> list[int]:
    """At most one from a stack, in the order of their dates. For an album, those that add most to what it has."""
    if count > MAX_PICKS:
        raise RefusalError(f"It picks {MAX_PICKS:,} photos at most. For more, search with the best first.")
    picks = _best(result, count, album.photos.tolist(), list(album.picked_from)) if album else _best(result, count)
    taken = result.snapshot.photos.taken
    return sorted(picks, key=lambda photo: (not taken[photo], taken[photo]))


def swap(snapshot: Snapshot, album: int, old: str) -> tuple[str, Entries]:
    """Put the next best of its search in a pick's place. Gives that photo's id, and the undoing."""
    with snapshot.library.reading() as database:
        (photo,) = photo_numbers(database, [old])
    held = snapshot.albums.albums.get(album)
    if not held or photo not in held.picked_from:
        raise RefusalError("Only a photo that was picked for this album can be swapped.")
    result = search(for_filling(snapshot, held.name)[0], held.picked_from[photo])
    if not (found := pick(result, 1, replace(held, photos=held.photos[held.photos != photo]))):
        raise RefusalError("That search has no other photo to offer.")
    (new,) = ids_of(snapshot.library, found)
    with editing(snapshot.library, album) as edit:
        edit.swap(old, new)
        return new, edit.undo()


def for_filling(snapshot: Snapshot, name: str) -> tuple[Snapshot, Album | None]:
    """The library as a search for that album's picks must see it, and the album if there is one.

    An album is often named after its search, and those words must not then be read as the album.
    """
    albums = snapshot.albums.albums
    if not (album := next((one for one in albums.values() if tag_key(one.name) == tag_key(clean(name))), None)):
        return snapshot, None
    return replace(
        snapshot, albums=replace(snapshot.albums, albums=albums | {album.id: replace(album, is_word=False)})
    ), album


def _best(result: SearchResult, count: int, chosen: Sequence[int] = (), refused: Sequence[int] = ()) -> list[int]:
    """The best first. They go with those that are `chosen` already."""
    snapshot, stack = result.snapshot, result.snapshot.photos.quality.stack
    tops = np.unique(result.tops)
    used = np.array([photo for photo in (*chosen, *refused) if photo < snapshot.photos.size], int)
    if not len(tops := tops[~np.isin(stack[tops], stack[used])]):
        return []
    trip_of = np.where(snapshot.trips.is_away | (snapshot.trips.trip < 0), snapshot.trips.trip, HOME)
    _, trip, sizes = np.unique(trip_of[tops], return_inverse=True, return_counts=True)
    weight = (np.sqrt(sizes) / np.sqrt(sizes).sum())[trip]  # a long trip gets more, but not in proportion
    pool = _pool(result.merit[tops], trip, weight, max(MIN_POOL, POOL_PER_PICK * count))
    photos, share = tops[pool], np.maximum((count + len(chosen)) * weight[pool], MIN_SHARE)

    every = np.r_[photos, chosen].astype(int)
    embeddings, seconds = _embeddings(snapshot, every), clock_seconds(snapshot.photos.taken[every])
    trips, months = trip_of[every], snapshot.trips.trip[every]
    nearest, similar, of_trip, of_month, of_moment = np.zeros((5, len(every)))

    def take(row: int) -> None:
        cosines = embeddings @ embeddings[row]
        np.maximum(nearest, cosines, out=nearest)
        similar[cosines > SUBJECT_COSINE] += 1
        of_trip[trips == trips[row]] += 1
        of_month[(months == months[row]) & (trips == HOME)] += 1
        of_moment[np.abs(seconds - seconds[row]) < MOMENT_SECONDS] = 1

    for row in range(len(photos), len(every)):
        take(row)
    merit, picks = result.merit[photos].astype(float), []
    for _ in range(min(count, len(photos))):
        costs = np.interp(nearest, COSINES, REPEAT_COSTS) + SUBJECT_COST * np.log2(1 + similar)
        costs += MONTH_COST * np.log2(1 + of_month) + MOMENT_COST * of_moment
        over_share = np.maximum((of_trip[: len(photos)] + 0.5) / share, 0.5)
        take(best := int(np.argmax(merit - costs[: len(photos)] - TRIP_COST * np.log2(over_share))))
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
