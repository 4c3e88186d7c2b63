"""SigLIP 2's ViT-B/16: its weight names and its attention pooling."""

import math
from typing import Any

import torch
from torch import Tensor, nn


def convert_weights(weights: dict[str, Tensor], trunk: nn.Module) -> dict[str, Tensor]:
    """From open_clip's names to timm's."""
    return {key.removeprefix("visual.trunk."): value for key, value in weights.items()}


class Pool(nn.Module):
    """Attention pooling, over all tokens for the photo, and over 2 x 2 tokens for each cell.

    The query is a constant, so the key weights are applied to it, and the value weights after the weighted sum. That
    gives SigLIP's embedding for under half of the arithmetic.
    """

    def __init__(self, trunk: Any) -> None:
        super().__init__()
        self.siglip = trunk.attn_pool

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        siglip, width, side = self.siglip, int(tokens.shape[2]), math.isqrt(int(tokens.shape[1])) // 2
        keys, values = siglip.kv.weight.reshape(2, siglip.num_heads, siglip.head_dim, width)
        query = siglip.q(siglip.latent).reshape(siglip.num_heads, 1, siglip.head_dim) * siglip.scale
        projected_query = (query @ keys).reshape(siglip.num_heads, width)

        def pooled(groups: Tensor) -> Tensor:
            """From (photos, groups, tokens, width) to (photos, groups, heads, width)."""
            return (groups @ projected_query.T).softmax(dim=2).transpose(2, 3) @ groups

        blocks = tokens.reshape(-1, side, 2, side, 2, width).transpose(2, 3).reshape(-1, side * side, 4, width)
        by_head = torch.cat([pooled(tokens.unsqueeze(1)), pooled(blocks)], dim=1).transpose(1, 2)
        mixed = (by_head @ values.transpose(1, 2)).transpose(1, 2).flatten(2) + siglip.kv.bias[width:]
        embeddings = siglip.proj(mixed)  # (photos, 1 + cells, width)
        embeddings = embeddings + siglip.mlp(siglip.norm(embeddings))
        return embeddings[:, 0], tokens.mean(1), embeddings[:, 1:]
