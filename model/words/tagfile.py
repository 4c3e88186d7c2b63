"""Lists of tags as people write them: `name` or `name: description`."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from tagwell.model.errors import TagwellError
from tagwell.model.head import MAX_TAGS
from tagwell.model.textfile import read_text

MAX_TAG_LENGTH = 300  # characters, with the description


def read_tag_file(path: Path) -> dict[str, str]:
    """A tag a line. Empty lines, and lines that begin with "# ", are passed over."""
    lines = enumerate(read_text(path).splitlines(), start=1)
    return parse_tags(
        [(f"{path}, line {n}", line) for n, line in lines if not re.match(r"\s*#(\s|$)", line)], str(path)
    )


def read_tag_list(text: str) -> dict[str, str]:
    """Tags between commas or semicolons."""
    return parse_tags([("--tags", entry) for entry in re.split(r"[,;\n]", text)], "--tags")


def parse_tags(entries: Iterable[tuple[str, str]], origin: str) -> dict[str, str]:
    """Map each name to its description. An entry is where it stands, for messages, and its text."""
    tags: dict[str, tuple[str, str]] = {}
    for place, entry in entries:
        # The colon of "16:9" belongs to the name.
        name, description, *_ = [*map(tidy, re.split(r"(?<!\d):|:(?!\d)", entry, maxsplit=1)), ""]
        if not name and not description:
            continue
        if not name:
            raise TagwellError(f'{place}: "{entry.strip()}" has no name before its colon.')
        if len(name + description) > MAX_TAG_LENGTH:
            raise TagwellError(f"{place}: a tag and its description may have {MAX_TAG_LENGTH} characters at most.")
        if tags.setdefault(name.casefold(), (name, description))[1] != description:
            raise TagwellError(f'{place}: "{name}" is there twice, with different descriptions. Keep one.')
    check_tag_count(len(tags), origin)
    return dict(tags.values())


def check_tag_count(count: int, origin: str) -> None:
    if not count:
        raise TagwellError(f"{origin} names no tags.")
    if count > MAX_TAGS:
        raise TagwellError(f"{origin} names {count:,} tags, and a model holds {MAX_TAGS:,} at most.")


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
