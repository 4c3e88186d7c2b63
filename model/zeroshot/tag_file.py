"""Parses tag files and --tags. A tag is `name` or `name: description`, and perhaps notes such as `[-1]`."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tagwell.core.errors import TagwellError
from tagwell.core.tag_names import MAX_TAG_LENGTH, clean, tag_key
from tagwell.core.text_files import read_text
from tagwell.model.head import MAX_TAGS
from tagwell.model.zeroshot.tag_spec import TagSpec, taxonomy_of

log = logging.getLogger(__name__)

# ruff: noqa: RUF001

NUDGE = re.compile(r"\[ ?([-+−–]?) ?(\d{1,2}(?:[.,]\d+)?|\.\d+) ?\]")
KIND_OF, ALSO = r"(?:an? )?(?:kind|type)s?[ -]of\b", r"(?:also(?: called| known as)?|aka)\b"
RELATION = re.compile(
    rf"\[ ?(?:{KIND_OF}:?(?P<kind_of>[^][]+)|{ALSO}:?(?P<aliases>[^][]+)|(?P<subject>subject)) ?\]", re.IGNORECASE
)
BROKEN_RELATION = re.compile(rf"\[ ?(?:{KIND_OF}|{ALSO})|\( ?{KIND_OF}", re.IGNORECASE)
COMMENT = re.compile(r"\s*(#(\s|#|$)|```|[-=_*]{3,}\s*$)")  # also Markdown's code fences and rules
BULLET = re.compile(r"\s*([-*•–]|\d{1,4}[.)])\s+(\[[ xX]\]\s+)?(?=\S)")
QUOTED = re.compile(r"""["“„«'‘]([^"“”]+)["”“»'’]""")
SEPARATOR = re.compile(r"[,;，；、،](?![^][]{0,300}\])| \| ")  # but not in brackets, as in [-1,5]
LIST_ITEM = re.compile(rf'((?:\s*["“„«][^"“”]{{1,300}}["”“»])?.*?)(?:{SEPARATOR.pattern}|$)')  # quotes keep a comma
HEADER = re.compile(r"(tags?|tag[ _]names?|names?|labels?|keywords?):?(\t+(description|nudge))?", re.IGNORECASE)
HASHTAGS = re.compile(r"\s*#\w+(\s+#\w+)+\s*")
JSON_LIST = re.compile(r"""\s*\[(\s*["'].*["'][\s,]*)\]\s*""", re.DOTALL)


def read_tag_file(path: Path, encoding: str | None = None) -> list[TagSpec]:
    """A tag a line, or all of them on one line. Empty lines, and lines that begin with "# ", are passed over."""
    text = read_text(path, encoding)
    if text.startswith("{\\rtf"):
        raise TagwellError(f"{path} is rich text. Save it as plain text.")
    lines = enumerate(_without_json_brackets(text).splitlines(), start=1)
    items = [(f"{path}, line {n}", list_item(line)) for n, line in lines if list_item(line) and not COMMENT.match(line)]
    if len(items) > 1 and HEADER.fullmatch(items[0][1]):
        log.warning("%s: %s is read as a heading. If it is a tag, put it in quotes.", *items.pop(0))
    if len(items) == 1:
        items = [(items[0][0], item) for item in _split_only_line(items[0][1])]
    return parse_tags([(place, _checked_line(place, line.strip())) for place, line in items], str(path))


def _without_json_brackets(text: str) -> str:
    return match[1] if (match := JSON_LIST.fullmatch(text)) else text


def _split_only_line(line: str) -> list[str]:
    """A separator inside a description is part of it, unless a later item has a description of its own."""
    if line.count("\t") > 1:
        return line.split("\t")
    first, *others = LIST_ITEM.findall(line)
    is_described, *others_are = (name_and_description(_without_notes(item))[1] for item in [first, *others])
    is_one_tag = is_described and not any(others_are)
    return [line] if is_one_tag else [first, *others]


def _checked_line(place: str, line: str) -> str:
    """A tab is a colon, as in two columns from a spreadsheet. A name in quotes is taken as it is."""
    name, *others = re.split(r"\s*\t\s*", line)
    if len(others) > 1:
        raise TagwellError(f'{place} has {len(others) + 1} columns. Write a tag a line, as "name: description [-1]".')
    if others:
        line = f"{name} {others[0]}" if not _without_notes(others[0]) else f"{name}: {others[0]}"
    name = name_and_description(_without_notes(line))[0]
    if not QUOTED.match(line) or SEPARATOR.search(QUOTED.sub("", name)):
        if SEPARATOR.search(name):
            raise TagwellError(
                f"{place}: {name} could be one tag or several. Put each tag on its own line, or the name in quotes."
            )
        if name.startswith("#") or " # " in name:
            advice = 'A comment is a line that begins with "# ". Put a name in quotes.'
            if " " in name:
                raise TagwellError(f"{place}: {name} could be a tag or a comment. {advice}")
            log.warning("%s: %s is read as a tag. %s", place, name, advice)
    return line


