"""Reads Roboflow's multi-label CSV and COCO exports: a folder for each split, with its photos and a label file."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from tagwell.core.tag_names import tag_key
from tagwell.model import TagwellError
from tagwell.train.data.dataset import YES, Dataset, ProblemKind, Split, joined
from tagwell.train.data.formats import coco, tables
from tagwell.train.data.source import Source
from tagwell.train.data.splits import split_of_folder

TABLE = "_classes.csv"
COCO = "_annotations.coco.json"
UNLABELLED = "Unlabeled"  # its column for photos that have no annotation


def recognises(source: Source) -> bool:
    return source.path.name.lower() == TABLE or (source.path.is_dir() and bool(_label_files(source.path)))


def read(source: Source) -> Dataset:
    """A tag that one split's table lacks is on none of that split's photos."""
    files = _label_files(source.path) if source.path.is_dir() else [source.path]
    if not files:
        raise TagwellError(f"{source.path} has no {TABLE} or {COCO}, and nor has any folder in it.")
    parts = [_read_split(source, file) for file in files]
    return _without_unlabelled(joined(parts, "a Roboflow export", source.unlisted))


def _label_files(folder: Path) -> list[Path]:
    def tables_in(place: Path) -> list[Path]:
        files = {file.name.lower(): file for file in place.glob("_*")}
        return [files[name] for name in (TABLE, COCO) if name in files][:1]

    splits = (inner for inner in sorted(folder.iterdir()) if split_of_folder(inner.name))
    return tables_in(folder) or [file for split in splits for file in tables_in(split)]


def _read_split(source: Source, file: Path) -> tuple[Split, Dataset]:
    is_split = file.parent != source.path and file != source.path
    name = f"{file.parent.name}/{file.name}"  # every split's file has the same name, so messages give its folder
    if file.name.lower() == COCO:
        dataset = coco.read_file(replace(source, path=file), name)
    else:
        part = replace(source, path=file, format="columns")
        if is_split:
            part.tables[0] = replace(part.tables[0], name=name)
        dataset = tables.read(part)
    return (is_split and split_of_folder(file.parent.name)) or "train", dataset


def _without_unlabelled(dataset: Dataset) -> Dataset:
    tagged = dataset.with_tags([tag for tag in dataset.tags if tag_key(tag) != tag_key(UNLABELLED)] or dataset.tags)
    is_unlabelled = (dataset.with_tags([UNLABELLED]).labels[:, 0] == YES) & ~(tagged.labels == YES).any(axis=1)
    places = [dataset.examples[row].place for row in np.flatnonzero(is_unlabelled)]
    texts = [f"{place} is marked {UNLABELLED}. It is left out." for place in places]
    return tagged.subset(~is_unlabelled).with_problems(ProblemKind.UNLABELLED, texts)
