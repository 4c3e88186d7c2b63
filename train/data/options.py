"""The options that say how to read a data set, as the commands and the Python interface take them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

from tagwell.core.errors import TagwellError
from tagwell.core.suffixes import CHECKPOINT_SUFFIXES
from tagwell.train.data.formats import FORMATS

FilePath = str | os.PathLike[str]


class DataOptions(TypedDict, total=False):
    """How to read a data set. They are the commands' options of the same names."""

    images: FilePath | None
    format: str | None
    keywords: bool
    id_column: str | None
    label_columns: str | Sequence[str]
    encoding: str | None
    only: str | Sequence[str]
    single_label: bool | None


def source_options(data: FilePath, **options: Unpack[DataOptions]) -> dict[str, Any]:
    """The arguments of `read_dataset`."""
    if unknown := sorted(options.keys() - DataOptions.__annotations__.keys()):
        raise TypeError(f"There is no option called {unknown[0]}.")
    images, only, columns = options.get("images"), options.get("only", ()), options.get("label_columns", ())
    if absent := [path for path in (data, images) if path is not None and not as_path(path).exists()]:
        raise TagwellError(f"There is no file or folder {absent[0]}.")
    if as_path(data).suffix.lower() in CHECKPOINT_SUFFIXES:
        raise TagwellError(f"{data} is a checkpoint. The labels or the photos come first.")
    if (layout := options.get("format")) not in (None, *FORMATS):
        raise TagwellError(f'No format is called "{layout}". There are {", ".join(FORMATS)}.')
    if options.pop("keywords", False):
        if layout not in (None, "keywords"):
            raise TagwellError(f"The labels are either keywords or in the format {layout}. Give one of the two.")
        layout = "keywords"
    return {
        "data": as_path(data),
        **options,
        "images": images and as_path(images),
        "format": layout,
        "label_columns": [columns] if isinstance(columns, str) else list(columns),
        "only": [tag.strip() for tag in (only.split(",") if isinstance(only, str) else only) if tag.strip()],
        "single_label": options.get("single_label"),
    }


def as_path(path: FilePath) -> Path:
    return Path(path).expanduser()
