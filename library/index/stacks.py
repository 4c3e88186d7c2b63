"""Stacking the photos that show one picture: the shots of a burst, resized copies and edits.

Signatures of the embedding and of the layout propose pairs, and the thumbnails decide. Only new photos are compared.
"""

import functools
import io
import sqlite3
from collections.abc import Iterator
from itertools import islice

import numpy as np
from PIL import Image, ImageOps

from tagwell.library.db import identity, stacks
from tagwell.library.db.connection import Library
from tagwell.library.db.embeddings import embeddings_of
from tagwell.library.db.features import Block, blocks, pooled_of
from tagwell.library.db.models import Model
from tagwell.library.index.neighbours import near_pairs, simhash
from tagwell.library.search.photo_index import PhotoIndex
from tagwell.media import duplicates
from tagwell.media.dates import clock_seconds
from tagwell.media.duplicates import DOCUMENT_SIDE, SKETCH_SIDE
from tagwell.media.scenes import Scene, may_correlate
from tagwell.model.backbones.registry import zero_shot_spec
from tagwell.model.zeroshot.appeal import appeal, document_margin

VERSION = 1  # raise it, and the next `index` stacks all photos anew
BLOCKS_IN_A_COMMIT = 16
CACHED_PHOTOS = 128

# By which signatures propose a pair. They only estimate a cosine, so these are below the bounds that decide.
PROPOSING_COSINE, PROPOSING_LAYOUT_COSINE = 0.8, 0.6
PROMISING_COSINE = 0.92  # from here on a pair skips the quick test, which a large crop fails
# Pairs of the lowest cosine of two embeddings and the lowest correlation of two thumbnails. Any one pair will do.
SAME_SCENE = [(0.5, 0.7), (0.86, 0.5), (0.92, 0.42)]
BURST = [(0.86, 0.35), (0.9, 0.2)]  # the subject may have moved
RESIZED = [(0.5, 0.9)]  # a copy may have another date, from its name
BURST_SECONDS, SAME_SCENE_SECONDS = 10, 120
DOCUMENT_MARGIN, PAPER_MARGIN = 0.04, 0.02  # over the second, it is a document if it looks like paper too


def update_stacks(library: Library, model: Model) -> None:
    """The caller holds the indexing lock."""
    with library.writing() as database:
        stacks.require_version(database, VERSION)
    while True:
        with library.reading() as database:
            new = islice(blocks(database, model, stacks.last_signed(database, model)), BLOCKS_IN_A_COMMIT)
            if not (signed := [row for block in new for row in _signed(database, model, block)]):
                break
        with library.writing() as database:
            stacks.add_signatures(database, model, signed)
    with library.reading() as database:
        if not stacks.has_unstacked(database, model):
            return
        rows = stacks.read_signatures(database, model)
        joined = _stack_numbers(rows, _Comparer(database, model, rows, PhotoIndex.read(library, database)))
    with library.writing("photos") as database:
        changed = joined != rows["stack"]
        stacks.write_stacks(database, zip(joined[changed].tolist(), rows["serial"][changed].tolist(), strict=True))


def _signed(database: sqlite3.Connection, model: Model, block: Block) -> Iterator[tuple[int, int, float, bool, bytes]]:
    photos, embeddings = block.photos.tolist(), embeddings_of(model, block.pooled)
    signatures = np.hstack([simhash(embeddings), simhash(duplicates.layouts(_sketches(database, photos)))])
    appeals, margins = np.zeros(len(photos)), np.full(len(photos), DOCUMENT_MARGIN)  # with no words, paper decides
    if model.vocabulary and zero_shot_spec(model.backbone):
        appeals, margins = appeal(embeddings, model.backbone), document_margin(embeddings, model.backbone)
    for serial, photo, score, margin, signature in zip(
        block.serials, photos, appeals, margins, signatures, strict=True
    ):
        is_document = margin > DOCUMENT_MARGIN or (
            margin > PAPER_MARGIN and duplicates.looks_like_paper(ImageOps.autocontrast(_thumbnail(database, photo)))
        )
        yield int(serial), photo, float(score), bool(is_document), signature.tobytes()


