"""Reading a data set from a label file, or from a folder for each class."""

import difflib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tagwell.model import TagwellError
from tagwell.model.folders import find_photos
from tagwell.model.words.tagfile import tidy
from tagwell.train.data import splits
from tagwell.train.data.dataset import Dataset, Example, Problem, sample
from tagwell.train.data.label_file import read_label_file
from tagwell.train.data.lists import from_names

LABEL_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".jsonl")
NOT_CLASSES = ("@eaDir", "__MACOSX")  # a NAS's previews, and what a Mac adds to a zip


def read_dataset(
    data: Path, images: Path | None = None, only: Sequence[str] = (), single_label: bool | None = None
) -> Dataset:
    """`only` and `single_label` settle a file that could be read in two ways. `check` applies them."""
    return (
        _read_folder(data, images, only, single_label)
        if data.is_dir()
        else read_label_file(data, images, only, single_label)
    )


def picking(dataset: Dataset, only: Sequence[str]) -> Dataset:
    column_of = {tag.casefold(): column for column, tag in enumerate(dataset.tags)}
    for tag in only:
        if tag.casefold() not in column_of:
            near = difflib.get_close_matches(tag.casefold(), column_of, 1)
            hint = (
                f"Did you mean {dataset.tags[column_of[near[0]]]}?"
                if near
                else f"There are {sample(dataset.tags, 40)}."
            )
            raise TagwellError(f'No tag is called "{tag}". {hint}')
    columns = list(dict.fromkeys(column_of[tag.casefold()] for tag in only))
    return replace(dataset, tags=tuple(dataset.tags[column] for column in columns), labels=dataset.labels[:, columns])


def _read_folder(folder: Path, images: Path | None, only: Sequence[str], single_label: bool | None) -> Dataset:
    unreadable: list[OSError] = []
    found = (Path(photo).relative_to(folder) for photo in find_photos(str(folder), unreadable.append))
    photos = [photo for photo in found if not set(photo.parts).intersection(NOT_CLASSES)]
    tops = {photo.parts[0].lower() for photo in photos if len(photo.parts) > 1}
    label_files = sorted(
        path
        for path in folder.iterdir()
        if (path.suffix.lower() in LABEL_SUFFIXES or path.name.startswith("list_attr"))
        and path.stem != splits.PARTITION_TABLE
    )
    # A folder called train is a class, for the vehicle, unless it holds the classes.
    has_splits = any(len(photo.parts) > 2 and photo.parts[0].lower() in splits.NAMES for photo in photos) and (
        tops <= splits.NAMES.keys() or len(tops & splits.NAMES.keys()) > 1
    )
    if label_files and not has_splits and (len(tops) < 2 or "images" in tops or tops <= splits.NAMES.keys()):
        if len(label_files) > 1:
            raise TagwellError(f"{folder} holds {sample([path.name for path in label_files])}. Give one of those.")
        return read_label_file(label_files[0], images, only, single_label)
    if has_splits and (odd := sorted(tops - splits.NAMES.keys())):
        raise TagwellError(f"{folder} holds splits, and also {sample(odd)}. Move that into a split, or elsewhere.")

    depth = 1 if has_splits else 0
    classed = [photo for photo in photos if len(photo.parts) > depth + 1]
    if len({photo.parts[depth] for photo in classed}) < 2 or (not has_splits and tops <= splits.NAMES.keys()):
        raise TagwellError(
            f"{folder} has neither a label file, nor two or more folders of photos named for their classes."
        )
    tags, labels = from_names([[tidy(photo.parts[depth])] for photo in classed], str(folder))
    examples = tuple(
        Example(folder / photo, photo.as_posix(), splits.NAMES[photo.parts[0].lower()] if has_splits else "train")
        for photo in classed
    )
    problems = [
        Problem("Missing photos", f"{error.filename} cannot be opened: {error.strerror}.") for error in unreadable
    ]
    problems += [
        Problem("Photos without a class", f"{photo.as_posix()} is in no class's folder. It is left out.")
        for photo in photos
        if len(photo.parts) <= depth + 1
    ]
    aside = f", leaving aside {sample([path.name for path in label_files])}" if label_files else ""
    return Dataset(tags, examples, labels, f"a folder for each class{aside}", "a class", tuple(problems))
