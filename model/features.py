"""A photo's features: all that is stored of the encoder's output, and all that scoring needs."""

import struct
from dataclasses import dataclass

import numpy as np
from PIL import Image

from tagwell.media.duplicates import SKETCH_SIDE, make_sketch
from tagwell.model.preprocess import is_blank

GRID = 7  # cells along each side of the last feature map
REGIONS = 16
_HEADER = struct.Struct("<3I?")


@dataclass(frozen=True, eq=False)
class Features:
    """About 23 KB with clip-resnet50. Features compare only within one space (see `Backbone.space`)."""

    # float16 (width,): the pooled last feature map. If the backbone has a text encoder, the photo's embedding comes
    # before it, and each has length 1.
    pooled: np.ndarray
    # int8 (REGIONS, embedding): the mean direction of each cluster of similar cells
    regions: np.ndarray
    # uint8 (cells,): the region of each cell of the square map, row by row
    cells: np.ndarray
    sketch: np.ndarray  # uint8 (SKETCH_SIDE, SKETCH_SIDE, 3): for finding duplicates
    blank: bool = False  # a picture of one colour, which gets no tags whatever the network says

    @classmethod
    def from_network(
        cls, picture: Image.Image, pixels: np.ndarray, pooled: np.ndarray, cells: np.ndarray
    ) -> "Features":
        """From one picture, its pixels, and the encoder's outputs for them: (width,) and (cells, embedding)."""
        cells = l2_normalize(cells)
        region_of_cell = _ward_clusters(cells)
        regions = np.eye(REGIONS, dtype=np.float32)[region_of_cell].T @ cells  # (REGIONS, embedding)
        regions *= 127 / np.maximum(np.abs(regions).max(axis=1, keepdims=True), 1e-12)
        return cls(
            pooled.astype("<f2"),
            regions.round().astype(np.int8),
            region_of_cell.astype(np.uint8),
            make_sketch(picture),  # padding would make all pictures more alike
            is_blank(pixels),
        )

    @property
    def embedding(self) -> np.ndarray:
        return self.pooled[: self.regions.shape[1]]

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(len(self.pooled), self.regions.shape[1], len(self.cells), self.blank)
        return header + self.pooled.tobytes() + self.regions.tobytes() + self.cells.tobytes() + self.sketch.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Features":
        width, embedding, cells, blank = _HEADER.unpack_from(data)
        layout = np.dtype(
            [
                ("pooled", "<f2", (width,)),
                ("regions", "i1", (REGIONS, embedding)),
                ("cells", "u1", (cells,)),
                ("sketch", "u1", (SKETCH_SIDE, SKETCH_SIDE, 3)),
            ]
        )
        record = np.frombuffer(data, layout, offset=_HEADER.size)[0]
        return cls(record["pooled"], record["regions"], record["cells"], record["sketch"], blank)


def _ward_clusters(cells: np.ndarray) -> np.ndarray:
    """Each cell's cluster, by Ward's method. SciPy's would add half a second and 30 MB to a server's start."""
    cost = 2 - 2 * (cells @ cells.T).astype(np.float64)  # of merging two clusters: at first, their squared distance
    np.fill_diagonal(cost, np.inf)
    size, cluster = np.ones(len(cells)), np.arange(len(cells))
    for _ in range(len(cells) - REGIONS):
        kept, other = divmod(int(cost.argmin()), len(cells))
        merged = (size + size[kept]) * cost[kept] + (size + size[other]) * cost[other] - size * cost[kept, other]
        size[kept] += size[other]
        cost[kept] = cost[:, kept] = merged / (size + size[kept])
        cost[other] = cost[:, other] = np.inf
        cluster[cluster == other] = kept
    return np.unique(cluster, return_inverse=True)[1]


def l2_normalize(vectors: np.ndarray) -> np.ndarray:
    """Scale each vector along the last axis to length 1, in float32. Zero stays zero."""
    vectors = vectors.astype(np.float32)
    vectors /= np.maximum(np.sqrt(np.einsum("...i,...i->...", vectors, vectors)), 1e-12)[..., None]
    return vectors
