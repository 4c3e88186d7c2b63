"""Lists in plain words: which of their names are choices, and which of them a negation covers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tagwell.library.search.english import NEGATIONS, OPERATORS
from tagwell.library.search.names import Word
from tagwell.library.search.phrases import EXCLUDED, Item
from tagwell.library.search.pieces import Piece, are_alike


def with_lists_joined(items: Sequence[Item], query: str) -> Iterator[Item]:
    """Puts "or" between all names of "cats, dogs or horses" and of "without cats, dogs and horses".

    Commas alone make no list, since they also stand between the parts of a search. Neither does the operator OR.
    """
    items, index = _with_negations_first(items), 0
    while index < len(items):
        names, joint = _list_at(items, index, query)
        before = items[index - 1] if index else None
        negations = NEGATIONS if len(names) > 2 else NEGATIONS - OPERATORS  # "not cat and dog" is the syntax
        is_negated = isinstance(before, Word) and before.key in negations
        yield items[index]
        if joint and (joint.text in ("or", "Or") or (is_negated and joint.text != "AND")):
            for name in names[1:]:
                yield from (Word("or", name.start, name.start), name)
            index += len(names)
        index += 1


def _list_at(items: Sequence[Item], index: int, query: str) -> tuple[list[Piece], Word | None]:
    """Names of one kind with commas between them, and the "or" or "and" before the last."""
    names = list[Piece]()
    for item, following in zip(items[index:], items[index + 1 :], strict=False):
        if isinstance(item, Word):
            is_joint = item.key in ("or", "and", "&")
            if names and is_joint and isinstance(following, Piece) and are_alike(names[0], following):
                return [*names, following], item
            break
        if names and not (are_alike(names[0], item) and "," in query[names[-1].end : item.start]):
            break
        names.append(item)
    return [], None


def _with_negations_first(items: Sequence[Item]) -> list[Item]:
    """From "Rome not included" to "without Rome"."""
    moved = list[Item]()
    for item in items:
        if not isinstance(item, Word) or item.text != EXCLUDED:
            moved.append(item)
        elif moved and isinstance(name := moved[-1], Piece):
            moved[-1:] = [Word("without", name.start, name.start), replace(name, end=item.end)]
        else:
            moved.append(replace(item, text="removed"))
    return moved
