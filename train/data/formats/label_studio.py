"""Reads Label Studio's exports, as a row for each annotation and a column for each labelling control."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from tagwell.media.folders import has_photo_suffix
from tagwell.model import TagwellError
from tagwell.train.data.dataset import UNKNOWN, Dataset, Problem, ProblemKind, RowKind
from tagwell.train.data.formats import json_lines, label_studio_json, tables
from tagwell.train.data.formats.lists import from_names
from tagwell.train.data.locate import PhotoLocator
from tagwell.train.data.source import Source
from tagwell.train.data.splits import split_column
from tagwell.train.data.table import SAMPLE_ROWS, Table

OWN_COLUMNS = {"id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement", "history"}
OWN_CELL = re.compile(
    r'(https?://[^/]+)?/data/(upload|local-files)/|\{\s*"choices"|\[\s*\{.*(labels|choices|taxonomy)":'
)
UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


def recognises(source: Source) -> bool:
    if json_lines.recognises(source):
        return label_studio_json.recognises(source)
    table = source.tables[0]
    cells = (cell for column in table.columns for cell in column[:SAMPLE_ROWS])
    return {"annotation_id", "lead_time"} <= set(map(str.lower, table.header)) or any(map(OWN_CELL.match, cells))


def read(source: Source) -> Dataset:
    table = label_studio_json.read_table(source) if source.path.suffix.lower() == ".json" else source.tables[0]
    auto_layout = replace(source, format=None)
    id_column = _image_column(source, table)
    places = table.places(id_column)
    ids = _local_ids(table.columns[id_column], source.locator)
    photos = source.locator.find_all(table.name, ids, places)

    columns = [i for i, heading in enumerate(table.header) if i != id_column and heading.lower() not in OWN_COLUMNS]
    split_index, splits = split_column(table, columns) or (None, None)
    columns = [index for index in columns if index != split_index]
    # A choice may hold a comma or a space, so the cells are never split.
    names, yes_no = tables.label_columns(auto_layout, table, columns, ids)
    if yes_no:
        labels = tables.read_labels(auto_layout, table, columns, ids, places)
    else:
        rows = [
            [name for index in names for name in _choices(table.columns[index][row], place)]
            for row, place in enumerate(places)
        ]
        # With several annotations of one photo, a disagreement is a conflict and not a second tag.
        is_class = all(len(row) == 1 for row in rows) and len(set(ids)) == len(ids)
        layout = f"a Label Studio export, with its labels in {', '.join(map(table.title, names))}"
        labels = from_names(source, rows, layout, RowKind.ONE_CLASS if is_class else RowKind.ALL_LABELS)

    problems = [*table.problems, *labels.problems]
    if (annotations := table.find_column("annotation_id")) is not None:
        for row in (row for row, cell in enumerate(table.columns[annotations]) if not cell):
            if not any(table.columns[index][row] for index in (*names, *yes_no)):
                labels.values[row] = UNKNOWN
                problems.append(Problem(ProblemKind.UNLABELLED, f"{places[row]} has no annotation, so no labels."))
    return source.locator.dataset(photos, places, replace(labels, problems=tuple(problems)), splits)


def _image_column(source: Source, table: Table) -> int:
    if source.id_column:
        return table.require_column(source.id_column, "--id-column")
    found = [
        index
        for index, cells in enumerate(table.columns)
        if any(has_photo_suffix(_path_in(cell)) for cell in cells[:SAMPLE_ROWS])
    ]
    if len(found) > 1 or not found:
        found = [index for index in found or range(len(table.header)) if table.header[index].lower() == "image"]
    if not found:
        raise TagwellError(f"{table.name}: give the column that names the photos with --id-column.")
    return found[0]


def _path_in(cell: str) -> str:
    """A task's image is an upload, a URL, or a local file as /data/local-files/?d=PATH."""
    if not re.match(r"/data/|\w+://[\w.:-]+/", cell):
        return cell
    url = urlsplit(cell)
    return parse_qs(url.query).get("d", [unquote(url.path)])[0]


def _local_ids(cells: tuple[str, ...], locator: PhotoLocator) -> list[str]:
    """An upload gets eight hex digits before its name, and loses its spaces and punctuation."""
    by_upload_name = defaultdict(list)
    for photo in locator.photos:
        by_upload_name[re.sub(r"[^-\w.]", "", Path(photo).name.replace(" ", "_"))].append(photo)
    ids = []
    for path in map(_path_in, cells):
        name = path.rpartition("/")[2]
        original = UPLOAD_PREFIX.sub("", name)
        renamed = by_upload_name[original] if len(by_upload_name[original]) == 1 else []
        spellings = (path, f"/{path}", name, original, *(str(Path(photo).absolute()) for photo in renamed))
        ids.append(next(filter(locator.find, spellings), path))
    return ids


def _choices(cell: str, place: str) -> list[str]:
    """One choice is plain text. Several are {"choices": [...]}, and regions are a list of objects with their labels."""
    if not re.match(r'\{|\[\s*[{"\]]', cell):
        return [cell] if cell else []
    try:
        parsed, names = json.loads(cell), []
        for result in parsed if isinstance(parsed, list) else [parsed]:
            if isinstance(result, str):
                names.append(result)
                continue
            (key,) = (key for key in result if key.endswith(label_studio_json.LABEL_KEYS))
            names += [str(name[-1] if isinstance(name, list) else name) for name in result[key]]  # a taxonomy's leaf
    except (ValueError, TypeError, AttributeError, IndexError, RecursionError):
        raise TagwellError(
            f"{place} has {cell[:60]}, which is not a choice or a labelled region. Mend that cell, or give the column "
            "of labels with --label-column."
        ) from None
    return names
