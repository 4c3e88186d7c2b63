"""The tags of a label file, in the order of its columns, without its photos."""

import re
from collections import Counter
from pathlib import Path

from tagwell.model import TagwellError
from tagwell.model.textfile import read_text
from tagwell.model.words.tagfile import check_tag_count, tidy
from tagwell.train.data.columns import answer_columns, read_columns
from tagwell.train.data.ids import ID_HEADER
from tagwell.train.data.splits import split_column
from tagwell.train.data.table import read_tables


def listed_names(text: str, origin: str) -> list[str]:
    """One a line, or else between commas or semicolons. A colon is part of a name here."""
    names = [name for name in map(tidy, re.split("\n" if "\n" in text.strip() else "[,;\t]", text)) if name]
    check_tag_count(len(names), origin)
    if twice := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise TagwellError(f'{origin}: "{twice[0]}" is there twice. Each output needs a name of its own.')
    return names


def tag_columns(path: Path) -> list[str]:
    """It also takes a header with no rows, or a list with a name on each line."""
    if path.suffix.lower() in (".txt", ".csv"):
        text = "\n".join(read_text(path).strip().splitlines())
        if "\n" not in text:
            return [name for name in listed_names(text, path.name) if not ID_HEADER.fullmatch(name)]
        if path.suffix.lower() == ".txt" and not re.search(r"(?m)[,;\t ]-?[01]\s*$", text):
            return listed_names(text, path.name)
    for table in read_tables(path):
        others = [index for index, heading in enumerate(table.header) if not ID_HEADER.fullmatch(heading)]
        split, _ = split_column(table, others) or (None, None)
        if columns := answer_columns(table, [index for index in others if index != split]):
            return list(read_columns(table, columns, [""] * len(table.row_numbers)).tags)
    raise TagwellError(f"{path.name} has no column for each tag, so their order is unknown. Give them with --tags.")
