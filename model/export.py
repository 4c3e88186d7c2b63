"""A checkpoint for use without tagwell: as one ONNX file, or as torchvision's ResNet-50."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from tagwell.model.checkpoint import Checkpoint, save_whole
from tagwell.model.errors import TagwellError
from tagwell.model.features import BLANK_RANGE
from tagwell.model.files import written_whole
from tagwell.model.onnx_file import write_onnx
from tagwell.model.scorer import Scorer


class _Scores(nn.Module):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.scorer, self.single_label = Scorer(checkpoint), checkpoint.head.single_label
        self.eval()

    def forward(self, pixels: Tensor) -> Tensor:
        logits, colours = self.scorer(pixels), pixels.flatten(1, 2).float()
        shows_something = (colours.amax(1) - colours.amin(1)).amax(1, keepdim=True) >= BLANK_RANGE
        return (logits.softmax(1) if self.single_label else logits.sigmoid()) * shows_something


def export_onnx(checkpoint: Checkpoint, path: Path) -> None:
    head = checkpoint.head
    fit = "padded with the mean colour" if checkpoint.backbone.preprocessing.keep_aspect else "squashed"
    about = {
        "task": head.task,
        "tags": json.dumps(head.names),
        "thresholds": json.dumps(head.thresholds.tolist()),
        "preprocessing": json.dumps(asdict(checkpoint.backbone.preprocessing)),
        "input": f"uint8 RGB (photos, size, size, 3), upright and {fit} to a square. The graph applies mean and std.",
    }
    with written_whole(path) as draft:
        write_onnx(_Scores(checkpoint), checkpoint.backbone, draft, ["scores"], about, any_batch=True)


def export_torchvision(checkpoint: Checkpoint, path: Path) -> None:
    backbone, head = checkpoint.backbone, checkpoint.head
    if backbone.name != "resnet50":
        raise TagwellError(
            f"This model's backbone is {backbone.name}, which torchvision's resnet50 cannot load. "
            "Use `tagwell export onnx`, or train with --backbone resnet50."
        )
    state = {key: value.float() if value.is_floating_point() else value for key, value in backbone.weights.items()}
    if path.exists() and _is_checkpoint(path):
        raise TagwellError(f"{path} is a tagwell checkpoint, and would be lost. Give another name with -o.")
    save_whole(state | {"fc.weight": torch.tensor(head.weights), "fc.bias": torch.tensor(head.bias)}, path)


def _is_checkpoint(path: Path) -> bool:
    with suppress(TagwellError):
        return bool(Checkpoint.load(path))
    return False
