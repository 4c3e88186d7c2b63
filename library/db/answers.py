"""A person's yeses and noes, and the questions that were drawn by chance to measure a tag."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from tagwell.library.db.sql import ANY_OF, FAMILY, column, listed, scalar

LABEL = np.dtype([("photo", "i8"), ("yes", "?"), ("time", "i8")])


def answers_for(database: sqlite3.Connection, tag: int) -> Iterator[tuple[int, bool]]:
    """With those of the tags that were merged into it. Where they differ, the yes stands."""
    return database.execute(f"SELECT photo, max(yes) FROM answers WHERE tag IN {FAMILY} GROUP BY photo", [tag])


def own_answers(database: sqlite3.Connection, tag: int) -> np.ndarray:
    """Those that its own head learns from."""
    rows = database.execute("SELECT photo, yes, coalesce(time, 0) FROM answers WHERE tag = ?", [tag])
    return np.fromiter(rows, LABEL)


def write_answers(database: sqlite3.Connection, tag: int, given: Mapping[int, bool | None]) -> dict[int, bool]:
    """None takes an answer back. Gives the answers that those photos had. Tags that were merged in get them too."""
    of_photos = f"FROM answers WHERE tag IN {FAMILY} AND photo IN {ANY_OF}"
    rows = database.execute(f"SELECT photo, max(yes) {of_photos} GROUP BY photo", [tag, listed(given)])
    before = {photo: bool(yes) for photo, yes in rows}
    changed = {photo: yes for photo, yes in given.items() if yes != before.get(photo)}
    database.execute(f"DELETE {of_photos}", [tag, listed(changed)])
    family, now = column(database, f"SELECT id FROM {FAMILY}", tag), time.time_ns()
    new = ([one, photo, yes, now] for one in family for photo, yes in changed.items() if yes is not None)
    database.executemany("INSERT INTO answers (tag, photo, yes, time) VALUES (?, ?, ?, ?)", new)
    return before


def drop_shared_answers(database: sqlite3.Connection, tag: int, into: int) -> None:
    """For a tag that leaves a merge: those that were given meanwhile were about the other."""
    shared = "SELECT 1 FROM answers AS other WHERE other.tag = ? AND (photo, time) = (answers.photo, answers.time)"
    database.execute(f"DELETE FROM answers WHERE tag IN {FAMILY} AND EXISTS ({shared})", [tag, into])


def move_answers(database: sqlite3.Connection, tag: int, into: int, *, yes_wins: bool) -> None:
    """Where the two tags' answers differ, the yes stands, or else that of `into`."""
    database.execute(
        "INSERT INTO answers (tag, photo, yes, time) SELECT ?, photo, yes, time FROM answers WHERE tag = ? "
        "ON CONFLICT DO UPDATE SET yes = 1, time = excluded.time WHERE ? AND excluded.yes AND NOT yes",
        [into, tag, yes_wins],
    )
    database.execute("DELETE FROM answers WHERE tag = ?", [tag])


def tags_with_a_yes(database: sqlite3.Connection) -> set[int]:
    return set(column(database, "SELECT id FROM tags WHERE EXISTS (SELECT 1 FROM answers WHERE tag = id AND yes)"))


def count_answers(database: sqlite3.Connection) -> int:
    return scalar(database, "SELECT count(*) FROM answers")


def spot_check_answers(database: sqlite3.Connection) -> dict[tuple[int, bool], list[int]]:
    """By tag, and by whether the photo had it. The oldest come first."""
    checks = defaultdict(list)
    query = "SELECT tag, was_tagged, yes FROM spot_checks JOIN answers USING (tag, photo) ORDER BY serial"
    for tag, was_tagged, yes in database.execute(query):
        checks[tag, bool(was_tagged)].append(yes)
    return checks


def open_spot_checks(database: sqlite3.Connection, tag: int, was_tagged: bool) -> list[int]:
    answered = "SELECT 1 FROM answers WHERE (tag, photo) = (spot_checks.tag, spot_checks.photo)"
    query = f"SELECT photo FROM spot_checks WHERE tag = ? AND was_tagged = ? AND NOT EXISTS ({answered}) ORDER BY photo"
    return column(database, query, tag, was_tagged)


def set_open_spot_checks(database: sqlite3.Connection, tag: int, was_tagged: bool, photos: list[int]) -> None:
    waiting = open_spot_checks(database, tag, was_tagged)
    database.execute(
        f"DELETE FROM spot_checks WHERE tag = ? AND photo IN {ANY_OF}", [tag, listed({*waiting} - {*photos})]
    )
    new = [[tag, photo, was_tagged] for photo in photos if photo not in waiting]
    database.executemany("REPLACE INTO spot_checks (tag, photo, was_tagged) VALUES (?, ?, ?)", new)


def clear_spot_checks(database: sqlite3.Connection, tag: int | None = None) -> None:
    database.execute("DELETE FROM spot_checks WHERE tag = coalesce(?, tag)", [tag])
