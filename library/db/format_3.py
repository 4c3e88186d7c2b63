"""The migration to format 3: what each file knows about its photo. The next `index` fills it in."""

import sqlite3

from tagwell.library.db.sql import run_script

TABLES = """
    CREATE TABLE places (
        id INTEGER PRIMARY KEY AUTOINCREMENT, district TEXT NOT NULL, town TEXT NOT NULL, region TEXT NOT NULL,
        country TEXT NOT NULL, UNIQUE (district, town, region, country)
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
