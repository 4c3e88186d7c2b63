"""The tags of a label file, in the order of its columns, without its photos."""

from pathlib import Path

from tagwell.model import TagwellError
from tagwell.train.data.columns import answer_columns, read_columns
from tagwell.train.data.ids import ID_HEADER
from tagwell.train.data.splits import split_column
from tagwell.train.data.table import read_tables


def tag_columns(path: Path) -> list[str]:
    for table in read_tables(path):
        others = [index for index, heading in enumerate(table.header) if not ID_HEADER.fullmatch(heading)]
        split, _ = split_column(table, others) or (None, None)
        if columns := answer_columns(table, [index for index in others if index != split]):
            return list(read_columns(table, columns, [""] * len(table.row_numbers)).tags)
    raise TagwellError(f"{path.name} has no column for each tag, so their order is unknown. Give them with --tags.")
