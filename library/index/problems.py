"""What a run of the indexer has to tell the owner."""

import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from tagwell.library.db import files, identity
from tagwell.library.index.diff import Diff

MAX_NAMED = 50
REPLACED = (
    "it does not look like the photo that was there, whose answers are kept aside. "
    "If it is that photo, give it to `tagwell index --same-photo`"
)


def problems(database: sqlite3.Connection) -> list[tuple[Path, str]]:
    return sorted({*files.problems(database), *((path, REPLACED) for path, *_ in identity.unrecognised(database))})


def warnings(database: sqlite3.Connection, diff: Diff) -> tuple[list[str], list[str]]:
    """For the page, where unread files get a line each, and for the log, which has named them already."""
    of_folders, unread, of_edits = list(_of_folders(diff)), files.problems(database), list(_of_edits(database))
    return [*of_folders, *_of_unread(unread, MAX_NAMED), *of_edits], [*of_folders, *_of_unread(unread, 0), *of_edits]


def _of_folders(diff: Diff) -> Iterator[str]:
    for root in diff.missing:
        yield (
            f"{root} is missing or empty. Its photos stay in the library, in case its drive is unplugged. If it has "
            "moved, index it in its new place. If it is gone for good, give it to `tagwell index --forget`."
        )
    yield from diff.unreadable
    if diff.in_cloud:
        yield (
            f"{_some(diff.in_cloud)} only in the cloud, and not downloaded. Have your cloud program keep them on "
            "this machine, or run `tagwell index --download`."
        )


def _of_unread(unread: list[tuple[Path, str]], max_named: int) -> Iterator[str]:
    yield from (f"{path}: {problem}" for path, problem in unread[:max_named])
    if rest := [path for path, _ in unread[max_named:]]:
        yield f"{_some(rest)} not read, or only in part. `tagwell index --problems` says why."


def _of_edits(database: sqlite3.Connection) -> Iterator[str]:
    if replaced := list(dict.fromkeys(path for path, *_ in identity.unrecognised(database))):
        yield (
            f"{_some(replaced)} no longer recognised as the photo that you answered about. Those answers are kept "
            "aside. If it is only edited, `tagwell index --same-photo FILE` gives them back. If it is another photo, "
            "`tagwell index --forget` ends this message."
        )


def _some(paths: Sequence[str | Path]) -> str:
    return f"{paths[0]} is" if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1:,} more are"
