"""The terms that go by what a photo knows about itself, and the values that their fields take."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tagwell.core.errors import QueryError
from tagwell.core.tag_names import fold, forms
from tagwell.library.search.english import JOINING_WORDS
from tagwell.library.search.photo_index import PhotoIndex, days_of, fold_path, words_of
from tagwell.library.search.place_names import place_key
from tagwell.library.search.snapshot import Snapshot
from tagwell.media.dates import first_date
from tagwell.media.quality import BLURRY, PIXELS

Match = tuple[np.ndarray, np.ndarray | float]  # a mask and scores, by the photos' numbers

PANORAMA_RATIO = 2.3  # a phone's full-screen photo has up to 2.22
DATE_VALUE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?")
LAST_YEAR = 9999


@dataclass(frozen=True)
class InDates:
    """A photo of which only the year is known is in that year, and in none of its months."""

    first: int  # as 20180601
    last: int

    @classmethod
    def parse(cls, value: str) -> "InDates":
        years = re.fullmatch(r"(\d{4})-(\d{4})", value)
        start, end = years.groups() if years else _ends(value)
        if not (start or end):
            raise _bad_date(value)
        spans = sorted([_days(start or "0001", value), _days(end or str(LAST_YEAR), value)])
        return cls(spans[0][0], max(last for _, last in spans))

    def match(self, snapshot: Snapshot) -> Match:
        first, last = snapshot.photos.days
        return (first >= max(1, self.first)) & (last <= self.last), 0


@dataclass(frozen=True)
class EveryYear:
    first: int  # as 601. A span that ends before it begins runs over New Year.
    last: int

    def match(self, snapshot: Snapshot) -> Match:
        first, last = (days % 10_000 for days in snapshot.photos.days)
        if self.first <= self.last:
            return (first >= self.first) & (last <= self.last), 0
        return (first > 0) & ((first >= self.first) | (last <= self.last)), 0


@dataclass(frozen=True)
class InFolder:
    name: str

    def folders(self, photo_index: PhotoIndex) -> list[int]:
        """Those with these whole words in their path: "rome" finds "2018 Rome", and not "Jerome"."""
        wanted = fold_path(self.name)
        if re.match(r"[/\\]|\w:", self.name):
            full = {folder: f"{fold_path(path)}/" for folder, path in photo_index.folders.items()}
            return [folder for folder, path in full.items() if path.startswith(f"{wanted}/")]
        words = _whole_words(wanted)
        return [folder for folder, name in photo_index.folder_names.items() if words.search(name)]

    def match(self, snapshot: Snapshot) -> Match:
        files = snapshot.photos.files
        return snapshot.photos.mask(files["photo"][np.isin(files["folder"], self.folders(snapshot.photos))]), 0


@dataclass(frozen=True)
class InPlace:
    name: str  # with commas between its parts, as in "Paris, Texas"
    is_whole: bool = False  # and never some words of a longer name

    def places(self, photo_index: PhotoIndex) -> list[int]:
        """A part is a whole name, so that "york" is not New York. Only where there is none is it some words of one."""
        found, known = set(photo_index.places), photo_index.places_by_name
        for part in filter(None, map(place_key, self.name.split(","))):
            words = _whole_words(part)
            found &= known.get(part) or {
                place for name in known if not self.is_whole and words.search(name) for place in known[name]
            }
        return sorted(found)

    def match(self, snapshot: Snapshot) -> Match:
        return np.isin(snapshot.photos.place, self.places(snapshot.photos)), 0


@dataclass(frozen=True)
class HasName:
    """Some part of the file's name."""

    text: str

    def match(self, snapshot: Snapshot) -> Match:
        photos, names = snapshot.photos.file_names
        return snapshot.photos.mask(photos[np.strings.find(names, fold(self.text)) >= 0]), 0


@dataclass(frozen=True)
class InCaption:
    """Each of these words is in the photo's title, its caption or its file's name."""

    text: str

    def photos(self, photo_index: PhotoIndex) -> list[int]:
        words, known = [word for word in words_of(self.text) if word not in JOINING_WORDS], photo_index.caption_words
        having = [set[int]().union(*(known.get(form, ()) for form in forms(word))) for word in words]
        return list(set.intersection(*having)) if having else []

    def match(self, snapshot: Snapshot) -> Match:
        return snapshot.photos.mask(np.array(self.photos(snapshot.photos), int)), 0


@dataclass(frozen=True)
class ByCamera:
    text: str

    def match(self, snapshot: Snapshot) -> Match:
        wanted, mask = fold(self.text).split(), np.zeros(snapshot.photos.size, bool)
        for camera, photos in snapshot.photos.cameras.items():
            if all(word in fold(camera).replace(" ", "") for word in wanted):
                mask[photos] = True
        return mask, 0


