"""The migration to format 4: albums, favourites, what a tag goes by, and merges that can be undone.

The next `index` fills in photos' quality and stacks.
"""

import sqlite3
import struct

from tagwell.library.db.sql import run_script, scalar

IDLE = struct.pack("<2f", 0, -6)  # the weight of the words, and the bias, of a tag that finds nothing
TABLES = """
    CREATE TABLE albums (id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE, name TEXT NOT NULL);
    CREATE TABLE album_photos (
        album INTEGER NOT NULL REFERENCES albums ON DELETE CASCADE, photo INTEGER NOT NULL REFERENCES photos,
        position REAL, picked_from TEXT, PRIMARY KEY (album, photo)
    ) WITHOUT ROWID;
    CREATE INDEX album_photos_by_photo ON album_photos (photo);
    CREATE TABLE favourites (photo INTEGER PRIMARY KEY REFERENCES photos);
    CREATE TABLE quality (
        photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, sharpness REAL NOT NULL, exposure REAL NOT NULL
    );
    CREATE TABLE stacks (
        serial INTEGER PRIMARY KEY REFERENCES features ON DELETE CASCADE, photo INTEGER NOT NULL, space TEXT NOT NULL,
        stack INTEGER, appeal REAL NOT NULL, is_document INTEGER NOT NULL, signature BLOB NOT NULL
    );
    ALTER TABLE tags ADD COLUMN basis TEXT CHECK (basis IN ('examples', 'answers'));
    ALTER TABLE tags ADD COLUMN merged_into TEXT;
    ALTER TABLE spot_checks ADD COLUMN was_tagged INTEGER NOT NULL DEFAULT 1
"""


def migrate(database: sqlite3.Connection) -> None:
    run_script(database, TABLES)
    _set_bases(database)


def _set_bases(database: sqlite3.Connection) -> None:
    """Earlier formats show only in a tag's head that it has no words to go by. A row begins with their weight."""
    query = """
        SELECT model, tag, start, coalesce(learned, start) FROM heads JOIN models ON id = model
        WHERE state = 'active' AND vocabulary IS NOT NULL AND NOT single_label
    """
    for model, tag, start, learned in database.execute(query).fetchall():
        at_first, now = (struct.unpack_from("<f", row)[0] for row in (start, learned))
        has_yes, own = _has_yes(database, tag), scalar(database, "SELECT own FROM tags WHERE id = ?", tag)
        is_idle = start.startswith(IDLE)
        if is_idle or (has_yes and own and now < at_first / 2):
            database.execute("UPDATE tags SET basis = ? WHERE id = ?", ["examples" if has_yes else "answers", tag])
            idle = IDLE + start[len(IDLE) : 16] + bytes(len(start) - 16)
            database.execute(
                "UPDATE heads SET start = ?, previous = NULL WHERE model = ? AND tag = ?", [idle, model, tag]
            )
            database.execute("DELETE FROM notes WHERE name = 'backup'")  # so that the backup is written anew


def _has_yes(database: sqlite3.Connection, tag: int) -> bool:
    return bool(scalar(database, "SELECT 1 FROM answers WHERE tag = ? AND yes", tag))
