"""Photos, which are known by the hash of their content, and what the analysers have made of them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict

import numpy as np

from tagwell.core.errors import NotFoundError
from tagwell.library.db import identity
from tagwell.library.db.owner_data import photos_in, tables_with
from tagwell.library.db.sql import ANY_OF, column, listed, scalar
from tagwell.media.metadata import Metadata
from tagwell.media.quality import Quality

NOWHERE = "NOT IN (SELECT photo FROM files WHERE photo)"


def number_of(database: sqlite3.Connection, key: str) -> int | None:
    return scalar(database, "SELECT id FROM photos WHERE hash = ?", key)


def known_numbers(database: sqlite3.Connection, ids: Iterable[str]) -> dict[str, int]:
    """The id that a photo had before an edit leads to the edited one, for a page that still shows the old."""
    query = (
        "SELECT hash, coalesce(successor, id) FROM photos LEFT JOIN successors "
        f"ON photo = id AND NOT {identity.PRESENT.format('id')} WHERE hash IN {ANY_OF}"
    )
    return dict(database.execute(query, [json.dumps(list(ids))]))


def photo_numbers(database: sqlite3.Connection, ids: Iterable[str]) -> list[int]:
    """As `known_numbers`, and each must be known."""
    found = known_numbers(database, ids := list(ids))
    if unknown := [key for key in ids if key not in found]:
        raise NotFoundError(f"No photo in the library has the id {json.dumps(unknown[0][:40])}.")
    return [found[key] for key in ids]


def any_replaced(database: sqlite3.Connection, numbers: Iterable[int]) -> bool:
    """Whether the file of one of these photos now holds another. A deleted photo's file is only marked as gone."""
    query = (
        f"SELECT 1 FROM thumbnails WHERE photo IN {ANY_OF} "
        "AND NOT EXISTS (SELECT 1 FROM files WHERE files.photo = thumbnails.photo) LIMIT 1"
    )
    return bool(scalar(database, query, listed(numbers)))


def photo_ids(database: sqlite3.Connection, numbers: Iterable[int]) -> list[str]:
    query = "SELECT hash FROM json_each(?) AS wanted JOIN photos ON photos.id = value ORDER BY key"
    return column(database, query, listed(numbers))


def photo_count_bound(database: sqlite3.Connection) -> int:
    """The length of an array that has a place for every photo's number."""
    return (scalar(database, "SELECT seq FROM sqlite_sequence WHERE name = 'photos'") or 0) + 1


def add_photo(database: sqlite3.Connection, key: str) -> int:
    return number_of(database, key) or scalar(database, "INSERT INTO photos (hash) VALUES (?) RETURNING id", key)


def note_replaced(database: sqlite3.Connection, photo: int, earlier: int) -> None:
    database.execute("UPDATE photos SET replaced = ? WHERE id = ? AND NOT settled", [earlier, photo])


def read_metadata(database: sqlite3.Connection, photo: int) -> Metadata:
    """What is inside the photo's own file."""
    fields = json.loads(scalar(database, "SELECT metadata FROM photos WHERE id = ?", photo))
    return Metadata(**fields | {name: tuple(value) for name, value in fields.items() if isinstance(value, list)})


def write_metadata(database: sqlite3.Connection, photo: int, metadata: Metadata) -> None:
    fields = {name: value for name, value in asdict(metadata).items() if value not in (None, (), "")}
    database.execute("UPDATE photos SET metadata = ? WHERE id = ?", [json.dumps(fields), photo])
    # A newer reading may give another date, and the old one would then tell the photo apart from its own edits.
    database.execute("UPDATE last_seen SET taken = ?1 WHERE photo = ?2 AND taken IS NOT ?1", [metadata.taken, photo])


def write_thumbnail(database: sqlite3.Connection, photo: int, thumbnail: tuple[bytes, bytes]) -> None:
    """Takes its sketch and its JPEG."""
    database.execute("REPLACE INTO thumbnails (photo, sketch, jpeg) VALUES (?, ?, ?)", [photo, *thumbnail])
    identity.update_digest(database, photo, thumbnail[1])


def write_quality(database: sqlite3.Connection, photo: int, quality: Quality) -> None:
    database.execute("REPLACE INTO quality (photo, sharpness, exposure) VALUES (?, ?, ?)", [photo, *quality])


def read_qualities(database: sqlite3.Connection) -> np.ndarray:
    rows = database.execute("SELECT photo, sharpness, exposure FROM quality")
    return np.fromiter(rows, [("photo", "i8"), ("sharpness", "f4"), ("exposure", "f4")])


def thumbnail_of(database: sqlite3.Connection, key: str) -> bytes:
    query = f"SELECT jpeg FROM photos JOIN thumbnails ON photo = id WHERE hash = ? AND {identity.PRESENT.format('id')}"
    if not (jpeg := scalar(database, query, key)):
        raise NotFoundError("The library has no such photo.")
    return jpeg


def analysers_due(database: sqlite3.Connection, versions: Mapping[str, int]) -> dict[int, set[str]]:
    """For each photo that has any: the analysers that have not run on it in these versions."""
    due = defaultdict(set)
    done = "SELECT 1 FROM analyses WHERE photo = id AND analyser = ? AND version >= ?"
    for name, version in versions.items():
        for photo in column(database, f"SELECT id FROM photos WHERE NOT EXISTS ({done})", name, version):
            due[photo].add(name)
    return dict(due)


def analysed_versions(database: sqlite3.Connection, key: str) -> dict[str, int]:
    return dict(
        database.execute("SELECT analyser, version FROM photos JOIN analyses ON photo = id WHERE hash = ?", [key])
    )


def record_analysis(database: sqlite3.Connection, photo: int, analyser: str, version: int, problem: str | None) -> None:
    query = "REPLACE INTO analyses (photo, analyser, version, problem) VALUES (?, ?, ?, ?)"
    database.execute(query, [photo, analyser, version, problem])


def reset_analyses(database: sqlite3.Connection, photos: Iterable[int]) -> None:
    database.execute(f"UPDATE analyses SET version = 0 WHERE photo IN {ANY_OF}", [listed(photos)])


def forget_fileless(database: sqlite3.Connection) -> int:
    """Of the photos that have no file, only the owner's data stays. Gives their count."""
    count = database.execute(f"DELETE FROM thumbnails WHERE photo {NOWHERE}").rowcount
    identities = [table.name for table in tables_with("identity")]
    for table in ("features", "tagged", "analyses", "quality", "spot_checks", *identities):
        database.execute(f"DELETE FROM {table} WHERE photo {NOWHERE}")
    kept = f"{photos_in('said', 'written')} UNION SELECT photo FROM successors UNION SELECT successor FROM successors"
    database.execute(f"DELETE FROM photos WHERE id {NOWHERE} AND id NOT IN ({kept})")
    database.execute(f"UPDATE photos SET metadata = '{{}}', settled = 0 WHERE id {NOWHERE}")
    database.execute("DELETE FROM logits")
    return count


def overwrite_deleted(database: sqlite3.Connection) -> None:
    database.execute("PRAGMA secure_delete = ON")
