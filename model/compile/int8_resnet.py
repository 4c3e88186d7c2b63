"""int8 for CLIP's ResNet: per-channel weights with bias and scale correction, and statically quantised activations."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_dynamic, quantize_static
from torch import Tensor, nn

from tagwell.model.backbones.network import Backbone, Network
from tagwell.model.compile.calibration import run_with_hook

# Weights use 7 bits. With 8, the sums of products overflow on CPUs that have AVX2 but not VNNI.
WEIGHT_STEPS = 64
# Activation ranges are a moving average of each photo's extremes. The overall maximum would waste most levels.
RANGES = {"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1}


def prepare(network: Network, pixels: Tensor) -> None:
    """Round the weights of each convolution but the first two, and restore each output channel's mean and std.

    All layers are corrected in one pass, so each also compensates for the rounding of those before it.
    """
    convolutions = [
        module for name, module in network.named_modules() if isinstance(module, nn.Conv2d) and not _stays_float(name)
    ]
    target: dict[nn.Module, tuple[Tensor, Tensor]] = {}

    def record_and_round(convolution: nn.Conv2d, _: object, output: Tensor) -> None:
        target[convolution] = torch.std_mean(output, dim=(0, 2, 3))
        step = convolution.weight.abs().amax(dim=(1, 2, 3), keepdim=True).clamp(min=1e-12) / WEIGHT_STEPS
        convolution.weight.copy_((convolution.weight / step).round() * step)

    def correct(convolution: nn.Conv2d, _: object, output: Tensor) -> Tensor:
        (target_std, target_mean), (std, mean) = target[convolution], torch.std_mean(output, dim=(0, 2, 3))
        scale = torch.where(std > 1e-8, target_std / std, 1)
        shift = target_mean - scale * mean
        convolution.weight.mul_(scale.view(-1, 1, 1, 1))
        convolution.bias = nn.Parameter(shift, requires_grad=False)  # a ResNet's convolutions have none of their own
        return output * scale.view(-1, 1, 1) + shift.view(-1, 1, 1)

    run_with_hook(network, pixels, convolutions, record_and_round)
    run_with_hook(network, pixels, convolutions, correct)
    _pool_by_convolution(network, pixels[:1])


def _pool_by_convolution(network: Network, pixels: Tensor) -> None:
    """ONNX Runtime's int8 average pool goes through float. A depthwise convolution does the same ten times as fast."""
    channels: dict[nn.Module, int] = {}
    pools = {name: module for name, module in network.named_modules() if isinstance(module, nn.AvgPool2d)}
    run_with_hook(network, pixels, pools.values(), lambda pool, _, output: channels.update({pool: output.shape[1]}))
    for name, pool in pools.items():
        mean = nn.Conv2d(channels[pool], channels[pool], 2, stride=2, groups=channels[pool], bias=False)
        mean.requires_grad_(False).weight.fill_(1 / 4)
        network.set_submodule(name, mean)


def _stays_float(name: str) -> bool:
    """The first convolutions lose too much in int8. Takes the name of a module or of an ONNX node."""
    return name.replace("/", ".").strip(".").removeprefix("trunk.").startswith(("stem.conv1", "stem.conv2"))


class _CalibrationPhotos(CalibrationDataReader):
    def __init__(self, pixels: np.ndarray) -> None:
        self._photos = iter(pixels)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"pixels": photo[None]} for photo in self._photos), None)


def quantize(backbone: Backbone, source: Path, target: Path, calibration: np.ndarray) -> None:
    nodes = list(onnx.load(source).graph.node)
    first = next(index for index, node in enumerate(nodes) if node.op_type == "Conv" and not _stays_float(node.name))
    last = max(index for index, node in enumerate(nodes) if node.op_type == "Relu")
    quantize_static(
        source,
        convolved := target.with_name("convolved.onnx"),
        _CalibrationPhotos(calibration),
        nodes_to_quantize=[node.name for node in nodes[first : last + 1]],
        op_types_to_quantize=["Conv", "Add", "Relu"],
        per_channel=True,
        reduce_range=True,
        activation_type=QuantType.QUInt8,
        extra_options=RANGES,
    )
    # Attention pooling is bound by reading its weights. Its per-head products have no int8 kernel.
    products = [f"/pool/{name}/MatMul" for name in ("embed_cell", "q", "proj")]
    quantize_dynamic(convolved, target, ["MatMul"], per_channel=True, reduce_range=True, nodes_to_quantize=products)
