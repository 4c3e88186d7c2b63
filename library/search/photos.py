"""One photo as the library shows it: its files, its date and its tags."""

import os
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tagwell.library.db.connection import Library
from tagwell.library.db.files import File, files_of
from tagwell.library.db.photos import photo_ids, photo_numbers
from tagwell.library.search.snapshot import Snapshot
from tagwell.library.search.tag_index import NO, SOURCES

PAGE_SIZE = 5000


@dataclass(frozen=True, slots=True)
class PhotoTag:
    name: str
    score: float  # 1 where a person said so
    source: str  # "model", "keyword" or "answer"


@dataclass(frozen=True, slots=True)
class Photo:
    id: str  # the hash of its content
    files: list[File]  # its copies
    taken: str | None  # in ISO 8601, with no zone
    tags: list[PhotoTag]  # best first
    rejected: list[str]

    @property
    def file(self) -> File:
        """The first copy that can be reached."""
        return next((file for file in self.files if len(self.files) == 1 or os.path.isfile(file.path)), self.files[0])  # noqa: PTH113

    def to_json(self) -> dict[str, Any]:
        path = self.file.path
        return {
            "path": str(path),
            "tags": [{"name": tag.name, "score": round(tag.score, 4), "source": tag.source} for tag in self.tags],
            "rejected": self.rejected,
            "id": self.id,
            "taken": self.taken,
            "copies": [str(other) for file in self.files for other in (file.path, file.raw) if other and other != path],
        }


def describe(snapshot: Snapshot, numbers: Sequence[int] | np.ndarray, folders: Container[int] = ()) -> list[Photo]:
    """Copies in `folders` come first. A photo that has gone meanwhile is left out."""
    numbers = np.array([number for number in numbers if number < snapshot.photos.size], int)
    with snapshot.library.reading() as database:
        rows = list(files_of(database, numbers))
    photos: dict[int, Photo] = {}
    for number, key, _, file in sorted(rows, key=lambda row: row[2] not in folders):
        photos.setdefault(number, Photo(key, [], _iso(snapshot.photos.taken[number]), [], [])).files.append(file)

    entries = snapshot.tags.of_photos(snapshot.photos.mask(np.array(list(photos), int)))
    breadth = np.array([snapshot.tags.breadth.get(tag, 0) for tag in entries["tag"].tolist()])  # a kind wins a tie
    for tag, number, score, source in entries[np.lexsort((breadth, -entries["score"]))].tolist():
        if score == NO:
            photos[number].rejected.append(snapshot.tags.names[tag])
        else:
            photos[number].tags.append(PhotoTag(snapshot.tags.names[tag], score, SOURCES[source]))
    return [photos[number] for number in numbers.tolist() if number in photos]


def describe_all(snapshot: Snapshot, numbers: np.ndarray, folders: Container[int] = ()) -> Iterator[Photo]:
    for start in range(0, len(numbers), PAGE_SIZE):
        yield from describe(snapshot, numbers[start : start + PAGE_SIZE], folders)


def ids_of(library: Library, numbers: Iterable[int]) -> list[str]:
    with library.reading() as database:
        return photo_ids(database, numbers)


def by_id(snapshot: Snapshot, ids: Iterable[str]) -> list[Photo]:
    with snapshot.library.reading() as database:
        numbers = photo_numbers(database, dict.fromkeys(ids))
    return list(describe_all(snapshot, np.array(numbers, int)))


def _iso(taken: int) -> str | None:
    text = f"{taken:014}"
    return f"{text[:4]}-{text[4:6]}-{text[6:8]}T{text[8:10]}:{text[10:12]}:{text[12:]}" if taken else None
