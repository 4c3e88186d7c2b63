"""Bringing a library up to date with its folders. It commits as it goes, so a killed run loses a second's work."""

import logging
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tagwell.core.errors import PhotoError
from tagwell.core.progress import Progress, no_progress
from tagwell.library import model_change
from tagwell.library.db import files, models
from tagwell.library.db.connection import Library
from tagwell.library.db.embeddings import store_embeddings
from tagwell.library.db.models import Model
from tagwell.library.db.notes import note, revision, set_note
from tagwell.library.db.photos import analysed_versions
from tagwell.library.export.sidecar_review import review_changed
from tagwell.library.index import problems
from tagwell.library.index.decoder_change import retry_after_decoder_change
from tagwell.library.index.diff import Diff, diff_folders
from tagwell.library.index.edits import follow_edits
from tagwell.library.index.extract import Extracted, ExtractJob, read_photos
from tagwell.library.index.roots import add_roots, drop_moved_roots, read_roots
from tagwell.library.index.stacks import update_stacks
from tagwell.library.index.write import write_photo
from tagwell.library.teach.first_pass import finish_scoring
from tagwell.media.places import gazetteer
from tagwell.media.scan import shot_name
from tagwell.model import Tagger

log = logging.getLogger(__name__)

COMMIT_SECONDS = 1
BLOCKS_IN_A_COMMIT = 16


@dataclass(frozen=True)
class IndexReport:
    photos: int  # in the whole library
    read: int  # files that were new or had changed, or that an analyser was due for
    gone: int
    failed: int  # files and folders, in this run
    warnings: list[str]


def index(
    library: Library,
    tagger: Tagger,
    folders: Sequence[Path] = (),
    *,
    checkpoint: Path | None = None,
    download: bool = False,
    track: Progress = no_progress,
) -> IndexReport:
    """With no `folders`, all that the library has. `checkpoint` is the tagger's, which the library keeps a copy of."""
    with library.lock("indexing"):
        with library.writing() as database:
            asked, all_roots = add_roots(database, folders), read_roots(database)
            set_note(database, "progress", None)
            before = files.present_photos(database)
        model, is_pending = model_change.begin(library, tagger, checkpoint)
        retry_after_decoder_change(library)
        roots = asked if asked and not is_pending else all_roots
        run = _Run(library, tagger, model, track)
        diff = run.read_folders(roots, download)

        with library.writing() as database:
            moved, gone = drop_moved_roots(database)
            diff.missing = [root for root in diff.missing if root not in moved]
            set_note(database, "has_changes", has_changes := bool(moved or gone or note(database, "has_changes")))
        if has_changes:
            follow_edits(library, saw_all_roots={*all_roots} <= {*roots, *moved})
        if is_pending:
            model_change.switch(library, tagger, model)
        review_changed(library)
        if finish_scoring(library, model) or has_changes:
            model_change.relearn(library, model)
        with library.writing() as database:
            if has_changes:
                files.delete_gone(database, only_moved=True)
            for_page, warnings = problems.warnings(database, diff)
            set_note(database, "warnings", for_page)
            set_note(database, "progress", None)
            set_note(database, "has_changes", None)
            photos = _note_changes(database, before)
        update_stacks(library, model)
        model_change.clean_up(library)
        _store_embeddings(library, model)
        library.complete_backup()
    gone += sum(is_gone for is_gone, *_ in diff.marks)
    return IndexReport(photos, run.read, gone, run.failed + len(diff.missing) + len(diff.unreadable), warnings)


def _note_changes(database: sqlite3.Connection, before: set[int]) -> int:
    """For an open page to say. Gives the count of the photos."""
    if (now := files.present_photos(database)) != before:
        edited = min(files.count_overwritten(database, before - now), len(now - before))
        counts = {"added": len(now - before) - edited, "edited": edited, "removed": len(before - now) - edited}
        set_note(database, "changes.last_run", counts | {"time": time.time()})
    return len(now)


def _store_embeddings(library: Library, model: Model) -> None:
    has_more = True
    while has_more:
        with library.writing() as database:
            has_more = store_embeddings(database, model, BLOCKS_IN_A_COMMIT)


@dataclass
class _Run:
    library: Library
    tagger: Tagger
    model: Model
    track: Progress
    read: int = 0
    failed: int = 0

    def read_folders(self, roots: list[Path], download: bool) -> Diff:
        """Pairs that prove to be two photos are listed again, apart."""
        apart = set[tuple[str, str, str]]()

        def compare() -> Diff:
            with self.library.reading() as database:
                return diff_folders(database, roots, self.model.space, self.library.folder, download, apart)

        pairs = self._apply(first := compare())
        while pairs:
            apart.update(pairs)
            diff, shots = compare(), {(folder, shot_name(name)) for folder, name, _ in pairs}
            diff.jobs = [job for job in diff.jobs if (job.found.folder, shot_name(job.found.file.name)) in shots]
            pairs = self._apply(diff)
        return first

    def _apply(self, diff: Diff) -> list[tuple[str, str, str]]:
        """Gives the false twins."""
        if diff.jobs or diff.marks:
            with self.library.writing("photos") as database:
                files.mark_gone(database, diff.marks)
                set_note(database, "has_changes", True)  # a kill may come before the edits are followed
                set_note(database, "progress", {"done": 0, "total": len(diff.jobs)})
        return list(self._extract_and_write(diff.jobs)) if diff.jobs else []

    def _extract_and_write(self, jobs: list[ExtractJob]) -> Iterator[tuple[str, str, str]]:
        """Yields the false twins."""
        reads = self.tagger.map_batches(partial(read_photos, analysed=_Analysed(self.library)), jobs)
        done, heads, version = 0, None, None
        for batch in _timed_batches(self.track(reads, len(jobs), "Indexing")):
            whole = [read for read in batch if not read.is_false_twin]
            # The gazetteer loads before the transaction, which answers would wait for.
            places = gazetteer().well_known if any(read.has_position for read in whole) else None
            with self.library.writing("photos") as database:
                if places:
                    set_note(database, "world_places", places)
                if version != revision(database, "model"):  # it is taught while it is indexed
                    is_active, version = models.is_in_state(database, self.model), revision(database, "model")
                    heads = models.read_heads(database, self.model) if is_active else None
                for read in whole:
                    write_photo(database, read, self.model, heads)
                set_note(database, "progress", {"done": (done := done + len(batch)), "total": len(jobs)})
            self.read += len(whole)
            for read in batch:
                errors = (result for result in read.results.values() if isinstance(result, PhotoError))
                if problem := read.problem or next(errors, None):
                    log.warning("%s: %s", read.found.path, problem)
                    self.failed += 1
                if read.is_false_twin and read.found.raw:
                    yield read.found.folder, read.found.file.name, read.found.raw.name


class _Analysed(dict[str, dict[str, int]]):
    """It asks the library. On another machine it is empty, and every analyser runs on a new file."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def get(self, key: str, default: Any = None) -> dict[str, int]:
        with self._library.reading() as database:
            return analysed_versions(database, key)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return dict, ()


def _timed_batches(reads: Iterable[Extracted]) -> Iterator[list[Extracted]]:
    batch, due = [], time.monotonic() + COMMIT_SECONDS
    for read in reads:
        batch.append(read)
        if time.monotonic() > due:
            yield batch
            batch, due = [], time.monotonic() + COMMIT_SECONDS
    yield batch
