"""The migration to format 4: albums and favourites, and photos' quality and stacks, which the next `index` fills in."""

import sqlite3

from tagwell.library.db.sql import run_script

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
    )
"""


def migrate(database: sqlite3.Connection) -> None:
    run_script(database, TABLES)
