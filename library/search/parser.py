"""From what a user typed to a tree of terms. docs/library.md has the syntax."""

import functools
import re
from collections.abc import Iterator

from lark import Lark, Token, Tree, UnexpectedInput

from tagwell.core.errors import QueryError, UnknownWordError
from tagwell.core.tag_names import clean, fold, nearest
from tagwell.library.search.fields import ByCamera, HasName, HasShape, InDates, InFolder, InPlace, InRange
from tagwell.library.search.tag_index import TagIndex
from tagwell.library.search.terms import (
    AllOf,
    AnyOf,
    HasTag,
    LikePhoto,
    LikeText,
    Not,
    Ranking,
    Term,
    leaves,
)

MAX_LENGTH = 1000
MAX_DEPTH = 20
MAX_RANKINGS = 5  # each goes through every photo's embedding
MAX_TAG_WORDS = 12
COMPLETIONS = 8

QUOTES = '"“”„'  # a phone's keyboard curls them
QUOTED = rf"[{QUOTES}](\\.|[^{QUOTES}\\])*[{QUOTES}]"
FIELDS = "tag|year|date|place|folder|name|camera|rating|mp|is|like"
GRAMMAR = rf"""
    ?start: any_of
    ?any_of: all_of (_OR all_of)*
    ?all_of: term (_AND? term)*
    ?term: _NOT term -> without | _OPEN any_of _CLOSE | FIELD | TEXT | WORD

    FIELD.2: /({FIELDS}):\s*({QUOTED}|[^\s(),{QUOTES}]*)/i
    TEXT: /{QUOTED}/
    WORD: /[^\s(),{QUOTES}-][^\s(),{QUOTES}]*/
    _NOT: "-"
    _OPEN: "("
    _CLOSE: ")"
    %declare _OR _AND
    %ignore /[\s,]+/
"""
OPERATORS = {"or": "_OR", "and": "_AND", "not": "_NOT"}


def parse(query: str, tag_index: TagIndex) -> Term:
    if len(query) > MAX_LENGTH:
        raise QueryError(f"A search may have {MAX_LENGTH:,} characters at most.")
    query = clean(query)
    try:
        tokens = list(_with_names_joined(list(_parser().lex(query)), tag_index))
    except UnexpectedInput:
        raise QueryError("A quote is not closed.", (f'{query}"',)) from None
    if not tokens:
        return AllOf(())
    parser = _parser().parse_interactive("")
    try:
        for token in tokens:
            parser.feed_token(token)
        tree = parser.feed_eof()
    except UnexpectedInput:
        kinds = [token.type for token in tokens]
        if kinds.count("_OPEN") != kinds.count("_CLOSE"):
            raise QueryError("The brackets do not pair up.") from None
        raise QueryError(f'Something is missing next to "{token}". OR, AND, "-" and brackets need tags.') from None
    depth = 0
    for token in tokens:
        if (depth := depth + (token.type == "_OPEN") - (token.type == "_CLOSE")) > MAX_DEPTH:
            raise _too_deep()
    term = _term(tree, query, tag_index)
    if sum(isinstance(leaf, Ranking) for leaf in leaves(term)) > MAX_RANKINGS:
        raise QueryError(f"A search may have {MAX_RANKINGS} texts in quotes or photos to resemble at most.")
    return term


def spelling(name: str) -> str:
    """How to ask for a tag, so that nothing in or next to its name is read as anything else."""
    if re.fullmatch(r"\w[\w'&.+/-]*", name) and name.lower() not in OPERATORS:
        return name
    quoted = '"' + re.sub(rf"[{QUOTES}\\]", r"\\\g<0>", name) + '"'
    return quoted if " " in name else f"tag:{quoted}"


def query_for(tag: int, tag_index: TagIndex) -> str:
    """As `spelling`, and so that it finds this tag alone."""
    name = tag_index.names[tag]
    return f"tag:{name}" if spelling(name) == name and tag_index.meanings(name)[1:] else spelling(name)


