"""Imports answers from any label file that `train` reads, and exports them as one."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from tagwell.core.errors import RefusalError
from tagwell.core.spreadsheet import write_rows
from tagwell.core.tag_names import nearest, tag_key
from tagwell.library.db.connection import Library
from tagwell.library.db.files import photos_by_keyword
from tagwell.library.db.photos import photo_ids
from tagwell.library.db.tags import Basis, all_tags
from tagwell.library.index.lookup import id_of_file
from tagwell.library.search.photos import describe_all
from tagwell.library.search.snapshot import Snapshot
from tagwell.library.search.tag_index import KEYWORD
from tagwell.library.teach.answers import basis_for, record
from tagwell.library.teach.tags import active_tag, add_tags, aliased_tag, names_by_folded, tag_by_id
from tagwell.train.data.dataset import UNKNOWN, YES, Problem, ProblemKind, abridged
from tagwell.train.data.read import read_dataset

log = logging.getLogger(__name__)

TYPO_SIMILARITY = 0.85
MIN_OTHER_PHOTOS = 400


@dataclass(frozen=True)
class ChangedAnswer:
    photo: Path
    tag: str
    yes: bool  # the new answer. The earlier one was its opposite.


@dataclass(frozen=True)
class AnswerImport:
    answers: int
    changes: list[ChangedAnswer]
    problems: list[Problem]

    @property
    def is_complete(self) -> bool:
        return not any(problem.kind in (ProblemKind.MISSING, ProblemKind.NOT_INDEXED) for problem in self.problems)


def write_answers(file: IO[str], snapshot: Snapshot) -> None:
    """A row for each answer, since most pairs of a photo and a tag have none."""
    write_rows(file, [("path", "tag", "answer")])
    said, names = snapshot.tags.human_labels, dict(snapshot.tags.names)
    with snapshot.library.reading() as database:
        names |= {tag.id: tag.name for tag in all_tags(database).values() if tag.state == "hidden"}
        numbers = dict(zip(photo_ids(database, labelled := np.unique(said["photo"])), labelled.tolist(), strict=True))
    said = said[np.isin(said["tag"], list(names))]
    said = said[np.argsort(said["photo"], kind="stable")]
    photos = said["photo"].copy()
    for photo in describe_all(snapshot, np.unique(photos)):
        entries = said[slice(*photos.searchsorted([numbers[photo.id], numbers[photo.id] + 1]))].tolist()
        path = str(photo.file.path)
        write_rows(file, [(path, names[tag], "yes" if score > 0 else "no") for tag, _, score, _ in entries])

    # `train` takes the file's other photos for a keyword's noes. Where there are none, some are listed with no answer.
    listed = np.unique(photos)
    tags, yeses = np.unique(said["tag"][said["score"] > 0], return_counts=True)
    if len(on_all := np.intersect1d(tags[yeses == len(listed)], said["tag"][said["source"] == KEYWORD])):
        others = np.random.default_rng(0).permutation(np.setdiff1d(snapshot.photos.newest_first, listed))
        unanswered = describe_all(snapshot, np.sort(others[: max(MIN_OTHER_PHOTOS, len(listed))]))
        write_rows(file, ((str(photo.file.path), names[int(on_all[0])], "") for photo in unanswered))


def load_answers(library: Library, file: Path, new_tags: bool = False, **stated: Any) -> AnswerImport:
    """Records only what the file spells out: a tag that it does not list for a photo gets no answer.

    `stated` are the options of `read_dataset`.
    """
    dataset = read_dataset(file, unlisted=UNKNOWN, **stated)
    problems = [problem for problem in dataset.problems if problem.kind is not ProblemKind.UNKNOWN_LABEL]
    with library.reading() as database:
        ids = {photo: id_of_file(database, photo) for photo in {example.photo for example in dataset.examples}}
    unindexed = [example for example in dataset.examples if not ids[example.photo]]
    if len(unindexed) == len(dataset.examples):
        raise RefusalError(f"No photo of {file.name} is in the library. Index their folder first.")
    problems += [
        Problem(ProblemKind.NOT_INDEXED, f"{one.place} has not been indexed. It is left out.") for one in unindexed
    ]

    row_ids = [ids[example.photo] for example in dataset.examples]
    is_answer = (dataset.labels != UNKNOWN) & np.array(list(map(bool, row_ids)))[:, None]
    columns = np.flatnonzero(is_answer.any(axis=0)).tolist()
    with_a_yes = {dataset.tags[column] for column in np.flatnonzero((is_answer & (dataset.labels == YES)).any(axis=0))}
    names_given = [dataset.tags[column] for column in columns]
    tags = dict(zip(columns, _tags(library, names_given, with_a_yes, new_tags), strict=True))
    answers: dict[int, dict[str, bool]] = {}
    for row, column in np.argwhere(is_answer).tolist():
        given, yes = answers.setdefault(tags[column], {}), bool(dataset.labels[row, column] == YES)
        if given.get(key := row_ids[row] or "", yes) != yes:
            text = f"{dataset.examples[row].place} contradicts an earlier row on {dataset.tags[column]}."
            problems.append(Problem(ProblemKind.CONFLICT, f"{text} The later row stands."))
        given[key] = yes

    before, photo_of = record(library, answers), {key: photo for photo, key in ids.items()}
    with library.reading() as database:
        names = {tag: tag_by_id(database, tag).name for tag in answers}
    changes = [
        ChangedAnswer(photo_of[key], names[tag], yes)
        for tag, given in answers.items()
        for key, yes in given.items()
        if before[tag][key] is (not yes)
    ]
    return AnswerImport(sum(map(len, answers.values())), changes, problems)


def _tags(library: Library, names: list[str], with_a_yes: set[str], new_tags: bool) -> list[int]:
    with library.reading() as database:
        found = {name: active_tag(database, name) for name in names}
        for name in [] if new_tags else [name for name in names if not found[name]]:
            if same := aliased_tag(database, name):
                log.info('"%s" is taken as %s. For a tag of its own, give --new-tags.', name, same.name)
                found[name] = same
        new = {tag_key(name): name for name, tag in found.items() if not tag}
        if new and not new_tags:
            known, keywords = names_by_folded(database), set(map(tag_key, photos_by_keyword(database)))
            for name in (name for key, name in new.items() if key not in keywords):
                if near := nearest(name, known, TYPO_SIMILARITY):
                    raise RefusalError(f'No tag is called "{name}". Did you mean {near}? To add it, give --new-tags.')
        by_basis = defaultdict[Basis | None, list[str]](list)
        for name in new.values():
            by_basis[basis_for(database, name, name in with_a_yes)].append(name)
    added: dict[str, int] = {}
    if new:
        log.info("New tags: %s", abridged(list(new.values()), 20))
    for basis, some in by_basis.items():
        added |= zip(
            map(tag_key, some), add_tags(library, dict.fromkeys(some, ""), basis, has_answers=True), strict=True
        )
    for name in by_basis["answers"]:
        log.info("%s is a keyword, so it stays on its own photos. To teach it: tagwell learn --from-examples TAG", name)
    for tag in (tag for tag in found.values() if tag and tag.state == "hidden"):
        log.info("%s is hidden, so no search shows these answers. Show it again on the teach page.", tag.name)
    return [tag.id if tag else added[tag_key(name)] for name, tag in found.items()]
