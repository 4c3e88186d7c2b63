"""The backup of the owner's data: an append-only log, with a line of JSON for each transaction.

A line is on the disk before its transaction commits, and the library notes how far into the log it is. So a library
that is new, or an older copy, finds the lines that it lacks and applies them.
"""

import hashlib
import itertools
import json
import logging
import os
import shutil
import sqlite3
import time
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, get_args

from filelock import FileLock

from tagwell.core.errors import StorageError, TagwellError
from tagwell.core.files import atomic_write
from tagwell.library.db import backup_format_1, identity, owner_data, tags
from tagwell.library.db.notes import Part, mark_changed, next_revision, note, set_note
from tagwell.library.db.owner_data import OWNER_TABLES, Changes, Row

log = logging.getLogger(__name__)

NAME = "answers-backup.json"
FORMAT = 2
ROWS_IN_A_LINE = 1000  # when the log is written anew
TAIL_BYTES = 64  # a line ends with its time, so these tell one log from another
KEYS = {table.name: table.key for table in OWNER_TABLES}


@dataclass
class Contents:
    """The last change to each row, in a part of a log."""

    tables: dict[str, dict[tuple[Any, ...], Row | None]] = field(default_factory=dict)  # None for a deleted row
    time: int = 0
    damaged_lines: int = 0

    def add(self, changes: Changes) -> None:
        rows, key = self.tables.setdefault(changes.table, {}), KEYS[changes.table]
        rows.update((tuple(row[name] for name in key), None) for row in changes.deleted)
        rows.update((tuple(row[name] for name in key), row) for row in changes.rows)

    def changes(self) -> dict[str, Changes]:
        return {
            table: Changes(table, [row for row in rows.values() if row], self.deleted(table))
            for table, rows in self.tables.items()
        }

    def deleted(self, table: str) -> list[Row]:
        rows = self.tables.get(table, {})
        return [dict(zip(KEYS[table], key, strict=True)) for key, row in rows.items() if row is None]

    @property
    def library_id(self) -> str | None:
        row = self.tables.get("preferences", {}).get(("library",))
        return json.loads(row["value"]) if row else None


def library_id(database: sqlite3.Connection) -> str | None:
    """It stays the same through rebuilds and restores."""
    return note(database, "library", table="preferences")


def is_in_step(database: sqlite3.Connection, path: Path) -> bool:
    return (size := _applied_size(database, path)) is not None and size == path.stat().st_size


def catch_up(database: sqlite3.Connection, path: Path) -> None:
    """Bring the library and the log into step, and lose what neither has withdrawn. Call it in a write transaction."""
    if is_in_step(database, path):
        return
    with _lock(path):
        if (size := _applied_size(database, path)) is not None:
            with path.open("rb") as file:
                file.seek(size)
                _restore(database, _read_lines(file))
                _note_position(database, file)
            return
        try:
            contents = read(path) if path.exists() else Contents()
        except StorageError:
            if not note(database, "backup") and not note(database, "model", table="preferences"):
                raise  # there is nothing else to go by
            contents = Contents(damaged_lines=1)
        is_older = contents.library_id == library_id(database) and contents.time < note(database, "backup_time", 0)
        if path.exists() and (is_older or contents.damaged_lines or not contents.library_id):
            shutil.copy(path, path.with_name(f"set-aside-{time.strftime('%Y%m%d-%H%M%S')}-{NAME}"))
        if not is_older:
            _restore(database, contents)
        _rewrite(database, path, contents)


def append(database: sqlite3.Connection, path: Path, changes: list[Changes]) -> None:
    with _lock(path):
        was_in_step = is_in_step(database, path)  # unless a rebuilt library has written meanwhile
        with path.open("ab+") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
            file.write(b"\n" * (file.read(1) != b"\n") + _line(database, changes))  # a kill may have cut a line off
            file.flush()
            os.fsync(file.fileno())
            if was_in_step:
                _note_position(database, file)


