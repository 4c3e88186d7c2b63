"""Finding the photo that an id in a label file means."""

import os
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from tagwell.model import TagwellError
from tagwell.model.folders import find_files, has_photo_suffix
from tagwell.model.textfile import from_text_cell


class Locator:
    """Looks in `images`. By default that is the Images folder beside the label file, or else the file's own."""

    def __init__(self, label_file: Path, images: Path | None) -> None:
        beside = label_file.parent
        named_images = (path for path in beside.iterdir() if path.name.lower() == "images" and path.is_dir())
        self.folder = images or next(named_images, beside)
        self._bases = [self.folder] if images else [self.folder, beside, Path()]

    def find(self, photo_id: str) -> list[Path]:
        """All the photos that fit best: none, one, or several where the id is ambiguous."""
        written = from_text_cell(photo_id).replace("\\", "/")
        for base in self._bases:
            if os.path.isfile(base / written):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
                return [base / written]
        key = _folded(written).removeprefix("./")
        for index in self._indexes:
            if paths := index.get(key):
                exact = [path for path in paths if os.path.splitext(path)[0].endswith(written)]  # noqa: PTH122
                return [Path(path) for path in exact or paths]
        return []

    def find_one(self, photo_id: str, place: str) -> Path | None:
        match self.find(photo_id):
            case [first, second, *_]:
                raise TagwellError(f"{place} fits both {first} and {second}. Write its folder and extension in full.")
            case [photo]:
                return photo
        return None

    @cached_property
    def _indexes(self) -> tuple[dict[str, list[str]], ...]:
        """From the strictest reading of an id to the loosest."""
        by_path, by_ending, by_number = (defaultdict[str, list[str]](list) for _ in range(3))
        root = str(self.folder.absolute())
        for path in filter(has_photo_suffix, find_files(str(self.folder))):
            relative = _folded(Path(path).relative_to(self.folder).as_posix())
            for spelling in (relative, relative.rpartition(".")[0]):
                by_path[spelling].append(path)
                parts = [_folded(Path(root).name), *spelling.split("/")]
                for start in range(len(parts)):
                    by_ending["/".join(parts[start:])].append(path)
                if parts[-1].isdecimal():  # a spreadsheet turns 007 into 7
                    by_number[parts[-1].lstrip("0") or "0"].append(path)
        return by_path, by_ending, by_number


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
