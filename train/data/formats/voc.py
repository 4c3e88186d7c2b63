"""Reads PASCAL VOC's layout: an XML file for each photo, with its objects."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lxml import etree

from tagwell.core.text_files import read_text
from tagwell.model import TagwellError
from tagwell.train.data.dataset import UNKNOWN, YES, Dataset, RowKind, Split
from tagwell.train.data.formats.lists import from_names
from tagwell.train.data.locate import PhotoLocator
from tagwell.train.data.source import Source
from tagwell.train.data.splits import split_of_folder

PHOTO_FOLDERS = ("jpegimages", "images")
SPLIT_LISTS: dict[str, Split] = {"val.txt": "valid", "test.txt": "test"}  # in ImageSets/Main


def recognises(source: Source) -> bool:
    if source.path.is_file():
        return source.path.suffix.lower() == ".xml"
    first = next(_xml_files(source.path), None)
    return first is not None and b"<annotation" in first.read_bytes().replace(b"\0", b"")


def read(source: Source) -> Dataset:
    """A tag whose only objects in a photo are marked difficult is unknown there, as in VOC's own scoring."""
    folder = source.path.absolute()
    if not folder.is_dir() or not (files := list(_xml_files(folder))):
        raise TagwellError(f"{source.path} is not a folder of VOC annotations. Give the folder that holds them all.")
    root = folder.parent if folder.name.lower() == "annotations" else folder
    locator = PhotoLocator(files[0], source.images or next(_folders_named(root, *PHOTO_FOLDERS), root))
    places = [file.relative_to(root).as_posix() for file in files]
    ids, plain, difficult = [], [], []
    for file, place in zip(files, places, strict=True):
        stated_name, objects = _parse(file, place)
        # Its own name comes first: the name inside is not updated when photos are renamed.
        spellings = (place[: -len(file.suffix)], file.stem, stated_name or file.stem)
        ids.append(next(filter(locator.find, spellings), file.stem))
        plain.append([name for name, is_difficult in objects if not is_difficult])
        difficult.append([name for name, is_difficult in objects if is_difficult])
    labels = from_names(source, plain + difficult, "VOC XML files", RowKind.ALL_LABELS)
    values, hard = labels.values[: len(files)], labels.values[len(files) :]
    values[(hard == YES) & (values != YES)] = UNKNOWN
    listed = _listed_splits(root)
    splits = [
        listed.get(file.stem) or (file.parent != root and split_of_folder(file.parent.name)) or "train"
        for file in files
    ]
    return locator.dataset(locator.find_all(folder.name, ids, places), places, replace(labels, values=values), splits)


def _xml_files(folder: Path) -> Iterator[Path]:
    splits = (inner for inner in sorted(folder.iterdir()) if inner.is_dir() and split_of_folder(inner.name))
    for place in list(_folders_named(folder, "annotations")) or [folder, *splits]:
        yield from sorted(place.glob("[!.]*.[xX][mM][lL]"))


def _folders_named(parent: Path, *names: str) -> Iterator[Path]:
    return (path for path in sorted(parent.iterdir()) if path.name.lower() in names and path.is_dir())


def _parse(file: Path, place: str) -> tuple[str, list[tuple[str, bool]]]:
    """The photo's name, and each object's name and whether it is difficult. An object's parts are not objects."""
    try:
        root = etree.fromstring(file.read_bytes(), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise TagwellError(f"{place} is not valid XML: {error.msg}. Mend it, or remove it.") from None
    objects = [
        (one.findtext("name", "").strip(), one.findtext("difficult", "").strip().lower() in ("1", "true"))
        for one in root.iterfind("object")
    ]
    if root.tag != "annotation":
        raise TagwellError(f"{place} is not a VOC annotation. Move it elsewhere.")
    if not all(name for name, _ in objects):
        raise TagwellError(f"{place} has an object with no name. Give it one.")
    return root.findtext("filename", "").strip(), objects


def _listed_splits(root: Path) -> dict[str, Split]:
    lists = {root / "ImageSets" / "Main" / name: split for name, split in SPLIT_LISTS.items()}
    return {
        line.strip(): split for file, split in lists.items() if file.is_file() for line in read_text(file).splitlines()
    }
