"""The .pth file that holds a whole model. docs/checkpoint.md describes it."""

import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from tagwell.model.backbones import BACKBONES, Preprocessing
from tagwell.model.errors import TagwellError
from tagwell.model.files import written_whole
from tagwell.model.head import Head
from tagwell.model.network import Backbone

FORMAT = "tagwell"
VERSION = 1


@dataclass(frozen=True, eq=False)
class Checkpoint:
    backbone: Backbone
    head: Head
    training: dict[str, Any]  # how it was trained and what it scored, in JSON's types

    def save(self, path: Path) -> None:
        content = {
            "format": FORMAT,
            "version": VERSION,
            "task": "multi-label",
            "backbone": self.backbone.name,
            "preprocessing": asdict(self.backbone.preprocessing),
            "state_dict": self.backbone.weights,
            "tags": list(self.head.names),
            "descriptions": list(self.head.descriptions),
            "head": {name: torch.tensor(array) for name, array in self.head.to_arrays().items()},
            "training": self.training,
        }
        with written_whole(path) as draft, draft.open("wb") as file:
            torch.save(content, file)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        try:
            with zipfile.ZipFile(path) as archive:  # PyTorch writes checksums, and does not read them
                if archive.testzip():
                    raise zipfile.BadZipFile
            with path.open("rb") as file:
                return cls._from_content(torch.load(file, map_location="cpu", weights_only=True), path)
        except TagwellError:
            raise
        except Exception as error:  # unpickling can raise any kind
            raise TagwellError(
                f"{path} is damaged, or is not a checkpoint. Copy or download it again (from Git LFS, with "
                "`git lfs pull`), or make a new one with `tagwell new` or `tagwell train`."
            ) from error

    @classmethod
    def _from_content(cls, content: Any, path: Path) -> "Checkpoint":
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise TagwellError(
                f"{path} is a PyTorch file, but not a tagwell checkpoint. "
                "Make one with `tagwell new` or `tagwell train`."
            )
        if content["version"] > VERSION or content["backbone"] not in BACKBONES or content["task"] != "multi-label":
            raise TagwellError(
                f"{path} was made by a newer tagwell (format {content['version']}, this one reads up to {VERSION}). "
                "Upgrade tagwell to use it."
            )
        backbone = Backbone(content["backbone"], Preprocessing(**content["preprocessing"]), content["state_dict"])
        arrays = {name: tensor.numpy() for name, tensor in content["head"].items()}
        return cls(backbone, Head.from_arrays(content["tags"], content["descriptions"], arrays), content["training"])
