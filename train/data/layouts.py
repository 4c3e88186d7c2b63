"""Which layout a table has: a column for each tag, tags named in cells, or a row for each answer."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tagwell.model import TagwellError
from tagwell.model.words.tagfile import check_tag_count
from tagwell.train.data import lists
from tagwell.train.data.columns import answer_columns, read_columns, share_of_answers
from tagwell.train.data.dataset import ROW_FOR_EACH_ANSWER, UNKNOWN, YES, Labels, Problem, sample
from tagwell.train.data.table import SAMPLE_ROWS, Table

ANSWER_HEADER = re.compile(r"answer|value|present", re.IGNORECASE)


def read_labels(
    table: Table,
    columns: list[int],
    ids: Sequence[str],
    places: list[str],
    only: Sequence[str],
    single_label: bool | None,
) -> Labels:
    answers = answer_columns(table, columns)
    rest = [index for index in columns if index not in answers and any(table.columns[index])]
    is_constant = all(len(set(table.columns[index])) == 1 for index in answers)
    is_asked = any(ANSWER_HEADER.fullmatch(table.header[index]) for index in answers)
    if len(rest) == 1 and len(ids) > 2 and is_constant and not is_asked:
        answers = []  # such as "Checked", with a yes in every row: the labels are in the other column
    named = [index for index in rest if lists.TAGS_HEADER.fullmatch(table.header[index])]
    if unread := [index for index in columns if named and table.header[index].lower() == "answer" and not answers]:
        raise TagwellError(f"{table.name}: its column {table.header[unread[0]]} must hold yes or no.")
    if len(named) == len(answers) == 1 and ANSWER_HEADER.fullmatch(table.header[answers[0]]):
        tags, listed = lists.from_names([[cell] for cell in table.columns[named[0]]], table.name)
        said = read_columns(table, answers, places, empty_is_unknown=True)
        values = np.where(listed == YES, said.values, UNKNOWN).astype(np.int8)
        labels, used = Labels(tags, values, ROW_FOR_EACH_ANSWER, "a tag", said.problems), [*named, *answers]
    elif answers and not _means_the_list(table, answers, named, only):
        check_tag_count(len(answers), table.name)
        labels, used = read_columns(table, answers, places), answers
        lost = [problem for index in rest for problem in _lost_in(table, index, labels.tags, index in named)]
        labels = replace(labels, problems=(*labels.problems, *lost))
    else:
        used = _list_columns(table, named or [index for index in rest if table.header[index]] or rest)
        labels = lists.read_lists(table, used, ids, single_label)
    aside = [table.header[index] for index in columns if index not in used and table.header[index]]
    return replace(labels, layout=labels.layout + (f", leaving aside {sample(aside)}" if aside else ""))


def _lost_in(table: Table, column: int, tags: Sequence[str], lists_tags: bool) -> list[Problem]:
    """What a column that is left aside seems to say, and the columns for tags do not."""
    cells, where = table.columns[column], f"{table.name}: the column {table.header[column]} is left aside"
    problems: list[Problem] = []
    if lists.holds_python_lists(cells):
        problems += lists.unparsed(table, column, "The column for each tag is used instead.")
    if lists_tags:
        known = {word for tag in tags for word in re.findall(r"\w+", tag.casefold())}
        if others := sorted(set(re.findall(r"\w+", " ".join(set(cells)).casefold())) - known):
            problems.append(Problem("Odd cells", f"{where}. It names tags that have no column: {sample(others)}."))
    elif share_of_answers(cells) > 0.3:
        problems.append(Problem("Odd cells", f"{where}, because it holds other things than yes and no."))
    return problems


def _means_the_list(table: Table, answers: list[int], named: list[int], only: Sequence[str]) -> bool:
    """With both 0/1 columns and a list of other tags, --only must say which are wanted."""
    in_columns = {table.header[index].casefold() for index in answers}
    if only:
        return bool(named) and not in_columns & {tag.casefold() for tag in only}
    for index in named:
        listed = " ".join(table.columns[index][:SAMPLE_ROWS]).casefold()
        if not any(re.search(rf"(?<!\w){re.escape(tag)}(?!\w)", listed) for tag in in_columns):
            raise TagwellError(
                f"{table.name} has tags in its column {table.header[index]}, and other ones as columns of their own: "
                f"{sample([table.header[index] for index in answers])}. Delete one kind, or name your tags with --only."
            )
    return False


def _list_columns(table: Table, columns: list[int]) -> list[int]:
    if not columns:
        raise TagwellError(f"{table.name} has no labels. Give each tag a column of 0s and 1s, or list them under Tags.")
    if len({table.header[index].rstrip("0123456789 _-").lower() for index in columns}) > 1 or not all(
        table.header[index] for index in columns[1:]
    ):
        names = sample([table.header[index] or f"column {index + 1}" for index in columns])
        raise TagwellError(f"{table.name} could have its tags in any of {names}. Name that column Tags, and no other.")
    return columns
