"""The child process that compiles a backbone's text tower to ONNX."""

import logging
import warnings
from pathlib import Path

import torch

from tagwell.model.bundle import text_encoder_path
from tagwell.model.child import act_as_child
from tagwell.model.files import make_once
from tagwell.model.settings import Settings
from tagwell.model.words.text_encoder import TextEncoder

log = logging.getLogger("tagwell")


def _compile(settings: Settings, backbone: str) -> None:
    def write(draft: Path) -> None:
        log.info("Compiling the model's words for this CPU")
        encoder = TextEncoder(backbone)
        table = encoder.tower.token_embedding.half()  # most of the weights, and only ever looked up
        table.register_forward_hook(lambda _table, _tokens, rows: rows.float())
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                encoder.tower,
                (torch.tensor([encoder.prompts.first_tokens("red tram")]),),
                draft,
                input_names=["tokens"],
                dynamic_axes={"tokens": {1: "length"}},
                opset_version=17,
                dynamo=False,
            )

    make_once(text_encoder_path(settings.cache, backbone), write)


if __name__ == "__main__":
    act_as_child(_compile)
