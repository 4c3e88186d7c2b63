"""What follows from a photo's embedding and thumbnail: its appeal, its signature and its stack.

A row belongs to a row of features, and goes with it.
"""

import sqlite3
from collections.abc import Iterable

import numpy as np

from tagwell.library.db.models import Model
from tagwell.library.db.notes import note, set_note
from tagwell.library.db.sql import ANY_OF, listed, scalar

SIGNATURE_BYTES = 64


def require_version(database: sqlite3.Connection, version: int) -> None:
    if note(database, "stacks") != version:
        database.execute("DELETE FROM stacks")
        set_note(database, "stacks", version)


def last_signed(database: sqlite3.Connection, model: Model) -> int:
    """The serial of those features."""
    return scalar(database, "SELECT serial FROM stacks WHERE space = ? ORDER BY serial DESC LIMIT 1", model.space) or 0


def sketches_of(database: sqlite3.Connection, photos: Iterable[int]) -> dict[int, bytes]:
    return dict(database.execute(f"SELECT photo, sketch FROM thumbnails WHERE photo IN {ANY_OF}", [listed(photos)]))


def add_signatures(
    database: sqlite3.Connection, model: Model, rows: Iterable[tuple[int, int, float, bool, bytes]]
) -> None:
    """Takes a serial, its photo, its appeal, whether it is a document, and its signature. It has no stack yet."""
    query = "INSERT INTO stacks (space, serial, photo, appeal, is_document, signature) VALUES (?, ?, ?, ?, ?, ?)"
    database.executemany(query, ([model.space, *row] for row in rows))


def has_unstacked(database: sqlite3.Connection, model: Model) -> bool:
    """Signatures are added in order, and all get their stacks at once, so the last one tells."""
    return bool(scalar(database, "SELECT stack IS NULL FROM stacks WHERE serial = ?", last_signed(database, model)))


def read_signatures(database: sqlite3.Connection, model: Model) -> np.ndarray:
    """In the order of the photos. `stack` is 0 for one that has not been compared yet."""
    query = (
        "SELECT serial, photo, coalesce(stack, 0), is_document, signature FROM stacks WHERE space = ? ORDER BY photo"
    )
    numbers = [(name, "i8") for name in ("serial", "photo", "stack", "is_document")]
    return np.fromiter(database.execute(query, [model.space]), [*numbers, ("signature", f"V{SIGNATURE_BYTES}")])


def write_stacks(database: sqlite3.Connection, rows: Iterable[tuple[int, int]]) -> None:
    """Takes a stack and a serial."""
    database.executemany("UPDATE stacks SET stack = ? WHERE serial = ?", rows)


def read_stacks(database: sqlite3.Connection) -> np.ndarray:
    """Under the active model. A stack has the number of one of its photos."""
    space = "SELECT space FROM models WHERE state = 'active'"
    query = f"SELECT photo, coalesce(stack, photo), appeal, is_document FROM stacks WHERE space = ({space})"
    return np.fromiter(
        database.execute(query), [("photo", "i8"), ("stack", "i8"), ("appeal", "f4"), ("is_document", "?")]
    )
