"""Reading a label file, and finding its photos."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tagwell.model import TagwellError
from tagwell.train.data.dataset import MOST_BAD, Dataset, Example, Labels, Problem, Split
from tagwell.train.data.ids import find_ids
from tagwell.train.data.json_lines import read_json_lines
from tagwell.train.data.layouts import read_labels
from tagwell.train.data.locate import Locator
from tagwell.train.data.splits import celeba_partition, split_column
from tagwell.train.data.table import read_tables


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """A large table is millions of objects and no cycles. Searching them again and again doubles the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_garbage_collection()
def read_label_file(path: Path, images: Path | None, only: Sequence[str], single_label: bool | None) -> Dataset:
    """Rows whose photo is missing are left out, and named among the problems."""
    locator = Locator(path, images)
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        return _located(path.name, *read_json_lines(path), locator)

    table, id_column = find_ids(read_tables(path), locator)
    ids = table.columns[id_column]
    places = [f'{table.place(row)}: "{photo_id}"' for row, photo_id in enumerate(ids)]

    others = [index for index in range(len(table.header)) if index != id_column]
    split_index, splits = split_column(table, others) or (None, celeba_partition(path, ids))
    labels = read_labels(table, [index for index in others if index != split_index], ids, places, only, single_label)
    return _located(table.name, ids, places, labels, splits, locator)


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