def compact(database: sqlite3.Connection, path: Path) -> None:
    """Write the log anew, so that nothing is left in it of deleted rows but their keys."""
    with _lock(path):
        _rewrite(database, path, read(path))


def read(path: Path) -> Contents:
    with path.open("rb") as file:
        first = file.readline()
        try:
            if not first.startswith(b'{"format": '):
                contents = Contents()
                for changes in backup_format_1.convert(json.loads(first + file.read()), path.parent):
                    contents.add(changes)
                return contents
            version = json.loads(first)["format"]
        except (ValueError, KeyError, TypeError):
            file.seek(0)
            if (contents := _read_lines(file)).tables:
                return contents
            raise StorageError(f"{path} is damaged. Restore it, or move it away to go on without it.") from None
        if version > FORMAT:
            raise TagwellError(f"{path} was made by a newer tagwell. Upgrade tagwell to use it.")
        return _read_lines(file)


def _read_lines(file: IO[bytes]) -> Contents:
    contents = Contents()
    for line in filter(bytes.strip, file):
        try:
            entry = json.loads(line)
            for changes in entry["changes"]:
                contents.add(Changes(**changes))
            contents.time = entry["time"]
        except (ValueError, KeyError, TypeError):
            contents.damaged_lines += line.endswith(b"\n")  # an unfinished last line was never committed
    if contents.damaged_lines:
        log.warning("%s has %d damaged lines, which are passed over.", file.name, contents.damaged_lines)
    return contents


def _restore(database: sqlite3.Connection, contents: Contents) -> None:
    if not contents.tables:
        return
    owner_data.apply(database, contents.changes())
    tags.join_namesakes(database)
    changed = {changes.table for changes in owner_data.take_changes(database)}  # they are in the log already
    if changed & {"tags", "answers"}:
        set_note(database, "heads_are_stale", True)
    set_note(database, "backup_time", max(contents.time, note(database, "backup_time", 0)))
    for part in get_args(Part):
        mark_changed(database, part)


def _rewrite(database: sqlite3.Connection, path: Path, earlier: Contents) -> None:
    """The deletions stay, or an old copy of the library would bring those rows back."""
    set_note(database, "library", library_id(database) or uuid.uuid4().hex, "preferences")
    identity.remember(database)
    owner_data.take_changes(database)
    with atomic_write(path, private=True) as draft, draft.open("wb+") as file:
        file.write(json.dumps({"format": FORMAT, "of": "a tagwell library"}).encode() + b"\n")
        for table in OWNER_TABLES:
            for keys in _batches(earlier.deleted(table.name)):
                file.write(_line(database, [Changes(table.name, [], keys)]))
            for rows in _batches(owner_data.all_rows(database, table)):
                file.write(_line(database, [Changes(table.name, rows, [])]))
        _note_position(database, file)


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(rows)
    return iter(lambda: list(itertools.islice(remaining, ROWS_IN_A_LINE)), [])


def _line(database: sqlite3.Connection, changes: list[Changes]) -> bytes:
    set_note(database, "backup_time", now := next_revision(note(database, "backup_time", 0)))
    return json.dumps({"changes": list(map(vars, changes)), "time": now}).encode() + b"\n"


def _applied_size(database: sqlite3.Connection, path: Path) -> int | None:
    """How much of the log the library has. None if it is not the log that the library was writing."""
    if not (position := note(database, "backup")) or not path.exists():
        return None
    with path.open("rb") as file:
        return position["size"] if _tail(file, position["size"]) == position["tail"] else None


def _note_position(database: sqlite3.Connection, file: IO[bytes]) -> None:
    size = file.seek(0, os.SEEK_END)
    set_note(database, "backup", {"size": size, "tail": _tail(file, size)})


def _tail(file: IO[bytes], size: int) -> str:
    file.seek(start := max(0, size - TAIL_BYTES))
    return hashlib.sha256(file.read(size - start)).hexdigest()[:16]


def _lock(path: Path) -> FileLock:
    """SQLite's own lock does not cover a server that still writes to a file which a rebuild has set aside."""
    return FileLock(path.with_name("backup.lock"))
