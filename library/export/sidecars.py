"""Writing a library's tags into XMP sidecars, and taking them out again. No photo is touched."""

import errno
import functools
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tagwell.library.find.photos import File, Photo
from tagwell.library.index import metadata
from tagwell.library.index.scan import photos_among, sidecar_names
from tagwell.library.xmp import Packet, XmpError
from tagwell.model.files import written_whole
from tagwell.model.folders import APPLE_LIBRARIES


@dataclass(frozen=True)
class Change:
    path: Path
    added: tuple[str, ...] = ()
    withdrawn: tuple[str, ...] = ()
    problem: str = ""


def export_sidecars(
    photos: Iterable[Photo], *, undo: bool = False, dry_run: bool = False, lightroom: bool = False
) -> Iterator[Change]:
    """Yields the sidecars that change, and those that cannot. Every sidecar that a photo has is brought up to date."""
    sidecars_in = functools.cache(_sidecars_in)  # listed once, before any of a folder's is written
    for photo in photos:
        for file in photo.files:
            try:
                if (found := sidecars_in(file.path.parent).get(file.path.name)) is None:
                    raise FileNotFoundError(errno.ENOENT, "the photo is not there any more")
            except OSError as error:
                yield Change(file.path, problem=error.strerror or "")
                continue
            names, shares_stem = found
            for name in names if undo else _with_new_ones(file, names, shares_stem, lightroom):
                path = file.path.with_name(name)
                try:
                    if change := _update(path, None if undo else photo, dry_run):
                        yield change
                except (XmpError, OSError) as error:
                    yield Change(path, problem=getattr(error, "strerror", None) or str(error))


def _sidecars_in(folder: Path) -> dict[str, tuple[tuple[str, ...], bool]]:
    """For each photo: its sidecars, and whether another photo's name differs only by its suffix."""
    if any(part.lower().endswith(APPLE_LIBRARIES) for part in folder.parts):
        raise PermissionError(errno.EACCES, "only Apple Photos may write inside its library")
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    return {found.name: (found.sidecars, found.shares_stem) for found in photos_among(str(folder), entries)}


def _with_new_ones(file: File, existing: tuple[str, ...], shares_stem: bool, lightroom: bool) -> list[str]:
    names = sidecar_names(file.path.name, file.raw.name if file.raw else None, shares_stem)
    wanted = names[-1:] if lightroom else [] if existing else names[: 2 if file.raw else 1]
    return [*existing, *(name for name in wanted if name.lower() not in map(str.lower, existing))]


def _update(path: Path, photo: Photo | None, dry_run: bool) -> Change | None:
    """With no photo, ours are withdrawn."""
    target = path.resolve()  # a link stays a link
    exists = target.exists()
    packet = metadata.read_sidecar(target) if exists else Packet(b"")
    before, tags = packet.added, photo.tags if photo else []
    keywords = [tag.name for tag in tags if tag.source != "keyword"]
    if keywords and not packet.keywords:  # programs would let this sidecar hide the keywords inside the photo
        keywords += [tag.name for tag in tags if tag.source == "keyword"]
    packet.set_added(keywords)
    if set(before) == set(packet.added):
        return None
    if exists and not target.stat().st_mode & stat.S_IWUSR:
        raise PermissionError(errno.EACCES, "it is read-only")
    if not dry_run:
        _write(target, packet.to_bytes(), exists)
    return Change(path, tuple(sorted({*packet.added} - {*before})), tuple(sorted({*before} - {*packet.added})))


def _write(path: Path, content: bytes | None, exists: bool) -> None:
    if content is None:
        path.unlink()
        return
    with written_whole(path) as draft:
        draft.write_bytes(content)
        if exists:
            shutil.copymode(path, draft)
