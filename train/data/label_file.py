"""Reading a label file: which column names the photo, which layout the rest has, and where the photos are."""

import io
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tagwell.model import TagwellError
from tagwell.model.textfile import read_text
from tagwell.model.words.tagfile import check_tag_count
from tagwell.train.data import lists
from tagwell.train.data.columns import answer_columns, read_columns
from tagwell.train.data.dataset import UNKNOWN, YES, Dataset, Example, Labels, Problem, Split, sample
from tagwell.train.data.locate import Locator
from tagwell.train.data.splits import celeba_partition, split_column
from tagwell.train.data.table import SAMPLE_ROWS, Table, read_tables

FILE_HEADER = re.compile(r"(image|img|photo|picture|file)?[ _-]?(file|path|name)?[ _-]?(name|path|id)?", re.IGNORECASE)
ANSWER_HEADER = re.compile(r"answer|value|present", re.IGNORECASE)
MOST_BAD = 0.5  # of the rows. With more, the folder must be wrong.


def read_label_file(path: Path, images: Path | None, only: Sequence[str], single_label: bool | None) -> Dataset:
    """Rows whose photo is missing are left out, and named among the problems."""
    locator = Locator(path, images)
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        return _located(path.name, *_json_lines(path), None, locator)

    tables = read_tables(path)
    with_photos = [table for table in tables if any(_photos_named(column, locator) for column in table.columns)]
    if len(with_photos) > 1:
        raise TagwellError(
            f"Both {with_photos[0].name} and {with_photos[1].name} name photos. Save the right one alone."
        )
    table = (with_photos or tables)[0]
    id_column = _id_column(table, locator)
    if (
        table.header[id_column]
        and not FILE_HEADER.fullmatch(table.header[id_column])
        and locator.find(table.header[id_column])
    ):
        table = table.without_header()
    ids = table.columns[id_column]
    places = [f'{table.place(row)}: "{photo_id}"' for row, photo_id in enumerate(ids)]

    others = [index for index in range(len(table.header)) if index != id_column]
    split_index, splits = split_column(table, others) or (None, celeba_partition(path, ids))
    labels = _labels(table, [index for index in others if index != split_index], ids, places, only, single_label)
    return _located(table.name, ids, places, labels, splits, locator)


def _photos_named(column: Sequence[str], locator: Locator) -> set[str]:
    return {photo for cell in set(column[:SAMPLE_ROWS]) if cell for photo in locator.find(cell)[:1]}


def _id_column(table: Table, locator: Locator) -> int:
    """A column that names photos. Row numbers can seem to, so one whose header speaks of files comes first."""
    found = [len(_photos_named(column, locator)) for column in table.columns]

    def merit(index: int) -> tuple[bool, bool, bool, int]:
        header = table.header[index].lower()
        is_id = bool(header and FILE_HEADER.fullmatch(header))
        return found[index] >= max(found) / 2, is_id and header != "id", is_id, found[index]

    return max(range(len(found)), key=merit)


def _labels(
    table: Table,
    columns: list[int],
    ids: Sequence[str],
    places: list[str],
    only: Sequence[str],
    single_label: bool | None,
) -> Labels:
    answers = answer_columns(table, columns)
    rest = [index for index in columns if index not in answers and any(table.columns[index])]
    named = [index for index in rest if lists.TAGS_HEADER.fullmatch(table.header[index])]
    if len(named) == len(answers) == 1 and ANSWER_HEADER.fullmatch(table.header[answers[0]]):
        tags, listed = lists.from_names([[cell] for cell in table.columns[named[0]]], table.name)
        said = read_columns(table, answers, places)
        values = np.where(listed == YES, said.values, UNKNOWN).astype(np.int8)
        labels, used = Labels(tags, values, "a row for each answer", "a tag", said.problems), [*named, *answers]
    elif answers and not _means_the_list(table, answers, named, only):
        check_tag_count(len(answers), table.name)
        labels, used = read_columns(table, answers, places), answers
        for index in rest:
            if lists.holds_python_lists(table.columns[index]):
                odd = lists.unparsed(table, index, "The column for each tag is used instead.")
                labels = replace(labels, problems=labels.problems + odd)
    else:
        used = _list_columns(table, named or [index for index in rest if table.header[index]] or rest)
        labels = lists.read_lists(table, used, ids, single_label)
    aside = [table.header[index] for index in columns if index not in used and table.header[index]]
    return replace(labels, layout=labels.layout + (f", leaving aside {sample(aside)}" if aside else ""))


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


def _json_lines(path: Path) -> tuple[list[str], list[str], Labels]:
    """As `tagwell tag --json` writes them."""
    ids, places, rows, problems = [], [], [], []
    for number, line in enumerate(io.StringIO(read_text(path), newline=None), start=1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
            place = f'{path.name}, line {number}: "{entry["path"]}"'
            if "error" in entry:
                problems.append(Problem("Broken photos", f"{place} was not tagged: {entry['error']}. It is left out."))
                continue
            rows.append(_tag_names(entry["tags"]))
        except (ValueError, KeyError, TypeError, RecursionError):
            raise TagwellError(
                f'{path.name}, line {number} is not of the form {{"path": ..., "tags": [...]}}.'
            ) from None
        ids.append(str(entry["path"]))
        places.append(place)
    tags, labels = lists.from_names(rows, path.name)
    if len(rows) > 1 and len(rows[0]) > 1 and len(set(map(len, rows))) == 1 and (len(rows) >= 20 or labels.all()):
        raise TagwellError(
            f"Every line of {path.name} lists {len(rows[0])} tags, as --top and --all do whether they fit or not. "
            "Run `tagwell tag --json` without those, or use --csv."
        )
    return ids, places, Labels(tags, labels, "JSON Lines", problems=tuple(problems))


def _tag_names(tags: object) -> list[str]:
    if not isinstance(tags, list):
        raise TypeError
    names = [tag["name"] if isinstance(tag, dict) else tag for tag in tags]
    if not all(isinstance(name, str) for name in names):
        raise TypeError
    return names


def _located(
    name: str, ids: Sequence[str], places: list[str], labels: Labels, splits: list[Split] | None, locator: Locator
) -> Dataset:
    rows, examples, missing = [], [], []
    for row, (photo_id, place) in enumerate(zip(ids, places, strict=True)):
        if photo := locator.find_one(photo_id, place):
            rows.append(row)
            examples.append(Example(photo, place, splits[row] if splits else "train"))
        else:
            missing.append(Problem("Missing photos", f"{place} is not in {locator.folder}. It is left out."))
    if len(missing) > MOST_BAD * len(ids):
        first = next(photo_id for photo_id in ids if not locator.find(photo_id))
        raise TagwellError(
            f"Only {len(rows)} of the {len(ids)} photos in {name} are in {locator.folder}. "
            f'The first one missing is "{first}". Give their folder with --images.'
        )
    problems = (*labels.problems, *missing)
    return Dataset(labels.tags, tuple(examples), labels.values[rows], labels.layout, labels.rows_give, problems)
