"""Everyday phrases that stand for an operator or a filter: "that aren't", "other than", "nobody", "out of focus"."""

import re
from collections.abc import Sequence

from tagwell.library.search.fields import IsBlurry, IsDuplicate
from tagwell.library.search.names import Names, Word
from tagwell.library.search.pieces import Piece, looks_like
from tagwell.library.search.terms import AnyOf, Described

Item = Piece | Word  # a word that names nothing stays a word
MAX_WORDS = 6

_NOT = (
    r"(?:(?:is|are|was|were|do|does|did|has|have)(?:n'?t| not)|not)(?: (?:have|got|contain|include|feature|show)s?)?"
    r"|(?:other|rather) than|(?:apart|aside) from|instead of|(?:anything|everything|all) but|none of|neither|nor"
    r"|exclude|(?:leave|leaving) out"
)
_NOBODY = rf"(?:nobody|no[ -]?one|(?:{_NOT}|without) (?:anyone|anybody))(?: (?:else|visible|in sight))?"
PHRASE = re.compile(
    rf"(?:(?P<nobody>{_NOBODY})|(?P<negation>{_NOT})|(?P<outside>outside(?: of)?)"
    r"|(?P<blurry>(?:blurry|blurred|out of focus)(?! (?:back|fore)ground))|(?P<duplicate>duplicates?)"
    r"|(?P<any_file>(?:photos|pictures|pics) (?:and|or|&) videos)|(?P<videos>videos))(?!\S)"
)


def read_phrase(words: Sequence[Word], names: Names) -> tuple[list[Item], int] | None:
    """What the first of these words stand for, and how many of them."""
    text = " ".join(word.key.replace(" ", "_") for word in words[:MAX_WORDS])
    if not (found := PHRASE.match(text)) or found[0] == "not":
        return None
    count = found[0].count(" ") + 1
    start, end = words[0].start, words[count - 1].end
    without = Word("without", start, end)
    match found.lastgroup:
        case "nobody":
            people = names.longest([Word("people", start, end)], "") or names.longest([Word("person", start, end)], "")
            described = Piece(start, end, "description", Described("people"), looks_like("people")[0])
            return [without, people[0] if people else described], count
        case "outside":  # without a place it means outdoors
            place = names.longest(words[count:], "in")
            return ([without], count) if place and place[0].kind == "place" else None
        case "blurry":
            return [Piece(start, end, "field", IsBlurry(), "Blurry")], count
        case "duplicate":
            return [Piece(start, end, "field", IsDuplicate(), "Copies and near-duplicates")], count
        case "any_file":
            return [Word("photos", start, end)], count
        case "videos":
            return [Piece(start, end, "field", AnyOf(()), "Videos, which a library does not hold")], count
    return [without], count
