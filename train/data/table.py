"""A table as a spreadsheet saves it: a header, and rows of trimmed text under it."""

import csv
import io
import itertools
import statistics
import sys
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from tagwell.model import TagwellError
from tagwell.model.spreadsheet import from_text_cell
from tagwell.model.textfile import read_text
from tagwell.model.words.tagfile import tidy

SEPARATORS = "\t;,|"
SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    columns: list[tuple[str, ...]]
    row_numbers: list[int]  # as a spreadsheet shows them
    header_row: int

    def place(self, row: int) -> str:
        return f"{self.name}, row {self.row_numbers[row]}"

    def with_header_at(self, row: int) -> "Table":
        header, columns = [tidy(column[row]) for column in self.columns], [column[row + 1 :] for column in self.columns]
        return Table(self.name, header, columns, self.row_numbers[row + 1 :], self.row_numbers[row])

    def without_header(self) -> "Table":
        """For a file whose first row turns out to be data."""
        columns = [(first, *rest) for first, rest in zip(self.header, self.columns, strict=True)]
        return replace(
            self, header=[""] * len(columns), columns=columns, row_numbers=[self.header_row, *self.row_numbers]
        )


def read_tables(path: Path) -> list[Table]:
    """A workbook gives one for each sheet that holds a table."""
    if zipfile.is_zipfile(path) or path.suffix.lower() == ".xls":
        return _sheets(path)
    text = read_text(path)
    try:
        regularity, separator = max((_regularity(text, separator), separator) for separator in SEPARATORS)
        rows = _whole_rows(path.name, text, separator, regularity[1]) if regularity[0] > 1 else _spaced(text)
        return [_under_header(path.name, rows)]
    except csv.Error as error:
        raise TagwellError(
            f"{path.name} cannot be read as CSV: {error}. Look for a quote that is not closed."
        ) from None


def _sheets(path: Path) -> list[Table]:
    def text(cell: object) -> str:
        return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in names
            }
    except CalamineError as error:
        raise TagwellError(f"{path.name} cannot be read as a workbook: {error}. Save it as xlsx or CSV.") from None
    filled = {
        name: rows for name, rows in sheets.items() if sum(sum(cell != "" for cell in row) > 1 for row in rows) > 1
    }
    if not filled:
        raise TagwellError(f"{path.name} has no sheet with a table in it.")
    return [
        _under_header(
            f'{path.name}, sheet "{name}"' if len(filled) > 1 else path.name, (map(text, row) for row in rows)
        )
        for name, rows in filled.items()
    ]


def _reader(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _whole_rows(name: str, text: str, separator: str, width: int) -> Iterator[list[str]]:
    """A quote that is never closed would silently make one cell of the rows below it."""
    for number, row in enumerate(_reader(text, separator), start=1):
        if any(line.count(separator) >= width - 1 for line in "".join(row).splitlines()[1:]):
            raise TagwellError(f"{name}, row {number} has a quote that is not closed, and swallows the rows below it.")
        yield row


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many rows this separator cuts into the same number of cells, and that number."""
    rows = itertools.islice(_reader(text[:100_000], separator), SAMPLE_ROWS)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _spaced(text: str) -> list[list[str]]:
    """CelebA's text files: a count, a header that does not name the id column, and cells between spaces."""
    rows = [line.split() for line in text.splitlines()]
    for first, second in itertools.islice(itertools.pairwise(row for row in rows if len(row) > 1), 1):
        if len(second) == len(first) + 1:
            first.insert(0, "id")
    return rows


def _under_header(name: str, lines: Iterable[Iterable[str]]) -> Table:
    trimmed = (list(map(sys.intern, map(str.strip, line))) for line in lines)
    rows = [(number, row) for number, row in enumerate(trimmed, start=1) if any(row)]
    if len(rows) < 2:
        raise TagwellError(f"{name} has no rows of labels. It needs a header, and a row for each photo.")
    start = _header_index([row for _, row in rows[:SAMPLE_ROWS]])
    header_row, header = rows[start]
    body = [(number, row) for number, row in rows[start + 1 :] if row != header]
    if not body:
        raise TagwellError(f"{name} has no rows of labels under its header.")
    for number, row in body:
        if any(row[len(header) :]):
            raise TagwellError(
                f"{name}, row {number} has {_reach(row)} cells, and the header has {len(header)}. "
                "Put quotes around a cell that holds the separator."
            )
    columns = list(itertools.zip_longest(header, *(row for _, row in body), fillvalue=""))[: len(header)]
    names = [tidy(from_text_cell(cell)) for cell in header]
    return Table(name, names, [column[1:] for column in columns], [number for number, _ in body], header_row)


def _header_index(rows: list[list[str]]) -> int:
    """A title has fewer cells than the header, which has as many as nearly any row below it."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = statistics.median_high(filled)
    for index, row in enumerate(rows[:10]):
        unnamed = not row[0]  # pandas and R write row numbers under an empty heading
        if filled[index] > 1 and filled[index] + unnamed >= max(usual, *filled[index + 1 : index + 2], 0):
            return index
    return next((index for index, count in enumerate(filled) if count > 1), 0)


def _reach(row: list[str]) -> int:
    return max(index for index, cell in enumerate(row, start=1) if cell)
