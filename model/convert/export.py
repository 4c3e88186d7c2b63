"""Exporting a checkpoint for use without tagwell: as one ONNX file, or as torchvision's ResNet-50."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from tagwell.core.errors import TagwellError
from tagwell.core.files import atomic_write
from tagwell.model.backbones.registry import backbone_spec
from tagwell.model.checkpoint import Checkpoint, atomic_torch_save
from tagwell.model.compile.onnx_export import write_onnx
from tagwell.model.preprocess import BLANK_RANGE
from tagwell.model.torch_model import TorchModel


class _Scores(nn.Module):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.model, self.single_label = TorchModel(checkpoint), checkpoint.head.single_label
        self.eval()
        self.thresholds = torch.tensor(checkpoint.head.thresholds)
        self.kinds, self.broad = torch.tensor(checkpoint.head.implications)

    def forward(self, pixels: Tensor) -> Tensor:
        logits, colours = self.model(pixels), pixels.flatten(1, 2).float()
        not_blank = (colours.amax(1) - colours.amin(1)).amax(1, keepdim=True) >= BLANK_RANGE
        scores = logits.softmax(1) if self.single_label else logits.sigmoid()
        if len(self.kinds):  # as in `Head.scores`
            of_kinds = scores[:, self.kinds]
            lifted = of_kinds.maximum(self.thresholds[self.broad]) * (of_kinds >= self.thresholds[self.kinds])
            is_of = self.broad == torch.arange(len(self.thresholds)).unsqueeze(1)  # (tags, pairs)
            scores = scores.maximum((lifted.unsqueeze(1) * is_of).amax(2))
        return scores * not_blank


def export_onnx(checkpoint: Checkpoint, path: Path) -> None:
    backbone, head = checkpoint.backbone, checkpoint.head
    fit = "padded with the mean colour" if backbone.preprocessing.keep_aspect else "squashed"
    metadata = {
        "task": head.task,
        "tags": json.dumps(head.names),
        "thresholds": json.dumps(head.thresholds.tolist()),
        "preprocessing": json.dumps(asdict(backbone.preprocessing)),
        "input": f"uint8 RGB (photos, size, size, 3), upright and {fit} to a square. The graph applies mean and std.",
    }
    axes = {"pixels": {0: "photos"}, "scores": {0: "photos"}}
    with atomic_write(path) as draft:
        write_onnx(_Scores(checkpoint), backbone, draft, metadata, output_names=["scores"], dynamic_axes=axes)


def export_torchvision(checkpoint: Checkpoint, path: Path) -> None:
    backbone, head = checkpoint.backbone, checkpoint.head
    if backbone_spec(backbone.name).architecture != "resnet50":
        raise TagwellError(
            f"This model's backbone is {backbone.name}, which torchvision's resnet50 cannot load. "
            "Use `tagwell export onnx`, or train with --backbone resnet50."
        )
    state = {key: value.float() if value.is_floating_point() else value for key, value in backbone.weights.items()}
    if path.exists() and _is_checkpoint(path):
        raise TagwellError(f"{path} is a tagwell checkpoint, and would be lost. Give another name with -o.")
    atomic_torch_save(state | {"fc.weight": torch.tensor(head.weights), "fc.bias": torch.tensor(head.bias)}, path)


def _is_checkpoint(path: Path) -> bool:
    with suppress(TagwellError):
        return bool(Checkpoint.load(path))
    return False
