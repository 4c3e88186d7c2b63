"""Reading a label file that has an id column and a column for each tag."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from tagwell.model import TagwellError
from tagwell.model.words.tagfile import check_tag_count
from tagwell.train.dataset import NO, UNKNOWN, YES, Dataset, Example
from tagwell.train.locate import Locator
from tagwell.train.table import SAMPLE_ROWS, Table, read_table

ANSWERS = dict.fromkeys(["1", "+1", "yes", "y", "true", "x"], YES) | dict.fromkeys(["0", "-1", "no", "n", "false"], NO)
ID_HEADER = re.compile(r"(image|img|photo|picture|file)?[ _-]?(file|path|name|id)?[ _-]?(name|path)?", re.IGNORECASE)


def read_labels(path: Path, images: Path | None = None) -> Dataset:
    """Rows whose photo is missing are left out, and named among the problems."""
    table = read_table(path)
    locator = Locator(path, images)
    id_column = _id_column(table, locator)
    ids = table.columns[id_column]
    places = [f'{table.place(row)}: "{photo_id}"' for row, photo_id in enumerate(ids)]

    columns = [index for index in range(len(table.header)) if index != id_column and _holds_answers(table, index)]
    if not columns:
        raise TagwellError(f"{table.name} has no column of 0s and 1s. Give each tag one, with its name in the header.")
    tags = tuple(table.header[index] for index in columns)
    check_tag_count(len(tags), table.name)
    if twice := [tag for tag, count in Counter(tag.casefold() for tag in tags).items() if count > 1]:
        raise TagwellError(f'{table.name} has two columns for "{twice[0]}". Merge them, or rename one.')
    labels, problems = _read_answers(table, columns, places)

    photos = [locator.find_one(photo_id, place) for photo_id, place in zip(ids, places, strict=True)]
    rows = [row for row, photo in enumerate(photos) if photo]
    if len(rows) < len(ids) / 2:
        raise TagwellError(
            f"Only {len(rows)} of the {len(ids)} photos in {table.name} are in {locator.folder}. "
            f'The first one missing is "{ids[photos.index(None)]}". Give their folder with --images.'
        )
    problems += [
        f"{place} is not in {locator.folder}. It is left out."
        for place, photo in zip(places, photos, strict=True)
        if not photo
    ]
    examples = tuple(Example(photo, place) for photo, place in zip(photos, places, strict=True) if photo)
    return Dataset(tags, examples, labels[rows], tuple(problems))


def _id_column(table: Table, locator: Locator) -> int:
    """The column that names the most photos. Its header only settles a tie."""

    def merit(index: int) -> tuple[int, bool]:
        found = sum(bool(cell and locator.find(cell)) for cell in set(table.columns[index][:SAMPLE_ROWS]))
        return found, bool(table.header[index] and ID_HEADER.fullmatch(table.header[index]))

    return max(range(len(table.header)), key=merit)


def _spelling(cell: str) -> str:
    return re.sub(r"[.,]0+$", "", cell.lower()).replace("\N{MINUS SIGN}", "-")


def _holds_answers(table: Table, index: int) -> bool:
    """Mostly, so that one slip of the hand does not cost a whole tag."""
    counts = Counter(table.columns[index])
    del counts[""]
    answers = sum(count for cell, count in counts.items() if _spelling(cell) in ANSWERS)
    return bool(table.header[index]) and answers > 0.7 * counts.total()


def _read_answers(table: Table, columns: list[int], places: list[str]) -> tuple[np.ndarray, list[str]]:
    spellings = [{cell: _spelling(cell) for cell in set(table.columns[index])} for index in columns]
    used = {spelling for column in spellings for spelling in column.values()}
    if {"0", "-1"} <= used:
        raise TagwellError(
            f"{table.name} has both 0 and -1, and either could mean no. Write 0 for no, and leave unknown cells empty."
        )
    only_marks = not any(ANSWERS.get(spelling) == NO for spelling in used)

    labels = np.empty((len(places), len(columns)), np.int8)
    for position, (index, column) in enumerate(zip(columns, spellings, strict=True)):
        # Where people only mark what is there, an empty cell is a no.
        answers = ANSWERS | {"": NO} if only_marks or set(column.values()) == {"x", ""} else ANSWERS
        meaning = {cell: answers.get(spelling, UNKNOWN) for cell, spelling in column.items()}
        labels[:, position] = [meaning[cell] for cell in table.columns[index]]

    problems = []
    for row in np.flatnonzero((labels == UNKNOWN).any(axis=1)):
        cells = [
            (table.header[columns[tag]], table.columns[columns[tag]][row])
            for tag in np.flatnonzero(labels[row] == UNKNOWN)
        ]
        said = " and ".join(f'"{cell}" for {tag}' if cell else f"no value for {tag}" for tag, cell in cells[:3])
        more = f", and {len(cells) - 3} more like that" if len(cells) > 3 else ""
        problems.append(f"{places[row]} has {said}{more}. It is treated as unknown.")
    return labels, problems
