"""Which photos the library has, and what they know about themselves, as arrays over the photos' numbers."""

import os
import re
import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tagwell.core.tag_names import clean, fold
from tagwell.library.db import details
from tagwell.library.db.connection import Library
from tagwell.library.db.files import folders, photos_by_keyword
from tagwell.library.db.notes import note
from tagwell.library.db.photos import photo_count_bound
from tagwell.library.index.roots import is_within, read_roots
from tagwell.library.search.place_names import keys_of
from tagwell.library.search.quality_index import QualityIndex
from tagwell.media.dates import DAY
from tagwell.media.places import Place


@dataclass(frozen=True, eq=False)
class PhotoIndex:
    """Each array of values has 0 for what is not known. A photo has what any of its copies has."""

    library: Library  # for the parts that few searches need, which are read when one does
    newest_first: np.ndarray  # the numbers of the photos that have a file
    files: np.ndarray  # a record for each, with its "photo" and its "folder"
    folders: dict[int, str]
    roots: list[Path]
    keywords: dict[str, np.ndarray]  # each spelling's photos
    places: dict[int, Place]
    taken: np.ndarray  # (numbers,): as 20180714093000
    folder: np.ndarray
    place: np.ndarray
    width: np.ndarray
    height: np.ndarray
    rating: np.ndarray

    @classmethod
    def read(cls, library: Library, database: sqlite3.Connection) -> "PhotoIndex":
        files, size, values = details.present_files(database), photo_count_bound(database), {}
        for name in ("taken", "folder", "place", "width", "height", "rating"):
            known, values[name] = files[name] != 0, np.zeros(size, np.int64)
            values[name][files["photo"][known]] = files[name][known]
            choose = np.minimum if name == "folder" else np.maximum  # the original's folder is the oldest
            choose.at(values[name], files["photo"][known], files[name][known])
        present = np.flatnonzero(np.bincount(files["photo"]))
        newest_first = present[np.argsort(-values["taken"][present], kind="stable")]
        roots, keywords = read_roots(database), photos_by_keyword(database)
        return cls(library, newest_first, files, folders(database), roots, keywords, details.places(database), **values)

    @property
    def size(self) -> int:
        return len(self.taken)

    @cached_property
    def present(self) -> np.ndarray:
        return self.mask(self.newest_first)

    def mask(self, photos: np.ndarray) -> np.ndarray:
        mask = np.zeros(self.size, bool)
        mask[photos] = True
        return mask

    @cached_property
    def quality(self) -> QualityIndex:
        with self.library.reading() as database:
            return QualityIndex.read(database, self.width * self.height, self.rating)

    @cached_property
    def folder_names(self) -> dict[int, str]:
        """Folded, and from their root's own name on: what lies above it is the same for all, and says nothing."""
        above = {root: len(str(root.parent)) for root in self.roots}
        return {
            folder: fold_path(path[next((above[root] for root in above if is_within(path, root)), 0) :])
            for folder, path in self.folders.items()
        }

    @cached_property
    def days(self) -> tuple[np.ndarray, np.ndarray]:
        return days_of(self.taken)

    @cached_property
    def places_by_name(self) -> dict[str, set[int]]:
        """By `place_key`, for each district, town, region and country."""
        found = defaultdict(set)
        for number, place in self.places.items():
            for name in filter(None, place):
                for key in keys_of(name):
                    found[key].add(number)
        return dict(found)

    @cached_property
    def cameras(self) -> dict[str, np.ndarray]:
        with self.library.reading() as database:
            return {name: photos[photos < self.size] for name, photos in details.photos_by_camera(database).items()}

    @cached_property
    def camera_names(self) -> set[str]:
        """What a camera goes by, folded: "apple iphone 12" is also "iphone" and "iphone 12", but not "12"."""
        names = [fold(name).split() for name in self.cameras]
        return {
            " ".join(words[start:end])
            for words in names
            for start in (0, 1)
            for end in range(start + 1, len(words) + 1)
            if len(words[start]) > 3
        }

    @cached_property
    def people(self) -> set[str]:
        with self.library.reading() as database:
            return set(details.people(database))

    @cached_property
    def caption_words(self) -> dict[str, set[int]]:
        """The photos that have each folded word in their title, their caption or their file's name."""
        found = defaultdict[str, set[int]](set)
        with self.library.reading() as database:
            for text, photos in details.photos_by_text(database).items():
                for word in words_of(text):
                    found[word].update(photo for photo in photos if photo < self.size)
        return dict(found)

    @cached_property
    def folders_by_name(self) -> dict[str, str]:
        """The folded words of each level below a root, without numbers, by the same without apostrophes."""
        levels = {level for label in self.folder_labels.values() for level in label.split("/")}
        keys = (" ".join(re.findall(r"[^\W\d]+(?:'\w+)?", fold(level))) for level in sorted(levels))
        return {key.replace("'", ""): key for key in keys}

    @cached_property
    def folder_words(self) -> set[str]:
        return {word for name in self.folders_by_name.values() for word in words_of(name)}

    @cached_property
    def folder_labels(self) -> dict[int, str]:
        """Each one's path below its root."""
        roots = sorted(map(str, self.roots), key=len)
        return {
            folder: clean(path[next((len(root) for root in roots if is_within(path, root)), 0) :])
            .replace(os.sep, "/")
            .strip("/")
            for folder, path in self.folders.items()
        }

    @cached_property
    def world_places(self) -> set[str]:
        """Large cities and countries, by `place_key`, once the library has a photo with a position."""
        with self.library.reading() as database:
            return {key for name in note(database, "world_places", []) for key in keys_of(name)}

    @cached_property
    def file_names(self) -> tuple[np.ndarray, np.ndarray]:
        """Photos, and their files' names, folded."""
        with self.library.reading() as database:
            named = [(photo, name) for photo, name in details.file_names(database) if photo < self.size]
        plain = (name.lower().replace("_", " ") if name.isascii() else fold(clean(name)) for _, name in named)
        return np.array([photo for photo, _ in named], int), np.array(list(plain), np.dtypes.StringDType())


def days_of(dates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last day that each could be, as 20180714. Every month is taken to end on its 31st."""
    days = dates // DAY
    has_no_month, has_no_day = days % 10_000 == 0, days % 100 == 0
    return np.where(days, days + 100 * has_no_month + has_no_day, 0), days + 1200 * has_no_month + 31 * has_no_day


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower() if text.isascii() else fold(clean(text)))


def fold_path(path: str) -> str:
    return fold(path).replace("\\", "/").strip("/")
