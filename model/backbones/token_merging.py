"""Token merging for a vision transformer, after Bolya et al., "Token Merging: Your ViT But Faster".

Similar tokens are averaged between a block's attention and its MLP, so the later blocks have fewer. It needs no
training, and every shape is fixed, so it exports to ONNX.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, scaled_dot_product_attention


class MergingBlocks(nn.Sequential):
    """Replaces timm's `blocks`, with the same weights. Each patch comes out as the token that it went into."""

    def __init__(self, blocks: nn.Sequential, merges: Sequence[int]) -> None:
        super().__init__(*blocks)
        self.merges = merges  # for each block, how many tokens fewer it leaves

    def forward(self, tokens: Tensor) -> Tensor:
        members = None  # (photos, tokens, patches): 1 where a patch is part of a token
        block: Any
        for block, count in zip(self, self.merges, strict=True):
            sizes = None if members is None else members.sum(2, keepdim=True)
            attended, keys = _attention(block.attn, block.norm1(tokens), sizes)
            tokens = tokens + attended
            if count:
                merged = _assignment(keys, count)  # (photos, tokens - count, tokens)
                weights = merged if sizes is None else merged * sizes.transpose(1, 2)
                tokens = (weights / weights.sum(2, keepdim=True)) @ tokens
                members = merged if members is None else merged @ members
            tokens = tokens + block.mlp(block.norm2(tokens))
        return tokens if members is None else members.transpose(1, 2) @ tokens


def _attention(attention: Any, tokens: Tensor, sizes: Tensor | None) -> tuple[Tensor, Tensor]:
    """Its output, and the keys of all heads. A token draws attention in proportion to its size."""
    length, width = int(tokens.shape[1]), int(tokens.shape[2])
    parts = attention.qkv(tokens).split(width, dim=2)
    query, key, value = (
        part.reshape(-1, length, attention.num_heads, attention.head_dim).transpose(1, 2) for part in parts
    )
    bias = None if sizes is None else sizes.log().reshape(-1, 1, 1, length).to(query.dtype)
    mixed = scaled_dot_product_attention(query, key, value, bias)  # (photos, heads, tokens, head width)
    return attention.proj(mixed.transpose(1, 2).reshape(-1, length, width)), parts[1]


def _assignment(keys: Tensor, count: int) -> Tensor:
    """Bipartite matching: the `count` even tokens that are most like an odd one join it. The others stay."""
    keys = normalize(keys.detach().float(), dim=2)
    similarity, partner = (keys[:, ::2] @ keys[:, 1::2].transpose(1, 2)).max(dim=2)  # (photos, pairs)
    length = int(keys.shape[1])
    odd = length // 2
    rank = similarity.argsort(dim=1, descending=True).argsort(dim=1)
    # The odd tokens come first, and then the even ones that stay.
    of_even = torch.where(rank < count, partner, odd + rank - count)
    of_odd = torch.arange(odd, device=keys.device).expand_as(of_even)
    target = torch.stack([of_even, of_odd], dim=2).reshape(-1, 1, length)
    return (target == torch.arange(length - count, device=keys.device).unsqueeze(1)).float()
