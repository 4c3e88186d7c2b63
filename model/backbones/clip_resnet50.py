"""CLIP's ResNet-50: its weight names and its attention pooling."""

from typing import Any

import torch
from timm.models.byobnet import checkpoint_filter_fn
from torch import Tensor, nn


def convert_weights(weights: dict[str, Tensor], trunk: Any) -> dict[str, Tensor]:
    """From open_clip's names to timm's."""
    return checkpoint_filter_fn(weights, trunk)


class Pool(nn.Module):
    """Attention pooling, with the mean token as the only query. A cell is embedded by the value projection alone.

    The key weights are applied to that one query, and the value weights after the weighted sum. That gives CLIP's
    embedding for a twentieth of the arithmetic.
    """

    def __init__(self, trunk: Any) -> None:
        super().__init__()
        self.clip = clip = trunk.head
        self.embed_cell = nn.Linear(clip.v.in_features, clip.proj.out_features)
        self.embed_cell.load_state_dict({"weight": clip.proj.weight @ clip.v.weight, "bias": clip.proj(clip.v.bias)})

    def forward(self, last_map: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        clip = self.clip
        by_head = (clip.num_heads, clip.head_dim, -1)
        cells = last_map.flatten(2).transpose(1, 2).float()  # (photos, cells, 2048)
        pooled = cells.mean(1)
        tokens = torch.cat([pooled.unsqueeze(1), cells], dim=1) + clip.pos_embed  # (photos, tokens, 2048)
        query = clip.q(tokens[:, :1]).reshape(-1, clip.num_heads, 1, clip.head_dim)
        projected_query = (query @ clip.k.weight.reshape(by_head)).flatten(1, 2)  # (photos, heads, 2048)
        attention = (projected_query @ tokens.transpose(1, 2) * clip.scale).softmax(dim=2)  # (photos, heads, tokens)
        values = (attention @ tokens).unsqueeze(2) @ clip.v.weight.reshape(by_head).transpose(1, 2)
        return clip.proj(values.flatten(1).unsqueeze(1) + clip.v.bias)[:, 0], pooled, self.embed_cell(cells)
