"""A tagger that knows three colours. All of it but the network is the real thing."""

from dataclasses import replace

import numpy as np

from tagwell.model import Tagger
from tagwell.model.backbones.registry import IMAGENET
from tagwell.model.head import Head
from tagwell.model.taxonomy import Taxonomy

NAMES = ("Red", "Green", "Blue")


class ColourEncoder:
    space, preprocessing, precision = "colours", IMAGENET, "float32"

    def __init__(self, batch_size=1):
        self.batch_size = batch_size
        self.photos_seen = self.largest_batch = 0

    def run(self, pixels):
        self.photos_seen += len(pixels)
        self.largest_batch = max(self.largest_batch, len(pixels))
        cells = pixels.reshape(-1, 7, 32, 7, 32, 3).mean(axis=(2, 4), dtype=np.float32).reshape(-1, 49, 3) / 255
        return cells.mean(axis=1), cells


def plain_head(names, weights, bias=0.0):
    count = len(names)
    constant = {"prior_weight": 1, "bias": bias, "thresholds": 0.5}
    arrays = {name: np.full(count, value, np.float32) for name, value in constant.items()}
    return Head(tuple(names), ("",) * count, None, weights=np.asarray(weights, np.float32), **arrays)


def with_kinds(tagger):
    """Red is a kind of Warm and of Paint, and Green of Paint and of Scenery. None of the three fires by itself."""
    head = plain_head([*NAMES, "Warm", "Paint", "Scenery"], np.vstack([10 * np.eye(3), np.zeros((3, 3))]), bias=-6)
    broader = {"Red": ("Warm", "Paint"), "Green": ("Paint", "Scenery")}
    taxonomy = Taxonomy(broader, {"Red": ("scarlet", "fire engine")}, frozenset(["Scenery"]))
    return tagger.with_head(replace(head, taxonomy=taxonomy))


def colour_tagger(settings, names=NAMES, batch_size=1):
    return Tagger(ColourEncoder(batch_size), plain_head(names, 10 * np.eye(3), bias=-6), settings)
