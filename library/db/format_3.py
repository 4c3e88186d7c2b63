"""The migration to format 3: what each file knows about its photo, and embeddings. The next `index` fills them in."""

import sqlite3

from tagwell.library.db.sql import run_script

TABLES = """
    CREATE TABLE places (
        id INTEGER PRIMARY KEY AUTOINCREMENT, district TEXT NOT NULL, town TEXT NOT NULL, region TEXT NOT NULL,
        country TEXT NOT NULL, UNIQUE (district, town, region, country)
    );
    CREATE TABLE embeddings (
        through INTEGER PRIMARY KEY, space TEXT NOT NULL, length INTEGER NOT NULL,
        photos BLOB NOT NULL, vectors BLOB NOT NULL, scales BLOB NOT NULL
    );
    ALTER TABLE files ADD COLUMN place INTEGER;
    ALTER TABLE files ADD COLUMN width INTEGER;
    ALTER TABLE files ADD COLUMN height INTEGER;
    ALTER TABLE files ADD COLUMN rating INTEGER;
    ALTER TABLE files ADD COLUMN camera TEXT;
    ALTER TABLE files ADD COLUMN title TEXT;
    ALTER TABLE files ADD COLUMN caption TEXT;
    ALTER TABLE files ADD COLUMN people TEXT NOT NULL DEFAULT '[]'
"""


def migrate(database: sqlite3.Connection) -> None:
    run_script(database, TABLES)
