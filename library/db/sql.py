"""What the SQL in this package shares."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any

ANY_OF = "(SELECT value FROM json_each(?))"  # follows IN, and takes `listed`
# Follows IN, and takes a tag: it, and those that were merged into it.
FAMILY = """(
    WITH RECURSIVE family AS (
        SELECT id, uid FROM tags WHERE id = ? UNION
        SELECT tags.id, tags.uid FROM tags JOIN family ON merged_into = family.uid
    ) SELECT id FROM family
)"""


def listed(numbers: Iterable[Any]) -> str:
    return json.dumps([int(number) for number in numbers])


def scalar(database: sqlite3.Connection, query: str, *parameters: Any) -> Any:
    """The first column of the first row, or None."""
    return next((row[0] for row in database.execute(query, parameters).fetchall()), None)


def column(database: sqlite3.Connection, query: str, *parameters: Any) -> list[Any]:
    return [row[0] for row in database.execute(query, parameters)]


def run_script(database: sqlite3.Connection, script: str) -> None:
    """Within the open transaction, which `executescript` would commit."""
    for statement in script.split(";"):
        database.execute(statement)
