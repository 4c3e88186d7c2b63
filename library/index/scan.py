"""What a folder holds, from its listing alone: photos, each with its RAW twin and its sidecars."""

import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tagwell.model.decode import looks_like_photo
from tagwell.model.folders import PHOTO_SUFFIXES, RAW_SUFFIXES

# This file works on paths as text: pathlib takes several times as long over 300,000 of them.
# ruff: noqa: PTH118

CAMERA_SUFFIXES = (".jpg", ".jpeg", ".heic", ".hif", ".heif")  # what a camera writes beside a RAW file
STUB_SUFFIXES = (".icloud", ".nextcloud", ".owncloud")
DATALESS = 0x4000_0000  # in st_flags, on macOS
RECALLED = stat.FILE_ATTRIBUTE_OFFLINE | 0x4_0000 | 0x40_0000  # on opening or on reading, on Windows
INLINE_BYTES = 4096  # a file system may keep a smaller file in no block of its own


@dataclass(frozen=True, slots=True)
class Found:
    folder: str
    name: str
    stamp: str  # changes when the file does
    raw: str | None = None
    sidecars: tuple[str, ...] = ()
    sidecar_stamp: str = ""
    is_in_cloud: bool = False  # reading it would download it
    shares_stem: bool = False  # another photo's name differs only by its suffix

    @property
    def path(self) -> str:
        return os.path.join(self.folder, self.name)


def photos_among(folder: str, entries: list[os.DirEntry[str]]) -> Iterator[Found]:
    photos, sidecars = {}, {}
    for entry in entries:
        stem, suffix = split(entry.name)
        if suffix in STUB_SUFFIXES and split(stem)[1] in PHOTO_SUFFIXES:
            yield Found(folder, stem.removeprefix("."), "", is_in_cloud=True)
        elif entry.name.startswith("."):
            continue
        elif suffix == ".xmp":
            if (about := _about(entry)) and not _is_in_cloud(about):
                sidecars[entry.name.lower()] = entry.name, _stamp(about)
        elif (suffix in PHOTO_SUFFIXES or _is_unnamed_photo(entry, suffix)) and (about := _about(entry)):
            photos[entry.name] = about

    twins = raw_twins(photos)
    for name in twins.values():
        del photos[name]
    stems = Counter(split(name)[0].lower() for name in photos)
    for name, about in photos.items():
        raw, shares_stem = twins.get(name), stems[split(name)[0].lower()] > 1
        names = sidecar_names(name, raw, shares_stem) if sidecars else []
        own = [sidecars[key] for key in map(str.lower, names) if key in sidecars]
        stamp = " ".join(f"{len(sidecar)}:{sidecar_stamp}" for sidecar, sidecar_stamp in own)
        names = [sidecar for sidecar, _ in own]
        yield Found(folder, name, _stamp(about), raw, tuple(names), stamp, _is_in_cloud(about), shares_stem)


def raw_twins(names: Iterable[str]) -> dict[str, str]:
    """The RAW file that belongs to each JPEG or HEIC that has one."""
    parts = {name: split(name) for name in names}
    raws = {stem.lower(): name for name, (stem, suffix) in parts.items() if suffix in RAW_SUFFIXES}
    return {
        name: raws.pop(stem.lower())
        for name, (stem, suffix) in parts.items()
        if suffix in CAMERA_SUFFIXES and stem.lower() in raws
    }


def sidecar_names(name: str, raw: str | None, shares_stem: bool) -> list[str]:
    """As darktable, digiKam and Immich name them, and then as Lightroom does, if that could mean no other photo."""
    stem, suffix = split(name)
    is_lightrooms = suffix and (not shares_stem or raw or suffix in RAW_SUFFIXES)
    return [f"{base}.xmp" for base in (name, raw, is_lightrooms and stem) if base]


def split(name: str) -> tuple[str, str]:
    stem, _, suffix = name.rpartition(".")
    return (stem, f".{suffix.lower()}") if stem else (name, "")


def stamp_of(path: str) -> str:
    return _stamp(Path(path).stat())


def _is_unnamed_photo(entry: os.DirEntry[str], suffix: str) -> bool:
    """Only a file with no suffix is opened to find out, since that is done at every run."""
    return (
        not suffix
        and (about := _about(entry)) is not None
        and not _is_in_cloud(about)
        and looks_like_photo(Path(entry))
    )


def _about(entry: os.DirEntry[str]) -> os.stat_result | None:
    try:
        return about if stat.S_ISREG((about := entry.stat()).st_mode) else None
    except OSError:  # a link to nothing, or a file that has just gone
        return None


def _stamp(about: os.stat_result) -> str:
    return f"{about.st_size}:{about.st_mtime_ns}"


def _is_in_cloud(about: os.stat_result) -> bool:
    is_hollow = getattr(about, "st_blocks", 1) == 0 and about.st_size > INLINE_BYTES
    return bool(
        is_hollow or getattr(about, "st_flags", 0) & DATALESS or getattr(about, "st_file_attributes", 0) & RECALLED
    )
