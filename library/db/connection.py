"""The library's file: opening it, transactions, and the locks for work that takes longer than one."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from tagwell.core.errors import StorageError, TagwellError
from tagwell.core.files import file_lock, private_folder
from tagwell.core.settings import Settings
from tagwell.library.db import backup, identity, owner_data, tags
from tagwell.library.db.migrations import migrate
from tagwell.library.db.notes import Part, mark_changed

Work = Literal["indexing", "learning", "adding"]
BUSY_SECONDS = 60
MAX_IDLE_CONNECTIONS = 8  # each has a page cache of up to 2 MB


class _Connection(sqlite3.Connection):
    inode: int  # of the file that it has open
    is_watched = False  # see `owner_data.watch`


class Library:
    """Safe to share between threads, and to have open in several processes."""

    def __init__(self, settings: Settings, *, create: bool = False) -> None:
        self.settings = settings
        self.path = _path(settings)
        self.folder, self.backup_path = self.path.parent, self.path.with_name(backup.NAME)
        self._idle: list[_Connection] = []
        if not create and not self.path.exists() and not self.backup_path.exists():
            raise TagwellError(f"There is no library in {settings.home} yet. Make one with: tagwell index FOLDER")
        private_folder(self.folder)
        with self.reading() as database:
            is_in_step = backup.is_in_step(database, self.backup_path)
        # Now that the file exists. SQLite gives its later logs the file's own permissions.
        private_folder(self.folder, f"{self.path.name}*", "set-aside-*", backup.NAME)
        if not is_in_step:
            with self.writing():
                pass

    def __enter__(self) -> "Library":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """It opens again when it is next used."""
        while self._idle:
            self._idle.pop().close()

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        """The library as it is at one moment, whatever is written meanwhile."""
        return self._transaction("DEFERRED")

    @contextmanager
    def writing(self, *parts: Part) -> Iterator[sqlite3.Connection]:
        """All of the block is on the disk when it ends, or none. Changes to the owner's data go to the backup too."""
        with self._transaction("IMMEDIATE") as database:
            if not database.is_watched:
                owner_data.watch(database)
                database.is_watched = True
            backup.catch_up(database, self.backup_path)
            yield database
            identity.remember(database, only_changed=True)
            tags.touch_changed(database)
            if changes := owner_data.take_changes(database):
                backup.append(database, self.backup_path, changes)
            for part in sorted({*parts, *owner_data.parts_changed_by(changes)}):
                mark_changed(database, part)
        if database.inode != self._inode():  # a rebuild began meanwhile, and gets those changes from the backup
            with self.writing():
                pass

    def complete_backup(self) -> None:
        """Add the miniatures that transactions with many answers have left out. Until then, thumbnails serve."""
        with self.reading() as database:
            photos = identity.lacking_miniatures(database)
        for start in range(0, len(photos), identity.MINIATURES_AT_ONCE):
            with self.writing() as database:
                identity.add_miniatures(database, photos[start : start + identity.MINIATURES_AT_ONCE])

    def lock(self, work: Work) -> AbstractContextManager[None]:
        """Wait until no other thread or process does this kind of work."""
        return file_lock(self.folder / f"{work}.lock", work, quiet_seconds=2)

    def is_busy(self, work: Work) -> bool:
        try:
            with FileLock(self.folder / f"{work}.lock", timeout=0.05, poll_interval=0.01):
                return False
        except Timeout:
            return True

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[_Connection]:
        try:
            database = self._connection()
            try:
                database.execute(f"BEGIN {kind}")
                with database:
                    yield database
            except BaseException:
                database.close()  # a cursor that was left half read would hold it at this moment
                raise
            if len(self._idle) < MAX_IDLE_CONNECTIONS:
                self._idle.append(database)
            else:
                database.close()
        except sqlite3.DatabaseError as error:
            raise StorageError(f"The library {self.path} {_trouble(error)}.") from error
        except OSError as error:
            if kind == "DEFERRED":
                raise
            raise StorageError(f"Could not write to {self.folder}: {error.strerror}. Nothing in it is lost.") from error

    def _connection(self) -> _Connection:
        with suppress(IndexError):
            while (database := self._idle.pop()).inode != self._inode():
                database.close()  # a rebuild has set its file aside
            return database
        if not self.path.exists():
            self.path.touch(0o600)
        inode = self._inode()
        database = sqlite3.connect(
            self.path, BUSY_SECONDS, isolation_level=None, check_same_thread=False, factory=_Connection
        )
        database.inode = inode
        try:
            if database.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                with FileLock(self.folder / "creating.lock"):  # SQLite does not wait its turn for this one
                    database.execute("PRAGMA journal_mode = WAL")
            database.executescript("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8000000")
            migrate(database, self.path)
            database.execute("PRAGMA foreign_keys = ON")
        except BaseException:
            database.close()
            raise
        return database

    def _inode(self) -> int:
        try:
            return self.path.stat().st_ino
        except FileNotFoundError:
            return -1


def set_aside(settings: Settings) -> Path:
    """Move a library's file out of the way, with its log. The next one that is opened there starts from the backup."""
    path = _path(settings)
    with suppress(StorageError), Library(settings) as library:  # unless it is damaged
        library.complete_backup()
    if not path.with_name(backup.NAME).exists():
        raise StorageError(f"There is no {backup.NAME} in {path.parent} to rebuild from.")
    backup.read(path.with_name(backup.NAME))
    aside = path.with_name(f"set-aside-{time.strftime('%Y%m%d-%H%M%S')}.sqlite")
    with FileLock(path.with_name("indexing.lock")), FileLock(path.with_name("learning.lock")):
        for suffix in ("-wal", "-shm", ""):
            if (part := Path(f"{path}{suffix}")).exists():
                part.rename(f"{aside}{suffix}")
    return aside


def _path(settings: Settings) -> Path:
    return settings.library / "library.sqlite"


def _trouble(error: sqlite3.DatabaseError) -> str:
    damaged = "is damaged. Restore it from a backup, or run `tagwell index --rebuild`, which keeps your answers"
    return {
        "BUSY": "is held by another program. Try again",
        "FULL": "cannot grow, because its disk is full. Free some space and try again. Nothing in it is lost",
        "CORRUPT": damaged,
        "NOTADB": damaged,
    }.get(
        getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").partition("_")[0],
        f"cannot be used: {error}. Check its disk's space and permissions, or set TAGWELL_HOME",
    )
