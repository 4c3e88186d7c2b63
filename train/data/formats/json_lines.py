"""Reads JSON Lines, as `tagwell tag --json` writes them."""

import io
import json
from dataclasses import replace
from typing import Any

from tagwell.model import TagwellError
from tagwell.train.data import headings
from tagwell.train.data.dataset import Dataset, Problem, ProblemKind, RowKind
from tagwell.train.data.formats.lists import from_names
from tagwell.train.data.source import Source
from tagwell.train.data.splits import NAMES


def recognises(source: Source) -> bool:
    return source.path.suffix.lower() in (".jsonl", ".ndjson", ".json")


def read(source: Source) -> Dataset:
    """--id-column and --label-column name its keys, in place of "path" and "tags"."""
    name, id_key, tags_key = source.path.name, source.id_column or "path", next(iter(source.label_columns), "tags")
    text, assumed = source.decoded
    problems = list(assumed)
    ids, places, rows, splits = [], [], [], []
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
            place = f'{name}, line {number}: "{entry[id_key]}"'
            if entry.get("error"):
                failure = f"{place} was not tagged: {entry['error']}. It is left out."
                problems.append(Problem(ProblemKind.BROKEN, failure))
                continue
            rows.append(_tag_names(entry[tags_key]))
        except (ValueError, KeyError, TypeError, RecursionError):
            raise TagwellError(
                f'{name}, line {number} is not of the form {{"{id_key}": ..., "{tags_key}": [...]}}, with one photo on '
                "each line. If its keys have other names, give them with --id-column and --label-column."
            ) from None
        if not source.label_columns and (key := _verdict_key([entry, *entry[tags_key]])):
            raise TagwellError(
                f'{place} has "{key}", which could say that a tag is wrong. Keep only the right tags, and give '
                f"--label-column {tags_key}."
            )
        if (split := NAMES.get(str(entry.get("split", "train")).strip().lower())) is None:
            raise TagwellError(f'{place} has "{entry["split"]}" for its split. Write train, valid or test.')
        ids.append(str(entry[id_key]).strip())
        places.append(place)
        splits.append(split)
    labels = replace(from_names(source, rows, "JSON Lines", RowKind.ALL_LABELS), problems=tuple(problems))
    has_fixed_count = len(rows) > 1 and len(rows[0]) > 1 and len(set(map(len, rows))) == 1
    if has_fixed_count and not source.format and (len(rows) >= 20 or len(rows[0]) == len(labels.tags)):
        raise TagwellError(
            f"Every line of {name} lists {len(rows[0])} tags, as `tagwell tag` does with --top and --all whether they "
            "fit or not. Run it without those. If they all fit, give --format jsonl."
        )
    return source.locator.dataset(source.locator.find_all(name, ids, places), places, labels, splits)


def _tag_names(tags: Any) -> list[str]:
    names = [tag["name"] if isinstance(tag, dict) else tag for tag in tags]
    if not isinstance(tags, list) or not all(isinstance(name, str) for name in names):
        raise TypeError
    return names


def _verdict_key(objects: list[Any]) -> str | None:
    """The first key of a line, or of one of its tags, that is named like an answer or holds true or false."""
    items = (item for one in objects if isinstance(one, dict) for item in one.items())
    kinds = (headings.ANSWER, headings.ANSWER_OR_TAG)
    return next((key for key, value in items if isinstance(value, bool) or any(k.fullmatch(key) for k in kinds)), None)
