"""Atomic writes, locked cache files, private permissions and content hashes."""

import glob
import hashlib
import logging
import os
import re
import shutil
import stat
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from tagwell.core.errors import TagwellError

log = logging.getLogger(__name__)

DRAFT_FILE = re.compile(r"\.tagwell-[0-9a-f]{16}\.draft")
DRAFT_FOLDER = re.compile(r"\.(.{1,48})\.draft-[a-z0-9_]{8}", re.DOTALL)
ABANDONED_SECONDS = 3600


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def cache_key(*recipe: object) -> str:
    """A short hash of the inputs from which a cached file is made."""
    return hashlib.sha256(repr(recipe).encode()).hexdigest()[:20]


def safe_name(text: str) -> str:
    """A file name that is valid on every system, and holds no path separator."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]', "_", text).strip(". ") or "_"


def check_output(path: Path, suffixes: Sequence[str]) -> Path:
    """Before the work starts. An existing file may be overwritten only if it has one of these suffixes."""
    if path.is_dir():
        raise TagwellError(f"{path} is a folder. Give a name that ends in {suffixes[0]}.")
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise TagwellError(f"{nearest} is not a folder that you can write to.")
    if path.exists() and path.suffix.lower() not in suffixes:
        raise TagwellError(f"{path} exists, and would be lost. Give a name that ends in {suffixes[0]}.")
    return path


def private_folder(folder: Path, *patterns: str) -> Path:
    """Create a folder that only its owner can open, or make it so, along with what matches these globs in it.

    Anything else in it keeps its permissions, since it may be the user's own.
    """
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for path in [folder, *(path for pattern in patterns for path in folder.glob(pattern))]:
        make_private(path)
    return folder


def make_private(path: Path) -> None:
    """Take away all permissions but the owner's."""
    try:
        if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
            path.chmod(mode & ~0o077)
    except OSError as error:  # it has just gone, is another user's, or is on a disk that is read-only or FAT
        log.debug("Could not make %s private: %s", path, error.strerror)


@contextmanager
def atomic_write(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yield a draft path, in a scratch folder of its own, that takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(_draft_prefix(path) + uuid.uuid4().hex[:8])
    # On Windows, a file keeps the permissions of the folder that it was made in.
    scratch.mkdir(0o777 if sys.platform == "win32" and not private else 0o700)
    try:
        yield (draft := scratch / path.name)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if private:
            make_private(draft)
        draft.replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def atomic_write_beside(path: Path) -> Iterator[Path]:
    """For the user's own folders: the draft is one hidden file, which `remove_drafts` finds after a kill."""
    draft = path.with_name(f".tagwell-{uuid.uuid4().hex[:16]}.draft")
    try:
        with draft.open("xb") as file:
            _is_in_use(file.fileno())
            yield draft
            os.fsync(file.fileno())
            if sys.platform == "win32":  # it renames no open file
                file.close()
            draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def remove_drafts(folder: Path) -> None:
    """Those that a killed process left. Version 0.1 left folders, which only their name or age shows to be unused."""
    with suppress(OSError):
        for name in (name for name in os.listdir(folder) if name.startswith(".")):  # noqa: PTH208
            with suppress(OSError):
                if DRAFT_FILE.fullmatch(name):
                    with (folder / name).open("rb") as file:
                        is_in_use = _is_in_use(file.fileno())
                    if not is_in_use:
                        (folder / name).unlink()
                elif found := DRAFT_FOLDER.fullmatch(name):
                    _remove_draft_folder(folder / name, found[1])


def sync_folder(folder: Path) -> None:
    """So that the renames in it outlast a power cut."""
    with suppress(OSError):  # Windows and some network file systems cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def file_lock(path: Path, work: str, quiet_seconds: float = 0) -> Iterator[None]:
    """After `quiet_seconds` it says what it is waiting for. The system frees the lock of a process that dies."""
    lock = FileLock(path)
    try:
        held = lock.acquire(timeout=quiet_seconds)
    except Timeout:
        log.info("Waiting for another tagwell that is %s", work)
        held = lock.acquire()
    with held:
        yield


def create_once(path: Path, write: Callable[[Path], None]) -> Path:
    """Have `write` make a cached file, unless it is there or another process makes it first."""
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with file_lock(path.with_name(f"{path.name}.lock"), "preparing the same model"):
        for abandoned in path.parent.glob(f"{glob.escape(_draft_prefix(path))}*"):
            shutil.rmtree(abandoned)
        if not path.exists():
            with atomic_write(path) as draft:
                write(draft)
    return path


def _draft_prefix(path: Path) -> str:
    return f".{path.name[:48]}.draft-"  # shortened, to stay under the limit on name length


def _remove_draft_folder(folder: Path, start: str) -> None:
    drafts = list(folder.iterdir())
    if folder.is_symlink() or len(drafts) > 1 or any(draft.name[:48] != start for draft in drafts):
        return
    is_sidecar = (drafts[0].name if drafts else start).lower().endswith(".xmp")
    if is_sidecar or time.time() - folder.stat().st_mtime > ABANDONED_SECONDS:
        for draft in drafts:
            draft.unlink()
        folder.rmdir()


def _is_in_use(descriptor: int) -> bool:
    """By another writer. If not, it is locked until it is closed. Windows itself refuses to delete an open file."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # some file systems have no locks
            return isinstance(error, BlockingIOError)
    return False
