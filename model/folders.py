"""Finding the photos in a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from tagwell.model.decode import looks_like_photo

# A file with such a name is meant as a photo, so it is reported if it is none. Other files are known by content.
PHOTO_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .mpo .png .apng .webp .gif .tif .tiff .bmp .avif .avifs .heic .heics .heif .hif "  # noqa: SIM905
    ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf .rw2 .rwl .sr2 .srf "
    ".srw".split()
)


def find_photos(folder: str, on_error: Callable[[OSError], None] | None = None) -> Iterator[str]:
    """Yield the photos below a folder in name order, each path beginning with the folder as it was given.

    Hidden files and folders are passed over. Links are followed, and a folder is entered once.
    """
    entered = set()
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        if (real := os.path.realpath(parent)) in entered:
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            path = os.path.join(parent, name)  # noqa: PTH118 (pathlib would drop a leading "./")
            if not name.startswith(".") and (Path(name).suffix.lower() in PHOTO_SUFFIXES or looks_like_photo(Path(path))):
                yield path
