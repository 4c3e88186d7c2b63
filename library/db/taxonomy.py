"""The active model's taxonomy, by the library's tags."""

import sqlite3
from collections.abc import Mapping
from dataclasses import replace

from tagwell.library.db.notes import note, set_note
from tagwell.library.db.tags import Names, StoredTag
from tagwell.model.taxonomy import Taxonomy


def write_taxonomy(database: sqlite3.Connection, taxonomy: Taxonomy[int]) -> None:
    set_note(database, "taxonomy", taxonomy.to_json() or None)


def read_taxonomy(database: sqlite3.Connection, tags: Mapping[int, StoredTag], names: Names) -> Taxonomy[int]:
    """Of the tags that are shown or hidden. One that was merged leaves its relations to the tag that it went into."""
    now = {tag.id: names.find(tag.name) if tag.state == "merged" else tag.id for tag in tags.values()}
    listed = {old: new for old, new in now.items() if new and tags[new].is_listed}
    return replace(Taxonomy[int].from_json(note(database, "taxonomy", [])), merged={}).rekeyed(listed)
