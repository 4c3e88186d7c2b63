"""What searches need of a library, held in memory, and read again where it has changed.

Counting the tags of a large result in SQL is a join over most of a million rows. Over arrays it takes milliseconds.
"""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np

from tagwell.core.errors import TagwellError
from tagwell.library.db.connection import Library
from tagwell.library.db.models import Model, active_model, find_model
from tagwell.library.db.notes import Part, note, revision
from tagwell.library.search.album_index import AlbumIndex
from tagwell.library.search.embeddings import Embeddings
from tagwell.library.search.photo_index import PhotoIndex
from tagwell.library.search.tag_index import EntryCache, TagIndex
from tagwell.library.search.trips import Trips

SLOW_SECONDS = 0.05
STALE_FACTOR = 20  # during indexing, a slow reading is used for this many times as long as it took


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The library at one moment."""

    snapshots: "SnapshotCache"
    photos: PhotoIndex
    tags: TagIndex
    albums: AlbumIndex
    model: Model | None

    @property
    def library(self) -> Library:
        return self.snapshots.library

    @cached_property
    def trips(self) -> Trips:
        return Trips.of(self.photos)

    @cached_property
    def quality(self) -> np.ndarray:
        return self.photos.quality.overall(self.albums.favourites)


class SnapshotCache:
    """Safe to share between threads."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._reading, self._reading_embeddings = threading.Lock(), threading.Lock()
        self._embeddings: Embeddings | None = None
        self._model: Model | None = None
        self._versions = (-1, -1, -1, -1)
        self._good_until = 0.0

    def current(self) -> Snapshot:
        with self._reading, self.library.reading() as database:
            started, had_photos = time.monotonic(), self._versions[0]
            photos, model, owner, albums = (revision(database, part) for part in get_args(Part))
            if started < self._good_until and note(database, "progress") and model == self._versions[1]:
                photos = had_photos
            if (photos, model, owner, albums) == self._versions:
                return self._snapshot
            self._model = find_model(database, cached=self._model)
            if photos != had_photos:  # as it is after a change of model
                self._entries = EntryCache(PhotoIndex.read(self.library, database))
            if (photos, model, owner) != self._versions[:3]:
                self._tags = TagIndex.read(database, self._model, self._entries)
            if (photos, albums) != (had_photos, self._versions[3]):
                self._albums = AlbumIndex.read(database, self._entries.photos)
            self._snapshot: Snapshot = Snapshot(self, self._entries.photos, self._tags, self._albums, self._model)
            self._versions = (photos, model, owner, albums)
            if photos != had_photos and (seconds := time.monotonic() - started) > SLOW_SECONDS:
                self._good_until = started + STALE_FACTOR * seconds
            return self._snapshot

    def read_ahead(self) -> None:
        """What a first search would wait for, seconds in a large library. That search reports any error."""
        with suppress(TagwellError):
            photos = self.current().photos
            _ = photos.caption_words, photos.camera_names, photos.people, photos.days, photos.quality

    def embeddings(self) -> Embeddings:
        with self._reading_embeddings, self.library.reading() as database:
            model = active_model(database, self._embeddings.model if self._embeddings else self._model)
            if not self._embeddings or model is not self._embeddings.model:
                self._embeddings = Embeddings(model)
            self._embeddings.read_new(database)
            return self._embeddings


def standardised(cosines: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Cosines with words lie within a few hundredths, and those with a photo spread widely. These can be added."""
    known = cosines[present & (cosines != 0)]
    return (cosines - known.mean()) / max(known.std(), 1e-6) if len(known) else cosines
