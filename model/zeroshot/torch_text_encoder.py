"""The text encoder in PyTorch: from a few words to an embedding that can be compared with a photo's."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from open_clip import get_model_config
from open_clip.model import _build_text_tower  # its public functions would build the image tower too
from safetensors.torch import load_file
from torch import nn

from tagwell.model.backbones.hub import download
from tagwell.model.backbones.registry import BACKBONES
from tagwell.model.zeroshot.prompts import Prompts, download_tokenizer

BATCH_SIZE = 64


class TorchTextEncoder:
    def __init__(self, backbone: str) -> None:
        self.prompts = Prompts(backbone, download_tokenizer(backbone))
        config = get_model_config(self.prompts.spec.open_clip_config)
        weights = load_file(download(BACKBONES[backbone], BACKBONES[backbone].weights_file))
        weights = {key.removeprefix("text."): value for key, value in weights.items()}
        text_config = config["text_cfg"] | {"vocab_size": 1}  # or it would fill 800 MB with random numbers first
        self.tower = _build_text_tower(config["embed_dim"], text_config, config.get("quick_gelu", False)).eval()
        self.tower.token_embedding = nn.Embedding.from_pretrained(weights["token_embedding.weight"])
        self.tower.load_state_dict({key: weights[key].float() for key in self.tower.state_dict()}, assign=True)

    @torch.inference_mode()
    def embed(self, phrases: Sequence[str]) -> np.ndarray:
        """float16 (phrases, embedding)"""
        prompts = self.prompts.tokens(phrases)
        embeddings = np.empty((len(prompts), self.tower.output_dim), np.float32)
        # Prompts are batched by length. Padding CLIP's to the full context would cost seven times the work.
        by_length = sorted(range(len(prompts)), key=lambda index: len(prompts[index]))
        for _, group in itertools.groupby(by_length, key=lambda index: len(prompts[index])):
            while batch := list(itertools.islice(group, BATCH_SIZE)):
                embeddings[batch] = self.tower(torch.tensor([prompts[index] for index in batch])).numpy()
        return self.prompts.ensemble(embeddings)
