"""What each file, with its sidecars, knows about its photo: its date, place, size, stars, camera and captions."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tagwell.library.db.sql import ANY_OF, column, listed, scalar
from tagwell.media.metadata import Metadata
from tagwell.media.places import Place

IS_PRESENT = "NOT gone AND +photo"  # the plus keeps SQLite from going by the index, which is slower for all rows


class Texts(NamedTuple):
    camera: str | None = None
    title: str | None = None
    caption: str | None = None


def columns_for(database: sqlite3.Connection, about: Metadata, place: Place | None) -> dict[str, Any]:
    """For a row of `files`."""
    width, height = about.size or (None, None)
    names = {"keywords": json.dumps(about.keywords), "people": json.dumps(about.people)}
    numbers = {"taken": about.date, "place": place and _place_id(database, place), "width": width, "height": height}
    return names | numbers | {"rating": about.rating} | Texts(about.full_camera, about.title, about.caption)._asdict()


def present_files(database: sqlite3.Connection) -> np.ndarray:
    """A record for each file that holds a photo. What is not known is 0."""
    names = ("photo", "folder", "taken", "place", "width", "height", "rating")
    query = f"SELECT {', '.join(f'coalesce({name}, 0)' for name in names)} FROM files WHERE {IS_PRESENT}"
    return np.fromiter(database.execute(query), [(name, "i8") for name in names])


def places(database: sqlite3.Connection) -> dict[int, Place]:
    return {row[0]: Place(*row[1:]) for row in database.execute(f"SELECT id, {', '.join(Place._fields)} FROM places")}


def delete_unused_places(database: sqlite3.Connection) -> None:
    database.execute("DELETE FROM places WHERE id NOT IN (SELECT place FROM files WHERE place)")


def texts_of(database: sqlite3.Connection, photos: Iterable[int]) -> dict[int, Texts]:
    """From whichever copy has each."""
    columns = ", ".join(f"max({name})" for name in Texts._fields)
    query = f"SELECT photo, {columns} FROM files WHERE photo IN {ANY_OF} AND NOT gone GROUP BY photo"
    return {photo: Texts(*texts) for photo, *texts in database.execute(query, [listed(photos)])}


def photos_by_camera(database: sqlite3.Connection) -> dict[str, np.ndarray]:
    query = f"SELECT camera, group_concat(photo) FROM files WHERE camera IS NOT NULL AND {IS_PRESENT} GROUP BY camera"
    return {camera: np.array(photos.split(","), int) for camera, photos in database.execute(query)}


def photos_by_text(database: sqlite3.Connection) -> dict[str, list[int]]:
    """By title and caption, and by the file's name without its digits, if that has a word in it, as no camera's has."""
    found, by_name = defaultdict(list), defaultdict(list)
    text = "coalesce(title, '') || ' ' || coalesce(caption, '')"
    for photo, caption in database.execute(f"SELECT photo, {text} FROM files WHERE {text} != ' ' AND {IS_PRESENT}"):
        found[caption].append(photo)
    query = f"SELECT photo, name FROM files WHERE CAST(name AS TEXT) GLOB '*[a-z][a-z][a-z]*.*' AND {IS_PRESENT}"
    for photo, name in database.execute(query):
        by_name[name.translate(None, b"0123456789")].append(photo)
    for name, photos in by_name.items():
        found[os.fsdecode(name).rpartition(".")[0]] += photos
    return found


def people(database: sqlite3.Connection) -> list[str]:
    return column(
        database, f"SELECT DISTINCT value FROM files, json_each(people) WHERE people != '[]' AND {IS_PRESENT}"
    )


def file_names(database: sqlite3.Connection) -> list[tuple[int, str]]:
    """Each with its photo. A RAW twin's is among them."""
    rows = database.execute(f"SELECT photo, name, raw FROM files WHERE {IS_PRESENT}")
    return [(photo, os.fsdecode(name)) for photo, *names in rows for name in names if name]


def _place_id(database: sqlite3.Connection, place: Place) -> int:
    columns = ", ".join(Place._fields)
    known = scalar(database, f"SELECT id FROM places WHERE ({columns}) = (?, ?, ?, ?)", *place)
    return known or scalar(database, f"INSERT INTO places ({columns}) VALUES (?, ?, ?, ?) RETURNING id", *place)
