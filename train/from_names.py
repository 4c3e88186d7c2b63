"""`new`, and the forms in which it and `train` take tags."""

import os
from collections.abc import Mapping, Sequence

from tagwell.core.errors import TagwellError
from tagwell.core.files import check_output
from tagwell.core.suffixes import CHECKPOINT_SUFFIXES
from tagwell.model.backbones.registry import DEFAULT_BACKBONE
from tagwell.model.zeroshot.tag_file import parse_tags, read_tag_file, read_tag_list
from tagwell.model.zeroshot.tag_spec import TagSpec
from tagwell.train.data.options import FilePath, as_path

# As --tags takes them, or a tag file, or a list of that file's lines, or names with their descriptions.
Tags = str | os.PathLike[str] | Sequence[str] | Mapping[str, str]


def new(
    tags: Tags,
    output: FilePath,
    *,
    backbone: str = DEFAULT_BACKBONE,
    threshold: float | None = None,
    keep_aspect: bool | None = None,
    encoding: str | None = None,
) -> list[str]:
    """Write a zero-shot checkpoint, and give its tags' names."""
    path, specs = check_output(as_path(output), CHECKPOINT_SUFFIXES), read_tags(tags, encoding)
    from tagwell.model.zeroshot.new_model import new_checkpoint  # PyTorch is slow to import

    new_checkpoint(specs, backbone=backbone, threshold=threshold, keep_aspect=keep_aspect).save(path)
    return [tag.name for tag in specs]


def read_tags(tags: Tags, encoding: str | None) -> list[TagSpec]:
    if isinstance(tags, os.PathLike):
        return read_tag_file(as_path(tags), encoding)
    if not isinstance(tags, str):
        return parse_tags(((f"Tag {number}", tag) for number, tag in enumerate(tag_lines(tags), 1)), "The list of tags")
    if tags.lower().endswith((".txt", ".csv")) and "," not in tags:
        raise TagwellError(
            f'"{tags}" looks like a file, and not a tag. Give it with --tags-file (in Python, as a Path).'
        )
    return read_tag_list(tags)


def tag_lines(tags: Sequence[str] | Mapping[str, str]) -> list[str]:
    return [f"{name}: {words}" for name, words in tags.items()] if isinstance(tags, Mapping) else list(tags)
