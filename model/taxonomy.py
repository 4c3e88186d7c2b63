"""How a model's tags relate: which are kinds of broader ones, and which other names they have."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Other = TypeVar("Other", bound=Hashable)


@dataclass(frozen=True)
class Taxonomy(Generic[Key]):
    """A head knows its tags by name, and a library by number."""

    broader: Mapping[Key, tuple[Key, ...]] = field(default_factory=dict)  # all that a tag is a kind of, at any depth
    aliases: Mapping[Key, tuple[str, ...]] = field(default_factory=dict)
    subjects: frozenset[Key] = frozenset()  # given only where they are what the photo is of
    merged: Mapping[Key, Key] = field(default_factory=dict)  # a tag that is never given itself, and what it stands for

    def __bool__(self) -> bool:
        return bool(self.broader or self.aliases or self.subjects or self.merged)

    def implications(self) -> Iterator[tuple[Key, Key]]:
        """Each kind with a broad tag that it brings along. A field behind a cow does not make scenery."""
        yield from self.merged.items()
        for kind, tags in [
            *self.broader.items(),
            *((one, self.broader.get(into, ())) for one, into in self.merged.items()),
        ]:
            yield from ((kind, broad) for broad in tags if broad not in self.subjects)

    def broader_than(self, tags: Iterable[Key]) -> set[Key]:
        return {broad for tag in tags for broad in self.broader.get(tag, ())}

    def rekeyed(self, keys: Mapping[Key, Other]) -> "Taxonomy[Other]":
        """Without the tags that have no new key. Those that get the same one are merged."""
        broader, aliases = dict[Other, tuple[Other, ...]](), dict[Other, tuple[str, ...]]()
        for old, new in keys.items():
            if tags := [keys[broad] for broad in self.broader.get(old, ()) if keys.get(broad, new) != new]:
                broader[new] = tuple(dict.fromkeys([*broader.get(new, ()), *tags]))
            if old in self.aliases:
                aliases[new] = (*aliases.get(new, ()), *self.aliases[old])
        merged = {keys[tag]: keys[into] for tag, into in self.merged.items() if tag in keys and into in keys}
        return Taxonomy(broader, aliases, frozenset(keys[tag] for tag in self.subjects if tag in keys), merged)

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {
                "tag": tag,
                "kind_of": list(self.broader.get(tag, ())),
                "other_names": list(self.aliases.get(tag, ())),
                "subject": tag in self.subjects,
                **({"merged_into": self.merged[tag]} if tag in self.merged else {}),
            }
            for tag in sorted({*self.broader, *self.aliases, *self.subjects, *self.merged}, key=str)
        ]

    @classmethod
    def from_json(cls, entries: list[dict[str, Any]]) -> "Taxonomy[Key]":
        return cls(
            {entry["tag"]: tuple(entry["kind_of"]) for entry in entries if entry["kind_of"]},
            {entry["tag"]: tuple(entry["other_names"]) for entry in entries if entry["other_names"]},
            frozenset(entry["tag"] for entry in entries if entry["subject"]),
            {entry["tag"]: entry["merged_into"] for entry in entries if "merged_into" in entry},
        )
