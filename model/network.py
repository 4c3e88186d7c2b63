"""The backbone as a PyTorch network, from pixels to what `Features` keeps."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import timm
import torch
from safetensors.torch import load_file
from timm.models.byobnet import checkpoint_filter_fn
from torch import Tensor, nn
from torch.nn.functional import normalize

from tagwell.model import decode
from tagwell.model.backbones import BACKBONES, Preprocessing, download


@dataclass(frozen=True, eq=False)
class Backbone:
    name: str
    preprocessing: Preprocessing
    weights: dict[str, Tensor]  # float16, under timm's names

    @classmethod
    def pretrained(cls, name: str) -> "Backbone":
        source = BACKBONES[name]
        trunk = _trunk(name)
        weights = checkpoint_filter_fn(load_file(download(source.repository, source.weights_file)), trunk)
        trunk.load_state_dict({key: value for key, value in weights.items() if not key.startswith("fc.")})
        return cls(name, source.preprocessing, trunk.half().state_dict())

    @cached_property
    def space(self) -> str:
        """Names all that decides a photo's features. Features from two spaces are never mixed."""
        digest = hashlib.sha256(json.dumps([self.name, asdict(self.preprocessing), decode.VERSION]).encode())
        for key in sorted(self.weights):
            digest.update(self.weights[key].numpy().tobytes())
        return digest.hexdigest()[:20]


def _trunk(name: str) -> Any:
    source = BACKBONES[name]
    # CLIP's last layer makes the embedding. An ImageNet classifier's is not needed.
    return timm.create_model(source.architecture, num_classes=None if source.knows_words else 0)


class Network(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.trunk = _trunk(backbone.name)
        self.trunk.load_state_dict(backbone.weights)
        self.pool = AttentionPool(self.trunk.head) if BACKBONES[backbone.name].knows_words else None
        self.register_buffer("mean", 255 * torch.tensor(backbone.preprocessing.mean).view(3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(backbone.preprocessing.std).view(3, 1, 1))
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Takes uint8 (photos, size, size, 3). Gives (photos, width) and (photos, cells, embedding)."""
        images = (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std  # (photos, 3, size, size)
        cells = self.trunk.forward_features(images).flatten(2).transpose(1, 2).float()  # (photos, cells, 2048)
        pooled = normalize(cells.mean(1), dim=1)
        if self.pool is None:
            return pooled, cells
        embedding, cells = self.pool(cells)
        return torch.cat([normalize(embedding.float(), dim=1), pooled], dim=1), cells


class AttentionPool(nn.Module):
    """CLIP's pooling layer, which here also embeds each cell, so that words can be compared with parts of a photo.

    Only the mean token asks a question. Turning that one query back through the keys' weights, and mixing the
    tokens before their values' weights, gives the same embedding for a twentieth of the arithmetic.
    """

    def __init__(self, clip: Any) -> None:
        super().__init__()
        self.clip = clip
        self.embed_cell = nn.Linear(clip.v.in_features, clip.proj.out_features)
        self.embed_cell.load_state_dict({"weight": clip.proj.weight @ clip.v.weight, "bias": clip.proj(clip.v.bias)})

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        clip = self.clip
        by_head = (clip.num_heads, clip.head_dim, -1)
        tokens = torch.cat([cells.mean(1, keepdim=True), cells], dim=1) + clip.pos_embed  # (photos, tokens, 2048)
        query = clip.q(tokens[:, 0]).reshape(-1, clip.num_heads, 1, clip.head_dim) * clip.scale
        probe = (query @ clip.k.weight.reshape(by_head)).flatten(1, 2)  # (photos, heads, 2048)
        mixed = (probe @ tokens.transpose(1, 2)).softmax(dim=2) @ tokens  # (photos, heads, 2048)
        values = mixed.unsqueeze(2) @ clip.v.weight.reshape(by_head).transpose(1, 2)  # (photos, heads, 1, head_dim)
        return clip.proj(values.flatten(1) + clip.v.bias), self.embed_cell(cells)
