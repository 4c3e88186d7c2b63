"""The analysers, which make a photo's derived data. Raise one's version, and the next `index` runs that one alone.

`run` works on any thread or machine, and `write` stores its result. To add an analyser, add it to `ANALYSERS`.
"""

import math
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from PIL import Image

from tagwell.library.db import photos
from tagwell.library.db.features import analyser_name
from tagwell.media import metadata
from tagwell.media.duplicates import make_sketch
from tagwell.media.quality import measure_quality
from tagwell.media.thumbnails import as_file

THUMBNAIL_PIXELS = 352 * 264
THUMBNAIL_QUALITY = 78
FEATURES_VERSION = 1


@dataclass(frozen=True)
class Analyser:
    version: int
    takes: Literal["path", "picture"]  # a file is decoded only if an analyser that is due takes its picture
    run: Callable[[Any], Any]
    write: Callable[[sqlite3.Connection, int, Any], None]


def make_thumbnail(picture: Image.Image) -> tuple[bytes, bytes]:
    """Its sketch and its JPEG."""
    scale = min(1, math.sqrt(THUMBNAIL_PIXELS / (picture.width * picture.height)))
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    small = picture.resize(size, Image.Resampling.HAMMING)
    return make_sketch(small).tobytes(), as_file(small, "jpeg", THUMBNAIL_QUALITY)


ANALYSERS = {
    # Its version also covers sidecars, twins, names and places.
    "metadata": Analyser(3, "path", metadata.in_photo, photos.write_metadata),
    "thumbnail": Analyser(2, "picture", make_thumbnail, photos.write_thumbnail),
    "quality": Analyser(1, "picture", measure_quality, photos.write_quality),
}


def versions(space: str) -> dict[str, int]:
    """Also of the encoder, which is an analyser for each feature space, and runs on batches."""
    return {name: one.version for name, one in ANALYSERS.items()} | {analyser_name(space): FEATURES_VERSION}
