"""A query's parts as they were read, each with its place in the text, for the grammar and for the page's chips."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tagwell.library.search.terms import Term

QUOTES = '"“”„'  # a phone's keyboard curls them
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
        # The joining words and operators before it go with it.
        rest = re.sub(
            r"^[\s,]*(?:(?:or|and)\s+)?|[\s,]+$|\(\s*\)", "", query[:after] + query[piece.end :], flags=re.IGNORECASE
        )
        found.append(Reading(query[piece.start : piece.end], piece.kind, label, piece.corrected, rest.strip(), others))
        after = piece.end
    return found


def looks_like(text: str) -> tuple[str, str]:
    """The alternative that reads these words as a description."""
    return f'looks like "{text}"', quoted(text)


def field_query(field: str, value: str) -> str:
    return f"{field}:{value if value.isalnum() else quoted(value)}"


def quoted(text: str) -> str:
    return '"' + re.sub(rf"[{QUOTES}\\]", r"\\\g<0>", text) + '"'
