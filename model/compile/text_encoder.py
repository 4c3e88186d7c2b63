"""The child process that compiles a backbone's text encoder to ONNX, with 8-bit weights."""

import logging
import shutil
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from tagwell.core.child_process import child_main
from tagwell.core.files import atomic_write, create_once
from tagwell.core.settings import Settings
from tagwell.model.compile.onnx_export import trace_to_onnx
from tagwell.model.runtime.compiled_cache import TextEncoderFiles, text_encoder_files
from tagwell.model.zeroshot.prompts import download_tokenizer
from tagwell.model.zeroshot.torch_text_encoder import TorchTextEncoder

log = logging.getLogger("tagwell")

# Each block of a row has its own scale, in the activations too. One scale for a whole tensor ruins the embeddings.
BLOCK_SIZE = 128
INT8_ARITHMETIC = 4  # ONNX Runtime's `accuracy_level`


class _AfterLookup(nn.Module):
    """The tower without its token table, which is most of its weights and can stay on the disk."""

    def __init__(self, tower: Any) -> None:
        super().__init__()
        self.tower = tower
        tower.token_embedding = nn.Identity()

    def forward(self, token_embeddings: Tensor) -> Tensor:
        # The tower reads the tokens themselves only to find the last, which has the highest number.
        positions = torch.arange(token_embeddings.shape[1]).unsqueeze(0)
        with self.tower.token_embedding.register_forward_hook(lambda *_: token_embeddings):
            return self.tower(positions)


def _write(backbone: str, files: TextEncoderFiles, draft: Path) -> None:
    log.info("Compiling the text encoder for this CPU")
    encoder = TorchTextEncoder(backbone)
    table = encoder.tower.token_embedding.weight.detach()
    example = table[torch.tensor([encoder.prompts.first_prompt_tokens("red tram")])]
    names = {"input_names": ["token_embeddings"], "dynamic_axes": {"token_embeddings": {1: "length"}}}
    trace_to_onnx(_AfterLookup(encoder.tower).eval(), example, draft, **names)
    del encoder
    _quantize(draft)
    with atomic_write(files.token_table) as copy:
        np.save(copy, table.half().numpy())
    with atomic_write(files.tokenizer) as copy:
        shutil.copyfile(download_tokenizer(backbone), copy)


def _quantize(path: Path) -> None:
    from onnxruntime.quantization import matmul_nbits_quantizer as nbits

    config = nbits.DefaultWeightOnlyQuantConfig(BLOCK_SIZE, is_symmetric=True, accuracy_level=INT8_ARITHMETIC, bits=8)
    logging.disable(logging.INFO)  # it logs each node
    quantizer = nbits.MatMulNBitsQuantizer(onnx.load(path), algo_config=config)
    quantizer.process()
    quantizer.model.save_model_to_file(str(path))


def _compile(settings: Settings, backbone: str) -> None:
    files = text_encoder_files(settings.cache, backbone)
    create_once(files.network, partial(_write, backbone, files))  # it is written last, so then all are there
    log.info("The text encoder is ready")


if __name__ == "__main__":
    child_main(_compile)
