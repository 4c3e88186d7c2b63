"""What a run of the indexer has to tell the owner."""

import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from tagwell.library.db import files, identity
from tagwell.library.index.diff import Diff

MAX_NAMED = 3
REPLACED = (
    "it does not look like the photo that was there, whose answers are kept aside. "
    "If it is that photo, give it to `tagwell index --same-photo`"
)


def problems(database: sqlite3.Connection) -> list[tuple[Path, str]]:
    return sorted({*files.problems(database), *((path, REPLACED) for path, *_ in identity.unrecognised(database))})


def warnings(database: sqlite3.Connection, diff: Diff) -> Iterator[str]:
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
    if unread := files.problems(database):
        named = "; ".join(f"{path} ({problem})" for path, problem in unread[:MAX_NAMED])
        rest = f", and {len(unread) - MAX_NAMED:,} more, which `tagwell index --problems` lists" * (
            len(unread) > MAX_NAMED
        )
        yield f"Not read, or only in part: {named}{rest}."
    if replaced := list(dict.fromkeys(path for path, *_ in identity.unrecognised(database))):
        yield (
            f"{_some(replaced)} no longer recognised as the photo that you answered about. Those answers are kept "
            "aside. If it is only edited, `tagwell index --same-photo FILE` gives them back. If it is another photo, "
            "`tagwell index --forget` ends this message."
        )


def _some(paths: Sequence[str | Path]) -> str:
    return f"{paths[0]} is" if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1:,} more are"
