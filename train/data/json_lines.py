"""JSON Lines, as `tagwell tag --json` writes them."""

import io
import json
from pathlib import Path

from tagwell.model import TagwellError
from tagwell.model.textfile import read_text
from tagwell.train.data import lists
from tagwell.train.data.dataset import Labels, Problem, Split
from tagwell.train.data.splits import NAMES


def read_json_lines(path: Path) -> tuple[list[str], list[str], Labels, list[Split]]:
    """Each photo's id and place, the labels, and each photo's split."""
    ids, places, rows, splits, problems = [], [], [], [], []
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
            splits.append(NAMES[str(entry.get("split", "train")).lower()])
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
    return ids, places, Labels(tags, labels, "JSON Lines", problems=tuple(problems)), splits


def _tag_names(tags: object) -> list[str]:
    if not isinstance(tags, list):
        raise TypeError
    names = [tag["name"] if isinstance(tag, dict) else tag for tag in tags]
    if not all(isinstance(name, str) for name in names):
        raise TypeError
    return names
