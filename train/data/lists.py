"""The layouts that name tags in cells: a list for each photo, or a row for each photo and tag."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from tagwell.model import TagwellError
from tagwell.model.words.tagfile import check_tag_count, tidy
from tagwell.train.data.dataset import YES, Labels, Problem, sample
from tagwell.train.data.table import Table

CLASS_HEADER = re.compile(r"(class|label|category|breed|species|genre|type)([ _-]?name)?", re.IGNORECASE)
TAGS_HEADER = re.compile(
    r"(tags?|labels?|keywords?|attributes?|genres?|class(es)?|category|categories|breed|species)([ _-]?(names?|\d+))?",
    re.IGNORECASE,
)
SEPARATORS = {",": "commas", ";": "semicolons", "|": "bars", "\n": "line breaks"}
_QUOTED = r"""'[^'\\]*'|"[^"\\]*\""""
PLAIN_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s*,\s*)*(?:(?:{_QUOTED})\s*)?\]")


def python_list(cell: str) -> tuple[list[str], bool]:
    """Its items, and whether it parses. If it does not, they are what stands between its commas."""
    if not cell or PLAIN_LIST.fullmatch(cell):
        return [item[1:-1] for item in re.findall(_QUOTED, cell)], True
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        if isinstance(items := ast.literal_eval(cell), list):
            return [str(item) for item in items], True
    return [
        item.strip("'\" \N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}")
        for item in cell.strip("[]").split(",")
    ], False


def holds_python_lists(cells: Sequence[str]) -> bool:
    return sum(cell.startswith("[") for cell in cells) > sum(map(bool, cells)) / 2


def from_names(rows: Sequence[Sequence[str]], origin: str) -> tuple[tuple[str, ...], np.ndarray]:
    """The tags in name order, each in its most frequent spelling, and the labels. A tag that is not listed is a no."""
    spellings = Counter(name for row in rows for name in row)
    tags = {_key(name): tidy(name) for name, _ in reversed(spellings.most_common()) if _key(name)}
    check_tag_count(len(tags), origin)
    column_of = {key: column for column, key in enumerate(sorted(tags))}
    columns = {name: column_of[_key(name)] for name in spellings if _key(name)}
    labels = np.zeros((len(rows), len(tags)), np.int8)
    for row, names in enumerate(rows):
        labels[row, [columns[name] for name in names if name in columns]] = YES
    return tuple(tags[key] for key in column_of), labels


def _key(name: str) -> str:
    return tidy(unicodedata.normalize("NFKC", name)).casefold().rstrip(".")


def read_lists(table: Table, columns: list[int], ids: Sequence[str], single_label: bool | None) -> Labels:
    if len(columns) > 1:  # "Tag 1", "Tag 2"
        rows = list(zip(*(table.columns[index] for index in columns), strict=True))
        return Labels(*from_names(rows, table.name), "a tag in each of several columns")
    header, cells = table.header[columns[0]], table.columns[columns[0]]
    if holds_python_lists(cells):
        parsed = {cell: python_list(cell)[0] for cell in set(cells)}
        problems = unparsed(table, columns[0], "What stands between their commas is used.")
        return Labels(
            *from_names([parsed[cell] for cell in cells], table.name), "a Python list of tags", problems=problems
        )

    # A photo that stands in several rows, each with another cell, has a tag in each.
    has_row_for_each_tag = len(set(zip(ids, cells, strict=True))) > 1.05 * len(set(ids))
    separator = None if has_row_for_each_tag or single_label else _separator(table, header, cells, single_label)
    if separator:
        between = SEPARATORS.get(separator, "spaces")
        return Labels(*from_names([cell.split(separator) for cell in cells], table.name), f"tags between {between}")
    names_classes = all(cells) and bool(CLASS_HEADER.fullmatch(header) or not header)
    tags, labels = from_names([[cell] for cell in cells], table.name)
    return Labels(tags, labels, "a row for each photo and tag", "a class" if names_classes else "a tag")


def unparsed(table: Table, column: int, outcome: str) -> tuple[Problem, ...]:
    cells = table.columns[column]
    broken = {cell for cell in set(cells) if not PLAIN_LIST.fullmatch(cell) and not python_list(cell)[1]}
    rows = [table.row_numbers[row] for row, cell in enumerate(cells) if cell in broken]
    what = f"{len(rows)} {table.header[column]} cells do not parse as lists"
    text = f"{table.name}: {what} (rows {sample(rows, 50)}). {outcome}"
    return (Problem("Odd cells", text),) if rows else ()


def _separator(table: Table, header: str, cells: Sequence[str], single_label: bool | None) -> str | None:
    first_rows = {mark: next((row for row, cell in enumerate(cells) if mark in cell), None) for mark in SEPARATORS}
    used = {mark: row for mark, row in first_rows.items() if row is not None}
    if len(used) > 1:
        both = " and ".join(f"{SEPARATORS[mark]} (row {table.row_numbers[row]})" for mark, row in used.items())
        raise TagwellError(f"{table.name}: the tags have {both}, and either could part them. Use one of them alone.")
    if used:
        return next(iter(used))

    phrases = Counter(tuple(cell.casefold().split()) for cell in cells)
    long = {words: count for words, count in phrases.items() if len(words) > 1}
    if not long:
        return None
    # Tags mix freely, and some stand alone. The words of a name such as "golden retriever" stay together.
    uses = Counter(word for words in phrases for word in set(words))
    mixing = sum(count for words, count in long.items() if all(uses[word] > 1 for word in words)) / sum(long.values())
    some_stand_alone = any((word,) in phrases for words in long for word in words)
    if single_label is False or (mixing >= 0.8 and some_stand_alone):
        return " "
    if all(uses[word] == 1 for words in long for word in words) or (mixing <= 0.5 and CLASS_HEADER.fullmatch(header)):
        return None
    row = next(row for row, cell in enumerate(cells) if len(cell.split()) > 1)
    raise TagwellError(
        f'{table.place(row)}: "{cells[row]}" could be one tag or several. Give --multi-label if spaces part the tags, '
        "or --single-label if each cell is one name."
    )
