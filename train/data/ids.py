"""Which table and which column name the photos, and where the header really is."""

import re
from collections.abc import Callable, Sequence

from tagwell.model import TagwellError
from tagwell.model.folders import has_photo_suffix
from tagwell.train.data.columns import ANSWERS, spelling
from tagwell.train.data.lists import TAGS_HEADER
from tagwell.train.data.locate import Locator
from tagwell.train.data.table import SAMPLE_ROWS, Table

ID_HEADER = re.compile(
    r"(?=.)(image|img|photo|picture|file)?[ _-]?(file|path|name)?[ _-]?(name|path|id)?", re.IGNORECASE
)


def find_ids(tables: list[Table], locator: Locator) -> tuple[Table, int]:
    """The table, under its true header, and its id column."""
    with_photos = [table for table in tables if any(_photos_named(column, locator) for column in table.columns)]
    if len(with_photos) > 1:
        first, second, *_ = with_photos
        raise TagwellError(f"Both {first.name} and {second.name} name photos. Save the right one alone.")
    table = (with_photos or tables)[0]
    column = _id_column(table, locator)

    for row, cell in enumerate(table.columns[column][:-1][:3]):
        if locator.find(cell):
            break
        if ID_HEADER.fullmatch(cell):  # what stood above it was a title, or headings for groups of columns
            return table.with_header_at(row), column
    heading = table.header[column]
    if heading and not ID_HEADER.fullmatch(heading):
        recurs = any(name and name in cells for name, cells in zip(table.header, table.columns, strict=True))
        if recurs or has_photo_suffix(heading) or locator.find(heading):
            return table.without_header(), column
    return table, column


def _photos_named(column: Sequence[str], locator: Locator) -> list[str | None]:
    """For its first rows. Empty if it names none."""
    photo_of = {cell: next(iter(locator.find(cell)), None) for cell in set(column[:SAMPLE_ROWS]) if cell}
    return [photo_of.get(cell) for cell in column[:SAMPLE_ROWS]] if any(photo_of.values()) else []


def _id_column(table: Table, locator: Locator) -> int:
    """Where photos are called 1.jpg and 2.jpg, row numbers and class numbers seem to name them too."""
    named = [_photos_named(column, locator) for column in table.columns]
    counts = [len(set(photos) - {None}) for photos in named]
    candidates = [index for index, count in enumerate(counts) if count >= 0.5 * max(counts)]
    signs: list[Callable[[int], object]] = [
        lambda index: any(map(has_photo_suffix, table.columns[index][:SAMPLE_ROWS])),
        lambda index: ID_HEADER.fullmatch(table.header[index]) and table.header[index].lower() != "id",
        lambda index: not TAGS_HEADER.fullmatch(table.header[index]),
        lambda index: not all(spelling(cell) in ANSWERS for cell in table.columns[index][:SAMPLE_ROWS]),
        lambda index: table.header[index],
    ]
    for sign in signs:
        candidates = list(filter(sign, candidates)) or candidates
    first, *others = candidates
    if other := next((index for index in others if named[index] != named[first]), None):
        raise TagwellError(
            f'{table.name}: its columns "{table.header[first]}" and "{table.header[other]}" name different photos. '
            "Call the right one File."
        )
    return first
