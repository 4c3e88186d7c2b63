"""Whether two images are the same picture. Each test is looser than the one before it.

| Test | Finds | Used by |
| `sketches_match`, `group_copies` | a copy that was resized or saved again | data sets |
| `Fingerprint.matches` | also a central crop | scraping |
| `edit_distance` | also a rotation, a small crop or other tones, and never another page of text | following an edit |
| `same_shot` | also a RAW file's own rendering | pairing RAW and JPEG |
| `scenes.Scene.correlation` | also another shot from that spot | stacks |
| `near_duplicates` | also another shot of a burst | active learning |
"""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from tagwell.media.thumbnails import as_file, preview

SKETCH_SIDE = 16
MAX_SKETCH_DIFFERENCE = 2  # in levels of 255, on average
MIN_CONTRAST = 4  # in levels of 255. All pictures of nearly nothing look alike.
NEIGHBOURS = 4

CROP_SIDE = 24
MIN_CROP_COSINE = 0.7  # a quick first test, which nearly all pairs of different pictures fail
MAX_CROP_DIFFERENCE = 0.13  # of their pixels, relative to their contrast

MINIATURE_SIDE, DOCUMENT_SIDE = 128, 256
MIN_PAPER_SHARE = 0.35
# Each bounds what is left of the difference after alignment, relative to the picture's own detail.
MAX_RESIDUAL = 0.42
MAX_FINE_RESIDUAL = 0.62  # by the mixed derivative, which sees the words of a page and not its lines
MAX_LOCAL_RESIDUAL = 2.9  # at the worst spot, against what the rest predicts. It tells two filled-in forms apart.
MAX_DOCUMENT_RESIDUAL = 3.5  # the same, at a document's size
UNWARPED_RESIDUAL = 0.04  # what saving again leaves
MAX_RETOUCH = 20  # in levels of 255: the bound at that spot where the capture times agree
MAX_CHROMA_DIFFERENCE = 12  # in levels of 255, on average
MIN_DETAIL = 0.3  # in levels of 255
MIN_SHOT_COSINE = 0.7

NEAR_DUPLICATE_COSINE = 0.93


def make_sketch(pixels: np.ndarray | Image.Image) -> np.ndarray:
    """uint8 (SKETCH_SIDE, SKETCH_SIDE, 3): the picture in miniature."""
    picture = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    return np.asarray(picture.resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BOX))


def sketches_match(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.abs(first.astype(int) - second).mean() <= MAX_SKETCH_DIFFERENCE)


def group_copies(hashes: list[str], sketches: np.ndarray) -> np.ndarray:
    """For each photo, the first one that shows the same picture, which may be itself."""
    from scipy.sparse import coo_array  # a deployed server has no SciPy
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    first_with: dict[str, int] = {}
    pairs = [(row, first_with.setdefault(key, row)) for row, key in enumerate(hashes)]

    # Only photos that agree in sixteen coarse blocks are compared, which is far fewer than all pairs.
    rows = np.array([row for row in first_with.values() if sketches[row].std(axis=(0, 1)).max() > MIN_CONTRAST], int)
    if len(rows) > 1:
        side = SKETCH_SIDE // 4
        blocks = sketches[rows].reshape(-1, 4, side, 4, side * 3).mean(axis=(2, 4)).reshape(-1, 16)
        _, nearest = KDTree(blocks).query(blocks, NEIGHBOURS, p=np.inf, distance_upper_bound=MAX_SKETCH_DIFFERENCE)
        for one, rank in np.argwhere((nearest < len(rows)) & (nearest != np.arange(len(rows))[:, None])):
            first, second = rows[one], rows[nearest[one, rank]]
            if sketches_match(sketches[first], sketches[second]):
                pairs.append((first, second))

    links = coo_array((np.ones(len(pairs)), tuple(np.array(pairs).T)), shape=(len(hashes), len(hashes)))
    _, firsts, group = np.unique(connected_components(links, directed=False)[1], return_index=True, return_inverse=True)
    return firsts[group]


@dataclass(frozen=True, eq=False)
class Fingerprint:
    embedding: np.ndarray  # of length 1
    thumbnail: Image.Image

    @classmethod
    def of(cls, picture: Image.Image, embedding: np.ndarray) -> "Fingerprint":
        return cls(embedding, preview(picture, 5 * CROP_SIDE))

    def matches(self, other: "Fingerprint") -> bool:
        if self.embedding @ other.embedding < MIN_CROP_COSINE:
            return False
        return _is_crop(self.thumbnail, other.thumbnail) or _is_crop(other.thumbnail, self.thumbnail)


def _is_crop(part: Image.Image, full: Image.Image) -> bool:
    pair = (part, ImageOps.fit(full, part.size, Image.Resampling.BILINEAR))
    first, second = (np.asarray(one.resize((CROP_SIDE,) * 2, Image.Resampling.BILINEAR), np.float32) for one in pair)
    contrast = np.abs(first - first.mean(axis=(0, 1))).mean()
    return bool(np.abs(first - second).mean() <= MAX_CROP_DIFFERENCE * contrast)


