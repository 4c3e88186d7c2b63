"""The command that trains again, with the same teacher and a sheet of answers."""

import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tagwell.train.data.unlabelled import photo_folder
from tagwell.train.from_names import Tags, tag_lines


def next_command(sheet: Path, choices: Mapping[str, Any], tags: Tags | None) -> str:
    """`choices` are the arguments of `train`. Those that describe its label file do not apply to the sheet."""
    if not isinstance(tags, str | os.PathLike | None):
        tags = json.dumps(tag_lines(tags), ensure_ascii=False)
    values = {
        "images": photo_folder(choices["data"], choices["images"]),
        "tags-file" if isinstance(tags, os.PathLike) else "tags": tags,
        "only": ",".join(choices["only"]),
        **{name: choices.get(name) for name in ("teacher", "encoding", "backbone", "seed", "output")},
    }
    flags = [
        {True: "--keep-aspect", False: "--no-keep-aspect"}.get(choices["keep_aspect"]),
        {True: "--single-label", False: "--multi-label"}.get(choices["single_label"]),
    ]
    options = [word for name, value in values.items() if value for word in (f"--{name}", str(value))]
    return shlex.join(["tagwell", "train", str(sheet), *filter(None, flags), *options])
