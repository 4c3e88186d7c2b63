"""From what a user typed to a tree of terms. docs/library.md has the syntax.

Fields, quotes, brackets and minus signs are read here, and the plain words between them by `sentences`.
"""

import itertools
import re
from collections.abc import Iterator
from datetime import date

from tagwell.core.errors import QueryError
from tagwell.core.tag_names import clean, nearest
from tagwell.library.search.album_index import AlbumIndex
from tagwell.library.search.english import FAVOURITES, NEGATIONS, OPERATORS
from tagwell.library.search.fields import (
    ByCamera,
    HasName,
    HasShape,
    InAlbum,
    InCaption,
    InDates,
    InFolder,
    InPlace,
    InRange,
    IsBlurry,
    IsDuplicate,
    IsFavourite,
)
from tagwell.library.search.names import Names, Word
from tagwell.library.search.pieces import QUOTES, Piece, Reading, field_query, looks_like, quoted, readings
from tagwell.library.search.sentences import read_words
from tagwell.library.search.snapshot import Snapshot
from tagwell.library.search.tag_index import TagIndex
from tagwell.library.search.terms import AllOf, AnyOf, Described, HasTag, LikePhoto, Not, Ranking, Term, leaves

MAX_LENGTH = 1000
MAX_DEPTH = 20
STATES: dict[str, Term] = {"blurry": IsBlurry(), "duplicate": IsDuplicate()}
MAX_RANKINGS = 5  # each goes through every photo's embedding

QUOTED = rf"[{QUOTES}](?P<inside>(?:\\.|[^{QUOTES}\\])*)\\?(?:[{QUOTES}]|$)"  # one that is not closed runs to the end
FIELDS = "tag|year|date|place|folder|album|name|caption|camera|rating|mp|is|like"
WORD = rf"[^\s(),{QUOTES}-][^\s(),{QUOTES}]*|(?<=\S\s)--?(?=\s)"  # a dash between spaces is punctuation, and no minus
TOKEN = re.compile(
    rf"(?:(?P<field>{FIELDS}):\s*)?(?:{QUOTED}|(?(field)(?P<value>[^\s(),{QUOTES}]*)|(?P<word>{WORD})))"
    r"|(?P<sign>[()]|-(?!\s*$))",
    re.IGNORECASE,
)


def parse(query: str, snapshot: Snapshot, is_lenient: bool = False) -> tuple[Term, list[Reading]]:
    """Only a broken field is an error. An operator or a bracket with nothing to work on is passed over."""
    if len(query) > MAX_LENGTH:
        raise QueryError(f"A search may have {MAX_LENGTH:,} characters at most.")
    pieces = list(
        _pieces(query := _with_albums_quoted(clean(query), snapshot), Names(snapshot, date.today(), is_lenient))
    )
    term = _any_of(iter(pieces), 0) or AllOf(())
    if sum(isinstance(leaf, Ranking | Described) for leaf in leaves(term)) > MAX_RANKINGS:
        raise QueryError(f"A search may have {MAX_RANKINGS} descriptions or photos to resemble at most.")
    return term, readings(query, pieces)


def spelling(name: str) -> str:
    """How to ask for a tag, so that nothing in or next to its name is read as anything else."""
    if re.fullmatch(r"\w[\w'&.+/-]*", name) and name.lower() not in OPERATORS | NEGATIONS:
        return name
    return quoted(name) if " " in name else f"tag:{quoted(name)}"


def query_for(tag: int, snapshot: Snapshot, is_lenient: bool = True) -> str:
    """As `spelling`, and so that it finds this tag alone, also where its name is a place's or another tag's.

    With `is_lenient`, that holds for a search's second reading too.
    """
    if (text := spelling(name := snapshot.tags.names[tag])) != name:
        return text
    found = Names(snapshot, date.today(), is_lenient).longest([Word(name, 0, 0)], "")
    return name if found and found[0].term == HasTag(tag) else f"tag:{name}"


def _with_albums_quoted(query: str, snapshot: Snapshot) -> str:
    """A shell takes the quotes out of album:"Coffee table"."""
    names = sorted((album.name for album in snapshot.albums.albums.values() if not album.name.isalnum()), key=len)
    pattern = rf"{QUOTED}|\balbum:\s*(?P<name>{'|'.join(map(re.escape, reversed(names)))})(?![^\s),])"
    return re.sub(
        pattern, lambda found: f"album:{quoted(found['name'])}" if found["name"] else found[0], query, flags=re.I
    )


