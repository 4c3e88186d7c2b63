"""When a photo was taken, and the keywords that a person gave it, from the file and from its sidecars."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import rawpy
from bs4.dammit import UnicodeDammit
from PIL import ExifTags, Image, IptcImagePlugin

from tagwell.library.names import clean, fold
from tagwell.library.xmp import DATES, MAX_BYTES, Packet
from tagwell.model.decode.standard import FORMATS
from tagwell.model.folders import RAW_SUFFIXES
from tagwell.model.words.tagfile import MAX_TAG_LENGTH

IPTC_KEYWORDS, IPTC_DATE = (2, 25), (2, 55)
DATE = re.compile(r"\s*(\d{4})(?:[-:/.]?(\d\d)(?:[-:/.]?(\d\d)(?:[ T](\d\d):(\d\d)(?::(\d\d))?)?)?)?(?!\d)")
DATE_IN_NAME = re.compile(r"(?<![\da-f])((?:19[89]|20[0-3])\d)([-_.]?)(\d\d)\2(\d\d)(?![\da-f])", re.IGNORECASE)


@dataclass(frozen=True)
class Metadata:
    taken: int | None = None  # as the camera's clock showed it: 20180714093000
    keywords: tuple[str, ...] = ()


def merged(parts: Iterable[Metadata]) -> Metadata:
    """The first date, and all keywords."""
    taken, keywords = None, dict[str, str]()
    for part in parts:
        taken = taken or part.taken
        for keyword in map(clean, part.keywords):
            if fold(keyword) and len(keyword) <= MAX_TAG_LENGTH:
                keywords.setdefault(fold(keyword), keyword)
    return Metadata(taken, tuple(keywords.values()))


def in_photo(path: Path) -> Metadata:
    """It decodes nothing. What is broken is passed over, since that does not spoil the picture."""
    parts: list[Metadata] = []
    with suppress(Exception), Image.open(path, formats=FORMATS) as image:
        # XMP that a photo manager wrote may have corrected the camera's date.
        for reader in (_in_xmp, _in_exif, _in_iptc):
            with suppress(Exception):
                parts.append(reader(image))
    if path.suffix.lower() in RAW_SUFFIXES and not merged(parts).taken:
        with suppress(Exception), path.open("rb") as file, rawpy.imread(file) as raw:
            parts.append(Metadata(_first_date([raw.other.timestamp.isoformat()] * (raw.other.timestamp.year > 1970))))
    return merged(parts)


def in_sidecar(path: Path) -> Metadata:
    packet = read_sidecar(path)
    return Metadata(_first_date(packet.dates()), tuple(packet.keywords))


def read_sidecar(path: Path) -> Packet:
    with path.open("rb") as file:
        return Packet(file.read(min(path.stat().st_size, MAX_BYTES) + 1))


def in_name(name: str) -> Metadata:
    """Messengers and screenshots leave the date only there."""
    return Metadata(_first_date(f"{year}-{month}-{day}" for year, _, month, day in DATE_IN_NAME.findall(name)))


def _in_xmp(image: Image.Image) -> Metadata:
    packet = Packet(image.info.get("xmp") or b"")
    # The other dates there often say when the file was exported.
    taken = _first_date(packet.dates(DATES[:1])) or _in_exif(image).taken or _first_date(packet.dates())
    return Metadata(taken, tuple(packet.keywords))


def _in_exif(image: Image.Image) -> Metadata:
    # A PNG's own `getexif` would decode the picture, to look behind it.
    exif = Image.Image.getexif(image)
    details = exif.get_ifd(ExifTags.IFD.Exif)
    dates = [details.get(tag) for tag in (ExifTags.Base.DateTimeOriginal, ExifTags.Base.DateTimeDigitized)]
    from_windows = bytes(exif.get(ExifTags.Base.XPKeywords, b"")).decode("utf-16-le", "ignore")
    return Metadata(_first_date(map(str, dates)), _not_ours(image, from_windows.split(";")))


def _in_iptc(image: Image.Image) -> Metadata:
    fields = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]

    def texts(key: tuple[int, int]) -> Iterator[str]:
        values = value if isinstance(value := fields.get(key) or [], list) else [value]
        return (UnicodeDammit(one, ["utf-8", "windows-1252"]).unicode_markup or "" for one in values if one)

    return Metadata(_first_date(texts(IPTC_DATE)), _not_ours(image, texts(IPTC_KEYWORDS)))


def _not_ours(image: Image.Image, keywords: Iterable[str]) -> tuple[str, ...]:
    """A program that saves a photo with its sidecar's keywords also copies them to the older fields."""
    added = []
    with suppress(Exception):
        added = Packet(image.info["xmp"]).added
    return tuple(keyword for keyword in keywords if clean(keyword) not in added)


def _first_date(texts: Iterable[str]) -> int | None:
    for found in filter(None, map(DATE.match, texts)):
        year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
        with suppress(ValueError):  # such as the zeros of a camera whose clock was never set
            return int(f"{datetime(year, month or 1, day or 1, hour, minute, second):%Y%m%d%H%M%S}")
    return None
