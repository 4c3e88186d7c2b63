"""Turns Label Studio's JSON export into the table that its CSV export would be."""

import json
from collections import defaultdict
from typing import Any

from tagwell.model import TagwellError
from tagwell.train.data.source import Source
from tagwell.train.data.table import Table

LABEL_KEYS = ("choices", "labels", "taxonomy")  # how the keys of a result's labels end, as in "rectanglelabels"
MARKS = (r"\A\s*\[", r'"data"\s*:\s*\{', r'"annotations"\s*:\s*\[')


def recognises(source: Source) -> bool:
    return source.is_json_with(*MARKS)


def read_table(source: Source) -> Table:
    """A row for each annotation, or for a task with none. Skipped annotations and predictions are not labels."""
    name, (text, problems) = source.path.name, source.decoded
    rows: list[dict[str, str]] = []
    numbers: list[int] = []
    try:
        for number, task in enumerate(json.loads(text), start=1):
            data = {key: value.strip() for key, value in task["data"].items() if isinstance(value, str)}
            done = [_cells(one["result"]) for one in task["annotations"] if not one.get("was_cancelled")]
            rows += [data | cells | {"annotation_id": str(number)} for cells in done] or [data]
            numbers += [number] * max(len(done), 1)
    except json.JSONDecodeError as error:
        raise TagwellError(f"{name} is not valid JSON, from line {error.lineno}. Export it again.") from None
    except (KeyError, TypeError, AttributeError, RecursionError):
        raise TagwellError(f"{name} is not a list of Label Studio's tasks. Export it as JSON or CSV.") from None
    header = list(dict.fromkeys(key for row in rows for key in row))
    if "annotation_id" not in header:
        raise TagwellError(f"{name} has no annotations, so no tags.")
    columns = [tuple(row.get(key, "") for row in rows) for key in header]
    return Table(name, header, columns, numbers, 0, problems)


def _cells(results: list[dict[str, Any]]) -> dict[str, str]:
    """By labelling control. A lone choice is plain text, so that a control of yes and no is read as one."""
    by_control = defaultdict(list)
    for result in results:
        for key, labels in result.get("value", {}).items():  # a relation has no value
            if key.endswith(LABEL_KEYS):
                by_control[result["from_name"]].append({key: labels})
    return {
        control: values[0]["choices"][0].strip()
        if len(values) == 1 and len(values[0].get("choices", ())) == 1
        else json.dumps(values)
        for control, values in by_control.items()
    }