def _pieces(query: str, names: Names) -> Iterator[Piece]:
    is_negated = False
    for are_words, run in itertools.groupby(TOKEN.finditer(query), lambda token: bool(token["word"])):
        if are_words:
            yield from read_words([Word(token[0], *token.span()) for token in run], query, names, is_negated)
            continue
        for token in run:
            is_negated = token["sign"] == "-"
            if token["sign"]:
                yield Piece(*token.span(), "_NOT" if is_negated else "_OPEN" if token["sign"] == "(" else "_CLOSE")
            elif piece := _explicit(token, names.snapshot):
                yield piece


def _any_of(pieces: Iterator[Piece], depth: int) -> Term | None:
    """Up to the closing bracket. OR binds last."""
    choices: list[list[Term]] = [[]]
    negations = 0
    for piece in pieces:
        if piece.kind == "_CLOSE" and depth:
            break
        if piece.kind == "_OR":
            choices.append([])
        if max(negations := negations + (piece.kind == "_NOT"), depth) > MAX_DEPTH:
            raise QueryError(f"A search may be nested {MAX_DEPTH} deep at most.")
        if term := _any_of(pieces, depth + 1) if piece.kind == "_OPEN" else piece.term:
            choices[-1].append(Not(term) if negations % 2 else term)
        negations *= piece.kind == "_NOT"
    terms = [AllOf(tuple(parts)) if parts[1:] else parts[0] for parts in choices if parts]
    return AnyOf(tuple(terms)) if terms[1:] else next(iter(terms), None)


def _explicit(token: re.Match[str], snapshot: Snapshot) -> Piece | None:
    """A field, or a text in quotes."""
    field, value = (token["field"] or "").lower(), token["value"] or ""
    if token["inside"]:
        value = re.sub(r"\\(.)" if field != "folder" else rf"\\([{QUOTES}\\])", r"\1", token["inside"]).strip()
    if field and not value:
        raise QueryError(f"Nothing follows {token['field']}:")
    if not value:
        return None
    if field == "tag" or (not field and " " in value and snapshot.tags.find(value)):
        tag = snapshot.tags.find(value) or next(iter(snapshot.tags.meanings(value)), None)
        if not tag:
            raise _unknown_tag(value, token, snapshot.tags)
        return Piece(*token.span(), "tag", HasTag(tag), snapshot.tags.names[tag])
    if not field:
        if not (snapshot.model and snapshot.model.vocabulary) and not InCaption(value).photos(snapshot.photos):
            raise QueryError(
                "Searching by words needs a backbone with a text encoder, and this library's has none. "
                "Search by tags, or index it with --built-in."
            )
        return Piece(*token.span(), "description", Described(value, is_quoted=True), looks_like(value)[0])
    if field == "album":
        if not (album := snapshot.albums.find(value)):
            raise _unknown_album(value, token, snapshot.albums)
        return Piece(*token.span(), "field", InAlbum(album.id), f"Album: {album.name}")
    if field == "is" and value.lower() in FAVOURITES:
        return Piece(*token.span(), "field", IsFavourite(), "Favourites")
    label = f"Like {LikePhoto(value).name(snapshot)}" if field == "like" else f"{field.capitalize()}: {value}"
    return Piece(*token.span(), "field", _field(field, value), label)


def _field(field: str, value: str) -> Term:
    match field:
        case "year" if not re.fullmatch(r"\d{4}(-\d{4}|\.\.(\d{4})?)?|\.\.\d{4}", value):
            raise QueryError(f'"{value}" is not a year. Write year:2018, or year:2018..2020.')
        case "year" | "date":
            return InDates.parse(value)
        case "rating":
            return InRange.parse("rating", value)
        case "mp":
            return InRange.parse("mp", value)
        case "is":
            return STATES[value.lower()] if value.lower() in STATES else HasShape.parse(value)
        case "place":
            return InPlace(value)
        case "folder":
            return InFolder(value)
        case "name":
            return HasName(value)
        case "caption":
            return InCaption(value)
        case "camera":
            return ByCamera(value)
    return LikePhoto(value)


def _unknown_album(name: str, token: re.Match[str], album_index: AlbumIndex) -> QueryError:
    if not (near := album_index.nearest_name(name, 0.5)):
        return QueryError(f'No album is called "{name}".')
    mended = token.string[: token.start()] + field_query("album", near) + token.string[token.end() :]
    return QueryError(f'No album is called "{name}". Did you mean "{near}"?', (mended,))


def _unknown_tag(name: str, token: re.Match[str], tag_index: TagIndex) -> QueryError:
    before, after = token.string[: token.start()], token.string[token.end() :]
    if near := nearest(name, tag_index.names_by_key):
        return QueryError(f'No tag is called "{name}". Did you mean {near}?', (before + spelling(near) + after,))
    return QueryError(f'No tag is called "{name}". Leave out "tag:" to search by any words.', (before + name + after,))
