"""Photos' embeddings in int8, in blocks. Full blocks are stored, and load far faster than the features do."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tagwell.library.db.features import BLOCK, blocks
from tagwell.library.db.models import Model
from tagwell.library.db.sql import scalar
from tagwell.model.features import l2_normalize


class EmbeddingBlock(NamedTuple):
    through: int  # the serial of its last photo's features
    photos: np.ndarray
    vectors: np.ndarray  # int8 (photos, length). A blank photo's is 0.
    scales: np.ndarray


def embedding_length(model: Model) -> int:
    return model.vocabulary.vocabulary.shape[1] if model.vocabulary else model.width


def embeddings_of(model: Model, pooled: np.ndarray) -> np.ndarray:
    return l2_normalize(pooled[..., : embedding_length(model)])


def embedding_blocks(database: sqlite3.Connection, model: Model, after: int) -> Iterator[EmbeddingBlock]:
    """A photo that was encoded again is in two, and the later one holds."""
    query = "SELECT through, photos, vectors, scales FROM embeddings WHERE (space, length) = (?, ?) AND through > ?"
    rows = database.execute(f"{query} ORDER BY through", [model.space, length := embedding_length(model), after])
    for through, photos, vectors, scales in rows:
        parts = np.frombuffer(photos, "<i8"), np.frombuffer(vectors, "i1").reshape(-1, length)
        yield EmbeddingBlock(after := through, *parts, np.frombuffer(scales, "<f4"))
    for block in blocks(database, model, after):
        vectors = embeddings_of(model, block.pooled) * ~block.blank[:, None]
        scales = (np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127).astype("<f4")
        vectors = (vectors / scales[:, None]).round().astype(np.int8)
        yield EmbeddingBlock(block.through, block.photos.astype("<i8"), vectors, scales)


def store_embeddings(database: sqlite3.Connection, model: Model, limit: int) -> bool:
    """Up to `limit` further blocks, in place of any other model's. Gives whether more may be left."""
    key = [model.space, embedding_length(model)]
    database.execute("DELETE FROM embeddings WHERE (space, length) != (?, ?)", key)
    after = scalar(database, "SELECT max(through) FROM embeddings") or 0
    new = zip(range(limit), embedding_blocks(database, model, after), strict=False)
    rows = [[*key, one.through, *(part.tobytes() for part in one[1:])] for _, one in new if len(one.photos) == BLOCK]
    query = "INSERT INTO embeddings (space, length, through, photos, vectors, scales) VALUES (?, ?, ?, ?, ?, ?)"
    database.executemany(query, rows)
    return len(rows) == limit


def delete_embeddings(database: sqlite3.Connection) -> None:
    database.execute("DELETE FROM embeddings")
