"""Features kept on disk by the photo's content, so that a photo is encoded once."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from tagwell.model import PhotoError, Tagger, TagwellError
from tagwell.model.decode import open_photo
from tagwell.model.features import Features
from tagwell.model.files import content_hash

# Shows progress: takes the items, their count and a caption, and gives the items back.
Track = Callable[[Iterable[Any], int, str], Iterable[Any]]


def quietly(items: Iterable[Any], total: int, caption: str) -> Iterable[Any]:
    return items


class FeatureCache:
    def __init__(self, tagger: Tagger, cache: Path) -> None:
        self._tagger = tagger
        self._path = cache / "features" / f"{tagger.encoder.space}.sqlite"

    def add(self, photos: Sequence[Path], track: Track = quietly) -> list[str | PhotoError]:
        """Encode the photos that are new. Gives each photo's key, which its copies share, or its error."""
        keys = [_key(photo) for photo in photos]
        errors = {}
        with closing(self._connect()) as database:
            new = {
                key: photo
                for key, photo in zip(keys, photos, strict=True)
                if isinstance(key, str)
                and not database.execute("SELECT 1 FROM features WHERE key = ?", [key]).fetchone()
            }
            results = track(self._tagger.features_many(new.values()), len(new), "Encoding photos") if new else []
            for key, result in zip(new, results, strict=True):
                if isinstance(result, PhotoError):
                    errors[key] = result
                else:
                    database.execute("INSERT OR IGNORE INTO features VALUES (?, ?)", [key, result.to_bytes()])
        return [errors.get(key, key) if isinstance(key, str) else key for key in keys]

    def read(self, keys: Iterable[str]) -> Iterator[Features]:
        with closing(self._connect()) as database:
            for key in keys:
                (data,) = database.execute("SELECT data FROM features WHERE key = ?", [key]).fetchone()
                yield Features.from_bytes(data)

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        try:
            # Each photo is committed by itself, so an interrupted run keeps what it has done.
            database = sqlite3.connect(self._path, timeout=60, isolation_level=None)
            database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS features (key TEXT PRIMARY KEY, data BLOB NOT NULL)"
            )
        except sqlite3.DatabaseError as error:
            raise TagwellError(f"The cache {self._path} cannot be used: {error}. It is safe to delete.") from error
        return database


def _key(photo: Path) -> str | PhotoError:
    try:
        with open_photo(photo):
            return content_hash(photo)
    except PhotoError as error:
        return error
