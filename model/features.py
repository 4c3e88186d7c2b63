"""What is kept of a photo once it has been through the encoder. Every score comes from this."""

import struct
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import squareform

REGIONS = 16
_SIZES = struct.Struct("<3I")


@dataclass(frozen=True, eq=False)
class Features:
    """About 22 KB with clip-resnet50. Features compare only within one space (see `Backbone.space`)."""

    # float16 (width,): the photo's embedding, then the pooled last map where the backbone has both, each of length 1
    whole: np.ndarray
    # int8 (REGIONS, embedding): like-looking cells of the last map, merged. Only their direction counts.
    regions: np.ndarray
    # uint8 (cells,): the region of each cell of the square map, row by row
    cells: np.ndarray

    @classmethod
    def from_network(cls, whole: np.ndarray, cells: np.ndarray) -> "Features":
        """Compact one photo's outputs, (width,) and (cells, embedding)."""
        cells = unit(cells)
        distances = np.sqrt(np.maximum(2 - 2 * cells @ cells.T, 0))
        region_of_cell = fcluster(ward(squareform(distances, checks=False)), REGIONS, "maxclust") - 1
        regions = np.eye(REGIONS, dtype=np.float32)[region_of_cell].T @ cells  # (REGIONS, embedding)
        regions *= 127 / np.maximum(np.abs(regions).max(axis=1, keepdims=True), 1e-12)
        return cls(whole.astype("<f2"), regions.round().astype(np.int8), region_of_cell.astype(np.uint8))

    @property
    def embedding(self) -> np.ndarray:
        return self.whole[: self.regions.shape[1]]

    def to_bytes(self) -> bytes:
        sizes = _SIZES.pack(len(self.whole), self.regions.shape[1], len(self.cells))
        return sizes + self.whole.tobytes() + self.regions.tobytes() + self.cells.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Features":
        width, embedding, cells = _SIZES.unpack_from(data)
        layout = np.dtype(
            [("whole", "<f2", (width,)), ("regions", "i1", (REGIONS, embedding)), ("cells", "u1", (cells,))]
        )
        record = np.frombuffer(data, layout, offset=_SIZES.size)[0]
        return cls(record["whole"], record["regions"], record["cells"])


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale each vector along the last axis to length 1, in float32. Zero stays zero."""
    vectors = vectors.astype(np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
