"""Which photo has which tag, and from which source: an answer outranks a keyword, and a keyword the model.

A broad tag is also given wherever one of its kinds is, unless the owner has said otherwise.
"""

import operator
import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tagwell.core.tag_names import fold, forms, tag_key
from tagwell.library.db.answers import answers_for
from tagwell.library.db.models import Model
from tagwell.library.db.scores import tagged_with
from tagwell.library.db.tags import all_tags, read_names
from tagwell.library.db.taxonomy import read_taxonomy
from tagwell.library.search.photo_index import PhotoIndex

SOURCES = ("model", "keyword", "answer")
MODEL, KEYWORD, ANSWER = range(3)
NO = -1.0  # the score of a tag that was rejected
ENTRY = np.dtype([("tag", "i4"), ("photo", "i4"), ("score", "f8"), ("source", "i1")])


class Broadened(NamedTuple):
    entries: np.ndarray
    by_kinds: np.ndarray  # the photos that have one of its kinds


class EntryCache:
    """Each tag's entries for one set of photos, so that an answer has only its own tag read again."""

    def __init__(self, photos: PhotoIndex) -> None:
        self.photos = photos
        self.keywords = sorted(photos.keywords, key=lambda word: -len(photos.keywords[word]))  # the most used first
        self._is_present = np.append(photos.present, False)  # the last stands for photos that have come since
        self._entries: dict[int, tuple[object, np.ndarray]] = {}
        self._with_kinds: dict[int, tuple[object, list[np.ndarray], Broadened]] = {}

    def entries(
        self, database: sqlite3.Connection, model: Model | None, tag: int, revision: int, keywords: list[str]
    ) -> np.ndarray:
        """One for each photo that the model, a keyword or an answer has a say on, in the order of the photos."""
        if (cached := self._entries.get(tag)) and cached[0] == (revision, keywords):
            return cached[1]
        scored = np.fromiter(tagged_with(database, model, tag) if model and tag > 0 else (), "i4, f8")
        answered = np.fromiter(answers_for(database, tag) if tag > 0 else (), "i4, ?")
        parts = [
            (answered["f0"], np.where(answered["f1"], 1, NO), ANSWER),
            *((self.photos.keywords[word], 1, KEYWORD) for word in keywords),
            (scored["f0"], scored["f1"], MODEL),
        ]
        entries, start = np.empty(sum(len(photos) for photos, *_ in parts), ENTRY), 0
        for photos, scores, source in parts:
            part = entries[start : (start := start + len(photos))]
            part["tag"], part["photo"], part["score"], part["source"] = tag, photos, scores, source
        firsts = np.unique(entries["photo"], return_index=True)[1]
        entries = entries[firsts[self._is_present.take(entries["photo"][firsts], mode="clip")]]
        self._entries[tag] = (revision, keywords), entries
        return entries

    def with_kinds(self, tag: int, sources: dict[int, int], entries: dict[int, np.ndarray]) -> Broadened:
        """A broad tag's entries with those of its kinds. `sources` has the weakest source that counts for each kind."""
        inputs = [entries[one] for one in (tag, *sources)]
        if (cached := self._with_kinds.get(tag)) and cached[0] == sources and all(map(operator.is_, cached[1], inputs)):
            return cached[2]
        own, scores = entries[tag], np.zeros(self.photos.size)
        for kind, source in sources.items():
            part = entries[kind][entries[kind]["source"] >= source]
            scores[part["photo"]] = np.maximum(scores[part["photo"]], part["score"])
        by_kinds = np.flatnonzero(scores)
        scores[own["photo"]] = np.maximum(scores[own["photo"]], own["score"])
        said = own[own["source"] != MODEL]
        scores[said["photo"]] = 1
        # What follows from a kind is tagwell's inference, and never the owner's own word.
        merged = np.zeros(np.count_nonzero(scores), ENTRY)
        merged["tag"], merged["photo"], merged["score"] = tag, np.flatnonzero(scores), scores[scores > 0]
        merged[np.searchsorted(merged["photo"], said["photo"])] = said
        self._with_kinds[tag] = sources, inputs, (result := Broadened(merged, by_kinds))
        return result


