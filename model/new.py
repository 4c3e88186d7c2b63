"""A model from tag names alone. Training starts from one, too."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tagwell.model import prior
from tagwell.model.backbones import BACKBONES, DEFAULT_BACKBONE
from tagwell.model.checkpoint import Checkpoint
from tagwell.model.files import make_once
from tagwell.model.head import Head
from tagwell.model.network import Backbone
from tagwell.model.words.tagfile import TagWords
from tagwell.model.words.text_encoder import PROMPTS, TextEncoder, as_words
from tagwell.model.words.vocabulary import read_vocabulary

log = logging.getLogger(__name__)


def new_checkpoint(
    tags: Sequence[TagWords], cache: Path, *, backbone: str = DEFAULT_BACKBONE, threshold: float = prior.THRESHOLD
) -> Checkpoint:
    source = BACKBONES[backbone]
    head = Head(
        names=tuple(tag.name for tag in tags),
        descriptions=tuple(tag.description for tag in tags),
        prior=_prior(tags, backbone, cache) if source.knows_words else None,
        trust=np.ones(len(tags), np.float32),
        weights=np.zeros((len(tags), source.width), np.float32),
        bias=np.array([tag.nudge for tag in tags], np.float32),
        thresholds=np.full(len(tags), threshold, np.float32),
    )
    return Checkpoint(Backbone.pretrained(backbone), head, {"method": "words"})


def _prior(tags: Sequence[TagWords], backbone: str, cache: Path) -> prior.Prior:
    text = TextEncoder(BACKBONES[backbone])
    log.info("Learning the words of %d tags", len(tags))
    words, kinds = read_vocabulary()
    key = hashlib.sha256(repr((backbone, PROMPTS, words)).encode()).hexdigest()[:20]
    vocabulary = make_once(cache / "vocabulary" / f"{key}.npy", lambda draft: np.save(draft, text.embed(words)))
    phrases = [as_words(tag.description or tag.name) for tag in tags]
    gains = np.array([prior.gain(phrase) for phrase in phrases], np.float32)
    return prior.Prior(text.embed(phrases), gains, np.load(vocabulary), kinds, np.array(prior.CALIBRATION, np.float32))
