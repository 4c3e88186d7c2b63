"""A zero-shot model, from tag names alone. Training starts from one, too."""

import logging
from collections.abc import Sequence

import numpy as np

from tagwell.model.backbones.network import Backbone
from tagwell.model.backbones.registry import DEFAULT_BACKBONE, require_zero_shot, zero_shot_spec
from tagwell.model.checkpoint import Checkpoint
from tagwell.model.head import Head
from tagwell.model.zeroshot.prior import Prior
from tagwell.model.zeroshot.shipped import shipped_embeddings
from tagwell.model.zeroshot.tag_spec import TagSpec
from tagwell.model.zeroshot.vocabulary import read_vocabulary
from tagwell.model.zeroshot.zero_shot_head import untrained_head, zero_shot_head

log = logging.getLogger(__name__)


def new_checkpoint(
    tags: Sequence[TagSpec],
    *,
    backbone: str = DEFAULT_BACKBONE,
    threshold: float | None = None,
    keep_aspect: bool | None = None,
) -> Checkpoint:
    require_zero_shot(backbone, "A tagger from names alone")
    pretrained = Backbone.pretrained(backbone, keep_aspect)
    return Checkpoint(pretrained, new_head(tags, pretrained, threshold), {"method": "words"})


def new_head(tags: Sequence[TagSpec], backbone: Backbone, threshold: float | None = None) -> Head:
    """With a backbone that has no text encoder, it scores nothing until it is fitted."""
    if not (spec := zero_shot_spec(backbone.name)):
        return untrained_head(tags, backbone.width, threshold or 0.5)
    known = dict(shipped_embeddings(backbone.name))

    def embed(phrases: Sequence[str]) -> np.ndarray:
        if missing := [phrase for phrase in dict.fromkeys(phrases) if phrase not in known]:
            from tagwell.model.zeroshot.torch_text_encoder import TorchTextEncoder  # slow to import

            log.info("Embedding the tags' names")
            known.update(zip(missing, TorchTextEncoder(backbone.name).embed(missing), strict=True))
        return np.stack([known[phrase] for phrase in phrases])

    words, kinds = read_vocabulary()
    vocabulary = embed(words)
    calibration, specificity = (np.array(numbers, np.float32) for numbers in (spec.calibration, spec.specificity))
    no_tags = vocabulary[:0], np.empty(0, np.float32)
    prior = Prior(*no_tags, vocabulary, kinds, calibration, specificity, np.array(spec.top_cells))
    return zero_shot_head(tags, backbone.name, backbone.width, prior, embed).with_threshold(threshold)
