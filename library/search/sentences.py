"""Reading a run of plain words: the names in it, its joining words, and what is left to describe the picture."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tagwell.core.tag_names import tag_key
from tagwell.library.search.descriptions import Description
from tagwell.library.search.english import (
    ARTICLES,
    ASKING_WORDS,
    JOINING_WORDS,
    NEGATIONS,
    OPERATORS,
    ORDINARY_NAMES,
    PRAISE,
    TRIP_WORDS,
)
from tagwell.library.search.fields import InCaption, InFolder
from tagwell.library.search.lists import with_lists_joined
from tagwell.library.search.names import MAX_NAME_WORDS, NOT_NAMES, Names, Word
from tagwell.library.search.phrases import Item, read_phrase
from tagwell.library.search.pieces import Piece, are_alike, looks_like
from tagwell.library.search.place_names import place_key
from tagwell.library.search.terms import AllOf, AnyOf, Described, HasTag, leaves
from tagwell.model.zeroshot.vocabulary import vocabulary_words

SENTENCE_MARGIN = 2.0  # what a photo needs to match a sentence of tags without having them all
MAX_CORRECTIONS = 8


def read_words(words: Sequence[Word], query: str, names: Names, is_negated: bool) -> list[Piece]:
    """`is_negated` says that a minus stands before the first."""
    items = list(with_lists_joined(list(_items(words, names)), query))
    pieces = [piece for clause in _clauses(items, query, names, is_negated) for piece in _pieces(clause, query, names)]
    if not pieces and len(words) == len(query.split()):  # such as "holidays", which may be a folder
        trips = [word for word in words if word.key in TRIP_WORDS and word.key in names.snapshot.photos.folder_words]
        return [Piece(word.start, word.end, "folder", InFolder(word.key), f"Folder: {word.text}") for word in trips]
    is_plain_syntax = all(  # "not cats or dogs" is no syntax, but English for neither
        item.key in OPERATORS and item.text != "not" if isinstance(item, Word) else item.kind == "tag" for item in items
    )
    return pieces if is_plain_syntax else _with_choices_joined(pieces, names)


def _items(words: Sequence[Word], names: Names) -> Iterator[Item]:
    index, before, corrections = 0, "", MAX_CORRECTIONS
    while index < len(words):
        word, following = words[index], words[index + 1 : index + MAX_NAME_WORDS]
        if word.key == "can" and following and following[0].key in ("you", "i"):
            word = replace(word, text="could")
        found, phrase = names.longest([word, *following], before), read_phrase(words[index:], words[:index], names)
        if phrase and (not found or found[1] < phrase[1] or word.key == "outside"):  # the owner's names come first
            yield from phrase[0]
            index, before = index + phrase[1], "in" if word.key == "outside" else ""
            continue
        if not found and word.key in PRAISE and following and following[0].key in ASKING_WORDS:
            word = replace(word, text=following[0].text)  # "best photos" describes no picture
        if not found and word.key not in NOT_NAMES and (corrections := corrections - 1) >= 0:
            right = names.corrected(word)
            if right and (found := names.longest([replace(word, text=right), *following], before)):
                found = replace(found[0], corrected=word.text, alternatives=(looks_like(word.text),)), found[1]
        yield found[0] if found else word
        index += found[1] if found else 1
        before = words[index - 1].key


def _clauses(items: list[Item], query: str, names: Names, is_negated: bool) -> Iterator[list[Item]]:
    """A clause is one operator, one filter, or else the words and tags between those."""
    clause: list[Item] = []
    for index, item in enumerate(items):
        is_operator = isinstance(item, Word) and item.key in {"or", *NEGATIONS}
        is_content = isinstance(item, Piece) or item.key not in JOINING_WORDS | ASKING_WORDS
        ends_negation = is_negated and _ends_negation(clause, item, is_content)
        is_negated_name = is_negated and (ends_negation or not _content(clause))
        stands_alone = is_operator or (isinstance(item, Piece) and (is_negated_name or _is_filter(item, names)))
        has_comma = bool(clause) and "," in query[clause[-1].end : item.start]
        if has_comma and not is_negated:  # it ends a clause beside a list of names, and not inside a sentence
            next_comma = f"{query},".index(",", item.end)
            up_to_next = [one for one in items[index:] if one.start < next_comma]
            has_comma = any(all(isinstance(one, Piece) for one in side) for side in (clause, up_to_next))
        if clause and (stands_alone or has_comma or ends_negation):
            is_negated &= not _content(clause)
            yield clause
            clause = []
        if stands_alone:
            is_negated = isinstance(item, Word) and item.key != "or"
            yield [item]
        else:
            clause.append(item)
    yield clause


def _ends_negation(clause: list[Item], item: Item, is_content: bool) -> bool:
    """It covers all of "red cars" and of "sitting on a sofa", but only the start of "crowds on the beach"."""
    if not (content := _content(clause)):
        return False
    first, last = content[0], content[-1]
    is_complete = isinstance(last, Piece) or (last.key.endswith("s") and not last.key.endswith("ss"))
    is_action = isinstance(first, Word) and first.key.endswith("ing")
    if is_content:
        return is_complete and isinstance(item, Piece)
    return is_complete or not is_action


def _is_filter(piece: Piece, names: Names) -> bool:
    """What no description could stand for: a date, a place, a file, a person or a tag of the owner's."""
    if piece.kind in ("folder", "album"):  # one word, such as "home", may as well be part of a sentence
        return " " in piece.label.partition(": ")[2]
    if piece.kind != "tag" or not piece.term:
        return True
    if not isinstance(piece.term, HasTag):
        return False
    tag, snapshot = piece.term.tag, names.snapshot
    return tag in snapshot.tags.own or (tag < 0 and tag_key(piece.label) in map(tag_key, snapshot.photos.people))


