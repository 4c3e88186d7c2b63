"""The layout with a column for each tag."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tagwell.model import TagwellError
from tagwell.train.data.dataset import NO, UNKNOWN, YES, Labels, Problem
from tagwell.train.data.lists import TAGS_HEADER
from tagwell.train.data.table import SAMPLE_ROWS, Table

MINUS = "\N{MINUS SIGN}"
MARKS = ("x", "✓", "✔")
SHRUGS = ("?", "-", "na", "n/a", "#n/a", "nan", "null", "maybe", "unknown", "unsure")
ANSWERS = {
    **dict.fromkeys(["1", "yes", "y", "true", *MARKS], YES),
    **dict.fromkeys(["0", "-1", "no", "n", "false"], NO),
}


def spelling(cell: str) -> str:
    try:
        return f"{float(cell.replace(',', '.').replace(MINUS, '-')) + 0:g}"  # 1.0, 1,0 and NumPy's 1.0e+00 are all 1
    except ValueError:
        return cell.lower()


def share_of_answers(cells: Sequence[str]) -> float:
    filled = [cell for cell in cells[:SAMPLE_ROWS] if cell]
    return sum(spelling(cell) in ANSWERS for cell in filled) / max(1, len(filled))


def _holds_answers(header: str, cells: Counter[str]) -> bool:
    """One slip of the hand does not cost a whole tag. But 0, 1 and 2 are classes, however rare the last is."""
    answers = sum(count for cell, count in cells.most_common(20) if spelling(cell) in ANSWERS)
    if not answers:
        return False
    odd = Counter({cell: count for cell, count in cells.items() if spelling(cell) not in (*ANSWERS, *SHRUGS)})
    if odd and (TAGS_HEADER.fullmatch(header) or sum(count for cell, count in odd.items() if cell.isdecimal()) > 2):
        return False
    return odd.total() <= max(2, cells.total() / 10) and odd.total() <= answers


def answer_columns(table: Table, candidates: list[int]) -> list[int]:
    counts = {index: Counter(filter(None, table.columns[index])) for index in candidates}
    found = [index for index, cells in counts.items() if _holds_answers(table.header[index], cells)]
    if unnamed := [index for index in found if not table.header[index] and len(counts[index]) < counts[index].total()]:
        raise TagwellError(f"{table.name}: column {unnamed[0] + 1} has no name. Put each tag's name in the header.")
    found = [index for index in found if table.header[index]]
    # Where people only mark what is there, an empty column is a tag that no photo has. Elsewhere it is for notes.
    if found and not any(ANSWERS.get(spelling(cell)) == NO for index in found for cell in counts[index]):
        return [index for index in candidates if index in found or (table.header[index] and not counts[index])]
    return found


def read_columns(table: Table, columns: list[int], places: list[str], empty_is_unknown: bool = False) -> Labels:
    tags = tuple(table.header[index] for index in columns)
    if twice := [tag for tag, count in Counter(tag.casefold() for tag in tags).items() if count > 1]:
        raise TagwellError(f'{table.name} has two columns for "{twice[0]}". Merge them, or rename one.')
    spellings = [{cell: spelling(cell) for cell in set(table.columns[index])} for index in columns]
    used = {spelt for column in spellings for spelt in column.values()}
    if {"0", "-1"} <= used:
        raise TagwellError(
            f"{table.name} has both 0 and -1, and either could mean no. Write 0 for no, and leave unknown cells empty."
        )
    nothing_says_no = not empty_is_unknown and not any(ANSWERS.get(spelt) == NO for spelt in used)

    labels = np.empty((len(places), len(columns)), np.int8)
    for position, (index, column) in enumerate(zip(columns, spellings, strict=True)):
        empty_is_no = nothing_says_no or set(column.values()) <= {"", *MARKS}
        meaning = {cell: ANSWERS.get(spelt, UNKNOWN) for cell, spelt in column.items()} | {
            "": NO if empty_is_no else UNKNOWN
        }
        labels[:, position] = list(map(meaning.__getitem__, table.columns[index]))

    problems = []
    for row in np.flatnonzero((labels == UNKNOWN).any(axis=1)).tolist():
        unknown = np.flatnonzero(labels[row] == UNKNOWN).tolist()
        cells = [(tags[tag], table.columns[columns[tag]][row]) for tag in unknown[:3]]
        said = " and ".join(f'"{cell}" for {tag}' if cell else f"no value for {tag}" for tag, cell in cells)
        more = f", and {len(unknown) - 3} more like that" if len(unknown) > 3 else ""
        problems.append(Problem("Unknown labels", f"{places[row]} has {said}{more}. It is treated as unknown."))
    layout = "a column for each tag" + (", where an empty cell is a no" if nothing_says_no and "" in used else "")
    return Labels(tags, labels, layout, problems=tuple(problems))
