"""Pictures that a Python caller already holds: PIL images and NumPy arrays."""

import numpy as np
from PIL import Image

from tagwell.core.errors import NotAPhotoError
from tagwell.media.decode.colour import from_samples

MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}  # by the number of channels
OVERSHOOT = 0.25  # resampling takes floats a little past black and white


def from_array(array: np.ndarray) -> Image.Image:
    """Other layouts and ranges are refused, since a guess would give wrong tags with no sign of it."""
    if array.ndim not in (2, 3) or not array.size or (channels := np.atleast_3d(array).shape[2]) not in MODES:
        raise NotAPhotoError(f"the array has the shape {array.shape}; give it as (height, width, channels), in RGB")
    if array.dtype.kind == "f":
        if not -OVERSHOOT <= array.min() <= array.max() <= 1 + OVERSHOOT:
            raise NotAPhotoError("the array's floats are not from 0 to 1; scale them to that, or give it as uint8")
    elif array.dtype not in (np.uint8, np.uint16):
        raise NotAPhotoError(f"the array holds {array.dtype}; give it as uint8, uint16, or floats from 0 to 1")
    return from_samples(array, MODES[channels])
