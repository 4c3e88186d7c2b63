"""Photos' features, by their space. They are read in blocks, so that memory stays level at any size."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tagwell.library.db.models import Model
from tagwell.library.db.sql import ANY_OF, column, listed, scalar
from tagwell.model.features import REGIONS, Features
from tagwell.model.zeroshot.prior import Prior

BLOCK = 256  # photos


@dataclass(frozen=True, eq=False)
class Block:
    serials: np.ndarray  # of its rows. Features that are added later get higher ones.
    photos: np.ndarray
    blank: np.ndarray
    pooled: np.ndarray  # float16 (photos, width)

    @property
    def through(self) -> int:
        return int(self.serials[-1])


def analyser_name(space: str) -> str:
    return f"features {space}"


def write_features(database: sqlite3.Connection, model: Model, photo: int, features: Features) -> None:
    """Only a prior looks at regions, so without one they are not stored."""
    database.execute("DELETE FROM features WHERE photo = ? AND space = ?", [photo, model.space])
    query = "INSERT INTO features (photo, space, blank, pooled) VALUES (?, ?, ?, ?) RETURNING serial"
    serial = scalar(database, query, photo, model.space, features.blank, features.pooled.tobytes())
    if model.vocabulary:
        parts = [serial, features.cells.tobytes(), features.regions.tobytes()]
        database.execute("INSERT INTO regions (serial, cells, regions) VALUES (?, ?, ?)", parts)
        write_partitions(database, model, [serial], model.vocabulary.vocabulary_partition(features.regions)[None])


def write_partitions(database: sqlite3.Connection, model: Model, serials: Iterable[int], sums: np.ndarray) -> None:
    rows = [[int(serial), model.id, row.tobytes()] for serial, row in zip(serials, sums.astype("<f4"), strict=True)]
    database.executemany("REPLACE INTO partitions (serial, model, sums) VALUES (?, ?, ?)", rows)


def blocks(database: sqlite3.Connection, model: Model, after: int = 0) -> Iterator[Block]:
    query = "SELECT serial, photo, blank, pooled FROM features WHERE space = ? AND serial > ? ORDER BY serial LIMIT ?"
    while rows := database.execute(query, [model.space, after, BLOCK]).fetchall():
        after = rows[-1][0]
        yield _block(rows)


def blocks_of(database: sqlite3.Connection, model: Model, photos: np.ndarray) -> Iterator[Block]:
    """As `blocks`, for some photos."""
    query = f"SELECT serial, photo, blank, pooled FROM features WHERE photo IN {ANY_OF} AND +space = ? ORDER BY serial"
    for start in range(0, len(photos), BLOCK):
        if rows := database.execute(query, [listed(photos[start : start + BLOCK]), model.space]).fetchall():
            yield _block(rows)


def last_serial(database: sqlite3.Connection, model: Model) -> int:
    return scalar(database, "SELECT max(serial) FROM features WHERE space = ?", model.space) or 0


def encoded_photos(database: sqlite3.Connection, model: Model, among: Iterable[int]) -> list[int]:
    query = f"SELECT photo FROM features WHERE photo IN {ANY_OF} AND +space = ?"
    return column(database, query, listed(among), model.space)


def pooled_of(database: sqlite3.Connection, model: Model, photos: Sequence[int] | np.ndarray) -> np.ndarray:
    """float32 (photos, width)"""
    query = f"SELECT photo, pooled FROM features WHERE photo IN {ANY_OF} AND +space = ?"
    found = dict(database.execute(query, [listed(photos), model.space]))
    return _stacked([found[photo] for photo in photos], "<f2").astype(np.float32)


def prior_logits(
    database: sqlite3.Connection, model: Model, prior: Prior, block: Block
) -> tuple[np.ndarray, np.ndarray]:
    """(photos, tags), and the partitions (photos, regions), which are computed if the model has not stored them."""
    rows = database.execute(
        "SELECT cells, regions, sums FROM regions "
        "LEFT JOIN partitions ON (partitions.serial, model) = (regions.serial, ?) "
        f"WHERE regions.serial IN {ANY_OF} ORDER BY regions.serial",
        [model.id, listed(block.serials)],
    )
    cells, packed, stored = zip(*rows, strict=True)
    regions = _stacked(packed, "i1").reshape(len(packed), REGIONS, -1)
    if all(stored):
        sums = _stacked(stored, "<f4")
    else:
        sums = prior.vocabulary_partition(regions.reshape(-1, regions.shape[2])).reshape(len(regions), -1)
    return prior.batch_logits(block.pooled[:, : regions.shape[2]], regions, _stacked(cells, "u1"), sums), sums


def delete_unused_features(database: sqlite3.Connection, limit: int) -> bool:
    """Some of those in a space that only retired models have. Gives whether there were any."""
    spaces = column(
        database,
        "SELECT DISTINCT space FROM features WHERE space NOT IN (SELECT space FROM models WHERE state != 'retired')",
    )
    for space in spaces[:1]:
        query = (
            "DELETE FROM features WHERE serial IN (SELECT serial FROM features WHERE space = ? LIMIT ?) RETURNING photo"
        )
        photos = column(database, query, space, limit)
        query = f"DELETE FROM analyses WHERE analyser = ? AND photo IN {ANY_OF}"
        database.execute(query, [analyser_name(space), listed(photos)])
    return bool(spaces)


def _block(rows: list[Any]) -> Block:
    serials, photos, blank, pooled = zip(*rows, strict=True)
    return Block(np.array(serials), np.array(photos), np.array(blank, bool), _stacked(pooled, "<f2"))


def _stacked(blobs: Sequence[bytes], kind: str) -> np.ndarray:
    return np.frombuffer(b"".join(blobs), kind).reshape(len(blobs), -1)
