"""The folders that a library was given, and the files in them."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tagwell.library.db.details import IS_PRESENT
from tagwell.library.db.sql import ANY_OF, column, listed, scalar

FILES = "files JOIN folders ON folders.id = folder"
# A photo that has just replaced another may prove to be an edit of it.
MAY_BE_WRITTEN = """(
    EXISTS (SELECT 1 FROM written) AND EXISTS (
        SELECT 1 FROM written, json_each(json_array(json(record), json(pending))) AS version,
            json_each(version.value, '$.marks.added') AS tag
        WHERE written.photo IN (files.photo, (SELECT replaced FROM photos WHERE photos.id = files.photo))
        AND tag.value = keyword.value COLLATE NOCASE
    )
)"""


class StoredFile(NamedTuple):
    name: str
    raw: str | None  # its RAW twin's name
    stamp: str  # empty if it is to be read again
    companions: str  # the stamps of its sidecars and its twin
    gone: bool
    photo: int | None
    metadata_version: int
    problem: str | None


@dataclass(frozen=True, slots=True)
class File:
    path: Path
    raw: Path | None
    stamp: str  # when it was indexed


def roots(database: sqlite3.Connection) -> dict[Path, int | None]:
    """Each with the number of the device that it was last seen on."""
    return {Path(os.fsdecode(path)): device for path, device in database.execute("SELECT path, device FROM roots")}


def set_roots(database: sqlite3.Connection, devices: dict[Path, int | None]) -> None:
    dropped = roots(database).keys() - devices.keys()
    database.executemany("DELETE FROM roots WHERE path = ?", [[os.fsencode(root)] for root in dropped])
    database.executemany(
        "INSERT INTO roots (path, device) VALUES (?, ?) ON CONFLICT DO UPDATE SET device = excluded.device",
        [[os.fsencode(root), device] for root, device in devices.items()],
    )


def folders(database: sqlite3.Connection) -> dict[int, str]:
    return {folder: os.fsdecode(path) for folder, path in database.execute("SELECT id, path FROM folders")}


def add_folder(database: sqlite3.Connection, path: str) -> int:
    database.execute("INSERT OR IGNORE INTO folders (path) VALUES (?)", [os.fsencode(path)])
    return scalar(database, "SELECT id FROM folders WHERE path = ?", os.fsencode(path))


def delete_folders(database: sqlite3.Connection, some: Iterable[int]) -> None:
    database.execute(f"DELETE FROM folders WHERE id IN {ANY_OF}", [listed(some)])


def files_in(database: sqlite3.Connection, folder: int | None, name: str | None = None) -> dict[str, StoredFile]:
    """By their names."""
    query = f"SELECT {', '.join(StoredFile._fields)} FROM files WHERE folder = ?{' AND name = ?' * bool(name)}"
    rows = database.execute(query, [folder, os.fsencode(name)] if name else [folder])
    stored = (StoredFile(os.fsdecode(name), raw and os.fsdecode(raw), *rest) for name, raw, *rest in rows)
    return {file.name: file for file in stored}


def keywords_of(database: sqlite3.Connection, folder: int, name: str) -> tuple[str, ...]:
    query = "SELECT keywords FROM files WHERE folder = ? AND name = ?"
    return tuple(json.loads(scalar(database, query, folder, os.fsencode(name))))


def write_file(database: sqlite3.Connection, folder: int, file: StoredFile, details: Mapping[str, Any]) -> None:
    """`details` are from `details.columns_for`."""
    row = {**file._asdict(), "folder": folder, **details}
    row |= {"name": os.fsencode(file.name), "raw": file.raw and os.fsencode(file.raw)}
    database.execute(f"REPLACE INTO files ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)


def mark_unreadable(database: sqlite3.Connection, folder: int, name: str, problem: str | None) -> None:
    """What was known of the file stays. It is tried again at each run."""
    query = "UPDATE files SET stamp = '', problem = ?, gone = 0 WHERE folder = ? AND name = ?"
    database.execute(query, [problem, folder, os.fsencode(name)])


def mark_gone(database: sqlite3.Connection, marks: Iterable[tuple[bool, int, str]]) -> None:
    """Takes whether a file is gone, its folder and its name."""
    rows = ((gone, folder, os.fsencode(name)) for gone, folder, name in marks)
    database.executemany("UPDATE files SET gone = ? WHERE folder = ? AND name = ?", rows)


def delete_gone(database: sqlite3.Connection, *, only_moved: bool = False) -> None:
    """A file that has moved is known by its new name. One that has not may come back."""
    moved = "photo IS NULL OR EXISTS (SELECT 1 FROM files AS other WHERE other.photo = files.photo AND NOT other.gone)"
    database.execute(f"DELETE FROM files WHERE gone AND ({moved if only_moved else 1})")


def retry_problems(database: sqlite3.Connection) -> None:
    database.execute("UPDATE files SET stamp = '' WHERE problem IS NOT NULL")
    database.execute("DELETE FROM analyses WHERE problem IS NOT NULL")


def problems(database: sqlite3.Connection) -> list[tuple[Path, str]]:
    query = f"""
        SELECT path, name, problem FROM {FILES} WHERE problem IS NOT NULL AND NOT gone UNION
        SELECT path, name, analyses.problem FROM analyses CROSS JOIN files USING (photo) JOIN folders ON id = folder
        WHERE analyses.problem IS NOT NULL AND files.problem IS NULL AND NOT gone
    """
    return sorted((Path(*map(os.fsdecode, parts)), problem) for *parts, problem in database.execute(query))


def last_folder(database: sqlite3.Connection) -> int:
    return scalar(database, "SELECT max(id) FROM folders") or 0


def share_found_elsewhere(database: sqlite3.Connection, some: list[int], after: int = 0) -> float:
    """Of the photos in these folders: those that are also in another, whose number is above `after`."""
    query = f"""
        SELECT avg(EXISTS (
            SELECT 1 FROM files AS other WHERE other.photo = files.photo AND NOT other.gone AND other.folder > ?
            AND other.folder NOT IN {ANY_OF}
        )) FROM files WHERE folder IN {ANY_OF} AND {IS_PRESENT}
    """
    return scalar(database, query, after, listed(some), listed(some)) or 0


def mark_folders_gone(database: sqlite3.Connection, some: list[int]) -> int:
    """Gives the count of the files that were still there."""
    return database.execute(f"UPDATE files SET gone = 1 WHERE folder IN {ANY_OF} AND NOT gone", [listed(some)]).rowcount


def raw_twins_in(database: sqlite3.Connection, path: Path) -> dict[str, str]:
    """By the JPEG's name."""
    query = f"SELECT name, raw FROM {FILES} WHERE path = ? AND raw IS NOT NULL AND NOT gone"
    return {os.fsdecode(name): os.fsdecode(raw) for name, raw in database.execute(query, [os.fsencode(path)])}