@dataclass(frozen=True, eq=False)
class TagIndex:
    """A keyword that is no tag's name is listed as a tag too, under a negative number."""

    names: dict[int, str]  # of the tags that are shown
    keys: dict[str, int]  # by `tag_key`, with their former names
    aliases: dict[str, int]  # the other names that the model has for them, folded
    own: frozenset[int]  # the tags that the owner has added
    breadth: dict[int, int]  # how many kinds each broad tag has
    by_kinds: dict[int, np.ndarray]  # for each broad tag, as in `Broadened`
    given: np.ndarray  # `ENTRY`s, tag after tag
    human_labels: np.ndarray  # the answers and keywords, also those that say no, and those for hidden tags

    @classmethod
    def read(cls, database: sqlite3.Connection, model: Model | None, cache: EntryCache) -> "TagIndex":
        every, known = all_tags(database), read_names(database)
        stored = {tag.id: tag for tag in every.values() if tag.is_listed}
        taxonomy = read_taxonomy(database, every, known)
        keys = {key: tag for key, tag in known.tags.items() if tag in stored}
        keys |= {tag_key(tag.name): tag.id for tag in stored.values()}
        names = {tag.id: tag.name for tag in stored.values() if tag.state == "shown"}
        keywords = defaultdict[int, list[str]](list)
        for rank, word in enumerate(cache.keywords, 1):
            tag = keys.get(key := tag_key(word)) or keys.get(known.key_of(word) or "") or keys.setdefault(key, -rank)
            keywords[tag].append(word)
            if tag < 0:
                names.setdefault(tag, word)
        parts = {}
        for tag in sorted({*stored, *keywords}):
            parts[tag] = cache.entries(database, model, tag, stored[tag].revision if tag > 0 else 0, keywords[tag])
            if tag > 0 and not stored[tag].is_active and not len(parts[tag]):
                names.pop(tag, None)  # an earlier model's tag shows only while a photo still has it
        kinds = defaultdict[int, dict[int, int]](dict)
        for kind, broader in taxonomy.broader.items():
            for tag in broader:
                kinds[tag][kind] = ANSWER if tag in taxonomy.subjects else MODEL if kind in names else KEYWORD
        broadened = {tag: cache.with_kinds(tag, sources, parts) for tag, sources in kinds.items()}
        parts |= {tag: one.entries for tag, one in broadened.items()}
        entries = np.frombuffer(b"".join(part.data for part in parts.values()), ENTRY)
        is_personal = entries["source"] != MODEL
        is_given = (entries["score"] != NO) & np.isin(entries["tag"], np.array(list(names), int), kind="table")
        if model and model.single_label:  # a photo has one class, so a person's choice is a no to the model's
            classes = [tag.id for tag in stored.values() if tag.has_head]
            chosen = entries[is_personal & (entries["score"] != NO) & np.isin(entries["tag"], classes)]
            is_given &= is_personal | ~cache.photos.mask(chosen["photo"])[entries["photo"]]
        keys = {key: tag for key, tag in keys.items() if tag in names}
        aliases = {fold(name): tag for tag in taxonomy.aliases.keys() & names for name in taxonomy.aliases[tag]}
        breadth = {tag: len(sources) for tag, sources in kinds.items()}
        by_kinds = {tag: one.by_kinds for tag, one in broadened.items()}
        own = frozenset(tag.id for tag in stored.values() if tag.own)
        return cls(
            names, keys, aliases, own, breadth, by_kinds, entries.compress(is_given), entries.compress(is_personal)
        )

    def find(self, name: str) -> int | None:
        """For a query: where no tag has that name, also without its accents, and by its singular or plural."""
        return self.keys.get(tag_key(name)) or next(filter(None, map(self._by_folded.get, forms(fold(name)))), None)

    def meanings(self, name: str) -> list[int]:
        """As `find`, and the tag with this other name. A tag of that name takes the word, and a keyword shares it."""
        found, by_alias = self.find(name), next(filter(None, map(self.aliases.get, forms(fold(name)))), None)
        return [found] if found and found > 0 else [tag for tag in (by_alias, found) if tag]

    def photos_by_kinds(self, tag: int) -> np.ndarray:
        """Those that have it whatever its own score is."""
        return self.by_kinds.get(tag, np.empty(0, int))

    def photos_with(self, tag: int) -> np.ndarray:
        return self.given[self._spans.get(tag, slice(0))]

    def labels_for(self, tag: int) -> np.ndarray:
        return self.human_labels[self.human_labels["tag"] == tag]

    def counts(self, mask: np.ndarray) -> Counter[int]:
        """Of each tag among some photos."""
        starts = [span.start for span in self._spans.values()]
        sums = np.add.reduceat(mask[self._photos], starts, dtype=np.int64).tolist() if starts else []
        return +Counter(dict(zip(self._spans, sums, strict=True)))

    def of_photos(self, mask: np.ndarray) -> np.ndarray:
        """The entries that are given to some photos, and those that were rejected."""
        said = self.human_labels[mask[self.human_labels["photo"]]]
        rejected = said[(said["score"] == NO) & np.isin(said["tag"], list(self.names))]
        return np.concatenate([self.given[mask[self._photos]], rejected])

    @cached_property
    def names_by_key(self) -> dict[str, str]:
        return {key: self.names[tag] for key, tag in (self.aliases | self._by_folded).items()}

    @cached_property
    def folded_keys(self) -> list[tuple[str, int]]:
        return [(fold(key), tag) for key, tag in self.keys.items()]

    @cached_property
    def _photos(self) -> np.ndarray:
        return self.given["photo"].astype(np.intp)

    @cached_property
    def _by_folded(self) -> dict[str, int]:
        return dict(reversed(self.folded_keys))

    @cached_property
    def _spans(self) -> dict[int, slice]:
        tags = self.given["tag"]
        starts = np.flatnonzero(np.diff(tags, prepend=tags[:1] - 1)).tolist()
        return {
            int(tags[start]): slice(start, end) for start, end in zip(starts, [*starts[1:], len(tags)], strict=False)
        }
