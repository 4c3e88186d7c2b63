"""A photo's GPS position, as EXIF and XMP spell it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from PIL.ExifTags import GPS

from tagwell.media.xmp import Packet

Position = tuple[float, float]  # latitude and longitude, in degrees

XMP_COORDINATE = re.compile(r"\s*(-?[\d.]+(?:,[\d.]+){0,2})\s*([NSEW]?)\s*", re.IGNORECASE)  # "45,26.25N"


def position(latitude: float, longitude: float) -> Position | None:
    """Programs write zeros where they have none."""
    is_valid = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude, longitude) != (0, 0)
    return (round(latitude, 5), round(longitude, 5)) if is_valid else None


def in_exif(gps: Mapping[int, Any]) -> Position | None:
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        if gps.get(GPS.GPSStatus) != "V":  # void: the receiver had no fix
            latitude = _degrees(gps[GPS.GPSLatitude], str(gps.get(GPS.GPSLatitudeRef)))
            return position(latitude, _degrees(gps[GPS.GPSLongitude], str(gps.get(GPS.GPSLongitudeRef))))
    return None


def in_xmp(packet: Packet) -> Position | None:
    texts = [*packet.texts("exif:GPSLatitude")[:1], *packet.texts("exif:GPSLongitude")[:1]]
    with suppress(ValueError):
        latitude, longitude = (
            _degrees(one[1].split(","), one[2]) for one in filter(None, map(XMP_COORDINATE.fullmatch, texts))
        )
        return position(latitude, longitude)
    return None


def _degrees(parts: Any, hemisphere: str) -> float:
    """From degrees, and perhaps minutes and seconds."""
    size = sum(
        float(part) / 60**index for index, part in enumerate(parts if isinstance(parts, tuple | list) else [parts])
    )
    return -abs(size) if hemisphere.upper().startswith(("S", "W")) else size
