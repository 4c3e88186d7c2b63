"""How well a photo was taken: its sharpness, its exposure and its size."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

PIXELS = 352 * 264  # every photo is measured at this size
TILES, SHARPEST_TILES = 6, 6  # along a side, and of all: a portrait is sharp though its background is not
MIN_SIDE = 4 * (TILES + 2)
BLURRY = -1.5
WHITE = 240  # what the brightest hundredth of a well exposed photo reaches


class Quality(NamedTuple):
    sharpness: float  # log2 of fine detail over coarse. Most photos have -1 to 0, and a blurred one has under BLURRY.
    exposure: float  # how far it is off, in stops


def measure_quality(picture: Image.Image) -> Quality:
    scale = math.sqrt(PIXELS / (picture.width * picture.height))
    size = max(MIN_SIDE, round(picture.width * scale)), max(MIN_SIDE, round(picture.height * scale))
    grey = picture.convert("L").resize(size, Image.Resampling.HAMMING if scale < 1 else Image.Resampling.BICUBIC)
    sharpness = math.log2((_detail(grey) + 0.1) / (_detail(grey.reduce(4)) + 4))

    colours = np.asarray(picture.resize((96, 96), Image.Resampling.BOX))
    brightest = np.percentile(colours.max(axis=2), 99)  # by the brightest channel, or a deep blue would count as dark
    too_dark = max(0, math.log2(WHITE / max(brightest, 16))) + max(0, math.log2(50 / max(colours.mean(), 8))) / 2
    too_bright = 2 * max(0, np.mean(colours > 250) - 0.05)
    return Quality(sharpness, float(too_dark + too_bright))


def technical_score(sharpness: np.ndarray, exposure: np.ndarray, megapixels: np.ndarray) -> np.ndarray:
    """0 for a flawless photo, and about -2 for each plain fault. A slight one only decides between near equals."""
    size = np.log2(megapixels)
    return (
        np.interp(sharpness, [-4, -1.3, 0], [-5, -0.35, 0])
        + np.interp(exposure, [0, 0.4, 3], [0, -0.25, -6])
        + np.interp(size, [-10, 0, 3, 6], [-9, -0.6, 0, 0.1])
    )


def _detail(grey: Image.Image) -> float:
    """The root mean square of the Laplacian, in the tiles that have most."""
    pixels = np.asarray(grey, np.float32)
    edges = 4 * pixels[1:-1, 1:-1] - pixels[:-2, 1:-1] - pixels[2:, 1:-1] - pixels[1:-1, :-2] - pixels[1:-1, 2:]
    height, width = (side // TILES for side in edges.shape)
    tiles = np.square(edges[: height * TILES, : width * TILES]).reshape(TILES, height, TILES, width).mean(axis=(1, 3))
    return float(np.sqrt(np.sort(tiles, axis=None)[-SHARPEST_TILES:]).mean())
