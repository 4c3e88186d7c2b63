"""Which photos are for training, for validation and for the final score, where the data says so."""

import re
from collections.abc import Sequence
from pathlib import Path

from tagwell.model import TagwellError
from tagwell.train.data.dataset import Split
from tagwell.train.data.table import Table, read_tables

NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "valid",
    "valid": "valid",
    "validation": "valid",
    "dev": "valid",
    "test": "test",
    "testing": "test",
}
NUMBERS: dict[str, Split] = {"0": "train", "1": "valid", "2": "test"}
IS_VALID: dict[str, Split] = {"0": "train", "false": "train", "1": "valid", "true": "valid"}
HEADER = re.compile(r"split|set|subset|partition|data[ _]?set", re.IGNORECASE)
PARTITION_TABLE = "list_eval_partition"


def split_column(table: Table, candidates: list[int]) -> tuple[int, list[Split]] | None:
    for index in candidates:
        header, cells = table.header[index].lower(), table.columns[index]
        if not HEADER.fullmatch(header) and header != "is_valid" and cells[0].lower() not in NAMES:
            continue
        values = {cell.lower() for cell in set(cells)} - {""}
        if header == "is_valid":
            meanings = IS_VALID
        elif HEADER.fullmatch(header) and (header == "partition" or "2" in values or values & NAMES.keys()):
            meanings = NAMES | NUMBERS  # a 0/1 column called Split is a tag, for the town
        elif len(values) > 1 and values <= NAMES.keys():
            meanings = NAMES
        else:
            continue
        if odd := [row for row, cell in enumerate(cells) if cell.lower() not in meanings]:
            raise TagwellError(
                f'{table.place(odd[0])} has "{cells[odd[0]]}" for its split. Write train, valid or test.'
            )
        return index, [meanings[cell.lower()] for cell in cells]
    return None


def celeba_partition(label_file: Path, ids: Sequence[str]) -> list[Split] | None:
    """CelebA keeps its splits in a second table, beside the first."""
    beside = sorted(label_file.parent.glob(f"{PARTITION_TABLE}.*"))
    if not beside:
        return None
    table = read_tables(beside[0])[0]
    stems = (photo_id.removesuffix(".jpg") for photo_id in (table.header[0], *table.columns[0]))
    split_of = dict(zip(stems, (table.header[-1], *table.columns[-1]), strict=True))
    found = [(NAMES | NUMBERS).get(split_of.get(photo_id.removesuffix(".jpg"), "")) for photo_id in ids]
    return [split or "train" for split in found] if any(found) else None