def _stack_numbers(rows: np.ndarray, comparer: "_Comparer") -> np.ndarray:
    from scipy.cluster.hierarchy import DisjointSet  # SciPy is slow to import

    photos, is_new = rows["photo"], rows["stack"] == 0
    by_embedding, by_layout = np.hsplit(np.frombuffer(rows["signature"].tobytes(), "u1").reshape(len(rows), -1), 2)
    orders = [np.arange(len(rows)), np.argsort(comparer.index.taken[photos], kind="stable")]  # by name, and by time
    pairs = [
        near_pairs(by_embedding, is_new, PROPOSING_COSINE, orders),
        near_pairs(by_layout, is_new, PROPOSING_LAYOUT_COSINE),
    ]
    numbers = np.where(is_new, photos, rows["stack"]).tolist()
    joined = DisjointSet(numbers)
    for one, other in np.unique(np.sort(np.vstack(pairs), axis=1), axis=0).tolist():
        if not joined.connected(numbers[one], numbers[other]) and comparer.belong_together(one, other):
            joined.merge(numbers[one], numbers[other])
    return np.array([joined[number] for number in numbers])


class _Comparer:
    """It takes photos by their places in `rows`."""

    def __init__(self, database: sqlite3.Connection, model: Model, rows: np.ndarray, index: PhotoIndex) -> None:
        self.index, self._database, self._rows = index, database, rows
        self._seconds, cached = clock_seconds(index.taken[rows["photo"]]), functools.lru_cache(CACHED_PHOTOS)
        self._embedding = cached(lambda photo: embeddings_of(model, pooled_of(database, model, [photo])[0]))
        self._sketch = cached(lambda photo: _sketches(database, [photo])[0])
        self._scene = cached(lambda photo: Scene(_thumbnail(database, photo)))

    def belong_together(self, one: int, other: int) -> bool:
        first, second = photos = self._rows["photo"][[one, other]].tolist()
        seconds = abs(self._seconds[one] - self._seconds[other])  # NaN where a time is not known
        is_resized = np.ptp(self.index.width[photos] * self.index.height[photos]) > 0
        # Screenshots of one screen, and scans from one scanner, may differ in a word. They have one size.
        is_document = self._rows["is_document"][[one, other]].any()
        if is_document or seconds > SAME_SCENE_SECONDS:
            kinds = RESIZED if is_resized else []
        else:
            kinds = SAME_SCENE + BURST if seconds <= BURST_SECONDS else SAME_SCENE
        cosine = self._embedding(first) @ self._embedding(second) if kinds else 0
        needed = [correlation for min_cosine, correlation in kinds if cosine >= min_cosine]
        if not needed or (
            cosine < PROMISING_COSINE and not may_correlate(self._sketch(first), self._sketch(second), min(needed))
        ):
            return False
        if self._scene(first).correlation(self._scene(second)) < min(needed):
            return False
        return not is_document or duplicates.edit_distance(*map(self._page, photos)) is not None

    def _page(self, photo: int) -> np.ndarray:
        return duplicates.miniature_pixels(
            duplicates.make_miniature(identity.thumbnail(self._database, photo), DOCUMENT_SIDE)
        )


def _sketches(database: sqlite3.Connection, photos: list[int]) -> np.ndarray:
    known = stacks.sketches_of(database, photos)
    joined = b"".join(known.get(photo, bytes(3 * SKETCH_SIDE**2)) for photo in photos)
    return np.frombuffer(joined, np.uint8).reshape(-1, SKETCH_SIDE, SKETCH_SIDE, 3)


def _thumbnail(database: sqlite3.Connection, photo: int) -> Image.Image:
    """At half its size, which is enough here and quicker to decode."""
    picture = Image.open(io.BytesIO(identity.thumbnail(database, photo)))
    picture.draft("RGB", (max(picture.width // 2, 96), max(picture.height // 2, 96)))
    return picture.convert("RGB")
