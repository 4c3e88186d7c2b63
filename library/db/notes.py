"""Single values by name: `notes` are the library's own, and `preferences` are the owner's."""

import json
import sqlite3
import time
from typing import Any, Literal

from tagwell.library.db.sql import scalar

Part = Literal["photos", "model", "owner", "albums"]
Table = Literal["notes", "preferences"]


def note(database: sqlite3.Connection, name: str, default: Any = None, table: Table = "notes") -> Any:
    value = scalar(database, f"SELECT value FROM {table} WHERE name = ?", name)
    return default if value is None else json.loads(value)


def set_note(database: sqlite3.Connection, name: str, value: Any, table: Table = "notes") -> None:
    if value is None:
        database.execute(f"DELETE FROM {table} WHERE name = ?", [name])
    elif value != note(database, name, table=table):
        database.execute(f"REPLACE INTO {table} (name, value) VALUES (?, ?)", [name, json.dumps(value)])


def revision(database: sqlite3.Connection, part: Part) -> int:
    """It changes when that part of the library does, so that other processes know what to read again."""
    return note(database, f"changes.{part}", 0)


def mark_changed(database: sqlite3.Connection, part: Part) -> None:
    set_note(database, f"changes.{part}", next_revision(revision(database, part)))


def next_revision(before: int = 0) -> int:
    """By the clock, since a count could repeat in a library that was rebuilt or restored beside a server."""
    return max(before + 1, time.time_ns())
