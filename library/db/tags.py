"""Tags, with the owner's settings for them and the names that lead to them. A tag's row is never deleted."""

import itertools
import re
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from tagwell.core.tag_names import fold, tag_key
from tagwell.library.db.answers import drop_shared_answers, move_answers
from tagwell.library.db.notes import next_revision
from tagwell.library.db.sql import ANY_OF, FAMILY, listed, scalar

State = Literal["shown", "hidden", "removed", "merged"]
# A tag goes by its "examples" alone, or by "answers" and keywords alone, and then learns nothing.
Basis = Literal["examples", "answers"]

SELECT = """
    SELECT id, uid, name, coalesce(heads.description, tags.description, ''), tags.description, state, own, shift,
        taught, renamed, basis, merged_into, revision, tag IS NOT NULL,
        EXISTS (SELECT 1 FROM answers WHERE answers.tag = id)
    FROM tags LEFT JOIN heads ON tag = id AND model = (SELECT id FROM models WHERE state = 'active')
"""


@dataclass(frozen=True, slots=True)
class StoredTag:
    id: int
    uid: str  # the key of its first name, and "#2" if another tag had that
    name: str
    description: str  # the words that its head started from, if not its name
    own_description: str | None  # the owner's, which outlasts a change of model
    state: State
    own: bool  # the owner added it, so every model gets it
    shift: float  # of its threshold, in log-odds
    taught: bool  # it has learned from answers, and does so again under another model
    renamed: bool
    basis: Basis | None  # None where it goes by its words, or by its model's training
    merged_into: str | None  # that tag's uid, where it keeps its head and its answers, so that the merge can be undone
    revision: int  # changes with its answers and its scores
    has_head: bool
    has_answers: bool

    @property
    def first_name(self) -> str:
        """Its words when it has no description, since a renamed tag finds the same photos."""
        first = re.sub(r"(?<=\S)#\d+$", "", self.uid)
        return self.name if tag_key(self.name) in (first, self.uid) else first

    @property
    def is_listed(self) -> bool:
        return self.state in ("shown", "hidden")

    @property
    def is_active(self) -> bool:
        """A tag of an earlier model is not. It keeps its settings, for when a model has it again."""
        return self.is_listed and bool(self.has_head or self.own or self.has_answers)


@dataclass(frozen=True)
class Names:
    """Present, former and merged names, by their keys."""

    tags: dict[str, int]
    merged: frozenset[str]
    folded: frozenset[str]  # former names that format 1 kept without their accents

    def key_of(self, name: str) -> str | None:
        key = tag_key(name)
        return key if key in self.tags else folded if (folded := fold(name)) in self.folded else None

    def find(self, name: str) -> int | None:
        return self.tags.get(self.key_of(name) or "")


def all_tags(database: sqlite3.Connection) -> dict[int, StoredTag]:
    return {row[0]: StoredTag(*row) for row in database.execute(f"{SELECT} ORDER BY id")}


def read_tag(database: sqlite3.Connection, tag: int | None) -> StoredTag | None:
    rows = database.execute(f"{SELECT} WHERE id = ?", [tag if tag and 0 < tag < 2**63 else None]).fetchall()
    return StoredTag(*rows[0]) if rows else None


def tag_named(database: sqlite3.Connection, name: str) -> int | None:
    """A present name counts before a former one."""
    query = """
        SELECT id, 0 FROM tags WHERE name = ? AND state IN ('shown', 'hidden') UNION ALL
        SELECT tag, 1 FROM names WHERE key = ? UNION ALL SELECT tag, 2 FROM names WHERE key = ? AND folded ORDER BY 2
    """
    return scalar(database, query, name, tag_key(name), fold(name))


def read_names(database: sqlite3.Connection) -> Names:
    rows = database.execute("SELECT key, tag, merged, folded FROM names").fetchall()
    merged, folded = (frozenset(row[0] for row in rows if row[flag]) for flag in (2, 3))
    return Names({key: tag for key, tag, *_ in rows}, merged, folded)


