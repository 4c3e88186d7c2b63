"""What is kept of a photo once it has been through the encoder. Every score comes from this."""

import struct
from dataclasses import dataclass

import numpy as np
from PIL import Image

GRID = 7  # cells along each side of the last map
REGIONS = 16
SKETCH_SIDE = 16
BLANK_RANGE = 12  # of 255: a picture whose every channel stays within this shows nothing
_HEADER = struct.Struct("<3I?")


@dataclass(frozen=True, eq=False)
class Features:
    """About 23 KB with clip-resnet50. Features compare only within one space (see `Backbone.space`)."""

    # float16 (width,): the pooled last map. Where the backbone knows words, the photo's embedding comes before it,
    # and each has length 1.
    whole: np.ndarray
    # int8 (REGIONS, embedding): like-looking cells of the last map, merged. Only their direction counts.
    regions: np.ndarray
    # uint8 (cells,): the region of each cell of the square map, row by row
    cells: np.ndarray
    sketch: np.ndarray  # uint8 (SKETCH_SIDE, SKETCH_SIDE, 3): the picture in miniature, by which copies are known
    blank: bool = False  # the network imagines things in a picture of one colour

    @classmethod
    def from_network(cls, pixels: np.ndarray, whole: np.ndarray, cells: np.ndarray) -> "Features":
        """Compact the outputs for one photo's pixels: (width,) and (cells, embedding)."""
        cells = unit(cells)
        region_of_cell = _merge_cells(cells)
        regions = np.eye(REGIONS, dtype=np.float32)[region_of_cell].T @ cells  # (REGIONS, embedding)
        regions *= 127 / np.maximum(np.abs(regions).max(axis=1, keepdims=True), 1e-12)
        return cls(
            whole.astype("<f2"),
            regions.round().astype(np.int8),
            region_of_cell.astype(np.uint8),
            sketch_of(pixels),
            is_blank(pixels),
        )

    @property
    def embedding(self) -> np.ndarray:
        return self.whole[: self.regions.shape[1]]

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(len(self.whole), self.regions.shape[1], len(self.cells), self.blank)
        return header + self.whole.tobytes() + self.regions.tobytes() + self.cells.tobytes() + self.sketch.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Features":
        width, embedding, cells, blank = _HEADER.unpack_from(data)
        layout = np.dtype(
            [
                ("whole", "<f2", (width,)),
                ("regions", "i1", (REGIONS, embedding)),
                ("cells", "u1", (cells,)),
                ("sketch", "u1", (SKETCH_SIDE, SKETCH_SIDE, 3)),
            ]
        )
        record = np.frombuffer(data, layout, offset=_HEADER.size)[0]
        return cls(record["whole"], record["regions"], record["cells"], record["sketch"], blank)


def is_blank(pixels: np.ndarray) -> bool:
    return all(np.ptp(pixels[..., channel]) < BLANK_RANGE for channel in range(3))


def sketch_of(pixels: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(pixels).resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BOX))


def _merge_cells(cells: np.ndarray) -> np.ndarray:
    """Ward's clustering of unit vectors. SciPy has it, but would add half a second and 30 MB to a server's start."""
    cost = 2 - 2 * (cells @ cells.T).astype(np.float64)  # of merging two clusters: at first, their squared distance
    np.fill_diagonal(cost, np.inf)
    size, cluster = np.ones(len(cells)), np.arange(len(cells))
    for _ in range(len(cells) - REGIONS):
        kept, gone = divmod(int(cost.argmin()), len(cells))
        merged = (size + size[kept]) * cost[kept] + (size + size[gone]) * cost[gone] - size * cost[kept, gone]
        size[kept] += size[gone]
        cost[kept] = cost[:, kept] = merged / (size + size[kept])
        cost[gone] = cost[:, gone] = np.inf
        cluster[cluster == gone] = kept
    return np.unique(cluster, return_inverse=True)[1]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale each vector along the last axis to length 1, in float32. Zero stays zero."""
    vectors = vectors.astype(np.float32)
    vectors /= np.maximum(np.sqrt(np.einsum("...i,...i->...", vectors, vectors)), 1e-12)[..., None]
    return vectors
