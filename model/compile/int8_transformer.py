"""int8 for a vision transformer: dynamically quantised activations.

A few channels and a few tokens are a thousand times larger than the rest. Left alone, they would take the whole range.
"""

from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from tagwell.model.backbones.network import Backbone, Network
from tagwell.model.compile.calibration import run_with_hook


def prepare(network: Network, pixels: Tensor) -> None:
    """Rescale the outliers. The network computes the same function afterwards."""
    blocks = network.trunk.blocks
    norm_before = {
        linear: norm
        for block in blocks
        for norm, linear in [(block.norm1, block.attn.qkv), (block.norm2, block.mlp.fc1)]
    }
    largest: dict[nn.Module, Tensor] = {}
    run_with_hook(
        network, pixels, norm_before, lambda layer, inputs, _: largest.update({layer: inputs[0].abs().amax(dim=(0, 1))})
    )
    for linear, norm in norm_before.items():  # SmoothQuant with alpha 0.5: the weights absorb part of each outlier
        scale = (largest[linear] / linear.weight.abs().amax(dim=0)).sqrt().clamp(min=1e-4)
        norm.weight /= scale
        norm.bias /= scale
        linear.weight *= scale
    for block in blocks:
        block.mlp.fc2 = _PerTokenScaled(block.mlp.fc2)


class _PerTokenScaled(nn.Module):
    """A linear layer that scales each token to the same range first."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, tokens: Tensor) -> Tensor:
        size = tokens.amax(dim=-1, keepdim=True).clamp(min=1)
        return (tokens / size) @ self.linear.weight.T * size + self.linear.bias


def quantize(backbone: Backbone, source: Path, target: Path, calibration: np.ndarray) -> None:
    parts = ["blocks"]
    if backbone.token_merging:  # a checkpoint of format 1 has none, and must keep its scores
        parts += ["/pool/proj/", "/pool/mlp/"]
    products = [node.name for node in onnx.load(source).graph.node if node.op_type == "MatMul"]
    products = [name for name in products if any(part in name for part in parts)]
    quantize_dynamic(source, target, ["MatMul"], per_channel=True, reduce_range=True, nodes_to_quantize=products)