def insert_tag(database: sqlite3.Connection, name: str) -> int:
    """Its uid is its first name, so that a tag is the same one in every copy of a library."""
    uids = itertools.chain([tag_key(name)], (f"{tag_key(name)}#{number}" for number in itertools.count(2)))
    uid = next(uid for uid in uids if not scalar(database, "SELECT 1 FROM tags WHERE uid = ?", uid))
    tag = scalar(database, "INSERT INTO tags (uid, name) VALUES (?, ?) RETURNING id", uid, name)
    database.execute("INSERT OR IGNORE INTO names (key, tag) VALUES (?, ?)", [tag_key(name), tag])
    return tag


def update_tag(database: sqlite3.Connection, tag: int, **values: Any) -> None:
    assignments = ", ".join(f"{name} = :{name}" for name in values)
    database.execute(f"UPDATE tags SET {assignments} WHERE id = :id", {"id": tag, **values})


def rename(database: sqlite3.Connection, tag: int, name: str) -> None:
    """Its former names still lead to it."""
    update_tag(database, tag, name=name, renamed=True)
    database.execute("REPLACE INTO names (key, tag) VALUES (?, ?)", [tag_key(name), tag])


def merge(database: sqlite3.Connection, tag: int, into: int, *, yes_wins: bool = True) -> None:
    """For good, with its answers."""
    move_answers(database, tag, into, yes_wins=yes_wins)
    database.execute("UPDATE names SET tag = ?, merged = 1 WHERE tag = ?", [into, tag])
    update_tag(database, tag, state="merged")


def link(database: sqlite3.Connection, tag: StoredTag, into: StoredTag) -> None:
    """A merge in which the tag keeps its head and its answers, and `into` has its photos too."""
    database.execute("UPDATE names SET tag = ?, merged = 1 WHERE tag = ?", [into.id, tag.id])
    update_tag(database, tag.id, state="merged", merged_into=into.uid)
    touch(database, [tag.id])


def unlink(database: sqlite3.Connection, tag: StoredTag, into: StoredTag) -> None:
    drop_shared_answers(database, tag.id, into.id)
    touch(database, [tag.id])
    update_tag(database, tag.id, state="shown", merged_into=None)
    for one in family_of(database, tag.id):
        keys = {tag_key(one.name), tag_key(one.first_name)} - {tag_key(into.name)}
        rows = [[tag.id, one.id != tag.id, key, into.id] for key in keys]
        database.executemany("UPDATE names SET tag = ?, merged = ? WHERE key = ? AND tag = ?", rows)


def family_of(database: sqlite3.Connection, tag: int) -> list[StoredTag]:
    """It, and then the tags that were merged into it."""
    query = f"{SELECT} WHERE id IN {FAMILY} ORDER BY merged_into IS NOT NULL, id"
    return [StoredTag(*row) for row in database.execute(query, [tag])]


def root_of(tags: Mapping[int, StoredTag], tag: int) -> StoredTag:
    """The tag itself, or the one that it has ended up in."""
    found = tags[tag]
    while found.merged_into:
        found = next(one for one in tags.values() if one.uid == found.merged_into)
    return found


def join_namesakes(database: sqlite3.Connection) -> None:
    """After a restore: a tag whose names all lead to another one was merged into it, or is the same tag."""
    names = read_names(database)
    named = set(names.tags.values())
    for tag in all_tags(database).values():
        is_unreachable = tag.id not in named and tag.has_answers and tag.state != "removed" and not tag.merged_into
        if is_unreachable and (into := names.find(tag.name)):
            merge(database, tag.id, into, yes_wins=False)


def touch(database: sqlite3.Connection, tags: Iterable[int]) -> None:
    """Also the tags that they were merged into."""
    query = f"""
        WITH RECURSIVE touched AS (
            SELECT id, merged_into FROM tags WHERE id IN {ANY_OF} UNION
            SELECT tags.id, tags.merged_into FROM tags JOIN touched ON uid = touched.merged_into
        ) UPDATE tags SET revision = max(revision + 1, ?) WHERE id IN (SELECT id FROM touched)
    """
    database.execute(query, [listed(tags), next_revision()])


def touch_changed(database: sqlite3.Connection) -> None:
    """The tags whose answers this transaction has changed."""
    touch(database, [tag for (tag,) in database.execute("SELECT DISTINCT tag FROM changed_answers")])
