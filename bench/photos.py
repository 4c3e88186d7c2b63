"""Photos to measure with."""

from pathlib import Path

import numpy as np
from PIL import Image


def camera_sized(photos: list[Path], folder: Path) -> list[Path]:
    """12 MP JPEGs made from small photos. Grain brings them to a camera's 3 to 4 MB, which decides decoding time."""
    grain = np.random.default_rng(0).normal(0, 6, (3000, 4000, 1)).astype(np.int16)
    paths = [folder / f"large-{index}.jpg" for index in range(len(photos))]
    for photo, path in zip(photos, paths, strict=True):
        pixels = np.asarray(Image.open(photo).convert("RGB").resize((4000, 3000))) + grain
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)
    return paths
