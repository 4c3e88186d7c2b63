"""The feature cache, which keeps each photo's features on disk, and the photo signatures that `check` needs."""

import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from tagwell.core.errors import PhotoError, TagwellError
from tagwell.core.files import content_hash, private_folder
from tagwell.core.progress import Progress, no_progress
from tagwell.core.settings import Settings
from tagwell.media.decode import Decoder, open_photo
from tagwell.media.decode.decoder import REVISION
from tagwell.media.duplicates import make_sketch
from tagwell.model import Tagger
from tagwell.model.backbones.registry import BACKBONES, DEFAULT_BACKBONE
from tagwell.model.features import Features
from tagwell.train.data.check import PhotoSignature
from tagwell.train.data.dataset import Dataset


def decode_signatures(
    photos: Sequence[Path], settings: Settings, track: Progress = no_progress
) -> list[PhotoSignature | PhotoError]:
    """Decodes the photos, and needs no model."""
    decoder, size = Decoder(settings), BACKBONES[DEFAULT_BACKBONE].preprocessing.size

    def signature(photo: Path) -> PhotoSignature | PhotoError:
        if isinstance(picture := decoder.try_decode(photo, size), PhotoError):
            return picture
        return PhotoSignature(content_hash(photo), make_sketch(picture))

    with ThreadPoolExecutor(settings.threads) as pool:
        return list(track(pool.map(signature, photos), len(photos), "Checking photos"))


class FeatureCache:
    """Features kept on disk by the photo's content, so that a photo is encoded once."""

    def __init__(self, tagger: Tagger, cache: Path, track: Progress = no_progress) -> None:
        self._tagger, self._track = tagger, track
        self._path = cache / "features" / f"{tagger.encoder.space}-{tagger.encoder.precision}-{REVISION}.sqlite"

    def signatures(self, photos: Sequence[Path]) -> list[PhotoSignature | PhotoError]:
        """Encodes the photos that are not in the cache."""
        keys = [_key(photo) for photo in photos]
        with closing(self._connect()) as database:
            photo_of = {key: photo for key, photo in zip(keys, photos, strict=True) if isinstance(key, str)}
            outcomes: dict[str, PhotoSignature | PhotoError] = {
                key: PhotoSignature(key, one.sketch.copy()) for key in photo_of if (one := _stored(database, key))
            }
            new = {key: photo for key, photo in photo_of.items() if key not in outcomes}
            results = self._track(self._tagger.features_many(new.values()), len(new), "Encoding photos") if new else []
            for key, result in zip(new, results, strict=True):
                if isinstance(result, Features):
                    database.execute("INSERT OR IGNORE INTO features VALUES (?, ?)", [key, result.to_bytes()])
                outcomes[key] = PhotoSignature(key, result.sketch) if isinstance(result, Features) else result
        return [outcomes[key] if isinstance(key, str) else key for key in keys]

    def features(self, dataset: Dataset) -> Iterator[Features]:
        """Of each photo of a checked data set. Those that are not in the cache are encoded first."""
        with closing(self._connect()) as database:
            query = "SELECT 1 FROM features WHERE key = ?"
            missing = (one for one in dataset.examples if not database.execute(query, [one.content_hash]).fetchone())
            self.signatures([example.photo for example in missing])
            for one in dataset.examples:
                if not (features := _stored(database, one.content_hash)):
                    raise TagwellError(f"{one.photo} changed during the run, or the cache was emptied. Start again.")
                yield features

    def _connect(self) -> sqlite3.Connection:
        private_folder(self._path.parent)
        try:
            # Each photo is committed by itself, so an interrupted run keeps what it has done.
            database = sqlite3.connect(self._path, timeout=60, isolation_level=None)
            database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS features (key TEXT PRIMARY KEY, data BLOB NOT NULL)"
            )
        except sqlite3.DatabaseError as error:
            raise TagwellError(f"The cache {self._path} cannot be used: {error}. It is safe to delete.") from error
        private_folder(self._path.parent, "*.sqlite*")  # now that the file exists
        return database


def _stored(database: sqlite3.Connection, key: str) -> Features | None:
    row = database.execute("SELECT data FROM features WHERE key = ?", [key]).fetchone()
    return row and Features.from_bytes(row[0])


def _key(photo: Path) -> str | PhotoError:
    try:
        with open_photo(photo):
            return content_hash(photo)
    except PhotoError as error:
        return error
