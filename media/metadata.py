"""What a photo and its sidecars know about it: when, where and with what it was taken, and what people wrote."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import rawpy
from PIL import ExifTags

from tagwell.core.tag_names import MAX_TAG_LENGTH, clean, tag_key
from tagwell.media import positions
from tagwell.media.dates import DAY, YEAR, date_in_name, first_date, is_clock_reset, precision_of
from tagwell.media.embedded import Embedded, read_embedded
from tagwell.media.folders import RAW_SUFFIXES
from tagwell.media.keywords import keywords_in
from tagwell.media.positions import Position
from tagwell.media.xmp import DATE_CREATED, DATE_DIGITISED, DATE_TAKEN, Packet, Value
from tagwell.media.xmp_marks import Marks, ownership, read_marks, without_tags

IPTC_DATE = (2, 55)
FIRST_DIGITAL_YEAR = 1995
MAX_CAPTION_LENGTH = 2000  # IPTC's own limit
# What cameras write where a caption belongs.
NO_CAPTION = re.compile(
    r"(?:[\w ]*(?:digital|still) camera|sony dsc|dcim\W.*|default|image|untitled|exif_\w+|screenshot|created with gimp"
    r"|processed with vsco.*|charset=\w+|[\W\d_]*)\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Metadata:
    """Dates are as `dates` describes."""

    taken: int | None = None
    keywords: tuple[str, ...] = ()
    created: int | None = None  # which often says when the file was exported, and counts only without `taken`
    added: tuple[str, ...] = ()  # by our exports. Programs copy those into the photo, and into its older fields.
    camera: str | None = None  # its model
    doubtful: int | None = None  # the last resort: when the file was changed, or a clock that may never have been set
    maker: str | None = None  # the camera's
    position: Position | None = None
    size: tuple[int, int] | None = None  # width and height in pixels, upright
    rating: int | None = None  # stars, or -1 for a photo that was rejected
    title: str | None = None
    caption: str | None = None
    people: tuple[str, ...] = ()

    @property
    def date(self) -> int | None:
        return self.taken or self.created or self.doubtful

    @property
    def full_camera(self) -> str | None:
        """With the maker's name, which only some put into the model's."""
        maker, model = (self.maker or "").partition(" ")[0], self.camera or ""
        return (model if maker.casefold() in model.casefold() else f"{maker} {model}".strip()) or None


_SINGLE = ("taken", "created", "doubtful", "camera", "maker", "position", "size", "rating", "title", "caption")


def merged(parts: Sequence[Metadata]) -> Metadata:
    """The first of each value, all people, and all keywords that are a person's."""
    ours = {keyword for part in parts for keyword in part.added}
    keywords = _names(word for part in parts for word in part.keywords if clean(word) not in ours)
    values = {name: [getattr(part, name) for part in parts] for name in _SINGLE}
    for name in ("title", "caption"):
        values[name] = [clean(text[:MAX_CAPTION_LENGTH]) for text in values[name] if text]
    firsts: dict[str, Any] = {
        name: next((one for one in some if one not in (None, "")), None) for name, some in values.items()
    }
    return Metadata(keywords=keywords, people=_names(name for part in parts for name in part.people), **firsts)


def in_photo(path: Path) -> Metadata:
    about = in_header(path)
    if path.suffix.lower() in RAW_SUFFIXES:
        with suppress(Exception), path.open("rb") as file, rawpy.imread(file) as raw:
            sides = raw.sizes.width, raw.sizes.height
            about = replace(about, size=sides[::-1] if raw.sizes.flip in (5, 6) else sides)
            return merged([about, _dated([raw.other.timestamp.isoformat()])])
    return about


def in_header(path: Path) -> Metadata:
    """It decodes nothing. What is broken is passed over, since that does not spoil the picture."""
    try:
        inside = read_embedded(path)
    except OSError:
        return Metadata()
    maker, camera = (
        clean(str(inside.exif.get(tag, "")))[:MAX_TAG_LENGTH] for tag in (ExifTags.Base.Make, ExifTags.Base.Model)
    )
    keywords = tuple(keywords_in(without_tags(inside.entries(), inside.added)))
    own = Metadata(
        keywords=keywords, camera=camera, maker=maker, position=positions.in_exif(inside.gps), size=inside.size
    )
    return merged([_described(inside.xmp, inside.properties()), own, *_dates_inside(inside)])


