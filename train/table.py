"""A table as a spreadsheet saves it: a header, and rows of trimmed text under it."""

import csv
import io
import itertools
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tagwell.model import TagwellError
from tagwell.model.textfile import from_text_cell, read_text
from tagwell.model.words.tagfile import tidy

SEPARATORS = "\t;,|"
SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    columns: list[tuple[str, ...]]
    row_numbers: list[int]  # as a spreadsheet shows them

    def place(self, row: int) -> str:
        return f"{self.name}, row {self.row_numbers[row]}"


def read_table(path: Path) -> Table:
    text = read_text(path)
    try:
        separator = max(SEPARATORS, key=lambda separator: _regularity(text, separator))
        rows = [(n, [cell.strip() for cell in row]) for n, row in enumerate(_reader(text, separator), start=1)]
    except csv.Error as error:
        raise TagwellError(
            f"{path.name} cannot be read as CSV: {error}. Look for a quote that is not closed."
        ) from None
    return _under_header(path.name, [(number, row) for number, row in rows if any(row)])


def _reader(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many rows this separator cuts into the same number of cells, and that number."""
    rows = itertools.islice(_reader(text[:100_000], separator), SAMPLE_ROWS)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _under_header(name: str, rows: list[tuple[int, list[str]]]) -> Table:
    if len(rows) < 2:
        raise TagwellError(f"{name} has no rows of labels. It needs a header, and a row for each photo.")
    # A title stops short of the columns that the rows below it fill.
    usual_reach = statistics.median_low(_reach(row) for _, row in rows[:SAMPLE_ROWS])
    start = next(
        (index for index, (_, row) in enumerate(rows) if _reach(row) >= usual_reach and sum(map(bool, row)) > 1), 0
    )
    header = rows[start][1]
    body = [(number, row) for number, row in rows[start + 1 :] if row != header]
    if not body:
        raise TagwellError(f"{name} has no rows of labels under its header.")
    for number, row in body:
        if any(row[len(header) :]):
            raise TagwellError(
                f"{name}, row {number} has {_reach(row)} cells, and the header has {len(header)}. "
                "Put quotes around a cell that holds the separator."
            )
    columns = itertools.zip_longest(header, *(row[: len(header)] for _, row in body), fillvalue="")
    return Table(
        name, [tidy(from_text_cell(cell)) for cell in header], [column[1:] for column in columns], [n for n, _ in body]
    )


def _reach(row: list[str]) -> int:
    return max(index for index, cell in enumerate(row, start=1) if cell)
