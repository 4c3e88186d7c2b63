"""Photos and their tags as text, for spreadsheets and programs."""

import json
from collections.abc import Iterable
from typing import IO

from tagwell.core.spreadsheet import write_rows
from tagwell.library.search.photos import Photo


def write_csv(file: IO[str], photos: Iterable[Photo]) -> None:
    write_rows(file, [("path", "taken", "tags", "place")])
    write_rows(file, map(_row, photos))


def _row(photo: Photo) -> list[str]:
    taken = (photo.taken or "").replace("T", " ")[: {"year": 4, "month": 7}.get(photo.precision or "")]
    return [str(photo.file.path), taken, "; ".join(tag.name for tag in photo.tags), str(photo.place or "")]


def write_json(file: IO[str], photos: Iterable[Photo]) -> None:
    file.writelines(f"{json.dumps(photo.to_json())}\n" for photo in photos)
