"""From a data set to a checkpoint and its report."""

import logging
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from tagwell.model import Settings, Tagger, TagwellError
from tagwell.model.backbones import DEFAULT_BACKBONE
from tagwell.model.checkpoint import Checkpoint
from tagwell.model.compiler import compiled_encoder
from tagwell.model.machine import uses_gpu
from tagwell.model.new import new_checkpoint
from tagwell.model.onnx_encoder import OnnxEncoder
from tagwell.model.torch_encoder import TorchEncoder
from tagwell.model.words.tagfile import TagWords
from tagwell.train.data.check import check
from tagwell.train.data.dataset import Dataset, problem_lines, sample
from tagwell.train.data.read import picking
from tagwell.train.evaluate import score
from tagwell.train.fit import fit_head
from tagwell.train.looking import FeatureCache, Track, quietly
from tagwell.train.report.findings import Scored
from tagwell.train.report.report import Report, make_report
from tagwell.train.validation import FOLDS

log = logging.getLogger(__name__)


def train(
    dataset: Dataset,
    settings: Settings,
    *,
    only: Sequence[str] = (),
    single_label: bool | None = None,
    backbone: str = DEFAULT_BACKBONE,
    seed: int = 0,
    track: Track = quietly,
) -> tuple[Checkpoint, Report]:
    on_gpu = uses_gpu(settings.device)
    tags = (picking(dataset, only) if only else dataset).tags
    start = new_checkpoint([TagWords(tag) for tag in tags], settings.cache, backbone=backbone)
    # The head is fitted on features from the encoder that will serve it.
    encoder = (
        TorchEncoder(start.backbone, "cuda")
        if on_gpu
        else OnnxEncoder(compiled_encoder(start.backbone, settings), settings.threads)
    )
    cache = FeatureCache(Tagger(encoder, start.head, settings), settings.cache, track)
    checked = check(dataset, cache.look, only, single_label)
    for line in problem_lines(checked.dataset.problems):
        log.warning("%s", line)

    rows, test_rows = checked.dataset.rows_in("train", "valid"), checked.dataset.rows_in("test")
    learning = checked.dataset.keeping(rows)
    if not learning.rows_in("train"):
        raise TagwellError("No photo is in the train split, so there is nothing to learn from.")
    if unseen := [tag for tag, count in learning.counts.items() if not count]:
        outcome = "work from their names alone" if start.head.prior else "are never given"
        log.warning("With no example to learn from, these %s: %s", outcome, sample(unseen, 20))

    log.info("Fitting %d tags to %d photos", len(tags), len(rows))
    given = np.array([example.split == "valid" for example in learning.examples])
    features = cache.read(checked.keys[row] for row in rows)
    fit = fit_head(start.head, features, learning.labels, groups=checked.groups[rows], for_validation=given, seed=seed)
    held_out = Scored(learning, fit.held_out, fit.head.thresholds)
    validated = held_out.keeping(learning.rows_in("valid")) if given.any() else held_out
    validation = validated.measure()
    training = {
        "method": "labels",
        "seed": seed,
        "fingerprint": checked.fingerprint,
        "photos": len(rows),
        "photos_in_fit": len(rows) * (FOLDS - 1) // FOLDS,
        "examples": learning.counts,
        "fits": {tag: asdict(tag_fit) for tag, tag_fit in fit.tags.items()},
        "validation": asdict(validation),
    }
    if test_rows:
        tested = score(fit.head, checked, test_rows, cache)
        report = make_report(checked, tested, "test photos", training, held_out, validation)
        training["test"] = asdict(report.metrics)
    else:
        report = make_report(checked, validated, "held-out photos", training, held_out)
    return Checkpoint(start.backbone, fit.head, training), report
