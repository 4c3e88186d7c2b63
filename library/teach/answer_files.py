"""Answers from any label file that `train` reads, and out to one."""

import logging
import os
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from tagwell.library.export.tables import write_rows
from tagwell.library.find.catalog import View
from tagwell.library.find.photos import describe_all
from tagwell.library.index.scan import stamp_of
from tagwell.library.names import fold
from tagwell.library.store import Library
from tagwell.library.teach.answers import record
from tagwell.library.teach.tags import add_tags, find_tag, near_name, tag_in_any_form
from tagwell.model.errors import RefusalError
from tagwell.model.files import content_hash
from tagwell.train.data.dataset import NO, UNKNOWN, YES, Dataset, Problem, sample
from tagwell.train.data.read import read_dataset

log = logging.getLogger(__name__)

LOOKS_LIKE_A_SLIP = 0.85


@dataclass(frozen=True)
class Loaded:
    answers: int
    problems: list[Problem]

    @property
    def is_whole(self) -> bool:
        return not any(problem.kind in ("Missing photos", "Not in the library") for problem in self.problems)


def write_answers(file: IO[str], view: View) -> None:
    """A row for each answer, since most pairs of a photo and a tag have none."""
    write_rows(file, [("path", "tag", "answer")])
    said, names = view.tagging.by_people, dict(view.tagging.names)
    with view.library.reading() as database:
        names |= dict(database.execute("SELECT id, name FROM tags WHERE state = 'hidden'"))
        numbers = dict(database.execute("SELECT hash, id FROM photos"))
    said = said[np.isin(said["tag"], list(names))]
    said = said[np.argsort(said["photo"], kind="stable")]
    photos = said["photo"].copy()
    for photo in describe_all(view, np.unique(photos)):
        entries = said[slice(*photos.searchsorted([numbers[photo.id], numbers[photo.id] + 1]))].tolist()
        path = str(photo.file.path)
        write_rows(file, [(path, names[tag], "yes" if score > 0 else "no") for tag, _, score, _ in entries])


def load_answers(library: Library, file: Path, images: Path | None = None, new_tags: bool = False) -> Loaded:
    dataset = read_dataset(file, images)
    if "answer" in map(str.lower, dataset.tags):
        raise RefusalError(
            f"{file.name} does not say which tag each answer is for. Give it the columns path,tag,answer."
        )
    problems = [problem for problem in dataset.problems if problem.kind != "Unknown labels"]
    with library.reading() as database:
        ids = {photo: _id_of(database, photo) for photo in {example.photo for example in dataset.examples}}
    strangers = [example for example in dataset.examples if not ids[example.photo]]
    if len(strangers) == len(dataset.examples):
        raise RefusalError(f"No photo of {file.name} is in the library. Index their folder first.")
    problems += [
        Problem("Not in the library", f"{one.place} has not been indexed. It is left out.") for one in strangers
    ]

    given = _answers_in(dataset, [ids[example.photo] for example in dataset.examples])
    answers: dict[int, dict[str, bool]] = {}
    for tag, column in zip(_tags(library, list(given), new_tags), given.values(), strict=True):
        answers.setdefault(tag, {}).update(column)
    record(library, answers)
    return Loaded(sum(map(len, answers.values())), problems)


def _answers_in(dataset: Dataset, ids: list[str | None]) -> dict[str, dict[str, bool]]:
    """Of two answers for one photo and tag, the later stands. A row that names one tag says nothing against another."""
    answers = {}
    for name, labels in zip(dataset.tags, dataset.labels.T, strict=True):
        rows = np.flatnonzero(labels != UNKNOWN)
        if dataset.rows_give != "everything" and not dataset.spells_out_noes:
            rows = np.concatenate([rows[labels[rows] == NO], rows[labels[rows] == YES]])
        answers[name] = {key: bool(labels[row] == YES) for row in rows.tolist() if (key := ids[row])}
    return {name: column for name, column in answers.items() if column}


def _tags(library: Library, names: list[str], new_tags: bool) -> list[int]:
    with library.reading() as database:
        found = {name: (find_tag if new_tags else tag_in_any_form)(database, name) for name in names}
        new = {fold(name): name for name, tag in found.items() if not tag or tag.state == "removed"}
        for name in new.values() if not new_tags else ():
            if near := near_name(database, name, LOOKS_LIKE_A_SLIP):
                raise RefusalError(f'No tag is called "{name}". Did you mean {near}? To add it, give --new-tags.')
    added = {}
    if new:
        log.info("New tags: %s", sample(list(new.values()), 20))
        added = dict(zip(new, add_tags(library, dict.fromkeys(new.values(), ""), has_examples=True), strict=True))
    return [tag.id if tag and tag.state != "removed" else added[fold(name)] for name, tag in found.items()]


def _id_of(database: sqlite3.Connection, photo: Path) -> str | None:
    """By its path where the file has not changed, and otherwise by its content, so a copy elsewhere will do."""
    folder, name = os.fsencode(photo.parent.resolve()), os.fsencode(photo.name)
    by_path = (
        "SELECT hash FROM folders JOIN files ON folder = folders.id JOIN photos ON photos.id = photo "
        "WHERE path = ? AND "
    )
    try:
        rows = (
            database.execute(by_path + "name = ? AND stamp = ?", [folder, name, stamp_of(str(photo))]).fetchall()
            or database.execute("SELECT hash FROM photos WHERE hash = ?", [content_hash(photo)]).fetchall()
            or database.execute(by_path + "raw = ?", [folder, name]).fetchall()
        )
    except OSError:
        return None
    return rows[0][0] if rows else None
