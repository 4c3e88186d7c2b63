"""Comparing a folder with what the library knows of it, without opening a photo."""

import os
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tagwell.library.index.reading import Job
from tagwell.library.index.scan import Found, photos_among
from tagwell.model.folders import walk

KNOWN_FILES = """
    SELECT name, raw, stamp, sidecars, gone, files.photo IS NULL OR serial IS NOT NULL
    FROM files LEFT JOIN features USING (photo) WHERE folder = ?
"""


@dataclass
class Survey:
    jobs: list[Job] = field(default_factory=list)
    marks: list[tuple[bool, int, bytes]] = field(default_factory=list)  # whether a folder's file is now gone
    in_cloud: list[str] = field(default_factory=list)
    unreachable: list[str] = field(default_factory=list)  # sentences about folders


def survey(database: sqlite3.Connection, roots: Iterable[Path], home: Path, download: bool = False) -> Survey:
    result = Survey()
    known = {os.fsdecode(path): folder for folder, path in database.execute("SELECT id, path FROM folders")}
    for root in roots:
        errors: list[OSError] = []
        unseen = {path: folder for path, folder in known.items() if is_within(path, root)}
        marks, listings = len(result.marks), 0
        for path, entries in walk(str(root), errors.append):
            listings += 1 + len(entries)
            if not is_within(path, home):
                _compare(database, unseen.pop(path, None), photos_among(path, entries), result, download)
        if listings <= 1 and _has_files(database, unseen.values(), result.marks[marks:]):
            del result.marks[marks:]  # where a drive is unplugged, its folder is missing or empty
            result.unreachable.append(
                f"{root} is missing or empty. Its photos stay in the library, in case its drive is unplugged."
            )
            continue
        result.unreachable += [f"{error.filename} cannot be read: {error.strerror}." for error in errors]
        for path, folder in unseen.items():
            if not any(is_within(path, error.filename) for error in errors):
                _compare(database, folder, [], result, download)
    return result


def is_within(path: str, folder: str | Path) -> bool:
    return (path + os.sep).startswith(str(folder).rstrip(os.sep) + os.sep)


def _has_files(database: sqlite3.Connection, folders: Iterable[int], marks: list[tuple[bool, int, bytes]]) -> bool:
    query = "SELECT 1 FROM files WHERE folder = ? AND NOT gone LIMIT 1"
    return bool(marks) or any(database.execute(query, [folder]).fetchall() for folder in folders)


def _compare(
    database: sqlite3.Connection, folder: int | None, photos: Iterable[Found], result: Survey, download: bool
) -> None:
    known = {name: rest for name, *rest in database.execute(KNOWN_FILES, [folder])}
    for found in photos:
        name = os.fsencode(found.name)
        raw, stamp, sidecars, gone, is_done = known.pop(name, [None] * 5)
        is_same = is_done and stamp == found.stamp
        if is_same and (raw, sidecars) == (found.raw and os.fsencode(found.raw), found.sidecar_stamp):
            if gone and folder:
                result.marks.append((False, folder, name))
        elif is_same:
            query = "SELECT hash FROM files LEFT JOIN photos ON id = photo WHERE folder = ? AND name = ?"
            ((key,),) = database.execute(query, [folder, name])
            result.jobs.append(Job(found, key))
        elif found.is_in_cloud and not (download and found.stamp):
            result.in_cloud.append(found.path)  # if the library has it from before it went there, it stays
        else:
            result.jobs.append(Job(found))
    result.marks += [(True, folder, name) for name, (*_, gone, _) in known.items() if folder and not gone]
