"""What exports wrote into each sidecar, and which files are still to be compared with that."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tagwell.library.db.identity import PRESENT
from tagwell.library.db.sql import ANY_OF, column, listed, scalar
from tagwell.media.keywords import Entry
from tagwell.media.xmp_marks import Marks, by_field, from_fields

INSIDE = Path()  # in place of a sidecar: the record of our tags that a program has embedded in the photo


@dataclass(frozen=True)
class Deletion:
    fields: list[str]
    was_yes: bool  # the answer that its no replaced


@dataclass(frozen=True)
class Record:
    marks: Marks = field(default_factory=Marks)
    entries: frozenset[Entry] = frozenset()  # all that the sidecar had when it was last seen, a person's too
    uids: dict[str, str] = field(default_factory=dict)  # of the added tags, where that is not the key of their name
    deleted: dict[str, Deletion] = field(default_factory=dict)  # by keyword: those that were taken as a no
    is_lost: bool = False  # the sidecar has gone
    time: int = field(default=0, compare=False)  # in nanoseconds, when it had those entries


@dataclass(frozen=True)
class Written:
    record: Record
    pending: Record | None = None  # an export was about to write this, and may have

    @property
    def versions(self) -> list[Record]:
        return [self.record, self.pending] if self.pending else [self.record]


def read_written(database: sqlite3.Connection, photos: Iterable[int]) -> dict[int, dict[Path, Written]]:
    rows = defaultdict[int, dict[Path, Written]](dict)
    query = f"SELECT photo, sidecar, record, pending FROM written WHERE photo IN {ANY_OF}"
    for photo, sidecar, *versions in database.execute(query, [listed(photos)]):
        rows[photo][Path(os.fsdecode(sidecar))] = _written(*versions)
    return rows


def written_for_others(database: sqlite3.Connection, photo: int, sidecar: Path) -> list[Written]:
    """For the photos that this sidecar lay beside before."""
    query = "SELECT record, pending FROM written WHERE sidecar = ? AND photo != ?"
    return [_written(*row) for row in database.execute(query, [os.fsencode(sidecar), photo])]


def write_written(database: sqlite3.Connection, photo: int, rows: Mapping[Path, Written | None]) -> None:
    """None deletes a row."""
    for sidecar, row in rows.items():
        if row is None:
            database.execute("DELETE FROM written WHERE photo = ? AND sidecar = ?", [photo, os.fsencode(sidecar)])
            continue
        database.execute(
            "INSERT INTO written (photo, sidecar, record, pending) VALUES (?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET record = excluded.record, pending = excluded.pending",
            [photo, os.fsencode(sidecar), _encoded(row.record), _encoded(row.pending)],
        )


def release_from_others(database: sqlite3.Connection, photo: int, sidecar: Path) -> None:
    """The sidecar is now this photo's. One that had it before may come back with those tags embedded in it."""
    others = column(database, "SELECT photo FROM written WHERE sidecar = ? AND photo != ?", os.fsencode(sidecar), photo)
    for other, rows in read_written(database, others).items() if others else ():
        records = (record for path in (sidecar, INSIDE) if path in rows for record in rows[path].versions)
        marks = Marks(tuple(sorted({tag for record in records for tag in record.marks.added})))
        write_written(database, other, {sidecar: None, INSIDE: Written(Record(marks, frozenset(marks.entries)))})


def has_records(database: sqlite3.Connection, photo: int) -> bool:
    return bool(scalar(database, "SELECT 1 FROM written WHERE photo = ? LIMIT 1", photo))


def has_records_without_file(database: sqlite3.Connection) -> bool:
    return bool(scalar(database, f"SELECT 1 FROM written WHERE NOT {PRESENT.format('written.photo')} LIMIT 1"))


def set_review_due(database: sqlite3.Connection, folder: int, name: str) -> None:
    """Also if its photo has no record."""
    database.execute("UPDATE files SET review = 'due' WHERE folder = ? AND name = ?", [folder, os.fsencode(name)])


def note_new_sidecar(database: sqlite3.Connection, photo: int) -> None:
    """So that indexing reads its files again, also if the sidecar has gone by then."""
    database.execute("UPDATE files SET companions = '+' || companions WHERE photo = ?", [photo])


def photos_to_review(database: sqlite3.Connection) -> list[int]:
    query = """
        SELECT photo FROM files WHERE review = 'due' AND NOT gone UNION
        SELECT photo FROM written CROSS JOIN files USING (photo)
        WHERE NOT gone AND (review != 'done' OR pending != 'null')
    """
    return column(database, query)


def finish_review(database: sqlite3.Connection, path: Path, keywords: Iterable[str]) -> bool:
    """Gives whether that changed the file's row."""
    query = """
        UPDATE files SET keywords = :keywords, review = 'done' WHERE (keywords != :keywords OR review != 'done')
        AND folder = (SELECT id FROM folders WHERE path = :folder) AND name = :name
    """
    row = {"keywords": json.dumps(list(keywords)), "folder": os.fsencode(path.parent), "name": os.fsencode(path.name)}
    return bool(database.execute(query, row).rowcount)


def timed_answers(database: sqlite3.Connection, photo: int) -> dict[int, tuple[bool, int]]:
    """By tag, each with its time in nanoseconds."""
    query = """
        WITH RECURSIVE said AS (
            SELECT tag, merged_into, yes, time FROM answers JOIN tags ON id = tag WHERE photo = ? UNION
            SELECT id, tags.merged_into, yes, time FROM said JOIN tags ON uid = said.merged_into
        ) SELECT tag, max(yes), coalesce(time, 0) FROM said WHERE merged_into IS NULL GROUP BY tag
    """
    rows = database.execute(query, [photo])
    return {tag: (bool(yes), time) for tag, yes, time in rows}


def _written(record: str, pending: str) -> Written:
    return Written(_decoded(json.loads(record)), None if pending == "null" else _decoded(json.loads(pending)))


def _encoded(record: Record | None) -> str:
    if record is None:
        return "null"
    # Most sidecars have just what the marks list, so only the difference is stored.
    marked = frozenset(record.marks.entries)
    others, absent = (sorted(part, key=repr) for part in (record.entries - marked, marked - record.entries))
    values = {"marks": record.marks.to_json(), "others": by_field(others), "absent": by_field(absent)}
    deleted = {keyword: vars(deletion) for keyword, deletion in record.deleted.items()}
    rest = {"uids": record.uids, "deleted": deleted, "is_lost": record.is_lost, "time": record.time}
    return json.dumps({name: value for name, value in (values | rest).items() if value}, separators=(",", ":"))


def _decoded(values: dict[str, Any]) -> Record:
    marks = Marks.from_json(values.get("marks", {}))
    others, absent = (from_fields(values.get(name, {})) for name in ("others", "absent"))
    deleted = {keyword: Deletion(**deletion) for keyword, deletion in values.get("deleted", {}).items()}
    entries = frozenset([*marks.entries, *others]).difference(absent)
    return Record(marks, entries, values.get("uids", {}), deleted, values.get("is_lost", False), values.get("time", 0))
