"""A tag as a user describes it, and the taxonomy that a list of them makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from tagwell.core.errors import TagwellError
from tagwell.core.tag_names import fold, nearest, tag_key
from tagwell.model.taxonomy import Taxonomy

MAX_BROADER = 20  # tags that one tag is a kind of, at any depth


@dataclass(frozen=True)
class TagSpec:
    name: str
    description: str = ""  # what the model looks for, where that is not the name
    nudge: float = 0  # added to the tag's logit
    kind_of: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    is_subject: bool = False  # see `Taxonomy.subjects`


def taxonomy_of(tags: Sequence[TagSpec], origin: str = "The tags") -> Taxonomy[str]:
    """`origin` is for messages."""
    name_of = {tag_key(tag.name): tag.name for tag in tags}
    for tag in tags:
        for alias in tag.aliases:
            if (other := name_of.setdefault(tag_key(alias), tag.name)) != tag.name:
                raise TagwellError(f'{origin}: "{alias}" is a name of both {other} and {tag.name}. Keep one.')

    def parent(name: str, kind: str) -> str:
        if tag_key(name) in name_of:
            return name_of[tag_key(name)]
        near = nearest(name, {fold(key): known for key, known in name_of.items() if known != kind})
        advice = (
            f"Did you mean {near}?"
            if near
            else "Add it as a tag, or write notes as [kind of Animal, Pet] [also hound] [+1]."
        )
        raise TagwellError(f'{origin}: {kind} is a kind of "{name}", and no tag is called that. {advice}')

    parents = {tag.name: [parent(name, tag.name) for name in tag.kind_of] for tag in tags if tag.kind_of}
    broader: dict[str, tuple[str, ...]] = {}
    try:
        for name in filter(parents.get, TopologicalSorter(parents).static_order()):
            broader[name] = tuple(dict.fromkeys(tag for one in parents[name] for tag in (one, *broader.get(one, ()))))
            if len(broader[name]) > MAX_BROADER:
                raise TagwellError(f"{origin}: {name} is a kind of more than {MAX_BROADER} tags, which is the limit.")
    except CycleError as error:
        raise TagwellError(f"{origin}: a tag cannot be a kind of itself: {', '.join(error.args[1])}.") from None
    aliases = {tag.name: tag.aliases for tag in tags if tag.aliases}
    return Taxonomy(broader, aliases, frozenset(tag.name for tag in tags if tag.is_subject))
