"""Camera RAW, through LibRaw."""

import io
from typing import IO

import rawpy
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base as TiffTag

from tagwell.model.decode.containers import TIFF_STARTS, boxes_are_whole, strips_are_whole
from tagwell.model.decode.standard import short_side

# ORF (three kinds), RW2, RAF, MRW and CRW. LibRaw also guesses at files with no header, so it is not asked.
SIGNATURES = (b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILMCCD-RAW", b"\0MRM", b"II\x1a\0\0\0HEAPCCDR")
DEGREES_OF_FLIP = {3: 180, 5: 90, 6: 270}  # anticlockwise
BYTES_PER_PIXEL = 6  # the sensor's 16 bits, and a half-size picture of 4 x 16 bits with its copies


def has_own_signature(start: bytes) -> bool:
    return start.startswith(SIGNATURES) or start[4:12] == b"ftypcrx "  # CR3


def is_raw(file: IO[bytes], start: bytes) -> bool:
    if has_own_signature(start):
        return True
    if not start.startswith(TIFF_STARTS):
        return False
    # DNG, CR2, NEF, ARW, PEF and SRW are TIFF files. Their first picture is a preview, or one that Pillow cannot show.
    try:
        with Image.open(file, formats=["TIFF"]) as first:
            tags = first.getexif()
            is_preview = TiffTag.Make in tags and tags.get(TiffTag.NewSubfileType) == 1
            return is_preview or TiffTag.DNGVersion in tags or start[8:11] == b"CR\x02"
    except UnidentifiedImageError:
        return True


def measure(file: IO[bytes]) -> tuple[int, int]:
    """The picture's count of pixels, and the bytes that reading it takes."""
    with _open(file) as raw:
        pixels = raw.sizes.raw_width * raw.sizes.raw_height
        return pixels, pixels * BYTES_PER_PIXEL


def read(file: IO[bytes], size: int) -> Image.Image:
    """The camera's own preview, which is what viewers show, or else the sensor's data at half size."""
    with _open(file) as raw:
        if preview := _preview(raw, short_side(size)):
            if not _is_known_whole(file):
                raw.unpack()  # a cut-off file fails here
            return preview.rotate(DEGREES_OF_FLIP.get(raw.sizes.flip, 0), expand=True)
        # Automatic brightness would turn a black photo into coloured noise.
        pixels = raw.postprocess(half_size=True, use_camera_wb=True, no_auto_bright=True)
        return Image.fromarray(pixels.squeeze()).convert("RGB")


def _is_known_whole(file: IO[bytes]) -> bool:
    file.seek(0)
    start = file.read(8)
    return strips_are_whole(file) if start.startswith(TIFF_STARTS) else start[4:] == b"ftyp" and boxes_are_whole(file)


def _preview(raw: rawpy.RawPy, side: int) -> Image.Image | None:
    try:
        thumbnail = raw.extract_thumb()
        preview = Image.open(io.BytesIO(bytes(thumbnail.data)), formats=["JPEG"])
        if min(preview.size) < side or max(preview.size) > 1.1 * max(raw.sizes.raw_width, raw.sizes.raw_height):
            return None
        preview.draft(None, (side, side))
        return preview.convert("RGB")
    except (rawpy.LibRawError, OSError):
        return None


def _open(file: IO[bytes]) -> rawpy.RawPy:
    file.seek(0)
    raw = rawpy.RawPy()
    raw.open_buffer(file)  # type: ignore[arg-type]
    return raw
