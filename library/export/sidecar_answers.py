"""Turning what a person deleted from a sidecar into answers. Of a deletion and an answer, the later one stands."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from tagwell.core.errors import TagwellError
from tagwell.core.tag_names import MAX_TAG_LENGTH, clean, tag_key
from tagwell.library.db.answers import write_answers
from tagwell.library.db.connection import Library
from tagwell.library.db.tags import all_tags, insert_tag, read_names, tag_named
from tagwell.library.db.written import Deletion, Record, timed_answers
from tagwell.library.teach.tags import add_tags
from tagwell.media.keywords import Entry, keys_in, match_key


class TagLookup:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.tags, self._names = all_tags(database), read_names(database)
        self._by_uid = {tag.uid: tag for tag in self.tags.values()}
        self._by_key = {tag_key(tag.name): tag.id for tag in self.tags.values() if tag.is_listed}

    def find(self, word: str, uid: str | None = None) -> int | None:
        """The `uid` is of the tag that was exported under that word, which another tag may have taken since."""
        if (tag := self._by_uid.get(uid or "")) and tag.state != "merged":
            return tag.id
        return self._by_key.get(tag_key(word := tag.name if tag else word)) or self._names.find(word)

    def uids(self, words: Iterable[str]) -> dict[str, str]:
        uids = {word: self.tags[tag].uid for word in words if (tag := self.find(word))}
        return {word: uid for word, uid in uids.items() if uid != tag_key(word)}

    def exported_as(self, word: str, record: Record) -> int | None:
        return self.find(word, record.uids.get(word, tag_key(word)) if word in record.marks.added else None)


@dataclass
class Answers:
    """Those about one photo, with the changes that are still to be stored."""

    tags: TagLookup
    stored: dict[int, tuple[bool, int]]  # by tag, with the time
    changes: dict[int, bool | None] = field(default_factory=dict)
    untagged: dict[str, str] = field(default_factory=dict)  # by `match_key`: noes to keywords that have no tag
    restored: list[str] = field(default_factory=list)  # the names of our tags that a person has put back

    def is_no(self, word: str) -> bool:
        return self._now(self.tags.find(word)) is False or match_key(word) in self.untagged

    def rejects(self, entry: Entry) -> bool:
        return not entry.is_internal and (self.is_no(entry.text) or self.is_no(entry.levels[-1]))

    def take_noes(
        self, record: Record, missing: list[Entry], entries: list[Entry], keywords: list[str], changed: int
    ) -> dict[str, Deletion]:
        """`keywords` are the person's that remain anywhere. `changed` is the latest time that the deletion can have."""
        taken: dict[str, Deletion] = {}
        words = {match_key(word): word for word in [*keywords, *record.marks.added]}
        for entry in missing:
            word = words.get(entry.key) or words.get(entry.leaf_key) or entry.levels[-1]
            tag = self.tags.exported_as(word, record)
            others = (level for one in entries if one.field is entry.field for level in one.levels)
            if tag and any(self.tags.exported_as(other, record) == tag for other in others):
                continue  # it is still there under another of its names
            yes, given = self.stored.get(tag or 0, (None, 0))
            if yes is False or given > changed:
                continue
            if tag:
                self.changes[tag] = False
            elif match_key(word) in words and len(word) <= MAX_TAG_LENGTH:
                self.untagged[match_key(word)] = word
            else:
                continue  # nothing could bring it back
            taken.setdefault(word, Deletion([], bool(yes))).fields.append(entry.field.name)
        return taken

    def take_back(self, record: Record, entries: list[Entry], changed: int) -> dict[str, Deletion]:
        """The noes whose keyword a person has put back. Gives the earlier deletions that still stand."""
        standing = {}
        for word, deletion in record.deleted.items():
            tag = self.tags.exported_as(word, record)
            yes, given = self.stored.get(tag or 0, (None, 0))
            if not tag or yes is not False:
                continue
            fields = (keys_in(one for one in entries if one.field.name == name) for name in deletion.fields)
            if given > changed or not all(match_key(word) in keys for keys in fields):
                standing[word] = deletion
                continue
            self.changes[tag] = deletion.was_yes or None
            if self.tags.tags[tag].state == "shown" and word in record.marks.added:
                self.restored.append(self.tags.tags[tag].name)
        return standing

    def store(self, database: sqlite3.Connection, photo: int) -> None:
        new = {tag_named(database, word) or insert_tag(database, word): False for word in self.untagged.values()}
        if changes := new | self.changes:
            now = timed_answers(database, photo)
            for tag in (tag for tag in changes if now.get(tag) == self.stored.get(tag)):  # or it has just been answered
                write_answers(database, tag, {photo: changes[tag]})

    def _now(self, tag: int | None) -> bool | None:
        return self.changes.get(tag, self.stored.get(tag, (None,))[0]) if tag else None


def add_missing_tags(library: Library, answers: Sequence[Answers]) -> None:
    """A no needs a tag, and a keyword may have none. Where the model cannot take it, `store` adds one with no head."""
    if words := {tag_key(word): clean(word) for one in answers for word in one.untagged.values()}:
        with library.lock("adding"), suppress(TagwellError):
            with library.reading() as database:
                new = [word for word in words.values() if not tag_named(database, word)]
            add_tags(library, dict.fromkeys(new, ""), "answers")
