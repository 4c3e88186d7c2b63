"""Reading a data set from a label file, or from a folder for each class."""

import difflib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tagwell.model import TagwellError
from tagwell.train.data.class_folders import read_class_folders
from tagwell.train.data.dataset import Dataset, sample
from tagwell.train.data.label_file import read_label_file
from tagwell.train.data.splits import PARTITION_TABLE

LABEL_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".jsonl")
SOURCES = "sources.csv"  # where `tagwell gather` says where each photo came from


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
    label_files = [
        path
        for path in sorted(folder.iterdir())
        if (path.suffix.lower() in LABEL_SUFFIXES or path.name.startswith("list_attr")) and path.stem != PARTITION_TABLE
    ]
    names = sample([path.name for path in label_files])
    try:
        by_folders = read_class_folders(folder)
    except TagwellError:
        if not label_files:
            raise
        if len(label_files) > 1:
            raise TagwellError(f"{folder} holds {names}. Give one of those.") from None
        return read_label_file(label_files[0], images, only, single_label)
    if {path.name for path in label_files} - {SOURCES} and not by_folders.rows_in("valid", "test"):
        raise TagwellError(
            f"{folder} holds {names}, and also folders that could be classes. Give the label file, or move it."
        )
    return replace(by_folders, layout=by_folders.layout + (f", leaving aside {names}" if label_files else ""))
