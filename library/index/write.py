"""Writing what was read of a photo into the library."""

import sqlite3

import numpy as np

from tagwell.core.errors import PhotoError
from tagwell.library.db import details, files, photos, scores, written
from tagwell.library.db.features import write_features
from tagwell.library.db.files import StoredFile
from tagwell.library.db.models import Heads, Model
from tagwell.library.index.analysers import ANALYSERS, versions
from tagwell.library.index.extract import Extracted
from tagwell.media.metadata import Metadata, in_name, merged
from tagwell.media.places import gazetteer


def write_photo(database: sqlite3.Connection, read: Extracted, model: Model, heads: Heads | None) -> None:
    """A model that is pending has no `heads` yet."""
    found, folder = read.found, files.add_folder(database, read.found.folder)
    stored = files.files_in(database, folder, name := found.file.name).get(name)
    before = stored.photo if stored else None
    if not read.hash and before:
        files.mark_unreadable(database, folder, name, read.problem)
        return

    photo, about = None, Metadata()
    if read.hash:
        photo = photos.add_photo(database, read.hash)
        _write_results(database, photo, read, model, heads)
        about = merged([*read.sidecars, photos.read_metadata(database, photo), read.takeout, in_name(name)])
        if before == photo and read.problem:  # a sidecar that has become unreadable takes no keywords away
            about = merged([about, Metadata(keywords=files.keywords_of(database, folder, name))])
        if before and before != photo:
            photos.note_replaced(database, photo, before)
    stamp, raw = "" if read.is_transient else found.file.stamp, found.raw.name if found.raw else None
    row = StoredFile(name, raw, stamp, found.companion_stamp, False, photo, ANALYSERS["metadata"].version, read.problem)
    place = about.position and gazetteer().place_at(about.position)
    files.write_file(database, folder, row, details.columns_for(database, about, place))
    if photo and (
        any(sidecar.added for sidecar in read.sidecars) or (before and written.has_records(database, before))
    ):
        written.set_review_due(database, folder, name)


def _write_results(
    database: sqlite3.Connection, photo: int, read: Extracted, model: Model, heads: Heads | None
) -> None:
    assert read.hash
    wanted, done = versions(model.space), photos.analysed_versions(database, read.hash)
    for name, result in read.results.items():
        if done.get(name, 0) >= wanted[name]:
            continue  # a copy was read at the same time
        has_failed = isinstance(result, PhotoError)
        photos.record_analysis(database, photo, name, wanted[name], str(result) if has_failed else None)
        if has_failed:
            continue
        if name in ANALYSERS:
            ANALYSERS[name].write(database, photo, result)
            continue
        write_features(database, model, photo, result)
        if heads:
            if done:  # it has the tags of an earlier model or decoder
                scores.untag(database, model, photo)
            rows = scores.passing_scores(heads, np.array([photo]), heads.head.scores(result)[None])
            scores.add_tagged(database, model, rows)
