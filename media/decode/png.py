"""What Pillow does not handle in a PNG file: its HDR chunk, and metadata that is very large, late or broken."""

import os
import shutil
import struct
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from PIL import PngImagePlugin

from tagwell.media.decode.hdr import Cicp

SIGNATURE_BYTES = 8
PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"fdAT", b"IEND")
MAX_METADATA_BYTES = 8 * 1024 * 1024  # in all of a file's other chunks, once inflated


def cicp_of(file: IO[bytes]) -> Cicp | None:
    for kind, start, _ in _chunks(file):
        if kind == b"cICP":
            file.seek(start + 8)
            return Cicp(*file.read(2))
        if kind == b"IDAT":
            break
    return None


def late_metadata(file: IO[bytes]) -> dict[str | tuple[int, int], Any]:
    """From the chunks after the picture, as in `Image.info`. Pillow would decode the picture to reach them."""
    stream, is_late = PngImagePlugin.PngStream(file), False
    for kind, start, end in _chunks(file):
        is_late |= kind == b"IDAT"
        if is_late and kind in (b"eXIf", b"iTXt", b"tEXt", b"zTXt") and end - start <= MAX_METADATA_BYTES:
            file.seek(start + 8)
            stream.call(kind, start + 8, end - start - 12)
    return stream.im_info


@contextmanager
def without_bad_metadata(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The file, or a copy without the chunks that viewers ignore and for which Pillow would refuse it."""
    dropped, room = [], MAX_METADATA_BYTES
    for kind, start, end in _chunks(file):
        if kind not in PICTURE_CHUNKS:
            file.seek(start + 4)
            size = _inflated_size(file.read(end - start - 4)) if end - start <= room else None
            if size is None or size > room:
                dropped.append((start, end))
            else:
                room -= size
    if not dropped:
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        file.seek(0)
        for start, end in dropped:
            while block := file.read(min(start - file.tell(), 1 << 20)):
                copy.write(block)
            file.seek(end)
        shutil.copyfileobj(file, copy)
        yield copy


def _inflated_size(chunk: bytes) -> int | None:
    """Takes a chunk's type, data and checksum. None if it is broken, or over Pillow's limit."""
    if zlib.crc32(chunk[:-4]) != int.from_bytes(chunk[-4:]):
        return None
    kind, after_keyword = chunk[:4], chunk[4:-4].partition(b"\0")[2]
    if kind in (b"zTXt", b"iCCP"):
        compressed = after_keyword[1:]
    elif kind == b"iTXt" and after_keyword.startswith(b"\1"):
        compressed = after_keyword[2:].split(b"\0", 2)[-1]
    else:
        return len(chunk)
    try:
        size = len(zlib.decompressobj().decompress(compressed, PngImagePlugin.MAX_TEXT_CHUNK))
    except zlib.error:
        return None
    return size if size < PngImagePlugin.MAX_TEXT_CHUNK else None


def _chunks(file: IO[bytes]) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's type, and where it starts and ends."""
    length, start, kind = file.seek(0, os.SEEK_END), SIGNATURE_BYTES, b""
    while kind != b"IEND" and start + 8 <= length:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        if not kind.isalpha():
            return
        yield kind, start, (start := start + size + 12)