def _content(clause: list[Item]) -> list[Item]:
    """Once a description has begun, "a photo" is part of it."""
    content: list[Item] = []
    for before, item in zip([None, *clause], clause, strict=False):
        is_a_thing = bool(content) and isinstance(before, Word) and before.key in ARTICLES
        if isinstance(item, Piece) or item.key not in JOINING_WORDS | (TRIP_WORDS if is_a_thing else ASKING_WORDS):
            content.append(item)
    return content


def _pieces(clause: list[Item], query: str, names: Names) -> list[Piece]:
    if len(clause) == 1 and isinstance(word := clause[0], Word) and word.key in {"or", *NEGATIONS}:
        return [Piece(word.start, word.end, "_OR" if word.key == "or" else "_NOT")]
    if not (content := [item for item in _content(clause) if isinstance(item, Piece) or item.key]):
        return []
    start, end = content[0].start, content[-1].end
    inside = [item for item in clause if start <= item.start < end]
    text = query[start:end]
    for item in reversed(inside):
        if isinstance(item, Piece) and item.corrected:
            text = text[: item.start - start] + item.label + text[item.end - start :]
    named = [item for item in content if isinstance(item, Piece)]
    if len(named) < len(content):
        return [_description(start, end, text, names, " ".join(filter(None, (piece.corrected for piece in named))))]
    is_sentence = any(isinstance(item, Word) and item.key not in ("and", "&", "+") for item in inside)
    if not is_sentence or any(piece.kind != "tag" for piece in named):
        return named
    tags = AllOf(tuple(piece.term for piece in named if piece.term))
    label = " and ".join(piece.label for piece in named)
    return [Piece(start, end, "tag", AnyOf((tags, Described(text, SENTENCE_MARGIN))), label, (looks_like(text),))]


def _description(start: int, end: int, text: str, names: Names, corrected: str) -> Piece:
    snapshot, as_words = names.snapshot, looks_like(text)
    folder = InFolder(text)
    if 0 < len(folder.folders(snapshot.photos)) < len(snapshot.photos.folders):
        return Piece(start, end, "folder", folder, f"Folder: {text}", (as_words,))
    if len(key := place_key(text)) > 2 and key in snapshot.photos.world_places and key not in ORDINARY_NAMES:
        place = names.place(text, start, end)  # where no photo was taken
        assert place.term
        return replace(place, term=AnyOf((place.term, InCaption(text))), alternatives=(as_words,))
    if snapshot.model and snapshot.model.vocabulary:
        prior = Description.of(text, snapshot.model, snapshot).prior
        words, rows = vocabulary_words(), (prior.vocabulary == prior.tags[0]).all(axis=1).nonzero()[0]
        if len(rows) and len(words) == len(prior.vocabulary) and (tags := snapshot.tags.meanings(words[rows[0]])):
            return Piece(start, end, "tag", HasTag(tags[0]), snapshot.tags.names[tags[0]], (as_words,))  # a translation
    return Piece(start, end, "description", Described(text), as_words[0], corrected=corrected)


def _with_choices_joined(pieces: list[Piece], names: Names) -> list[Piece]:
    """In "cats or dogs in Venice", the choice is between its neighbours. "Venice and Rome" is a choice too."""
    joined: list[Piece] = []
    for piece in pieces:
        has_or = len(joined) > 1 and joined[-1].kind == "_OR"
        other = joined[-1 - has_or] if joined else None
        if (
            other
            and other.term
            and piece.term
            and (are_alike(other, piece) if has_or else _exclude_each_other(other, piece, names))
        ):
            both = AnyOf((other.term, piece.term))
            joined[-1 - has_or :] = [Piece(other.start, piece.end, piece.kind, both, f"{other.label} or {piece.label}")]
        else:
            joined.append(piece)
    return joined


def _exclude_each_other(first: Piece, second: Piece, names: Names) -> bool:
    if first.kind != second.kind or first.kind not in ("place", "date") or not first.term or not second.term:
        return False
    if {type(leaf) for leaf in leaves(first.term)}.isdisjoint(map(type, leaves(second.term))):  # "2018 in summer"
        return False
    return not AllOf((first.term, second.term)).match(names.snapshot)[0].any()