@dataclass(frozen=True)
class InRange:
    measure: Literal["rating", "mp"]
    low: float
    high: float

    @classmethod
    def parse(cls, measure: Literal["rating", "mp"], value: str) -> "InRange":
        start, end = _ends(re.sub(r"^>=(.+)|^(.+)\+$", r"\1\2..", re.sub("^<=", "..", value)))
        if not (start or end) or not all(re.fullmatch(r"(-?\d{1,4}(\.\d+)?)?", one) for one in (start, end)):
            raise QueryError(
                f'"{value}" is not a number. Write {measure}:4, {measure}:4..5 or {measure}:4.. for 4 and more.'
            )
        low, high = sorted([float(start or "-inf"), float(end or "inf")])
        return cls(measure, low, high)

    def match(self, snapshot: Snapshot) -> Match:
        photos = snapshot.photos
        if self.measure == "rating":
            return (photos.rating >= self.low) & (photos.rating <= self.high), 0
        exact = photos.width * photos.height / 1e6
        # A camera that is sold as 8 MP has 7.99, and one of 12 MP has 12.2.
        is_whole = all(end >= 2 and end % 1 == 0 for end in (self.low, self.high) if np.isfinite(end))
        values = exact.round(0 if is_whole else 1)
        return (exact > 0) & (values >= self.low) & (values <= self.high), 0


@dataclass(frozen=True)
class HasShape:
    shape: str

    @classmethod
    def parse(cls, value: str) -> "HasShape":
        if value.lower() not in ("portrait", "landscape", "panorama", "square"):
            known = "is:favourite, is:blurry, is:duplicate, is:portrait, is:landscape, is:square and is:panorama"
            raise QueryError(f"There is no is:{value}. There are {known}.")
        return cls(value.lower())

    def match(self, snapshot: Snapshot) -> Match:
        width, height = snapshot.photos.width, snapshot.photos.height
        masks = {"portrait": height > width, "landscape": width > height, "square": width == height}
        return (width > 0) & masks.get(self.shape, width >= PANORAMA_RATIO * height), 0


@dataclass(frozen=True)
class InAlbum:
    album: int

    def match(self, snapshot: Snapshot) -> Match:
        return snapshot.photos.mask(snapshot.albums.albums[self.album].photos), 0


@dataclass(frozen=True)
class IsFavourite:
    def match(self, snapshot: Snapshot) -> Match:
        return snapshot.albums.favourites, 0


@dataclass(frozen=True)
class IsBlurry:
    def match(self, snapshot: Snapshot) -> Match:
        photos = snapshot.photos  # a tiny one is enlarged to be measured, which says nothing of its focus
        return (photos.quality.sharpness < BLURRY) & (photos.width * photos.height >= 0.75 * PIXELS), 0


@dataclass(frozen=True)
class IsDuplicate:
    """It has several files, or shares its stack."""

    def match(self, snapshot: Snapshot) -> Match:
        photos = snapshot.photos
        stacks = photos.quality.stack
        return np.bincount(stacks[photos.files["photo"]], minlength=stacks.max(initial=0) + 1)[stacks] > 1, 0


@dataclass(frozen=True)
class IsTopOfStack:
    def match(self, snapshot: Snapshot) -> Match:
        photos = snapshot.photos
        return photos.mask(photos.quality.tops(photos.newest_first, snapshot.albums.favourites)), 0


@dataclass(frozen=True)
class HasPlace:
    def match(self, snapshot: Snapshot) -> Match:
        return snapshot.photos.place > 0, 0


Filter = (
    InDates
    | EveryYear
    | InFolder
    | InPlace
    | HasName
    | InCaption
    | ByCamera
    | InRange
    | HasShape
    | InAlbum
    | IsFavourite
    | IsBlurry
    | IsDuplicate
    | IsTopOfStack
    | HasPlace
)


def _whole_words(text: str) -> re.Pattern[str]:
    first, last = (r"\d" if end.isdigit() else r"[^\W\d]" for end in (text[:1], text[-1:]))
    return re.compile(rf"(?<!{first}){re.escape(text)}(?!{last})")


def _ends(value: str) -> tuple[str, str]:
    """Of a range such as 2..4, where either may be left out. A single value is both."""
    start, is_range, end = value.partition("..")
    return start.strip(), end.strip() if is_range else start.strip()


def _days(text: str, value: str) -> tuple[int, int]:
    """The first and the last day of a year, a month or a day."""
    parts = DATE_VALUE.fullmatch(text)
    if not parts or not (date := first_date(["-".join(part.zfill(2) for part in parts.groups() if part)])):
        raise _bad_date(value)
    first, last = days_of(np.array([date]))
    return int(first[0]), int(last[0])


def _bad_date(value: str) -> QueryError:
    return QueryError(f'"{value}" is not a date. Write date:2018-06, date:2018-06-14 or date:2018-06-01..2018-08-31.')
