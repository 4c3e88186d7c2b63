"""The everyday formats, through Pillow."""

import functools
import io
import math
import struct
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import IO, cast

import pillow_heif
from PIL import ExifTags, Image
from PIL.JpegImagePlugin import JpegImageFile
from PIL.MpoImagePlugin import MpoImageFile

from tagwell.model.decode.colour import to_8_bit, to_srgb
from tagwell.model.decode.containers import boxes_are_whole

# Left to itself, Pillow also opens formats such as EPS, for which it runs another program. JPEG covers MPO.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF")

USUAL_SIZE = 224  # the side of the square that a network sees
LONG_SIDE = 4096
USUAL_HEIC = 13_000_000  # pixels, for which any host has room
MP_ENTRIES = 0xB002

# What the codec holds for each pixel, beside Pillow's copy of the picture.
CODEC_BYTES = {"WEBP": 12, "AVIF": 8, "HEIF": 5, "TIFF": 4}

UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def set_up(max_pixels: int) -> None:
    # Pillow's own limit is below what a 200 MP phone saves.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, max_pixels)
    # Its warnings, about size and odd metadata, name no file. What matters of them becomes an error of ours.
    warnings.filterwarnings("ignore", module=r"PIL\.")


def is_standard(start: bytes) -> bool:
    return any(accepts(start) for accepts in _signature_tests())


@functools.cache
def _signature_tests() -> list[Callable[[bytes], bool | str]]:
    Image.init()
    pillow_heif.register_heif_opener()
    return [accepts for name in FORMATS if (accepts := Image.OPEN[name][1])]


def stated_size(data: bytes) -> tuple[int, int] | None:
    """From the header alone. None if that cannot be read, which decoding will explain."""
    with suppress(Exception):
        return Image.open(io.BytesIO(data), formats=FORMATS).size if is_standard(data[:32]) else None
    return None


def measure(file: IO[bytes], size: int) -> tuple[int, int]:
    """The picture's count of pixels, and the bytes that reading it takes."""
    with Image.open(file, formats=FORMATS) as image:
        pixels = image.width * image.height
        needed = 0
        if isinstance(image, JpegImageFile):
            if image.info.get("progressive") or _has_scan_for_each_colour(file, image.layers):
                # Every 16-bit coefficient is then held, whatever size is asked for.
                samples = [across * down for _, across, down, _ in image.layer]
                needed = 2 * pixels * sum(samples) // max(samples)
            image.draft(None, (short_side(size), short_side(size)))
        elif image.format == "HEIF" and pixels > USUAL_HEIC and max(image.info["thumbnails"], default=0) <= 1024:
            image.draft(None, (size, size))  # which decodes the thumbnail, to be sure of it
        copies = 1 if image.mode in ("RGB", "L", "CMYK") and not image.has_transparency_data else 3
        each_pixel = 4 * copies + CODEC_BYTES.get(image.format or "", 0)
        return pixels, needed + (image.width * each_pixel + 16) * image.height  # 16 for the row's pointers


def read(file: IO[bytes], size: int) -> Image.Image:
    """The first frame, upright and in sRGB, no larger than it needs to be."""
    with Image.open(file, formats=FORMATS) as image:
        if image.format == "HEIF" and not boxes_are_whole(file):
            raise EOFError
        side = size if image.format == "HEIF" else short_side(size)  # a HEIC file's own thumbnail is already smooth
        image.draft(None, (side, side))
        if not (pixels := _large_preview(file, side) if image.format == "MPO" else None):
            image.load()
        picture = to_srgb(shrink(to_8_bit(pixels or image), size), image.info.get("icc_profile"))
        turn = UPRIGHT.get(_orientation(image))
    picture.info = {}
    return picture if turn is None else picture.transpose(turn)


def short_side(size: int) -> int:
    """Half as many pixels again as the network sees leaves room to smooth the last step down."""
    return size * 3 // 2


def shrink(image: Image.Image, size: int) -> Image.Image:
    return image.reduce(max(min(image.size) // short_side(size), math.ceil(max(image.size) / LONG_SIDE)))


def _orientation(image: Image.Image) -> int:
    try:
        return image.getexif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, struct.error):
        return 1  # broken metadata does not spoil the picture


def _has_scan_for_each_colour(file: IO[bytes], colours: int) -> bool:
    """Opening a JPEG has just read its first scan's header, which says how many colours that holds."""
    file.seek(-14, io.SEEK_CUR)
    header = file.read(14)
    return any(header[-8 - 2 * n :].startswith(bytes([0xFF, 0xDA, 0, 6 + 2 * n, n])) for n in range(1, colours))


def _large_preview(file: IO[bytes], side: int) -> Image.Image | None:
    """Many cameras append one to each JPEG. It follows the picture, so where it is whole, that is too."""
    image = cast(MpoImageFile, Image.open(file, formats=["JPEG"]))
    width, height = image.size
    for frame, entry in enumerate(image.mpinfo[MP_ENTRIES] if image.mpinfo else []):
        if frame and entry["Attribute"]["MPType"].startswith("Large Thumbnail"):
            with suppress(OSError, ValueError, SyntaxError):
                image.seek(frame)
                # One of another shape is padded or cropped, or is from before an edit.
                is_same_shape = math.isclose(image.width / image.height, width / height, rel_tol=0.01)
                if is_same_shape and side <= min(image.size) <= min(width, height) / 2:
                    image.draft(None, (side, side))
                    return image.copy()
    return None
