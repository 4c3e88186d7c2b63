"""A path, bytes or an open file becomes a small upright picture, or one clear error."""

import io
import os
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from PIL import Image

from tagwell.model.decode import raw, standard
from tagwell.model.decode.budget import MemoryBudget
from tagwell.model.errors import NotAPhotoError, PhotoError, PhotoTooLargeError
from tagwell.model.settings import MB, Settings

# Part of every feature space. Raise it when a photo would decode to other pixels.
VERSION = 1

Source = str | os.PathLike[str] | bytes | IO[bytes]


class Decoder:
    """Safe to share between threads, which then share its memory budget."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._budget = MemoryBudget(settings.decode_memory_mb * MB)
        self._max_pixels = int(settings.max_megapixels * 1e6)
        standard.set_up(self._max_pixels)

    def decode(self, source: Source, size: int = 0) -> Image.Image:
        """Large enough for a page's preview, and for a network that sees `size` pixels on a side."""
        with ExitStack() as opened:
            if isinstance(source, str | os.PathLike):
                file = opened.enter_context(open_photo(Path(source)))
            else:
                file = self._within_size_limit(source)
            try:
                return self._read(file, max(size, standard.USUAL_SIZE))
            except PhotoError:
                raise
            except Image.DecompressionBombError:
                raise self._too_many_pixels() from None
            except MemoryError:
                raise PhotoTooLargeError("there is not enough memory to decode it; save it smaller") from None
            except Exception as error:  # on broken data, the codecs raise nearly every kind
                raise PhotoError("the image is cut off or damaged") from error

    def _within_size_limit(self, source: bytes | IO[bytes]) -> IO[bytes]:
        """Uploads have a limit in bytes. Files on the user's own disk do not."""
        limit = self._settings.max_photo_mb * MB
        if isinstance(source, bytes):
            source = io.BytesIO(source)
        elif not source.seekable():
            source = io.BytesIO(source.read(limit + 1))
        if source.seek(0, os.SEEK_END) > limit:
            raise PhotoTooLargeError(f"the file is larger than the limit of {limit // MB} MB (TAGWELL_MAX_PHOTO_MB)")
        return source

    def _read(self, file: IO[bytes], size: int) -> Image.Image:
        length = file.seek(0, os.SEEK_END)
        if not length:
            raise PhotoError("the file is empty")
        file.seek(0)
        start = file.read(32)
        is_raw = raw.is_raw(file, start)
        if not is_raw and not standard.is_standard(start):
            raise NotAPhotoError("the file is not a JPEG, PNG, HEIC, WebP, AVIF, GIF, TIFF, BMP or camera RAW image")

        # LibRaw and the WebP, AVIF and HEIC codecs take in the whole file, even to read its header.
        held = length if is_raw or start.startswith(b"RIFF") or start[4:8] == b"ftyp" else 0
        with self._budget.reserve(held):
            pixels, needed = raw.measure(file) if is_raw else standard.measure(file, size)
        if pixels > self._max_pixels:
            raise self._too_many_pixels()
        with self._budget.reserve(held + needed):
            return standard.shrink(raw.read(file, size), size) if is_raw else standard.read(file, size)

    def _too_many_pixels(self) -> PhotoTooLargeError:
        limit = self._settings.max_megapixels
        return PhotoTooLargeError(
            f"the image is larger than the limit of {limit:g} megapixels (TAGWELL_MAX_MEGAPIXELS)"
        )


def open_photo(path: Path) -> IO[bytes]:
    try:
        if path.exists() and not path.is_file():  # opening a pipe would wait for ever
            raise NotAPhotoError("it is not a file")
        return path.open("rb")
    except FileNotFoundError:
        raise PhotoError("there is no such file") from None
    except OSError as error:
        raise PhotoError(f"the file cannot be opened: {error.strerror}") from None


def looks_like_photo(path: Path) -> bool:
    try:
        with open_photo(path) as file:
            return starts_as_photo(file.read(32))
    except (PhotoError, OSError):
        return False


def starts_as_photo(start: bytes) -> bool:
    return standard.is_standard(start) or raw.has_own_signature(start)
