"""Everyday phrases that stand for an operator or a filter: "that aren't", "other than", "nobody", "out of focus"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tagwell.library.search.date_phrases import FIRST_DAY, LAST_DAY
from tagwell.library.search.english import ARTICLES
from tagwell.library.search.fields import HasPlace, InDates, IsBlurry, IsDuplicate, IsTopOfStack
from tagwell.library.search.names import NOT_NAMES, Names, Word
from tagwell.library.search.pieces import Piece, looks_like
from tagwell.library.search.terms import AnyOf, Described, Not, Term

Item = Piece | Word  # a word that names nothing stays a word
MAX_WORDS = 7
EXCLUDED = "(excluded)"  # in place of words that negate what is before them. No typed word has brackets.
EVERY = frozenset(["all", "any", "every", "anything", "everything", "anywhere", "everywhere"])

_VERB = (
    r"(?:(?:is|are|was|were|do|does|did|has|have)(?:n'?t| not)|can'?t|cannot|not)"
    r"(?: (?:have|got|contain|include|feature|show|see)s?)?"
)
_NOT = (
    rf"(?:{_VERB}|no|without|except|excluding|exclude|(?:other|rather) than|(?:apart|aside) from|instead of|none of"
    r"|neither|nor|with the exception of|(?:leave|leaving) out)"
    r"(?: (?:any |the )?(?:other|more)| a single| lots of| a lot of| (?:too |so )?many| any| the| a)?"
)
# By kind, in the order in which they are tried.
_PATTERNS = {
    "sign": r"(?:no|don'?t|do not) \w+ signs?",
    "filler": r"not (?:only|just)|best of|(?:photos|pics) (?:and|or|&) videos|(?:any|all|every) (?:year|place)s?",
    "nobody": rf"(?:nobody|no[ -]?one|{_NOT} (?:anyone|anybody))(?: (?:else|visible|in sight))?",
    "one_of_each": rf"{_NOT} duplicates",
    "no_date": rf"{_NOT} dates?|undated",
    "no_place": rf"{_NOT} (?:location|place|gps)s?",
    "excluded": r"(?:not included|excluded|removed|left out)$",
    "negation": _NOT,
    "before_name": r"(?:hide|ignore|skip|omit|besides)(?: the| all)?",
    "outside": r"outside(?: of)?",
    "but": r"but(?: the)?",
    "affix": r"non-?(?P<after>\w+)|(?P<before>\w+)-free",
    "blurry": r"(?:blurry|blurred|out of focus)(?! (?:back|fore)ground)",
    "sharp": r"sharp(?= photos| pictures| ones|$)|in focus",
    "duplicate": r"duplicates?",
    "videos": r"videos",
}
PATTERNS = {kind: re.compile(rf"(?:{pattern})(?!\S)") for kind, pattern in _PATTERNS.items()}
FILTERS: dict[str, tuple[Term, str]] = {
    "one_of_each": (IsTopOfStack(), "One from each stack"),
    "no_date": (Not(InDates(FIRST_DAY, LAST_DAY)), "No date"),
    "no_place": (Not(HasPlace()), "No place"),
    "blurry": (IsBlurry(), "Blurry"),
    "sharp": (Not(IsBlurry()), "Not blurry"),
    "duplicate": (IsDuplicate(), "Copies and near-duplicates"),
    "videos": (AnyOf(()), "Videos, which a library does not hold"),
}


def read_phrase(words: Sequence[Word], earlier: Sequence[Word], names: Names) -> tuple[list[Item], int] | None:
    """What the first of `words` stand for, and how many of them."""
    if not (matched := _match(words)):
        return None
    kind, found, whole = matched
    count = found[0].count(" ") + 1
    items = _meaning(kind, found, whole, [word.key for word in earlier], words[count:], names)
    return (items, count) if items else None


def _match(words: Sequence[Word]) -> tuple[str, re.Match[str], Word] | None:
    """The kind of phrase that they begin with, its match, and its words as one."""
    text = " ".join(word.key.replace(" ", "_") for word in words[:MAX_WORDS])
    for kind, pattern in PATTERNS.items():
        if found := pattern.match(text):
            own = words[: found[0].count(" ") + 1]
            return kind, found, Word(" ".join(word.text for word in own), own[0].start, own[-1].end)
    return None


def _meaning(
    kind: str, found: re.Match[str], whole: Word, earlier: list[str], rest: Sequence[Word], names: Names
) -> list[Item]:
    """Empty where the words around it show that it is no such phrase."""
    without = replace(whole, text="without")
    match kind:
        case "filler":
            return [replace(whole, text="photos")]
        case "nobody":
            people, person = (replace(whole, text=name) for name in ("people", "person"))
            named = names.longest([people], "") or names.longest([person], "")
            return [without, named[0] if named else _described(people)]
        case "excluded":
            return [replace(whole, text=EXCLUDED)] if earlier else []
        case "negation":
            return [] if found[0] in NOT_NAMES else [without]
        case "before_name":  # but for "a skip" and "hide and seek"
            return [without] * (ARTICLES.isdisjoint(earlier[-1:]) and bool(_name_at(rest, names)))
        case "outside":  # without a place it means outdoors
            place = names.longest(rest, "in")
            return [without] if place and place[0].kind == "place" else []
        case "but":  # as in "any animal but dogs", and not in "all dogs but only in Rome" or "an all but empty beach"
            is_exception = not EVERY.isdisjoint(earlier) and ARTICLES.isdisjoint(earlier[-2:-1])
            return [without] * (is_exception and bool(rest) and rest[0].key not in NOT_NAMES)
        case "affix":
            stem = _name_at([replace(whole, text=found["after"] or found["before"])], names)
            return [without, stem] if stem else []
    return [piece] if (piece := _piece(kind, whole)) else []


def _piece(kind: str, whole: Word) -> Piece | None:
    """For the kinds that mean the same whatever stands around them."""
    if kind == "sign":
        return _described(whole)
    return Piece(whole.start, whole.end, "field", *FILTERS[kind]) if kind in FILTERS else None


def _name_at(words: Sequence[Word], names: Names) -> Piece | None:
    if named := names.longest(words, ""):
        return named[0]
    return _piece(matched[0], matched[2]) if (matched := _match(words)) else None


def _described(words: Word) -> Piece:
    return Piece(words.start, words.end, "description", Described(words.text), looks_like(words.text)[0])
