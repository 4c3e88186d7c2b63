"""The folders that a library was given: adding them, recognising that one has moved, and letting go of them."""

import logging
import os
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path

from tagwell.core.errors import NotFoundError
from tagwell.library.db import backup, details, embeddings, files, photos
from tagwell.library.db.connection import Library
from tagwell.library.db.notes import note, set_note
from tagwell.media.folders import is_worth_entering

log = logging.getLogger(__name__)

MIN_MOVED_SHARE = 0.5


def read_roots(database: sqlite3.Connection) -> list[Path]:
    return _outermost(files.roots(database))


def add_roots(database: sqlite3.Connection, folders: Iterable[Path]) -> list[Path]:
    roots, known = [folder.resolve() for folder in folders], files.roots(database)
    for root in roots:
        if not root.is_dir() and not any(root.is_relative_to(other) for other in known):
            raise NotFoundError(f"There is no folder {root}.")
    every = _outermost([*roots, *known])
    files.set_roots(
        database, {root: known[root] if root in known and is_missing(root) else _device(root) for root in every}
    )
    return _outermost(roots)


def drop_moved_roots(database: sqlite3.Connection) -> tuple[list[Path], int]:
    """A folder has moved if it is missing from a disk that is there, and most of its photos have since turned up.

    Copies that the library saw beside it are a backup's as likely as not, so they count only if they are complete.
    Files in no root go too: an older copy of the library has those of a root that has since been dropped.
    Gives the folders that have moved, and the count of the files that are now gone.
    """
    roots, folders = files.roots(database), files.folders(database)
    missing = set(filter(is_missing, roots))
    last_folders = note(database, "last_folders", {})  # the newest folder's number when each root was last seen
    devices = {None, *(device for root, device in roots.items() if root not in missing)}
    outside = [folder for folder, path in folders.items() if not any(is_within(path, root) for root in roots)]
    moved, gone = [], files.mark_folders_gone(database, outside)
    for root in sorted(missing):
        inside = [folder for folder, path in folders.items() if is_within(path, root)]
        if roots[root] in {*devices, _device(root)} and (
            files.share_found_elsewhere(database, inside, last_folders.get(str(root), 0)) >= MIN_MOVED_SHARE
            or files.share_found_elsewhere(database, inside) == 1
        ):
            log.info("%s has moved, so the library no longer looks there.", root)
            gone += files.mark_folders_gone(database, inside)
            moved.append(root)
    files.set_roots(database, {root: device for root, device in roots.items() if root not in moved})
    seen = {str(root): files.last_folder(database) for root in roots.keys() - missing}
    set_note(database, "last_folders", {str(root): last_folders.get(str(root), 0) for root in missing} | seen)
    return moved, gone


def forget(library: Library, folders: Sequence[Path]) -> int:
    """Take folders out, or with none, the files that are gone. Of a photo that is then nowhere, only its answers stay.

    Gives the count of those photos.
    """
    with library.lock("indexing"), library.lock("learning"):
        with library.writing("photos", "model") as database:
            photos.overwrite_deleted(database)
            known, roots = files.folders(database), files.roots(database)
            for root in {folder.resolve() for folder in folders}:
                if root not in roots:
                    raise NotFoundError(f"{root} is not one of the library's folders: {', '.join(map(str, roots))}")
                del roots[root]
                files.delete_folders(database, [folder for folder, path in known.items() if is_within(path, root)])
            files.set_roots(database, roots)
            if not folders:
                files.delete_gone(database)
            details.delete_unused_places(database)
            embeddings.delete_embeddings(database)
            count = photos.forget_fileless(database)
            set_note(database, "warnings", None)
        with library.writing() as database:
            backup.compact(database, library.backup_path)  # it still has their miniatures
    return count


def is_within(path: str, folder: str | Path) -> bool:
    return (path + os.sep).startswith(str(folder).rstrip(os.sep) + os.sep)


def is_missing(root: Path) -> bool:
    """What is left of an unplugged drive is nothing, or an empty folder."""
    try:
        return all(path.name.startswith(".") for path in root.iterdir())
    except OSError:
        return not os.path.lexists(root) or root.is_symlink()


def _device(path: Path) -> int:
    """Of the nearest folder that exists."""
    return next(one for one in (path, *path.parents, Path.cwd()) if os.path.exists(one)).stat().st_dev % 2**63  # noqa: PTH110


def _outermost(folders: Iterable[Path]) -> list[Path]:
    """A folder inside another stays by itself only if a walk of that one would pass it over."""
    distinct = set(folders)

    def is_reached(folder: Path) -> bool:
        return (
            folder != folder.parent
            and is_worth_entering(folder.name, folder.parent.name)
            and (folder.parent in distinct or is_reached(folder.parent))
        )

    return sorted(folder for folder in distinct if not is_reached(folder))
