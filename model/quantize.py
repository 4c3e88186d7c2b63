"""Compiling a backbone to an int8 ONNX encoder that still agrees with the float one."""

import logging
import math
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from torch import Tensor, nn

from tagwell.model.features import unit
from tagwell.model.network import Backbone, Network
from tagwell.model.onnx_encoder import OnnxEncoder
from tagwell.model.samples import sample_crops

log = logging.getLogger(__name__)

# Weights use 7 bits. With 8, the sums of products overflow on CPUs that have AVX2 but not VNNI.
WEIGHT_STEPS = 64
# The least mean cosine with float. Plain rounding gives CLIP 0.82, which costs 2 to 3 points of mAP.
MIN_AGREEMENT = 0.95


def compile_encoder(backbone: Backbone, path: Path, threads: int) -> None:
    """Write the int8 encoder, or the float one if they disagree. Uses the folder of `path` for scratch files."""
    log.info("Compiling the model for this CPU")
    crops = sample_crops(48, backbone.preprocessing.size)
    calibration, check = crops[:32], crops[32:]
    network = Network(backbone)
    expected = network(torch.from_numpy(check))

    _round_weights(network, torch.from_numpy(calibration[:16]))
    rounded = path.with_name("rounded.onnx")
    _export(network, backbone, rounded, "int8")
    _quantize(rounded, path, calibration)

    agreement = _agreement(OnnxEncoder(path, threads), check, expected)
    if agreement >= MIN_AGREEMENT:
        log.info("int8 agrees with float (cosine %.3f)", agreement)
    else:
        log.warning("int8 disagrees with float (cosine %.3f), so this model stays in float, which is slower", agreement)
        _export(Network(backbone), backbone, path, "float32")


def _round_weights(network: Network, pixels: Tensor) -> None:
    """Round each convolution after the stem, and give each channel back the mean and spread that it had.

    Both happen within one pass, so each layer also makes up for the rounding of those before it.
    """
    convolutions = [
        module for name, module in network.named_modules() if isinstance(module, nn.Conv2d) and not _in_stem(name)
    ]
    wanted: dict[nn.Module, tuple[Tensor, Tensor]] = {}

    def record(convolution: nn.Conv2d, _: object, output: Tensor) -> None:
        wanted[convolution] = torch.std_mean(output, dim=(0, 2, 3))
        step = convolution.weight.abs().amax(dim=(1, 2, 3), keepdim=True).clamp(min=1e-12) / WEIGHT_STEPS
        convolution.weight.copy_((convolution.weight / step).round() * step)

    def restore(convolution: nn.Conv2d, _: object, output: Tensor) -> Tensor:
        (wanted_std, wanted_mean), (std, mean) = wanted[convolution], torch.std_mean(output, dim=(0, 2, 3))
        scale = torch.where(std > 1e-8, wanted_std / std, 1)
        shift = wanted_mean - scale * mean
        convolution.weight.mul_(scale.view(-1, 1, 1, 1))
        convolution.bias = nn.Parameter(shift, requires_grad=False)  # a ResNet's convolutions have none of their own
        return output * scale.view(-1, 1, 1) + shift.view(-1, 1, 1)

    for hook in (record, restore):
        handles = [convolution.register_forward_hook(hook) for convolution in convolutions]
        network(pixels)
        for handle in handles:
            handle.remove()


def _in_stem(name: str) -> bool:
    """The first convolutions lose too much in int8. Takes the name of a module or of an ONNX node."""
    return name.replace("/", ".").strip(".").removeprefix("trunk.").startswith(("stem", "conv1"))


def _export(network: Network, backbone: Backbone, path: Path, precision: str) -> None:
    size = backbone.preprocessing.size
    with warnings.catch_warnings(action="ignore"):
        # The newer exporter takes several times as long, on every user's first start.
        torch.onnx.export(
            network,
            (torch.zeros(1, size, size, 3, dtype=torch.uint8),),
            path,
            input_names=["pixels"],
            output_names=["whole", "cells"],
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"space": backbone.space, "precision": precision})
    onnx.save(model, path)


class _Photos(CalibrationDataReader):
    def __init__(self, pixels: np.ndarray) -> None:
        self._photos = iter(pixels)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"pixels": photo[None]} for photo in self._photos), None)


def _quantize(source: Path, target: Path, calibration: np.ndarray) -> None:
    nodes = list(onnx.load(source).graph.node)
    first = next(index for index, node in enumerate(nodes) if node.op_type == "Conv" and not _in_stem(node.name))
    last = max(index for index, node in enumerate(nodes) if node.op_type == "Relu")
    logging.disable(logging.WARNING)  # it advises, through the root logger, a step that changes nothing here
    try:
        quantize_static(
            source,
            target,
            _Photos(calibration),
            nodes_to_quantize=[node.name for node in nodes[first : last + 1]],
            op_types_to_quantize=["Conv", "Add", "Relu", "AveragePool"],
            per_channel=True,
            reduce_range=True,
            activation_type=QuantType.QUInt8,
        )
    finally:
        logging.disable(logging.NOTSET)


def _agreement(encoder: OnnxEncoder, pixels: np.ndarray, expected: tuple[Tensor, Tensor]) -> float:
    """The mean cosine with float, of the whole photo's features or of the cells', whichever is lower."""
    outputs = map(np.concatenate, zip(*(encoder.run(photo[None]) for photo in pixels), strict=True))
    cosines = [(unit(got) * unit(want.numpy())).sum(-1).mean() for got, want in zip(outputs, expected, strict=True)]
    agreement = float(np.min(cosines))
    return 0 if math.isnan(agreement) else agreement
