"""A model from tag names alone. Training starts from one, too."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tagwell.model import prior
from tagwell.model.backbones import DEFAULT_BACKBONE, Words, require_words, words_of
from tagwell.model.checkpoint import Checkpoint
from tagwell.model.files import make_once, name_for
from tagwell.model.head import Head
from tagwell.model.network import Backbone
from tagwell.model.words.prompts import as_words
from tagwell.model.words.tagfile import TagWords
from tagwell.model.words.vocabulary import read_vocabulary

log = logging.getLogger(__name__)


def new_checkpoint(
    tags: Sequence[TagWords],
    cache: Path,
    *,
    backbone: str = DEFAULT_BACKBONE,
    threshold: float | None = None,
    keep_aspect: bool = False,
) -> Checkpoint:
    require_words(backbone, "A tagger from names alone")
    pretrained = Backbone.pretrained(backbone, keep_aspect)
    return Checkpoint(pretrained, new_head(tags, pretrained, cache, threshold), {"method": "words"})


def new_head(tags: Sequence[TagWords], backbone: Backbone, cache: Path, threshold: float | None = None) -> Head:
    """With a backbone that knows no words, it knows nothing until it is fitted."""
    words = words_of(backbone.name)
    return Head(
        names=tuple(tag.name for tag in tags),
        descriptions=tuple(tag.description for tag in tags),
        prior=_prior(tags, backbone.name, words, cache) if words else None,
        trust=np.ones(len(tags), np.float32),
        weights=np.zeros((len(tags), backbone.width), np.float32),
        bias=np.array([tag.nudge for tag in tags], np.float32),
        thresholds=np.full(len(tags), threshold or (words.threshold if words else 0.5), np.float32),
    )


def _prior(tags: Sequence[TagWords], backbone: str, words: Words, cache: Path) -> prior.Prior:
    from tagwell.model.words.text_encoder import TextEncoder  # slow to import

    text = TextEncoder(backbone)
    log.info("Learning the words of %d tags", len(tags))
    rivals, kinds = read_vocabulary()
    key = name_for(backbone, words.prompts, rivals)
    vocabulary = make_once(cache / "vocabulary" / f"{key}.npy", lambda draft: np.save(draft, text.embed(rivals)))
    phrases = [as_words(tag.description or tag.name) for tag in tags]
    gains = np.array([prior.gain(phrase) for phrase in phrases], np.float32)
    return prior.Prior(text.embed(phrases), gains, np.load(vocabulary), kinds, np.array(words.calibration, np.float32))
