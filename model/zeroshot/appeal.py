"""Zero-shot scores for the kind of picture: how good it is, as in CLIP-IQA, and whether it is a document."""

import numpy as np

from tagwell.model.zeroshot.shipped import shipped_embeddings

GOOD = (
    "beautiful scene",
    "award-winning photograph",
    "stunning professional photograph",
    "well composed picture in lovely light",
    "happy moment",
    "sharp and vivid picture",
    "good photo",
    "magazine photograph",
    "charming portrait",
    "breathtaking view",
)
BAD = (
    "boring snapshot",
    "accidental snapshot",
    "cluttered mess",
    "dull and badly lit picture",
    "blurry picture",
    "bad photo",
    "ugly amateur snapshot",
    "item for sale",
    "screenshot",
    "dark grainy picture",
)
DOCUMENTS = (
    "screenshot",
    "phone screenshot",
    "scanned document",
    "page of text",
    "receipt",
    "printed form",
    "presentation slide",
    "handwritten note",
)
SCENES = ("outdoor scene", "room", "person", "animal", "vehicle", "sky")
PHRASES = (*GOOD, *BAD, *DOCUMENTS, *SCENES)


def appeal(embeddings: np.ndarray, backbone: str) -> np.ndarray:
    """Higher is better. Over everyday photos its standard deviation is about 1."""
    good, bad = (_cosines(embeddings, phrases, backbone).mean(axis=1) for phrases in (GOOD, BAD))
    return 100 * (good - bad)


def document_margin(embeddings: np.ndarray, backbone: str) -> np.ndarray:
    """The cosine with the nearest kind of document, less that with the nearest kind of scene."""
    return _cosines(embeddings, DOCUMENTS, backbone).max(axis=1) - _cosines(embeddings, SCENES, backbone).max(axis=1)


def _cosines(embeddings: np.ndarray, phrases: tuple[str, ...], backbone: str) -> np.ndarray:
    known = shipped_embeddings(backbone)
    return embeddings @ np.array([known[phrase] for phrase in phrases], np.float32).T