def in_sidecar(path: Path) -> Metadata:
    marks = read_marks(packet := Packet.read(path))
    keywords = tuple(ownership(packet.entries(), marks or Marks()).keywords())
    dates = _dated(packet.texts(DATE_TAKEN), packet.texts(DATE_CREATED)), _digitised(packet.texts(DATE_DIGITISED))
    described = _described(packet, {name: packet.value(name) for name in ("xmp:Rating", "dc:title", "dc:description")})
    return replace(merged([described, *dates]), keywords=keywords, added=marks.added if marks else ())


def in_name(name: str) -> Metadata:
    return Metadata(created=date_in_name(name))


def _dates_inside(inside: Embedded) -> list[Metadata]:
    """The most telling first. XMP that a photo manager wrote may have corrected the camera's date."""
    tags = ExifTags.Base.DateTimeOriginal, ExifTags.Base.DateTimeDigitized, ExifTags.Base.DateTime
    original, digitised, changed = (str(inside.exif.get(tag)) for tag in tags)
    by_gps, changed_at = first_date([str(inside.gps.get(ExifTags.GPS.GPSDateStamp))]), first_date([changed])
    if by_gps and changed_at and abs(by_gps // DAY - changed_at // DAY) <= 1:  # GPS has the day in UTC
        by_gps = changed_at
    return [
        _dated(
            [*inside.xmp.texts(DATE_TAKEN), original], [*inside.xmp.texts(DATE_CREATED), *inside.iptc_texts(IPTC_DATE)]
        ),
        _dated([digitised]),
        Metadata(created=by_gps),
        _digitised(inside.xmp.texts(DATE_DIGITISED)),
        Metadata(doubtful=None if changed_at and is_clock_reset(changed_at) else changed_at),
    ]


def _dated(by_camera: Iterable[str], by_hand: Iterable[str] = ()) -> Metadata:
    """A scanner writes its own date where a camera would, so one that a person must have typed comes first."""
    camera, typed = first_date(by_camera), first_date(by_hand)
    if typed and not is_clock_reset(typed):
        is_vague_and_other = precision_of(typed) in ("year", "month") and typed // YEAR != (camera or 0) // YEAR
        if (
            not camera
            or is_clock_reset(camera)
            or is_vague_and_other
            or typed // YEAR < FIRST_DIGITAL_YEAR <= camera // YEAR
        ):
            return Metadata(typed)
    if (date := camera or typed) and is_clock_reset(date):
        return Metadata(doubtful=date if date // YEAR > 1970 else None)
    return Metadata(date)


def _digitised(texts: Iterable[str]) -> Metadata:
    return Metadata(created=(dated := _dated(texts)).taken, doubtful=dated.doubtful)


def _described(packet: Packet, properties: Mapping[str, Value]) -> Metadata:
    def text(name: str) -> str | None:
        texts = (text.strip()[:MAX_CAPTION_LENGTH] for _, text in properties.get(name, ()))
        return next((text for text in texts if not NO_CAPTION.fullmatch(text)), None)

    rating = None
    with suppress(ValueError, OverflowError, LookupError):
        rating = min(5, max(-1, round(float(properties["xmp:Rating"][0][1]))))
    where, people = positions.in_xmp(packet), tuple(packet.people())
    return Metadata(
        position=where, rating=rating, title=text("dc:title"), caption=text("dc:description"), people=people
    )


def _names(names: Iterable[str]) -> tuple[str, ...]:
    by_key = dict[str, str]()
    for name in map(clean, names):
        if tag_key(name) and len(name) <= MAX_TAG_LENGTH:
            by_key.setdefault(tag_key(name), name)
    return tuple(by_key.values())
