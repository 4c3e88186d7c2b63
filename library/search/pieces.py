"""A query's parts as they were read, each with its place in the text, for the grammar and for the page's chips."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tagwell.library.search.terms import Term

QUOTES = '"“”„'  # a phone's keyboard curls them
LIST_JOINT = re.compile(r"\s*,\s*|,?\s+(?:and|&)\s+")
Kind = Literal["tag", "person", "date", "place", "folder", "album", "name", "description", "words", "field"]


@dataclass(frozen=True)
class Piece:
    start: int
    end: int
    kind: Kind | Literal["_OR", "_AND", "_NOT", "_OPEN", "_CLOSE"]
    term: Term | None = None  # None for an operator
    label: str = ""
    alternatives: tuple[tuple[str, str], ...] = ()  # other readings: a label, and the text that asks for it
    corrected: str = ""  # the misspelt word


@dataclass(frozen=True)
class Reading:
    """How one part of a query was read."""

    text: str
    kind: str
    label: str
    corrected: str
    without: str  # the query without it
    alternatives: list[dict[str, Any]]  # each has a `label` and a whole `query`


def readings(query: str, pieces: Sequence[Piece]) -> list[Reading]:
    found, after = [], 0
    for index, piece in enumerate(pieces):
        if piece.term is None:
            after = after if piece.kind not in ("_OPEN", "_CLOSE") else piece.end
            continue
        label = f"without {piece.label}" if index and pieces[index - 1].kind == "_NOT" else piece.label
        label = f"or {label}" if any(one.kind == "_OR" for one in pieces[:index] if one.start >= after) else label
        others = [
            {"label": name, "query": f"{query[: piece.start]}{text}{query[piece.end :]}"}
            for name, text in piece.alternatives
        ]
        if run := _listed_tags(query, pieces, index):
            either = " or ".join(query[one.start : one.end] for one in run)
            others.append({"label": "any of these", "query": f"{query[: run[0].start]}({either}){query[piece.end :]}"})
        # The joining words and operators before it go with it.
        rest = re.sub(
            r"^[\s,]*(?:(?:or|and)\s+)?|[\s,]+$|\(\s*\)", "", query[:after] + query[piece.end :], flags=re.IGNORECASE
        )
        found.append(Reading(query[piece.start : piece.end], piece.kind, label, piece.corrected, rest.strip(), others))
        after = piece.end
    return found


def _listed_tags(query: str, pieces: Sequence[Piece], last: int) -> Sequence[Piece]:
    """Those of a list such as "dogs, cats and horses" that ends here. It asks for all of them, and may mean any."""

    def follows(index: int) -> bool:
        if not 0 < index < len(pieces) or {pieces[index - 1].kind, pieces[index].kind} != {"tag"}:
            return False
        is_negated = index > 1 and pieces[index - 2].kind == "_NOT"
        return not is_negated and bool(LIST_JOINT.fullmatch(query, pieces[index - 1].end, pieces[index].start))

    first = last
    while follows(first):
        first -= 1
    return pieces[first : last + 1] if first < last and not follows(last + 1) else ()


def are_alike(first: Piece, second: Piece) -> bool:
    return (
        first.kind == second.kind
        or {first.kind, second.kind} <= {"tag", "person", "description"}
        or {first.kind, second.kind} <= {"place", "folder"}
    )


def looks_like(text: str) -> tuple[str, str]:
    """The alternative that reads these words as a description."""
    return f'looks like "{text}"', quoted(text)


def field_query(field: str, value: str) -> str:
    return f"{field}:{value if value.isalnum() else quoted(value)}"


def quoted(text: str) -> str:
    return '"' + re.sub(rf"[{QUOTES}\\]", r"\\\g<0>", text) + '"'