def present_photos(database: sqlite3.Connection) -> set[int]:
    return set(column(database, f"SELECT photo FROM files WHERE {IS_PRESENT}"))


def count_overwritten(database: sqlite3.Connection, photos: Iterable[int]) -> int:
    """Of photos that have left: those whose file now holds another. A deleted one's is only marked as gone."""
    return scalar(
        database,
        "SELECT count(*) FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM files WHERE photo = value)",
        listed(photos),
    )


def count_photos(database: sqlite3.Connection) -> int:
    return scalar(database, "SELECT count(DISTINCT photo) FROM files WHERE NOT gone")


def present_paths(database: sqlite3.Connection) -> Iterator[tuple[int, Path]]:
    rows = database.execute(f"SELECT photo, path, name FROM {FILES} WHERE {IS_PRESENT}").fetchall()
    return ((photo, Path(*map(os.fsdecode, parts))) for photo, *parts in rows)


def photos_by_keyword(database: sqlite3.Connection) -> dict[str, np.ndarray]:
    """For each spelling, with people's names.

    Until a file has been compared with what exports wrote, all such words are left out.
    """
    rows = database.execute(f"""
        SELECT word, group_concat(photo) FROM (
            SELECT keyword.value AS word, photo FROM files, json_each(keywords) AS keyword
            WHERE keywords != '[]' AND {IS_PRESENT} AND (review = 'done' OR NOT {MAY_BE_WRITTEN}) UNION ALL
            SELECT value, photo FROM files, json_each(people) WHERE people != '[]' AND {IS_PRESENT}
        ) GROUP BY word
    """)
    return {word: np.array(photos.split(","), int) for word, photos in rows}


def files_of(database: sqlite3.Connection, photos: Iterable[int]) -> Iterator[tuple[int, str, int, File]]:
    """Each file's photo, that photo's hash, and its folder, in the order of their paths."""
    query = (
        f"SELECT photo, hash, folder, path, name, raw, stamp FROM {FILES} JOIN photos ON photos.id = photo "
        f"WHERE photo IN {ANY_OF} AND NOT gone ORDER BY path, name"
    )
    for photo, key, folder, path, name, raw, stamp in database.execute(query, [listed(photos)]).fetchall():
        parent = Path(os.fsdecode(path))
        yield photo, key, folder, File(parent / os.fsdecode(name), parent / os.fsdecode(raw) if raw else None, stamp)


def last_path(database: sqlite3.Connection, photo: int) -> Path | None:
    """Of a photo that may have no file now."""
    query = (
        f"SELECT path, name FROM {FILES} WHERE photo = ?1 UNION ALL SELECT folder, name FROM last_seen WHERE photo = ?1"
    )
    return next((Path(*map(os.fsdecode, row)) for row in database.execute(query, [photo]).fetchall() if row[1]), None)


def hash_last_at(database: sqlite3.Connection, path: Path) -> str | None:
    seen = (
        f"SELECT photo FROM {FILES} WHERE path = ?1 AND name = ?2 "
        "UNION SELECT photo FROM last_seen WHERE folder = ?1 AND name = ?2"
    )
    return scalar(
        database,
        f"SELECT hash FROM photos WHERE id IN ({seen})",
        os.fsencode(path.parent.resolve()),
        os.fsencode(path.name),
    )


def hash_at(database: sqlite3.Connection, path: Path, stamp: str | None) -> str | None:
    """Of the file with that stamp, or with none, of the file whose RAW twin it is."""
    condition = "name = ? AND stamp = ?" if stamp else "raw = ?"
    query = f"SELECT hash FROM {FILES} JOIN photos ON photos.id = photo WHERE path = ? AND {condition}"
    parameters = [os.fsencode(path.parent.resolve()), os.fsencode(path.name), *filter(None, [stamp])]
    return next(iter(column(database, query, *parameters)), None)
