"""One photo as the library shows it: its files, what they know about it, and its tags."""

import os
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tagwell.library.db.connection import Library
from tagwell.library.db.details import Texts, texts_of
from tagwell.library.db.files import File, files_of, last_path
from tagwell.library.db.photos import known_numbers, photo_ids, photo_numbers
from tagwell.library.search.snapshot import Snapshot
from tagwell.library.search.tag_index import NO, SOURCES
from tagwell.media.dates import Precision, precision_of, to_iso
from tagwell.media.places import Place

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
    precision: Precision | None  # how much of that is known
    tags: list[PhotoTag]  # best first
    rejected: list[str]
    place: Place | None
    size: tuple[int, int] | None
    rating: int
    texts: Texts
    number: int  # in this library
    is_favourite: bool
    albums: list[str]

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
            "precision": self.precision,
            "place": self.place and str(self.place),
            **dict(zip(("width", "height"), self.size or (None, None), strict=True)),
            "rating": self.rating,
            **self.texts._asdict(),
            "favourite": self.is_favourite,
            "albums": self.albums,
        }


def describe(snapshot: Snapshot, numbers: Sequence[int] | np.ndarray, folders: Container[int] = ()) -> list[Photo]:
    """Copies in `folders` come first. A photo that has gone meanwhile is left out."""
    numbers = np.array([number for number in numbers if number < snapshot.photos.size], int)
    with snapshot.library.reading() as database:
        rows, texts = list(files_of(database, numbers)), texts_of(database, numbers)
    photos: dict[int, Photo] = {}
    # A copy that is made later, as by an export, has a longer name or lies in a newer folder.
    for number, key, _, file in sorted(rows, key=lambda row: (row[2] not in folders, len(row[3].path.name), row[2])):
        if number not in photos:
            photos[number] = _blank_photo(snapshot, number, key, texts[number])
        photos[number].files.append(file)

    mask = snapshot.photos.mask(np.array(list(photos), int))
    for album in snapshot.albums.albums.values():
        for number in album.photos[mask[album.photos]].tolist():
            photos[number].albums.append(album.name)
    entries = snapshot.tags.of_photos(mask)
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


def present_and_missing(snapshot: Snapshot, ids: Iterable[str]) -> tuple[list[Photo], dict[str, str]]:
    """The photos that the library has, and by id the last paths of the others."""
    with snapshot.library.reading() as database:
        numbers = known_numbers(database, ids := list(dict.fromkeys(ids)))
    photos = list(describe_all(snapshot, np.array([*{numbers[key]: 0 for key in ids if key in numbers}], int)))
    found = {photo.number for photo in photos}
    absent = [key for key in ids if numbers.get(key) not in found]
    return photos, dict(zip(absent, last_paths(snapshot.library, (numbers.get(key, 0) for key in absent)), strict=True))


def last_paths(library: Library, numbers: Iterable[int]) -> list[str]:
    """What to call photos that have no file now."""
    with library.reading() as database:
        return [str(last_path(database, number) or "a photo that the library has forgotten") for number in numbers]


def _blank_photo(snapshot: Snapshot, number: int, key: str, texts: Texts) -> Photo:
    """Without its files, tags and albums."""
    index, is_favourite = snapshot.photos, bool(snapshot.albums.favourites[number])
    date, width, height = int(index.taken[number]), int(index.width[number]), int(index.height[number])
    taken, precision = (to_iso(date), precision_of(date)) if date else (None, None)
    place, size = index.places.get(int(index.place[number])), (width, height) if width else None
    return Photo(
        key, [], taken, precision, [], [], place, size, int(index.rating[number]), texts, number, is_favourite, []
    )
