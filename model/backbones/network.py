"""The backbone as a PyTorch network, from pixels to the pooled features and those of each cell."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, normalize

from tagwell.media import decode
from tagwell.model.backbones.registry import Preprocessing, backbone_spec
from tagwell.model.backbones.token_merging import MergingBlocks
from tagwell.model.backbones.trunks import compact_weights, pretrained_trunk, trunk_from_weights
from tagwell.model.features import GRID


@dataclass(frozen=True, eq=False)
class Backbone:
    name: str
    preprocessing: Preprocessing
    weights: dict[str, Tensor]  # under timm's names, from `compact_weights`
    token_merging: tuple[int, ...] = ()  # see `BackboneSpec`

    @classmethod
    def pretrained(cls, name: str, keep_aspect: bool | None = None) -> "Backbone":
        """With no `keep_aspect`, photos are fitted as suits this backbone."""
        trunk, preprocessing = pretrained_trunk(name)
        if keep_aspect is not None:
            preprocessing = replace(preprocessing, keep_aspect=keep_aspect)
        return cls(name, preprocessing, compact_weights(trunk), backbone_spec(name).token_merging)

    @cached_property
    def space(self) -> str:
        """The feature space: a hash of all that decides a photo's features. Two spaces are never mixed."""
        facts = [self.name, asdict(self.preprocessing), decode.VERSION, *self.token_merging]
        digest = hashlib.sha256(json.dumps(facts).encode())
        for key in sorted(self.weights):
            digest.update(self.weights[key].numpy().tobytes())
        return digest.hexdigest()[:20]

    @property
    def width(self) -> int:
        """The length of `Features.pooled`."""
        return Network(self)(self.example_input())[0].shape[1]

    def example_input(self) -> Tensor:
        return torch.zeros(1, self.preprocessing.size, self.preprocessing.size, 3, dtype=torch.uint8)


class Network(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.trunk = trunk_from_weights(backbone.name, backbone.weights)
        if backbone.token_merging:
            self.trunk.blocks = MergingBlocks(self.trunk.blocks, backbone.token_merging)
        # From the last feature map, a pool gives the photo's embedding, the map's mean, and each cell's embedding.
        self.pool = spec.load_module().Pool(self.trunk) if (spec := backbone_spec(backbone.name)).zero_shot else None
        self.register_buffer("mean", 255 * torch.tensor(backbone.preprocessing.mean).view(3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(backbone.preprocessing.std).view(3, 1, 1))
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Takes uint8 (photos, size, size, 3). Gives (photos, width) and (photos, cells, embedding)."""
        images = (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std  # (photos, 3, size, size)
        last_map = self.trunk.forward_features(images)
        if self.pool is None:
            # The input of the network's own classifier, so that our head can be exported in its place.
            pooled = self.trunk.forward_head(last_map, pre_logits=True).float()
            return pooled, self._cells(last_map, pooled)
        embedding, pooled, cells = self.pool(last_map)
        pooled = torch.cat([normalize(embedding.float(), dim=1), normalize(pooled.float(), dim=1)], dim=1)
        return pooled, _resize_grid(cells)

    def _cells(self, last_map: object, pooled: Tensor) -> Tensor:
        """The last feature map as a grid of cells. timm gives it as tokens, NHWC or NCHW."""
        if isinstance(last_map, Tensor) and last_map.dim() > 2:
            if last_map.dim() == 3:
                cells = last_map[:, getattr(self.trunk, "num_prefix_tokens", 0) :]
            elif getattr(self.trunk, "output_fmt", "") == "NHWC":
                cells = last_map.flatten(1, 2)
            else:
                cells = last_map.flatten(2).transpose(1, 2)
            if cells.shape[2] == pooled.shape[1] and math.sqrt(cells.shape[1]).is_integer():
                return _resize_grid(cells)
        # More layers follow the map, so the pooled features cannot be localised: every cell gets them all.
        return pooled.unsqueeze(1).expand(-1, GRID * GRID, -1)


def _resize_grid(cells: Tensor) -> Tensor:
    """From (photos, any square number, channels) to (photos, GRID x GRID, channels)."""
    side = math.isqrt(int(cells.shape[1]))
    if side != GRID:
        square = cells.transpose(1, 2).reshape(-1, int(cells.shape[2]), side, side)
        cells = interpolate(square, (GRID, GRID), mode="bilinear").flatten(2).transpose(1, 2)
    return cells.float()
