"""The registry of the owner's data: all that cannot be made again from the photos.

Backup, rebuild, forgetting and following an edited photo work from it, so a new table needs only its entry here.
"""

import base64
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from tagwell.library.db.notes import Part
from tagwell.library.db.sql import column

Row = dict[str, Any]  # in JSON's types, with a photo's hash and a tag's uid in place of their numbers


@dataclass(frozen=True)
class OwnerTable:
    name: str
    key: tuple[str, ...]
    values: tuple[str, ...] = ()
    # For a table with a `photo` column. What was "said" or "written" about a photo follows it through edits. Only the
    # first is worth a miniature in the backup. "identity" serves to recognise a photo, and is forgotten with it.
    role: Literal["said", "written", "identity"] | None = None
    numbered: bool = False  # it has an `id`, which a restored row gets back if that is free
    part: Part = "owner"  # whose revision a change to it raises
    is_copied: bool = True  # to the edit of one copy of a photo, while the photo itself is still there

    @property
    def columns(self) -> tuple[str, ...]:
        return self.key + self.values


# A table comes after those that it refers to.
OWNER_TABLES = (
    OwnerTable("preferences", ("name",), ("value",)),
    OwnerTable("roots", ("path",), ("device",)),
    OwnerTable(
        "tags",
        ("uid",),
        ("name", "description", "state", "own", "shift", "taught", "renamed", "basis", "merged_into"),
        numbered=True,
    ),
    OwnerTable("names", ("key",), ("tag", "merged", "folded")),
    OwnerTable("answers", ("tag", "photo"), ("yes", "time"), "said"),
    OwnerTable("albums", ("uid",), ("name",), numbered=True, part="albums"),
    OwnerTable("album_photos", ("album", "photo"), ("position", "picked_from"), "said", part="albums", is_copied=False),
    OwnerTable("favourites", ("photo",), (), "said", part="albums", is_copied=False),
    OwnerTable("written", ("photo", "sidecar"), ("record", "pending"), "written"),
    OwnerTable("last_seen", ("photo",), ("folder", "name", "raw", "taken", "digest"), "identity"),
    OwnerTable("miniatures", ("photo",), ("jpeg",), "identity"),
    OwnerTable("successors", ("photo",), ("successor",)),
)
# By a column's name: the table whose row it numbers, and the column that names that row in any library.
REFERENCES = {
    "photo": ("photos", "hash"),
    "successor": ("photos", "hash"),
    "tag": ("tags", "uid"),
    "album": ("albums", "uid"),
}
_PATH = (os.fsdecode, os.fsencode)
BLOBS: dict[tuple[str, str], tuple[Callable[[bytes], str], Callable[[str], bytes]]] = {
    ("roots", "path"): _PATH,
    ("written", "sidecar"): _PATH,
    **{("last_seen", name): _PATH for name in ("folder", "name", "raw")},
    ("miniatures", "jpeg"): (lambda data: base64.b64encode(data).decode(), base64.b64decode),
}


@dataclass(frozen=True)
class Changes:
    """To one table."""

    table: str
    rows: list[Row]
    deleted: list[Row]  # their keys


def tables_with(*roles: str) -> list[OwnerTable]:
    return [table for table in OWNER_TABLES if table.role in roles]


def parts_changed_by(changes: Iterable[Changes]) -> set[Part]:
    return {table.part for one in changes for table in OWNER_TABLES if table.name == one.table}


def photos_in(*roles: str, prefix: str = "") -> str:
    """SQL for the photos that tables with these roles are about. With the prefix "changed_", in this transaction."""
    return " UNION ".join(f"SELECT photo FROM {prefix}{table.name}" for table in tables_with(*roles))


def watch(database: sqlite3.Connection) -> None:
    """From now on this connection lists the key of each row that it changes, in a temporary table."""
    for table in OWNER_TABLES:
        key, changed = ", ".join(table.key), f"changed_{table.name}"
        database.execute(f"CREATE TEMP TABLE {changed} AS SELECT {key} FROM {table.name} LIMIT 0")
        differs = " OR ".join(f"old.{name} IS NOT new.{name}" for name in table.columns)
        for event, versions in {"INSERT": ["new"], "DELETE": ["old"], "UPDATE": ["old", "new"]}.items():
            rows = ", ".join(f"({', '.join(f'{version}.{name}' for name in table.key)})" for version in versions)
            database.execute(
                f"CREATE TEMP TRIGGER {changed}_by_{event} AFTER {event} ON {table.name} "
                f"WHEN {differs if event == 'UPDATE' else 1} BEGIN INSERT INTO {changed} ({key}) VALUES {rows}; END"
            )


