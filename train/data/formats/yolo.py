"""Reads YOLO's layout: a text file of boxes for each photo, and the classes in data.yaml or classes.txt."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from tagwell.core.text_files import read_text
from tagwell.media.folders import find_files, has_photo_suffix
from tagwell.model import TagwellError
from tagwell.train.data.dataset import Dataset, RowKind, Split
from tagwell.train.data.formats.lists import from_names
from tagwell.train.data.locate import PhotoLocator
from tagwell.train.data.source import Source
from tagwell.train.data.splits import NAMES, split_of_folder

CLASS_LIST = "classes.txt"
YAML_SUFFIXES = (".yaml", ".yml")
YAML_MARKS = [re.compile(rf"^{key}\s*:", re.MULTILINE) for key in ("names", "train")]
FIELDS_WITH_CONFIDENCE = 6  # a class, a box and a score, as a detector writes them


def recognises(source: Source) -> bool:
    return _class_file(source) is not None


def read(source: Source) -> Dataset:
    """A photo with no text file has no objects."""
    if not (file := _class_file(source)):
        raise TagwellError(f"{source.path} has no data.yaml, nor a {CLASS_LIST} with its labels beside it.")
    names, splits = _read_class_list(file, source) if file.name == CLASS_LIST else _read_yaml(file, source)
    rows = [_tags_of(photo, names, bool(source.format)) for photo in splits]
    if not any(rows):
        raise TagwellError(f"No photo of {file} has a text file of boxes, in a folder called labels or beside it.")
    labels = from_names(source, rows, "a YOLO data set", RowKind.ALL_LABELS)
    places = [str(photo).removeprefix(f"{file.parent}/") for photo in splits]
    found = [photo if photo.is_file() else None for photo in splits]
    return PhotoLocator(file, file.parent).dataset(found, places, labels, list(splits.values()))


def _class_file(source: Source) -> Path | None:
    path = source.path.absolute()
    if path.suffix.lower() in YAML_SUFFIXES and path.is_file():
        return path
    for file in sorted(path.glob("*")):
        if (
            file.suffix.lower() in YAML_SUFFIXES
            and file.is_file()
            and all(mark.search(read_text(file)) for mark in YAML_MARKS)
        ):
            return file
    folder = path.parent if path.name == CLASS_LIST else path
    beside = (photo.with_suffix(".txt").is_file() for photo in folder.glob("*") if has_photo_suffix(photo.name))
    has_boxes = (folder / CLASS_LIST).is_file() and ((folder / "labels").is_dir() or any(beside))
    return folder / CLASS_LIST if has_boxes else None


def _read_class_list(file: Path, source: Source) -> tuple[dict[str, str], dict[Path, Split]]:
    names = {str(number): name.strip() for number, name in enumerate(read_text(file, source.encoding).splitlines())}
    splits: dict[Path, Split] = {}
    for photo in _photos_in(file.parent):
        folders = photo.relative_to(file.parent).parent.parts
        splits[photo] = next(filter(None, map(split_of_folder, folders)), "train")
    return names, splits


def _read_yaml(file: Path, source: Source) -> tuple[dict[str, str], dict[Path, Split]]:
    try:
        # This loader builds only text, lists and dictionaries, so a class called "no" stays a name.
        content: Any = yaml.load(read_text(file, source.encoding), yaml.BaseLoader)
        listed = content["names"]
        if isinstance(listed, str):
            raise TypeError
        pairs = listed.items() if isinstance(listed, dict) else enumerate(listed)
        names = {str(number): name.strip() for number, name in pairs}
        bases = [file.parent / content.get("path", ""), file.parent]
        splits: dict[Path, Split] = {}
        for key in ("train", "val", "valid", "test"):  # a photo in several stays in the first
            entries = content.get(key, [])
            for entry in [entries] if isinstance(entries, str) else entries:
                for photo in _photos_at(entry, bases, file, key) if entry not in ("", "null", "~") else ():
                    splits.setdefault(photo, NAMES[key])
    except (yaml.YAMLError, KeyError, TypeError, AttributeError, RecursionError):
        raise TagwellError(
            f"{file.name} is not a YOLO data file, with a list of names and a folder for train."
        ) from None
    return names, splits


def _photos_at(entry: str, bases: list[Path], file: Path, key: str) -> Iterator[Path]:
    """`entry` is a folder, or a text file of paths. Roboflow writes ../train/images for train/images."""
    entry = entry.replace("\\", "/")
    places = (base / spelling for spelling in (entry.removeprefix("../"), entry) for base in bases)
    if not (place := next(filter(Path.exists, places), None)):
        if key == "test":  # Roboflow names it whether or not there is one
            return
        raise TagwellError(f"{file.name} has {entry} for {key}, which is not there. Write its path from that file.")
    if place.is_dir():
        yield from _photos_in(place)
    else:
        yield from (place.parent / line.strip() for line in read_text(place).splitlines() if line.strip())


def _photos_in(folder: Path) -> Iterator[Path]:
    return map(Path, filter(has_photo_suffix, find_files(str(folder))))


def _tags_of(photo: Path, names: dict[str, str], is_stated: bool) -> list[str]:
    before, images, after = photo.as_posix().rpartition("/images/")
    places = [Path(f"{before}/labels/{after}")] if images else []
    places += [photo, photo.parent / "labels" / photo.name]
    if not (file := next(filter(Path.is_file, (place.with_suffix(".txt") for place in places)), None)):
        return []
    tags = []
    for number, fields in enumerate(map(str.split, read_text(file).splitlines()), start=1):
        if not fields:
            continue
        if not (tag := names.get(fields[0].removesuffix(".0"))):
            raise TagwellError(f'{file}, line {number} has the class "{fields[0][:20]}", which has no name. Add it.')
        if len(fields) == FIELDS_WITH_CONFIDENCE and not is_stated:
            raise TagwellError(f"{file} has scores, as a detector's guesses do. If all are right, give --format yolo.")
        tags.append(tag)
    return tags
