"""The last layer of a backbone that knows words. Here it also embeds each cell, to compare words with parts of a photo.

Each takes the trunk's last map, and gives the photo's embedding, the map's mean, and the cells' embeddings.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn


class ClipPool(nn.Module):
    """Only the mean token asks a question. Turning that one query back through the keys' weights, and mixing the
    tokens before their values' weights, gives the same embedding as CLIP's for a twentieth of the arithmetic.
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
        probe = (query @ clip.k.weight.reshape(by_head)).flatten(1, 2)  # (photos, heads, 2048)
        mixed = (probe @ tokens.transpose(1, 2) * clip.scale).softmax(dim=2) @ tokens  # (photos, heads, 2048)
        values = mixed.unsqueeze(2) @ clip.v.weight.reshape(by_head).transpose(1, 2)  # (photos, heads, 1, head_dim)
        return clip.proj(values.flatten(1).unsqueeze(1) + clip.v.bias)[:, 0], pooled, self.embed_cell(cells)


class SiglipPool(nn.Module):
    """A cell is embedded as a photo of its own, of 2 x 2 tokens."""

    def __init__(self, trunk: Any) -> None:
        super().__init__()
        self.siglip = trunk.attn_pool

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        width, side = int(tokens.shape[2]), math.isqrt(int(tokens.shape[1])) // 2
        blocks = tokens.reshape(-1, side, 2, side, 2, width).transpose(2, 3).reshape(-1, 4, width)
        return self.siglip(tokens), tokens.mean(1), self.siglip(blocks).reshape(-1, side * side, width)