def take_changes(database: sqlite3.Connection) -> list[Changes]:
    """What this connection has changed since the last call."""
    changes = []
    for table in OWNER_TABLES:
        key, changed = ", ".join(table.key), f"changed_{table.name}"
        if column(database, f"SELECT 1 FROM {changed} LIMIT 1"):
            keys = f"(SELECT DISTINCT {key} FROM {changed})"
            same = " AND ".join(f"{name} = source.{name}" for name in table.key)
            rows = _rows(database, table, f"{keys} CROSS JOIN {table.name} AS source USING ({key})")
            absent = f"{keys} AS source WHERE NOT EXISTS (SELECT 1 FROM {table.name} WHERE {same})"
            changes.append(Changes(table.name, list(rows), list(_rows(database, table, absent, only_key=True))))
            database.execute(f"DELETE FROM {changed}")
    return changes


def all_rows(database: sqlite3.Connection, table: OwnerTable) -> Iterator[Row]:
    return _rows(database, table, f"{table.name} AS source")


def apply(database: sqlite3.Connection, changes: Mapping[str, Changes]) -> None:
    """A photo that the library lacks gets a row, by which indexing will know it."""
    for table in (table for table in OWNER_TABLES if table.name in changes):
        rows, deleted = (_decoded(table, part) for part in (changes[table.name].rows, changes[table.name].deleted))
        same = " AND ".join(f"{name} = {_number(name)}" for name in table.key)
        database.executemany(f"DELETE FROM {table.name} WHERE {same}", deleted)
        references = [name for name in table.columns if name in REFERENCES]
        for name in (name for name in references if REFERENCES[name][0] == "photos"):
            database.executemany(f"INSERT OR IGNORE INTO photos (hash) VALUES (:{name})", rows)
        values = {name: _number(name) for name in table.columns}
        if table.numbered:
            values["id"] = f"iif(EXISTS (SELECT 1 FROM {table.name} WHERE id = :id), NULL, :id)"
        known = " AND ".join(f"{_number(name)} IS NOT NULL" for name in references) or "true"
        updates = ", ".join(
            f"{name} = iif(instr(:unstated, ' {name} '), {name}, excluded.{name})" for name in table.values or table.key
        )
        database.executemany(
            f"INSERT INTO {table.name} ({', '.join(values)}) SELECT {', '.join(values.values())} WHERE {known} "
            f"ON CONFLICT ({', '.join(table.key)}) DO UPDATE SET {updates}",
            rows,
        )


def transfer(database: sqlite3.Connection, giver: int, taker: int, *, move: bool) -> None:
    """Give one photo what the owner has on another. Where their answers disagree, each keeps its own."""
    pair = {"giver": giver, "taker": taker}
    for table in (table for table in tables_with("said", "written") if move or table.is_copied):
        given = f"FROM {table.name} WHERE photo = :giver"
        values = ", ".join(":taker" if name == "photo" else name for name in table.columns)
        database.execute(
            f"INSERT OR IGNORE INTO {table.name} ({', '.join(table.columns)}) SELECT {values} {given}", pair
        )
        if move:
            compared = {*table.columns} - {"photo", "time"} if table.is_copied else ()
            same = "".join(f" AND taken.{name} IS {table.name}.{name}" for name in sorted(compared))
            taken = f"SELECT 1 FROM {table.name} AS taken WHERE taken.photo = :taker{same}"
            database.execute(f"DELETE {given} AND EXISTS ({taken})", pair)


def _rows(database: sqlite3.Connection, table: OwnerTable, source: str, only_key: bool = False) -> Iterator[Row]:
    names = table.key if only_key else (*table.columns, *["id"] * table.numbered)
    selected = [
        "(SELECT {1} FROM {0} WHERE id = source.{2})".format(*REFERENCES[name], name)
        if name in REFERENCES
        else f"source.{name}"
        for name in names
    ]
    for values in database.execute(f"SELECT {', '.join(selected)} FROM {source}"):
        row = _converted(table, dict(zip(names, values, strict=True)), 0)
        if all(row[name] is not None for name in table.key):  # or else its photo or its album has just been deleted
            yield row


def _decoded(table: OwnerTable, rows: Iterable[Row]) -> list[Row]:
    blank = dict.fromkeys([*table.columns, "id"])  # a backup from before a column was added lacks it
    return [_converted(table, blank | row, 1) | {"unstated": f" {' '.join(blank.keys() - row)} "} for row in rows]


def _converted(table: OwnerTable, row: Row, direction: int) -> Row:
    for name, value in row.items():
        if value is not None and (codec := BLOBS.get((table.name, name))):
            row[name] = codec[direction](value)
    return row


def _number(name: str) -> str:
    """SQL for a named parameter, as it is stored."""
    return "(SELECT id FROM {} WHERE {} = :{})".format(*REFERENCES[name], name) if name in REFERENCES else f":{name}"
