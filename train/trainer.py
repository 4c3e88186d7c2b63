"""From a data set to a checkpoint."""

import logging
from dataclasses import asdict

from tagwell.model import Settings, Tagger
from tagwell.model.backbones import DEFAULT_BACKBONE
from tagwell.model.checkpoint import Checkpoint
from tagwell.model.compiler import compiled_encoder
from tagwell.model.machine import uses_gpu
from tagwell.model.new import new_checkpoint
from tagwell.model.onnx_encoder import OnnxEncoder
from tagwell.model.torch_encoder import TorchEncoder
from tagwell.model.words.tagfile import TagWords
from tagwell.train.dataset import YES, Dataset
from tagwell.train.encode import encode_dataset
from tagwell.train.feature_cache import FeatureCache, Track, quietly
from tagwell.train.fit import fit_head
from tagwell.train.metrics import Metrics, measure

log = logging.getLogger(__name__)


def train(
    dataset: Dataset, settings: Settings, *, backbone: str = DEFAULT_BACKBONE, seed: int = 0, track: Track = quietly
) -> tuple[Checkpoint, Metrics]:
    """Gives the checkpoint, and how its head did on held-out photos before the refit on all of them."""
    on_gpu = uses_gpu(settings.device)
    start = new_checkpoint([TagWords(tag) for tag in dataset.tags], settings.cache, backbone=backbone)
    # The head is fitted on features from the encoder that will serve it.
    encoder = (
        TorchEncoder(start.backbone, "cuda")
        if on_gpu
        else OnnxEncoder(compiled_encoder(start.backbone, settings), settings.threads)
    )
    cache = FeatureCache(Tagger(encoder, start.head, settings), settings.cache)
    dataset, keys = encode_dataset(dataset, cache, track)

    if unseen := [tag for tag, labels in zip(dataset.tags, dataset.labels.T, strict=True) if YES not in labels]:
        outcome = "works from its name alone" if start.head.prior else "is never given"
        log.warning("No photo has %s. Such a tag %s.", ", ".join(unseen), outcome)
    log.info("Fitting %d tags to %d photos", len(dataset.tags), len(keys))
    fit = fit_head(start.head, cache.read(keys), dataset.labels, seed)
    validation = measure(dataset.tags, fit.held_out, fit.head.thresholds, dataset.labels)
    training = {"method": "labels", "seed": seed, "penalties": fit.penalties, "validation": asdict(validation)}
    return Checkpoint(start.backbone, fit.head, training), validation
