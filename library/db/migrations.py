"""The library's tables, as the migrations that make them. docs/formats.md describes the result.

A library's format is the count of migrations that it has had. Only ever append to them.
"""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from tagwell.core.errors import TagwellError
from tagwell.core.files import atomic_write
from tagwell.library.db import format_2, format_3, format_4
from tagwell.library.db.sql import run_script

log = logging.getLogger(__name__)

APPLICATION_ID = 0x7461_6777  # "tagw"

FORMAT_1 = """
    CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE model (
        key TEXT NOT NULL, backbone TEXT NOT NULL, space TEXT NOT NULL, checkpoint TEXT,
        single_label INTEGER NOT NULL, width INTEGER NOT NULL, vocabulary BLOB
    );

    CREATE TABLE roots (path BLOB PRIMARY KEY);
    CREATE TABLE folders (id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE);
    CREATE TABLE files (
        folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE, name BLOB NOT NULL, raw BLOB,
        stamp TEXT NOT NULL, companions TEXT NOT NULL, gone INTEGER NOT NULL,
        photo INTEGER REFERENCES photos, problem TEXT, taken INTEGER, keywords TEXT NOT NULL,
        PRIMARY KEY (folder, name)
    ) WITHOUT ROWID;
    CREATE INDEX files_by_photo ON files (photo);

    CREATE TABLE photos (
        id INTEGER PRIMARY KEY AUTOINCREMENT, hash TEXT NOT NULL UNIQUE, taken INTEGER, keywords TEXT NOT NULL
    );
    CREATE TABLE thumbnails (
        photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, sketch BLOB NOT NULL, jpeg BLOB NOT NULL
    );
    CREATE TABLE features (
        serial INTEGER PRIMARY KEY AUTOINCREMENT, photo INTEGER NOT NULL UNIQUE REFERENCES photos ON DELETE CASCADE,
        blank INTEGER NOT NULL, whole BLOB NOT NULL
    );
    CREATE TABLE regions (
        photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, cells BLOB NOT NULL, regions BLOB NOT NULL
    );
    CREATE TABLE rivals (photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, votes BLOB NOT NULL);

    CREATE TABLE tags (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, description TEXT NOT NULL DEFAULT '',
        state TEXT NOT NULL DEFAULT 'shown' CHECK (state IN ('shown', 'hidden', 'removed')),
        own INTEGER NOT NULL DEFAULT 0, shift REAL NOT NULL DEFAULT 0, learned_from TEXT, last_change TEXT
    );
    CREATE TABLE names (
        key TEXT PRIMARY KEY, tag INTEGER NOT NULL REFERENCES tags ON DELETE CASCADE, merged INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE heads (
        tag INTEGER PRIMARY KEY REFERENCES tags ON DELETE CASCADE, start BLOB NOT NULL, learned BLOB, previous BLOB
    );
    CREATE TABLE tagged (
        tag INTEGER NOT NULL REFERENCES tags ON DELETE CASCADE, photo INTEGER NOT NULL, score REAL NOT NULL,
        PRIMARY KEY (tag, photo)
    ) WITHOUT ROWID;
    CREATE TABLE columns (
        tag INTEGER PRIMARY KEY REFERENCES tags ON DELETE CASCADE, through INTEGER NOT NULL,
        priors BLOB NOT NULL, logits BLOB NOT NULL
    );

    CREATE TABLE answers (
        photo INTEGER NOT NULL REFERENCES photos, tag INTEGER NOT NULL REFERENCES tags, yes INTEGER NOT NULL,
        PRIMARY KEY (photo, tag)
    ) WITHOUT ROWID;
    CREATE TABLE spot_checks (
        serial INTEGER PRIMARY KEY, tag INTEGER NOT NULL REFERENCES tags ON DELETE CASCADE, photo INTEGER NOT NULL,
        UNIQUE (tag, photo)
    )
"""


def _format_1(database: sqlite3.Connection) -> None:
    run_script(database, FORMAT_1)


MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [
    _format_1,
    format_2.migrate,
    format_3.migrate,
    format_4.migrate,
]


def migrate(database: sqlite3.Connection, path: Path) -> None:
    """Bring the file to the newest format, in one transaction, after copying it. Foreign keys must be off."""
    if _format_of(database, path) == len(MIGRATIONS):
        return
    with FileLock(path.with_name("migrating.lock")):
        if (version := _format_of(database, path)) == len(MIGRATIONS):  # another process came first
            return
        if version:
            copy = path.with_name(f"set-aside-format-{version}.sqlite")
            log.info("Upgrading the library. It is first copied to %s, which you can delete when all is well.", copy)
            with atomic_write(copy, private=True) as draft, closing(sqlite3.connect(draft)) as target:
                database.backup(target)
        database.execute("BEGIN IMMEDIATE")
        with database:
            for migration in MIGRATIONS[version:]:
                migration(database)
            database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _format_of(database: sqlite3.Connection, path: Path) -> int:
    ((version,),) = database.execute("PRAGMA user_version")
    if version > len(MIGRATIONS):
        raise TagwellError(
            f"{path} was made by a newer tagwell (format {version}, this one reads up to {len(MIGRATIONS)}). "
            "Upgrade tagwell to use it."
        )
    return version
