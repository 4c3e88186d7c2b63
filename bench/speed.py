"""Photos tagged a second, with the model loaded."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from bench.plain import PlainRecipe
from tagwell.model import Tagger

ROUNDS = 3


def camera_sized(photos: list[Path], folder: Path) -> list[Path]:
    """12 MP JPEGs made from small photos. Grain brings them to a camera's 3 to 4 MB, which decides decoding time."""
    grain = np.random.default_rng(0).normal(0, 6, (3000, 4000, 1)).astype(np.int16)
    paths = [folder / f"large-{index}.jpg" for index in range(len(photos))]
    for photo, path in zip(photos, paths, strict=True):
        pixels = np.asarray(Image.open(photo).convert("RGB").resize((4000, 3000))) + grain
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)
    return paths


def compare_speed(tagger: Tagger, kinds: dict[str, list[Path]]) -> None:
    plain = PlainRecipe(len(tagger.head.names))
    print(f"\nPhotos a second (median of {ROUNDS} rounds, taken in turns)")
    for kind, photos in kinds.items():
        rounds = [
            (_rate(plain.scores, photos), _rate(lambda some: list(tagger.tag_many(some)), photos))
            for _ in range(ROUNDS)
        ]
        theirs, ours = map(statistics.median, zip(*rounds, strict=True))
        size = statistics.mean(photo.stat().st_size for photo in photos) / 1e6
        print(f"  {kind} ({size:.2f} MB): plain {theirs:.1f}, tagwell {ours:.1f}: {ours / theirs:.1f} x")


def _rate(tag: Callable[[list[Path]], object], photos: list[Path]) -> float:
    started = time.perf_counter()
    tag(photos)
    return len(photos) / (time.perf_counter() - started)
