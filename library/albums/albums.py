"""Changing albums and favourites. They hold exactly what the owner puts there, and no tag learns from them."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from tagwell.core.errors import NotFoundError, RefusalError
from tagwell.core.tag_names import clean, fold, nearest, tag_key
from tagwell.library.db import albums
from tagwell.library.db.albums import Entry
from tagwell.library.db.connection import Library
from tagwell.library.db.photos import known_numbers, photo_ids, photo_numbers

MAX_NAME_LENGTH = 100
MIN_STEP = 1e-6  # between positions. Below it, the album is numbered anew.

Entries = Mapping[str, Entry | None]  # by the photo's id. None is for one that is not in the album.


class AlbumEdit:
    """Changes to one album, in one transaction. Photos go by their ids."""

    def __init__(self, database: sqlite3.Connection, album: int, is_new: bool = False) -> None:
        self.album, self.is_new, self._database = album, is_new, database
        self._entries = albums.entries_of(database, album)
        self._before: dict[int, Entry | None] = {}

    def rename(self, name: str) -> None:
        if _find(self._database, name := checked_name(name)) not in (None, self.album):
            raise RefusalError(f'There is already an album called "{name}".')
        albums.write_name(self._database, self.album, name)

    def add(self, ids: Sequence[str], picked_from: str | None = None) -> int:
        """At the end. Those that it has stay where they are. Gives the count of the others."""
        order = self._order()
        new = [photo for photo in self._numbers(ids) if photo not in order]
        last = max(order.values(), default=0)
        self._write({photo: Entry(last + step, picked_from) for step, photo in enumerate(new, 1)})
        return len(new)

    def remove(self, ids: Sequence[str]) -> int:
        """Gives the count of those that it had."""
        order = self._order()
        queries = {photo: self._entries[photo].picked_from for photo in self._numbers(ids) if photo in order}
        self._write({photo: None if query is None else Entry(None, query) for photo, query in queries.items()})
        return len(queries)

    def move(self, ids: Sequence[str], before: str | None) -> None:
        """To just before another photo, or with none to the end. They keep their own order."""
        order, given = self._order(), set(self._numbers(ids))
        target = self._numbers([before])[0] if before else None
        if not given <= order.keys() or (target and target not in order):
            raise NotFoundError("That photo is not in the album.")
        place = order[target] if target else max(order.values(), default=0) + len(given) + 1
        moved, others = [one for one in order if one in given], [one for one in order if one not in given]
        at = sum(order[photo] < place for photo in others)
        low = order[others[at - 1]] if at else place - len(moved) - 1
        if (place - low) / (len(moved) + 1) < MIN_STEP:
            moved, low, place = [*others[:at], *moved, *others[at:]], 0, len(order) + 1
        positions = np.linspace(low, place, len(moved) + 2)[1:-1].tolist()
        self._write({one: self._entries[one]._replace(position=to) for one, to in zip(moved, positions, strict=True)})

    def swap(self, old: str, new: str) -> None:
        photo, other = photo_numbers(self._database, [old, new])
        if photo not in (order := self._order()) or other in order:
            raise RefusalError("The album has changed meanwhile. Try again.")
        self._write({other: self._entries[photo]})
        self.remove([old])

    def restore(self, entries: Entries) -> None:
        """Takes what `undo` gave."""
        numbers = known_numbers(self._database, entries)
        self._write({numbers[key]: entry for key, entry in entries.items() if key in numbers})

    def undo(self) -> Entries:
        return dict(zip(photo_ids(self._database, self._before), self._before.values(), strict=True))

    def delete(self) -> None:
        self._before = dict(self._entries)
        albums.delete_album(self._database, self.album)

    def _numbers(self, ids: Sequence[str]) -> list[int]:
        return list(dict.fromkeys(photo_numbers(self._database, ids)))

    def _order(self) -> dict[int, float]:
        """The positions of its photos, in order."""
        placed = sorted((entry.position, photo) for photo, entry in self._entries.items() if entry.position is not None)
        return {photo: position for position, photo in placed}

    def _write(self, entries: Mapping[int, Entry | None]) -> None:
        albums.write_entries(self._database, self.album, entries)
        for photo, entry in entries.items():
            self._before.setdefault(photo, self._entries.pop(photo, None))
            if entry:
                self._entries[photo] = entry


@contextmanager
def editing(library: Library, album: int) -> Iterator[AlbumEdit]:
    with library.writing() as database:
        if album not in albums.album_names(database):
            raise NotFoundError("That album has been deleted.")
        yield AlbumEdit(database, album)


@contextmanager
def filling(library: Library, name: str) -> Iterator[AlbumEdit]:
    """The album with this name, which is made if there is none."""
    with library.writing() as database:
        album = _find(database, name := checked_name(name))
        yield AlbumEdit(database, album or albums.insert_album(database, name), is_new=not album)


def require_album(library: Library, name: str) -> int:
    with library.reading() as database:
        if album := _find(database, clean(name)):
            return album
        near = nearest(name, {fold(known): known for known in albums.album_names(database).values()})
    advice = f'Did you mean "{near}"?' if near else "`tagwell album list` shows those that there are."
    raise NotFoundError(f'No album is called "{name}". {advice}')


def set_favourites(
    library: Library, add: Sequence[str] = (), remove: Sequence[str] = ()
) -> tuple[list[str], list[str]]:
    """Gives those of each that it changes."""
    with library.writing() as database:
        added = albums.write_favourites(database, photo_numbers(database, add), True)
        removed = albums.write_favourites(database, photo_numbers(database, remove), False)
        return photo_ids(database, added), photo_ids(database, removed)


def checked_name(name: str) -> str:
    if not fold(name := clean(name)) or len(name) > MAX_NAME_LENGTH:
        raise RefusalError(f"An album needs a name, of {MAX_NAME_LENGTH} characters at most.")
    return name


def _find(database: sqlite3.Connection, name: str) -> int | None:
    names = albums.album_names(database)
    return next((album for album in names if tag_key(names[album]) == tag_key(name)), None)
