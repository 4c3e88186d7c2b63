"""Every photo's embedding, held in memory, for searching by words and by likeness: 1 KB a photo."""

import sqlite3

import numpy as np

from tagwell.library.db.embeddings import EmbeddingBlock, embedding_blocks, embeddings_of
from tagwell.library.db.features import BLOCK, last_serial
from tagwell.library.db.models import Model


class Embeddings:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._blocks: list[EmbeddingBlock] = []

    def read_new(self, database: sqlite3.Connection) -> None:
        kept = list(self._blocks)
        if last_serial(database, self.model) <= (kept[-1].through if kept else 0):
            return
        if kept and len(kept[-1].photos) < BLOCK:  # or a slow indexing would leave thousands of tiny blocks
            kept.pop()
        self._blocks = [*kept, *embedding_blocks(database, self.model, kept[-1].through if kept else 0)]

    def of(self, pooled: np.ndarray) -> np.ndarray:
        return embeddings_of(self.model, pooled)

    def cosines(self, vector: np.ndarray, size: int) -> np.ndarray:
        """(size,), by the photos' numbers. It is 0 for one without features."""
        cosines, room = np.zeros(size + 1, np.float32), np.empty((BLOCK, len(vector)), np.float32)
        for _, photos, vectors, scales in self._blocks:
            room[: len(photos)] = vectors
            cosines[np.minimum(photos, size)] = room[: len(photos)] @ vector * scales
        return cosines[:size]
