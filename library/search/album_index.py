"""The albums and the favourites, as searches need them."""

import sqlite3
from dataclasses import dataclass

import numpy as np

from tagwell.core.tag_names import fold, nearest, tag_key
from tagwell.library.db import albums
from tagwell.library.search.photo_index import PhotoIndex


@dataclass(frozen=True, eq=False)
class Album:
    id: int
    name: str
    photos: np.ndarray  # those that have a file, in its order
    missing: list[int]  # those that have none now
    picked_from: dict[int, str]  # the query, for each photo that was picked. Those that were taken out are here too.
    is_word: bool = True  # its name in plain words finds it


@dataclass(frozen=True, eq=False)
class AlbumIndex:
    albums: dict[int, Album]  # the newest first
    favourites: np.ndarray  # a mask

    @classmethod
    def read(cls, database: sqlite3.Connection, photos: PhotoIndex) -> "AlbumIndex":
        present, found = np.append(photos.present, False), {}  # the last stands for photos that have come since
        for album, name in albums.album_names(database).items():
            entries = albums.entries_of(database, album)
            held = np.array([photo for photo, entry in entries.items() if entry.position is not None], int)
            is_there = present.take(held, mode="clip")
            queries = {photo: entry.picked_from for photo, entry in entries.items() if entry.picked_from is not None}
            found[album] = Album(album, name, held[is_there], held[~is_there].tolist(), queries)
        favourites = np.array(albums.favourites(database), int)
        return cls(found, photos.mask(favourites[present.take(favourites, mode="clip")]))

    def find(self, name: str) -> Album | None:
        """Where none has that name, also without its accents."""
        keys = (tag_key, fold)
        return next((album for key in keys for album in self.albums.values() if key(album.name) == key(name)), None)

    def nearest_name(self, name: str, closeness: float) -> str | None:
        return nearest(name, {fold(album.name): album.name for album in self.albums.values()}, closeness)
