"""Finding the photos in a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from tagwell.model.decode import looks_like_photo

PHOTO_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .mpo .png .apng .webp .gif .tif .tiff .bmp .avif .avifs .heic .heics .heif .hif "  # noqa: SIM905
    ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf .rw2 .rwl .sr2 .srf "
    ".srw".split()
)


def has_photo_suffix(path: str) -> bool:
    return os.path.splitext(path)[1].lower() in PHOTO_SUFFIXES  # noqa: PTH122


def find_photos(folder: str, on_error: Callable[[OSError], None] | None = None) -> Iterator[str]:
    """The files that are named as photos, even if they turn out broken, and those that begin as photos do."""
    return (path for path in find_files(folder, on_error) if has_photo_suffix(path) or looks_like_photo(Path(path)))


def find_files(folder: str, on_error: Callable[[OSError], None] | None = None) -> Iterator[str]:
    """Yield the files below a folder in name order, each path beginning with the folder as it was given.

    Hidden files and folders are passed over. Links are followed, and a folder is entered once.
    """
    entered = set()
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        if (real := os.path.realpath(parent)) in entered:
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        # pathlib would drop a leading "./"
        yield from (os.path.join(parent, name) for name in sorted(names) if not name.startswith("."))  # noqa: PTH118