def read_tag_list(text: str, origin: str = "--tags", limit: int = MAX_TAGS) -> list[TagSpec]:
    """Tags between commas or semicolons, a JSON list, or hashtags."""
    if HASHTAGS.fullmatch(text):
        text = ",".join(text.split())
    entries = [
        (origin, entry) for line in _without_json_brackets(text).splitlines() for entry in LIST_ITEM.findall(line)
    ]
    return parse_tags(entries, origin, limit)


def parse_tags(entries: Iterable[tuple[str, str]], origin: str, limit: int = MAX_TAGS) -> list[TagSpec]:
    """Each entry is its location, for messages, and its text."""
    tags: dict[str, TagSpec] = {}
    for place, entry in entries:
        if len(entry := clean(entry)) > MAX_TAG_LENGTH:
            raise TagwellError(f"{place}: a tag and its description may have {MAX_TAG_LENGTH} characters at most.")
        if not entry:
            continue
        text, nudge = _without_nudge(place, unquoted(entry) if ":" in entry or "[" in entry else entry)
        name, description = map(unquoted, name_and_description(RELATION.sub("", re.sub(r"(?<=\])\.$", "", text))))
        if not name:
            raise TagwellError(f'{place}: "{entry}" has no name.')
        if BROKEN_RELATION.search(name):
            raise TagwellError(
                f'{place}: "{entry}" has a note that cannot be read. Write notes as [kind of Animal] [also hound].'
            )
        is_subject = any(note["subject"] for note in RELATION.finditer(text))
        tag = TagSpec(name, description, nudge, _listed(text, "kind_of"), _listed(text, "aliases"), is_subject)
        if replace(tags.setdefault(tag_key(name), tag), name=name) != tag:
            raise TagwellError(f'{place}: "{name}" is there twice, and not in the same words. Keep one.')
    check_tag_count(len(tags), origin, limit)
    taxonomy_of(list(tags.values()), origin)  # so that its mistakes are reported before any slow work
    return list(tags.values())


def _listed(text: str, relation: str) -> tuple[str, ...]:
    lists = [note[relation] or "" for note in RELATION.finditer(text)]
    return tuple(filter(None, (unquoted(clean(item)) for one in lists for item in LIST_ITEM.findall(one))))


def _without_notes(text: str) -> str:
    return RELATION.sub("", NUDGE.sub("", text)).strip()


def _without_nudge(place: str, entry: str) -> tuple[str, float]:
    if not (match := NUDGE.search(entry)):
        return entry, 0
    if NUDGE.search(entry, match.end()):
        raise TagwellError(f'{place}: "{entry}" has two nudges. Keep one.')
    sign, number = match.groups()
    size = float(number.replace(",", "."))
    if size and not sign:
        raise TagwellError(
            f"{place}: the nudge of {entry} has no sign. Write [+{number}] to make the tag easier to get, or "
            f"[-{number}] to make it harder. In a name, use round brackets."
        )
    return entry[: match.start()] + entry[match.end() :], size if sign == "+" else -size


def name_and_description(text: str) -> tuple[str, str]:
    """The colon of "16:9" belongs to the name."""
    name, description, *_ = [*map(clean, re.split(r"(?<!\d)[:：]|[:：](?!\d)", text, maxsplit=1)), ""]
    return name, description


def list_item(line: str) -> str:
    """Without its bullet or number, and without the separators that a spreadsheet leaves around it."""
    bullet = BULLET.match(line)
    return line[bullet.end() if bullet else 0 :].strip().strip(",; \t\N{ZERO WIDTH SPACE}\N{BYTE ORDER MARK}")


def unquoted(text: str) -> str:
    return clean(match[1] if (match := QUOTED.fullmatch(text)) else text)


def check_tag_count(count: int, origin: str, limit: int = MAX_TAGS) -> None:
    if not count:
        raise TagwellError(f"{origin} names no tags.")
    if count > limit:
        raise TagwellError(f"{origin} names {count:,} tags, and may have {limit:,} at most.")
