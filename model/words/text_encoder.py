"""A backbone's text tower: from a few words to an embedding that can be compared with a photo's."""

import itertools
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from open_clip.transformer import QuickGELU, TextTransformer
from safetensors.torch import load_file
from torch import nn

from tagwell.model.backbones import BACKBONES, download
from tagwell.model.words.prompts import Prompts

BATCH_SIZE = 64
TOWERS = {
    "clip-resnet50": partial(TextTransformer, output_dim=1024, act_layer=QuickGELU),
    "siglip2": partial(
        TextTransformer,
        context_length=64,
        vocab_size=256_000,
        width=768,
        heads=12,
        output_dim=768,
        no_causal_mask=True,
        pool_type="last",
        proj_bias=True,
        act_layer=partial(nn.GELU, approximate="tanh"),
        norm_layer=partial(nn.LayerNorm, eps=1e-6),
    ),
}


class TextEncoder:
    def __init__(self, backbone: str) -> None:
        source = BACKBONES[backbone]
        self.prompts = Prompts(backbone)
        weights = load_file(download(source.repository, source.weights_file))
        weights = {key.removeprefix("text."): value for key, value in weights.items()}
        self.tower = TOWERS[backbone]().eval()
        self.tower.load_state_dict({key: weights[key] for key in self.tower.state_dict()})

    @torch.inference_mode()
    def embed(self, phrases: Sequence[str]) -> np.ndarray:
        """float16 (phrases, embedding)"""
        prompts = self.prompts.tokens(phrases)
        embeddings = np.empty((len(prompts), self.tower.output_dim), np.float32)
        # Prompts of one length go together. Padding CLIP's to the full context would cost seven times the work.
        by_length = sorted(range(len(prompts)), key=lambda index: len(prompts[index]))
        for _, group in itertools.groupby(by_length, key=lambda index: len(prompts[index])):
            while batch := list(itertools.islice(group, BATCH_SIZE)):
                embeddings[batch] = self.tower(torch.tensor([prompts[index] for index in batch])).numpy()
        return self.prompts.merged(embeddings)