def looks_like_paper(picture: Image.Image) -> bool:
    """Much of it has one tone, as a page or a screen has, and also a clear sky."""
    grey = np.asarray(picture.convert("L"))
    return bool(np.mean(np.abs(grey - np.percentile(grey, 75)) < 10) > MIN_PAPER_SHARE)


def make_miniature(jpeg: bytes, side: int | None = None) -> bytes:
    """About 5 KB, from a thumbnail: enough to recognise the picture by. A document's is larger, to keep its words."""
    with Image.open(io.BytesIO(jpeg)) as picture:
        side = side or (DOCUMENT_SIDE if looks_like_paper(picture) else MINIATURE_SIDE)
        return as_file(picture.convert("RGB").resize((side, side), Image.Resampling.LANCZOS), "jpeg", 88)


def miniature_pixels(miniature: bytes) -> np.ndarray:
    with Image.open(io.BytesIO(miniature)) as picture:
        return np.asarray(picture)


def orientations(pixels: np.ndarray) -> list[np.ndarray]:
    """The eight that EXIF can state."""
    return [np.rot90(side, turns) for side in (pixels, pixels[:, ::-1]) for turns in range(4)]


def layouts(sketches: np.ndarray) -> np.ndarray:
    """float32 (sketches, 196), of length 1: local contrast, whose cosine is high for two versions of a picture."""
    grey = sketches.mean(axis=3, dtype=np.float32)
    around = grey[:, :-2, 1:-1] + grey[:, 2:, 1:-1] + grey[:, 1:-1, :-2] + grey[:, 1:-1, 2:]
    contrast = (4 * grey[:, 1:-1, 1:-1] - around).reshape(len(grey), -1)
    contrast = np.sign(contrast) * np.sqrt(np.abs(contrast))  # so that no single edge decides
    return contrast / np.maximum(np.linalg.norm(contrast, axis=1, keepdims=True), 1e-6)


def same_shot(first: np.ndarray, second: np.ndarray) -> bool:
    """Takes RGB pixels of any size. A camera may crop its JPEG to another aspect ratio."""
    turned = [Image.fromarray(np.rot90(first, turns)) for turns in range(4)]
    other = Image.fromarray(second)
    pairs = [pair for one in turned for pair in [(ImageOps.fit(one, other.size), other), (one, other)]]
    pairs += [(one, ImageOps.fit(other, one.size)) for one in turned]
    ones, others = (layouts(np.stack([make_sketch(one) for one in side])) for side in zip(*pairs, strict=True))
    return bool((ones * others).sum(axis=1).max() >= MIN_SHOT_COSINE)


def edit_distance(first: np.ndarray, second: np.ndarray, *, same_time: bool = False) -> float | None:
    """Of two miniatures' pixels. None unless the second is the first one, edited."""
    from scipy import ndimage

    from tagwell.media.alignment import align

    turned = orientations(first)
    cosines = layouts(np.stack([make_sketch(one) for one in turned])) @ layouts(make_sketch(second)[None])[0]
    first = turned[cosines.argmax()]
    chromas = [(sketch := make_sketch(one)) - sketch.mean(axis=2, keepdims=True) for one in (first, second)]
    is_coloured = min(np.abs(chroma).mean() for chroma in chromas) > 1  # a black-and-white version is an edit
    if is_coloured and np.abs(chromas[0] - chromas[1]).mean() > MAX_CHROMA_DIFFERENCE:
        return None
    source, target = (one @ np.array([0.299, 0.587, 0.114]) for one in (first, second))
    residual = align(source, target)
    if (inside := ~np.isnan(residual)).mean() < 0.7:
        return None
    blur, margin = ndimage.gaussian_filter, (len(target) - len(residual)) // 2
    inner, residual = (slice(margin, -margin),) * 2, np.nan_to_num(residual)

    def rms(values: np.ndarray) -> float:
        return float(np.sqrt(np.mean(values[inside] ** 2)))

    def local_rms(values: np.ndarray, side: int) -> np.ndarray:
        return np.sqrt(np.maximum(ndimage.uniform_filter(values**2, side), 0))

    left, detail = residual - blur(residual, 4), (blur(target, 1) - blur(target, 3))[inner]
    if min(rms(detail), source.std()) < MIN_DETAIL:
        return None
    distance, worst = rms(left) / rms(detail), local_rms(left, 5)
    fine = rms(blur(residual, 1, order=1)) / rms(blur(blur(target, 1.2), 1, order=1)[inner])
    is_document, noise = len(target) == DOCUMENT_SIDE, distance
    if is_document and np.corrcoef(detail.ravel(), (blur(source, 1) - blur(source, 3))[inner].ravel())[0, 1] > 0.9:
        noise = min(noise, UNWARPED_RESIDUAL)  # or on a nearly empty page, another word would pass for noise
    bound = MAX_DOCUMENT_RESIDUAL if is_document else MAX_LOCAL_RESIDUAL
    is_even = (worst / (noise * local_rms(detail, 9) + 1)).max() <= bound
    is_retouched = same_time and not is_document and worst.max() <= MAX_RETOUCH
    return distance if distance <= MAX_RESIDUAL and fine <= MAX_FINE_RESIDUAL and (is_even or is_retouched) else None


def near_duplicates(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """bool (first, second), from rows of features of length 1."""
    return first @ second.T > NEAR_DUPLICATE_COSINE
