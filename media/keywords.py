"""The lists in which programs keep keywords, and how an entry of one is spelled in another."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tagwell.core.tag_names import clean, tag_key


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    container: str = "rdf:Bag"
    separator: str = ""  # between the levels of a hierarchy
    stand_in: str = ""  # for that sign within a keyword

    def spelling(self, keyword: str) -> str:
        return keyword.replace(self.separator, self.stand_in) if self.separator else keyword


SUBJECT = Field("dc:subject")
HIERARCHY = Field("lr:hierarchicalSubject", "rdf:Bag", "|", "\N{BROKEN BAR}")
TAGS_LIST = Field("digiKam:TagsList", "rdf:Seq", "/", "\N{DIVISION SLASH}")
FIELDS = (SUBJECT, HIERARCHY, TAGS_LIST)  # of XMP
IPTC, WINDOWS = Field("IPTC:Keywords"), Field("EXIF:XPKeywords")
WINDOWS_HIERARCHY = Field("MicrosoftPhoto:LastKeywordXMP", separator="/")  # Windows repeats these in `SUBJECT`
_SEPARATORS = str.maketrans(dict.fromkeys([HIERARCHY.separator, HIERARCHY.stand_in, TAGS_LIST.stand_in], "/"))


@functools.lru_cache(4096)
def match_key(text: str) -> str:
    """The same for a keyword or a hierarchy, however a field spells it."""
    return tag_key(clean(text)).translate(_SEPARATORS)


@functools.lru_cache(4096)
def _levels(text: str, separator: str) -> tuple[str, ...]:
    return tuple(filter(None, map(clean, text.split(separator) if separator else [text]))) or ("",)


@dataclass(frozen=True, slots=True)
class Entry:
    field: Field
    text: str

    @property
    def levels(self) -> tuple[str, ...]:
        """Each level of "Places|Italy|Rome" is a keyword."""
        return _levels(self.text, self.field.separator)

    @property
    def key(self) -> str:
        return match_key(self.text)

    @property
    def leaf_key(self) -> str:
        return match_key(self.levels[-1])

    @property
    def is_internal(self) -> bool:
        """darktable notes a file's format and state as keywords."""
        return len(self.levels) > 1 and self.levels[0] == "darktable"

    def is_among(self, keys: set[str]) -> bool:
        return self.key in keys or self.leaf_key in keys

    def spelled_for(self, target: Field) -> list[str]:
        """So that a program which now reads `target` shows the tag that it showed from this entry."""
        if target is self.field:
            return [self.text]
        if target is SUBJECT:
            return [] if self.is_internal else list(self.levels)
        if self.field is HIERARCHY:  # Immich shows a slash within such a level as a bar
            return ["/".join(level.replace("/", "|") for level in self.levels)]
        if self.field is IPTC or (self.field is SUBJECT and target is HIERARCHY):
            return [self.levels[0]]  # Immich and darktable read a hierarchy into those too
        return [target.separator.join(map(target.spelling, self.levels))]


def keys_in(entries: Iterable[Entry]) -> set[str]:
    """Of the entries and of their levels."""
    return {key for entry in entries for key in (entry.key, *map(match_key, entry.levels))}


def parent_keys(entries: Iterable[Entry]) -> set[str]:
    """Of the levels that are not the last, and of all of darktable's own."""
    return {match_key(level) for one in entries for level in (one.levels if one.is_internal else one.levels[:-1])}


def keywords_in(entries: Sequence[Entry]) -> list[str]:
    internal = {level for entry in entries if entry.is_internal for level in entry.levels}  # repeated as plain ones
    found: dict[str, str] = {}
    for level in (level for entry in entries for level in entry.levels if level and level not in internal):
        found.setdefault(match_key(level), level)
    return list(found.values())


def combined(entries: Sequence[Entry], target: Field) -> Iterator[Entry]:
    """All of them as entries of one field, each once. A plain keyword that only repeats a level is left out."""
    seen = set[str]()
    for field in dict.fromkeys([target, TAGS_LIST, HIERARCHY, WINDOWS_HIERARCHY, IPTC, SUBJECT, WINDOWS]):
        if not field.separator:
            seen |= keys_in(entry for entry in entries if entry.field.separator and target.separator)
        texts = dict.fromkeys(text for one in entries if one.field is field for text in one.spelled_for(target))
        fresh = [Entry(target, text) for text in texts if match_key(text) and match_key(text) not in seen]
        seen.update(entry.key for entry in fresh)
        yield from fresh
