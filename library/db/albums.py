"""Albums and favourites."""

import sqlite3
import uuid
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tagwell.library.db.sql import ANY_OF, column, listed, scalar


class Entry(NamedTuple):
    """A photo in an album."""

    position: float | None  # None for a pick that was taken out, so that a swap does not bring it back
    picked_from: str | None = None  # the query


def album_names(database: sqlite3.Connection) -> dict[int, str]:
    """The newest first."""
    return dict(database.execute("SELECT id, name FROM albums ORDER BY id DESC"))


def insert_album(database: sqlite3.Connection, name: str) -> int:
    return scalar(database, "INSERT INTO albums (uid, name) VALUES (?, ?) RETURNING id", uuid.uuid4().hex, name)


def write_name(database: sqlite3.Connection, album: int, name: str) -> None:
    database.execute("UPDATE albums SET name = ? WHERE id = ?", [name, album])


def delete_album(database: sqlite3.Connection, album: int) -> None:
    database.execute("DELETE FROM albums WHERE id = ?", [album])


def entries_of(database: sqlite3.Connection, album: int) -> dict[int, Entry]:
    """By photo, in the album's order."""
    query = "SELECT photo, position, picked_from FROM album_photos WHERE album = ? ORDER BY position, photo"
    return {photo: Entry(*entry) for photo, *entry in database.execute(query, [album])}


def write_entries(database: sqlite3.Connection, album: int, entries: Mapping[int, Entry | None]) -> None:
    """None deletes one."""
    deleted = [photo for photo, entry in entries.items() if not entry]
    database.execute(f"DELETE FROM album_photos WHERE album = ? AND photo IN {ANY_OF}", [album, listed(deleted)])
    database.executemany(
        "INSERT INTO album_photos (album, photo, position, picked_from) VALUES (?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET position = excluded.position, picked_from = excluded.picked_from",
        [[album, photo, *entry] for photo, entry in entries.items() if entry],
    )


def favourites(database: sqlite3.Connection) -> list[int]:
    return column(database, "SELECT photo FROM favourites")


def write_favourites(database: sqlite3.Connection, photos: Iterable[int], is_favourite: bool) -> list[int]:
    """Gives those that it changes."""
    adding = "INSERT OR IGNORE INTO favourites (photo) SELECT value FROM json_each(?)"
    query = adding if is_favourite else f"DELETE FROM favourites WHERE photo IN {ANY_OF}"
    return column(database, f"{query} RETURNING photo", listed(photos))
