"""A photo's card on a page: its preview, tags and heatmaps. Its images are data URLs, so the server keeps no upload."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from PIL import Image

from tagwell.media.thumbnails import data_url, preview
from tagwell.model import Tagger
from tagwell.model.features import Features
from tagwell.model.head import Tag
from tagwell.model.preprocess import padded_box

PREVIEW_SIDE = 800
OVERLAY_SIDE = 48  # the browser scales it up smoothly
MAX_OVERLAYS = 20
MAX_GUESSES = 3
MIN_GUESS_SCORE = 0.05


@dataclass(frozen=True)
class Card:
    name: str
    preview: str = ""
    tags: tuple[tuple[Tag, str | None], ...] = ()  # each with an overlay that darkens where the tag was not seen
    broad: tuple[Tag, ...] = ()  # those that have one of their kinds among the tags
    unsure: bool = False  # no tag passed its threshold, and these are the best guesses
    others: tuple[Tag, ...] = ()  # a single-label model's next best classes
    error: str = ""
    counted: int = 0  # how many of its best tags a tally counts


def make_card(name: str, picture: Image.Image, features: Features, tagger: Tagger, side: int = PREVIEW_SIDE) -> Card:
    head = tagger.head
    box = padded_box(picture.size) if tagger.encoder.preprocessing.keep_aspect else (0, 0, 1, 1)
    passed = head.tags(features)
    guesses = [tag for tag in head.tags(features, top=MAX_GUESSES) if tag.score >= MIN_GUESS_SCORE]
    tags = head.specific(passed or guesses)
    broad = tuple(tag for tag in passed if tag not in tags)
    shown = preview(picture, side)
    overlays = [_heatmap_overlay(head.heatmap(features, tag.name), box, shown) for tag in tags[:MAX_OVERLAYS]]
    others = tuple(tag for tag in guesses[1:] if head.single_label)
    return Card(name, data_url(shown, "jpeg"), tuple(zip_longest(tags, overlays)), broad, not passed, others)


def _heatmap_overlay(heatmap: np.ndarray, box: tuple[float, ...], shown: Image.Image) -> str:
    darkness = Image.fromarray((195 * (1 - np.minimum(1.5 * heatmap, 1))).astype(np.uint8))
    size = [max(1, round(side * OVERLAY_SIDE / max(shown.size))) for side in shown.size]
    overlay = Image.new("LA", (size[0], size[1]))
    left, top, right, bottom = (darkness.width * fraction for fraction in box)
    overlay.putalpha(darkness.resize(overlay.size, Image.Resampling.BICUBIC, (left, top, right, bottom)))
    return data_url(overlay, "png")
