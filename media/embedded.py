"""The XMP, EXIF and IPTC inside a photo's file, and what of them a sidecar would hide."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bs4.dammit import UnicodeDammit
from PIL import ExifTags, Image, IptcImagePlugin

from tagwell.core.tag_names import clean
from tagwell.media.decode import png
from tagwell.media.decode.pillow import open_image
from tagwell.media.folders import RAW_SUFFIXES
from tagwell.media.keywords import IPTC, WINDOWS, WINDOWS_HIERARCHY, Entry
from tagwell.media.xmp import Packet, Value
from tagwell.media.xmp_marks import ADDED

IPTC_KEYWORDS = (2, 25)
RAW_HEADER_BYTES = 1024 * 1024
XMP_PACKET = re.compile(rb"<x:xmpmeta\b.*?</x:xmpmeta>", re.DOTALL)
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

ExifAndGps = tuple[dict[int, Any], dict[int, Any]]  # by tag


@dataclass(frozen=True)
class Property:
    container: str = ""
    iptc: tuple[tuple[int, int], ...] = ()  # where it is if XMP lacks it
    exif: tuple[int, ...] = ()  # and if IPTC does


# darktable clears most of these where a sidecar lacks them.
PROPERTIES = {
    "xmp:Rating": Property(exif=(ExifTags.Base.Rating,)),
    "xmp:Label": Property(),
    "dc:title": Property("rdf:Alt", ((2, 5),)),
    "dc:description": Property("rdf:Alt", ((2, 120),), (ExifTags.Base.ImageDescription, ExifTags.Base.UserComment)),
    "dc:creator": Property("rdf:Seq", ((2, 80), (2, 122), (2, 118)), (ExifTags.Base.Artist,)),
    "dc:rights": Property("rdf:Alt", ((2, 116),), (ExifTags.Base.Copyright,)),
    "dc:publisher": Property("rdf:Bag"),
    "acdsee:notes": Property(),
    "darktable:colorlabels": Property("rdf:Seq"),
    "digiKam:ColorLabel": Property(),
    "digiKam:PickLabel": Property(),
}


@dataclass(frozen=True)
class Embedded:
    xmp: Packet = field(default_factory=lambda: Packet(b""))
    exif: dict[int, Any] = field(default_factory=dict)
    iptc: dict[tuple[int, int], Any] = field(default_factory=dict)
    gps: dict[int, Any] = field(default_factory=dict)
    size: tuple[int, int] | None = None  # upright

    @property
    def added(self) -> list[str]:
        """By an export, to a sidecar that a program has embedded."""
        return self.xmp.texts(ADDED)

    def entries(self) -> list[Entry]:
        windows = ""
        with suppress(TypeError, ValueError):
            windows = bytes(self.exif.get(ExifTags.Base.XPKeywords, b"")).decode("utf-16-le", "ignore")
        entries, in_iptc = self.xmp.entries(), self._iptc_values(IPTC_KEYWORDS)
        if entries:  # XMP has the same words, and says what their code page is
            in_iptc = [value for value in in_iptc if value.decode(errors="ignore").encode() == value]
        older = [(WINDOWS, windows.split(";")), (IPTC, list(map(_decoded, in_iptc)))]
        entries += (Entry(one, clean(text)) for one, texts in older for text in texts if clean(text))
        paths = {*self.xmp.texts(WINDOWS_HIERARCHY.name), *self.xmp.texts("MicrosoftPhotoOld:LastKeywordXMP")}
        is_path = {entry: "/" in entry.text and entry.text in paths and not entry.field.separator for entry in entries}
        return [Entry(WINDOWS_HIERARCHY, entry.text) if is_path[entry] else entry for entry in entries]

    def properties(self) -> dict[str, Value]:
        values = {name: self.xmp.value(name) or self._older_value(where) for name, where in PROPERTIES.items()}
        return {name: value for name, value in values.items() if value}

    def iptc_texts(self, key: tuple[int, int]) -> list[str]:
        return list(map(_decoded, self._iptc_values(key)))

    def _iptc_values(self, key: tuple[int, int]) -> list[bytes]:
        return list(filter(None, value if isinstance(value := self.iptc.get(key) or [], list) else [value]))

    def _older_value(self, where: Property) -> Value:
        for texts in (*map(self.iptc_texts, where.iptc), *([self._exif_text(tag)] for tag in where.exif)):
            if texts := [text for one in texts if (text := NOT_XML.sub("", one).strip())]:
                return (("x-default", texts[0]),) if where.container == "rdf:Alt" else tuple(("", one) for one in texts)
        return ()

    def _exif_text(self, tag: int) -> str:
        value = self.exif.get(tag, "")
        if isinstance(value, str):
            value = value.encode("latin-1", "replace")  # Pillow has decoded it so, and most programs write UTF-8
        if not isinstance(value, bytes):
            return str(value) if isinstance(value, int) else ""
        if tag != ExifTags.Base.UserComment:
            return _decoded(value)
        charset, text = value[:8], value[8:]
        if charset.startswith(b"UNICODE"):
            return text.decode("utf-16-be" if text[::2].count(0) > text[1::2].count(0) else "utf-16", "ignore")
        return _decoded(text) if charset.startswith(b"ASCII") else ""  # cameras keep binary data there


def read_embedded(path: Path) -> Embedded:
    """It decodes no picture. What is broken is passed over, and only a file that cannot be opened is an error."""
    xmp, exif, iptc, size = b"", (dict[int, Any](), dict[int, Any]()), {}, None
    with path.open("rb") as file, suppress(Exception), open_image(file) as image:
        size, info = image.size, image.info
        with suppress(Exception):
            info |= png.late_metadata(file) if image.format == "PNG" else {}
        xmp = info.get("xmp") or b""
        with suppress(Exception):
            exif = _flattened(Image.Image.getexif(image))  # a PNG's own would decode the picture
        with suppress(Exception):
            iptc = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
        if exif[0].get(ExifTags.Base.Orientation) in (5, 6, 7, 8) and image.format != "TIFF":  # Pillow turns those
            size = size[1], size[0]
    if not size and path.suffix.lower() in RAW_SUFFIXES:
        xmp, exif = _in_raw(path)
    with suppress(Exception):
        return Embedded(Packet(xmp), exif[0], iptc, exif[1], size)
    return Embedded(exif=exif[0], iptc=iptc, gps=exif[1], size=size)


def _in_raw(path: Path) -> tuple[bytes, ExifAndGps]:
    """Most RAW formats are TIFF, and the others have their XMP near the start."""
    exif: ExifAndGps = {}, {}
    with suppress(Exception), path.open("rb") as file:
        (tags := Image.Exif()).load_from_fp(file)
        exif = _flattened(tags)
    if isinstance(xmp := exif[0].get(ExifTags.Base.XMLPacket), bytes):
        return xmp, exif
    with path.open("rb") as file:
        return next(iter(XMP_PACKET.findall(file.read(RAW_HEADER_BYTES))), b""), exif


def _flattened(exif: Image.Exif) -> ExifAndGps:
    tags, gps = dict(exif), {}
    with suppress(Exception):
        tags |= exif.get_ifd(ExifTags.IFD.Exif)
    with suppress(Exception):
        gps = dict(exif.get_ifd(ExifTags.IFD.GPSInfo))
    return tags, gps


def _decoded(text: bytes) -> str:
    return (UnicodeDammit(text, ["utf-8", "windows-1252"]).unicode_markup or "") if text else ""
