"""The everyday formats, through Pillow."""

import functools
import logging
import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

import pillow_heif
from PIL import ExifTags, Image
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile
from PIL.JpegImagePlugin import JpegImageFile

from tagwell.core.errors import UnsupportedPhotoError
from tagwell.media.decode import jpeg, jpeg2000, png
from tagwell.media.decode.colour import to_8_bit, to_srgb
from tagwell.media.decode.containers import boxes_are_complete
from tagwell.media.decode.hdr import Cicp, cicp_in_profile
from tagwell.media.decode.scaling import short_side, shrink, upright
from tagwell.media.decode.signatures import HEADER_BYTES, supported_format

# Left to itself, Pillow also opens formats such as EPS, for which it runs another program. JPEG covers MPO.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF", "JPEG2000", "PSD")

LARGE_HEIC_PIXELS = 13_000_000  # below this, any host has the memory to decode it in full
BMP_WITH_JPEG_OR_PNG = (b"\4\0\0\0", b"\5\0\0\0")  # in its field for the compression

# What the codec holds for each pixel, beside Pillow's copy of the picture.
CODEC_BYTES = {"WEBP": 12, "AVIF": 8, "HEIF": 5, "TIFF": 4, "JPEG2000": 20}


def set_up(max_pixels: int) -> None:
    # Pillow's own limit is below what a 200 MP phone saves.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, max_pixels)
    # The codecs' warnings, info size and odd metadata, name no file. What matters of them becomes an error of ours.
    warnings.filterwarnings("ignore", module=r"PIL\.|psd_tools\.")
    for library in ("PIL.TiffImagePlugin", "psd_tools", "tifffile"):
        logging.getLogger(library).setLevel(logging.CRITICAL)


@contextmanager
def open_image(file: IO[bytes]) -> Iterator[Image.Image]:
    """With its header and metadata read, and nothing decoded."""
    _register_formats()
    file.seek(0)
    start = file.read(HEADER_BYTES)
    with ExitStack() as stack:
        match supported_format(start):
            case "PNG":
                file = stack.enter_context(png.without_bad_metadata(file))
            case "JPEG":
                jpeg.check_supported(file)
            case "BMP" if start[14] >= 40 and start[30:34] in BMP_WITH_JPEG_OR_PNG:
                raise UnsupportedPhotoError.of("a BMP with a JPEG or PNG inside")
        yield stack.enter_context(Image.open(file, formats=FORMATS))


@functools.cache
def _register_formats() -> None:
    Image.init()
    pillow_heif.register_heif_opener()


def measure(file: IO[bytes], size: int) -> tuple[int, int]:
    with open_image(file) as image:
        pixels = image.width * image.height
        needed = 0
        if isinstance(image, JpegImageFile):
            needed = jpeg.coefficient_bytes(file, image)
            length = file.seek(-2, os.SEEK_END) + 2
            if image.format == "JPEG" and file.read(2) != jpeg.END_OF_IMAGE:
                needed += 2 * length  # for `read_truncated`
            image.draft(None, (short_side(size), short_side(size)))
        elif image.format == "HEIF" and pixels > LARGE_HEIC_PIXELS and max(image.info["thumbnails"], default=0) <= 1024:
            image.draft(None, (size, size))  # this decodes the thumbnail, which proves it usable
        copies = 1 if image.mode in ("RGB", "L", "CMYK") and not image.has_transparency_data else 3
        each_pixel = 4 * copies + CODEC_BYTES.get(image.format or "", 0)
        return pixels, needed + (image.width * each_pixel + 16) * image.height  # 16 for the row's pointers


def read(file: IO[bytes], size: int) -> Image.Image:
    with open_image(file) as image:
        cicp = hdr_encoding(file, image)
        return to_picture(_load(file, image, size), image, size, cicp)


def to_picture(pixels: Image.Image, original: Image.Image, size: int, cicp: Cicp | None = None) -> Image.Image:
    """A small copy of the pixels, in sRGB and upright by the original's metadata."""
    picture = to_srgb(shrink(to_8_bit(pixels), size), original.info.get("icc_profile"), cicp)
    return upright(picture, _orientation(original))


def hdr_encoding(file: IO[bytes], image: Image.Image) -> Cicp | None:
    """None for an ordinary picture, and for one with a gain map, whose main picture is ordinary."""
    info = image.info
    if image.format == "AVIF":  # Pillow does not give its code points
        with suppress(Exception):
            file.seek(0)
            info = pillow_heif.open_heif(file).info
    stated = (
        Cicp(nclx["color_primaries"], nclx["transfer_characteristics"]) if (nclx := info.get("nclx_profile")) else None,
        png.cicp_of(file) if image.format == "PNG" else None,
        cicp_in_profile(image.info.get("icc_profile") or b""),
    )
    return next((cicp for cicp in stated if cicp and cicp.is_hdr), None)


def _load(file: IO[bytes], image: Image.Image, size: int) -> Image.Image:
    side = short_side(size)
    if isinstance(image, JpegImageFile):
        return _load_jpeg(file, image, side)
    if isinstance(image, Jpeg2KImageFile):
        return jpeg2000.load(file, image, side)
    if image.format == "HEIF":
        return _load_heif(file, image, size)  # its own thumbnail is already smooth, and need be no larger
    image.load()
    return image


def _load_jpeg(file: IO[bytes], image: JpegImageFile, side: int) -> Image.Image:
    if image.format == "MPO" and (preview := jpeg.large_preview(file, side)):
        return preview
    image.draft(None, (side, side))
    try:
        image.load()
    except OSError:
        return jpeg.read_truncated(file, side)
    return image


def _load_heif(file: IO[bytes], image: Image.Image, size: int) -> Image.Image:
    if not boxes_are_complete(file):
        raise EOFError
    image.draft(None, (size, size))
    try:
        image.load()
    except (SyntaxError, RuntimeError) as error:  # pillow-heif raises others for broken data
        raise UnsupportedPhotoError.of("this kind of HEIF") from error
    return image


def _orientation(image: Image.Image) -> int:
    try:
        return image.getexif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, struct.error):
        return 1  # broken metadata does not spoil the picture