def completions(query: str, tag_index: TagIndex, counts: dict[int, int]) -> list[tuple[int, str]]:
    """Tags that the last words could be the start of, each with the query that it makes. The most used come first."""
    found: dict[int, str] = {}
    if len(query) > MAX_LENGTH or len(re.findall(f"[{QUOTES}]", query)) % 2:
        return []
    by_use = sorted([*tag_index.folded_keys, *tag_index.aliases.items()], key=lambda item: -counts.get(item[1], 0))
    for word in list(re.finditer(r"(?<![^\s(,-])[^\s(),-]", query))[-4:]:
        if begun := fold(query[word.start() :]):
            for key, tag in by_use:
                if f" {begun}{' ' * query.endswith(' ')}" in f" {key}":
                    found.setdefault(tag, f"{query[: word.start()]}{query_for(tag, tag_index)}")
    return list(found.items())[:COMPLETIONS]


@functools.cache
def _parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr", lexer="basic")


def _with_names_joined(tokens: list[Token], tag_index: TagIndex) -> Iterator[Token]:
    """Words that make up a tag's name become one, the longest first: "black and white" holds no operator."""
    start = 0
    while start < len(tokens):
        token, end = tokens[start], start + 1
        if token.type == "WORD":
            while end < min(len(tokens), start + MAX_TAG_WORDS) and tokens[end].type == "WORD":
                end += 1
            while end > start + 1 and not tag_index.meanings(" ".join(tokens[start:end])):
                end -= 1
            name = " ".join(tokens[start:end])
            token = Token.new_borrow_pos(OPERATORS.get(name.lower(), "WORD"), name, token)
        yield token
        start = end


def _term(node: Tree[Token] | Token, query: str, tag_index: TagIndex, negations: int = 0) -> Term:
    if isinstance(node, Tree):
        if (negations := negations + (node.data == "without")) > MAX_DEPTH:
            raise _too_deep()
        parts = tuple(_term(child, query, tag_index, negations) for child in node.children)
        return Not(*parts) if node.data == "without" else AnyOf(parts) if node.data == "any_of" else AllOf(parts)
    field, _, value = node.partition(":") if node.type == "FIELD" else (node.type, "", node)
    if (value := value.strip()) and value[0] in QUOTES:
        value = re.sub(r"\\(.)" if field.lower() != "folder" else rf"\\([{QUOTES}\\])", r"\1", value[1:-1]).strip()
    if not value:
        raise QueryError("There is nothing between the quotes." if field == "TEXT" else f"Nothing follows {field}:")
    match field.lower():
        case "text":
            return HasTag(tag) if " " in value and (tag := tag_index.find(value)) else LikeText(value)
        case "folder":
            return InFolder(value)
        case "like":
            return LikePhoto(value)
        case "year":
            if not re.fullmatch(r"\d{4}(-\d{4}|\.\.(\d{4})?)?|\.\.\d{4}", value):
                raise QueryError(f'"{value}" is not a year. Write year:2018, or year:2018..2020.')
            return InDates.parse(value)
        case "date":
            return InDates.parse(value)
        case "place":
            return InPlace(value)
        case "name":
            return HasName(value)
        case "camera":
            return ByCamera(value)
        case "rating":
            return InRange.parse("rating", value)
        case "mp":
            return InRange.parse("mp", value)
        case "is":
            return HasShape.parse(value)
    if field.lower() == "tag" and (tag := tag_index.find(value)):
        return HasTag(tag)
    if tags := tag_index.meanings(value):
        return AnyOf(tuple(map(HasTag, tags))) if tags[1:] else HasTag(*tags)
    raise _unknown(value, node, query, tag_index)


def _unknown(name: str, token: Token, query: str, tag_index: TagIndex) -> QueryError:
    before, after = query[: token.start_pos], query[token.end_pos :]
    options = [(name, before, after)]
    if neighbour := re.search(r"(\w+) $", before):  # the slip may be in one word of a longer name
        options.insert(0, (f"{neighbour[1]} {name}", before[: neighbour.start()], after))
    if neighbour := re.match(r" (\w+)", after):
        options.insert(0, (f"{name} {neighbour[1]}", before, after[neighbour.end() :]))
    as_text = '"' + re.sub(rf"[{QUOTES}\\]", "", query) + '"'
    for text, left, right in options:
        if near := nearest(text, tag_index.names_by_key, 0.7 if text == name else 0.87):
            return QueryError(
                f'No tag is called "{text}". Did you mean {near}?', (left + spelling(near) + right, as_text)
            )
    return UnknownWordError(f'No tag is called "{name}". To search by any words, put them in quotes.', (as_text,))


def _too_deep() -> QueryError:
    return QueryError(f"A search may be nested {MAX_DEPTH} deep at most.")
