"""Whether two pictures show one scene from one spot, by the cross-correlation of their edges."""

import functools

import numpy as np
from PIL import Image

from tagwell.media.duplicates import layouts, make_sketch, orientations

SHORT_SIDE, LONG_SIDE = 46, 76  # a panorama is compared by its middle
INNER = 0.92  # of each side. All scans from one scanner have the same border.
CANVAS = (80, 80)
ZOOMS = (1, 1.07, 1.15, 1.24, 1.34)
MIN_TURNED_COSINE = 0.7
COARSE_MARGIN = 0.1  # by which a sketch's correlation is above that of the edges, even after a shift


def may_correlate(first: np.ndarray, second: np.ndarray, correlation: float) -> bool:
    """A quick test on two sketches, which most pairs fail that would not reach this `Scene.correlation`."""
    coarse = np.stack([*orientations(first), second]).reshape(9, 8, 2, 8, 2, 3).mean(axis=(2, 4, 5), dtype=np.float32)
    coarse = coarse.reshape(9, -1) - coarse.mean(axis=(1, 2))[:, None]
    coarse /= np.linalg.norm(coarse, axis=1, keepdims=True) + 1e-6
    return bool((coarse[:-1] @ coarse[-1]).max() >= correlation + COARSE_MARGIN)


class Scene:
    """A picture, prepared for comparing."""

    def __init__(self, picture: Image.Image) -> None:
        self._picture, self._grey = picture, picture.convert("F")
        self._spectrum = functools.cache(self._transform)

    def correlation(self, other: "Scene") -> float:
        """Up to 1, at the best shift and zoom. It is blind to tones, colours, size and moderate blur."""
        other = other._turned_like(self)
        zooms = [(1, 1), *(pair for zoom in ZOOMS[1:] for pair in [(1, zoom), (zoom, 1)])]
        products = np.stack([self._spectrum(mine) * other._spectrum(theirs).conj() for mine, theirs in zooms])
        return float(np.fft.irfft2(products, CANVAS).max())

    def _turned_like(self, other: "Scene") -> "Scene":
        cosines = layouts(np.stack(orientations(self._sketch))) @ layouts(other._sketch[None])[0]
        if not (best := int(cosines.argmax())) or cosines[best] < MIN_TURNED_COSINE:
            return self
        return Scene(Image.fromarray(orientations(np.asarray(self._picture))[best]))

    @functools.cached_property
    def _sketch(self) -> np.ndarray:
        return make_sketch(self._picture)

    def _transform(self, zoom: float) -> np.ndarray:
        """Of its edges at 1 / `zoom` of the usual size, scaled to length 1."""
        from scipy.ndimage import gaussian_filter  # a deployed server has no SciPy

        (width, height), shorter = self._picture.size, min(self._picture.size)
        wide, high = (min(INNER * side, shorter * LONG_SIDE / SHORT_SIDE) for side in (width, height))
        box = (width - wide) / 2, (height - high) / 2, (width + wide) / 2, (height + high) / 2
        size = round(wide / shorter * SHORT_SIDE / zoom), round(high / shorter * SHORT_SIDE / zoom)
        grey = np.asarray(self._grey.resize(size, Image.Resampling.BILINEAR, box))
        edges = grey - gaussian_filter(grey, 1.5)
        # Many pictures share a horizon, and any two small subjects look alike. So straight lines are taken out, and
        # each part counts about as much as any other.
        edges -= edges.mean(axis=0) + edges.mean(axis=1, keepdims=True)
        edges /= gaussian_filter(np.abs(edges), 3) + 0.2 * np.abs(edges).mean() + 1e-3
        return np.fft.rfft2(edges / max(float(np.linalg.norm(edges)), 1), CANVAS)
