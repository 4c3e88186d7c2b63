"""Lists of tags as people write them: `name` or `name: description`, and perhaps a nudge such as `[-1]`."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tagwell.model.errors import TagwellError
from tagwell.model.head import MAX_TAGS
from tagwell.model.textfile import read_text

MAX_TAG_LENGTH = 300  # characters, with the description
NUDGE = re.compile(r"\[([+-]\d{1,2}(?:\.\d+)?)\]$")


@dataclass(frozen=True)
class TagWords:
    name: str
    description: str = ""  # what the model looks for, where that is not the name
    nudge: float = 0  # added to the tag's logit


def read_tag_file(path: Path) -> list[TagWords]:
    """A tag a line. Empty lines, and lines that begin with "# ", are passed over."""
    lines = enumerate(read_text(path).splitlines(), start=1)
    return parse_tags(
        [(f"{path}, line {n}", line) for n, line in lines if not re.match(r"\s*#(\s|$)", line)], str(path)
    )


def read_tag_list(text: str) -> list[TagWords]:
    """Tags between commas or semicolons."""
    return parse_tags([("--tags", entry) for entry in re.split(r"[,;\n]", text)], "--tags")


def parse_tags(entries: Iterable[tuple[str, str]], origin: str) -> list[TagWords]:
    """An entry is where it stands, for messages, and its text."""
    tags: dict[str, TagWords] = {}
    for place, entry in entries:
        if len(entry := tidy(entry)) > MAX_TAG_LENGTH:
            raise TagwellError(f"{place}: a tag and its description may have {MAX_TAG_LENGTH} characters at most.")
        if not entry:
            continue
        text, nudge, *_ = [*NUDGE.split(entry), "0"]
        name, description = name_and_description(text)
        if not name:
            raise TagwellError(f'{place}: "{entry}" has no name.')
        earlier = tags.setdefault(name.casefold(), TagWords(name, description, float(nudge)))
        if (earlier.description, earlier.nudge) != (description, float(nudge)):
            raise TagwellError(f'{place}: "{name}" is there twice, and not in the same words. Keep one.')
    check_tag_count(len(tags), origin)
    return list(tags.values())


def name_and_description(text: str) -> tuple[str, str]:
    """The colon of "16:9" belongs to the name."""
    name, description, *_ = [*map(tidy, re.split(r"(?<!\d):|:(?!\d)", text, maxsplit=1)), ""]
    return name, description


def check_tag_count(count: int, origin: str) -> None:
    if not count:
        raise TagwellError(f"{origin} names no tags.")
    if count > MAX_TAGS:
        raise TagwellError(f"{origin} names {count:,} tags, and a model holds {MAX_TAGS:,} at most.")


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
