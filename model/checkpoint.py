"""The .pth file that holds a whole model. docs/formats.md describes it."""

import io
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from tagwell.core.errors import TagwellError
from tagwell.core.files import atomic_write
from tagwell.model.backbones.network import Backbone
from tagwell.model.backbones.registry import Preprocessing
from tagwell.model.backbones.trunks import is_known
from tagwell.model.convert.state_dict import read_state_dict
from tagwell.model.head import Head

FORMAT = "tagwell"
VERSION = 2


@dataclass(frozen=True, eq=False)
class Checkpoint:
    backbone: Backbone
    head: Head
    training: dict[str, Any]  # how it was trained and what it scored, in JSON's types

    def save(self, path: Path) -> None:
        content = {
            "format": FORMAT,
            "version": VERSION,
            "backbone": self.backbone.name,
            "preprocessing": asdict(self.backbone.preprocessing),
            "token_merging": list(self.backbone.token_merging),
            "state_dict": self.backbone.weights,
            **self.head.metadata(),
            "head": {name: torch.tensor(array) for name, array in self.head.to_arrays().items()},
            "training": self.training,
        }
        atomic_torch_save(content, path)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        try:
            with zipfile.ZipFile(path) as archive:  # PyTorch writes checksums, but does not verify them
                if archive.testzip():
                    raise zipfile.BadZipFile
            with path.open("rb") as file:
                return cls._from_content(torch.load(file, map_location="cpu", weights_only=True), path)
        except TagwellError:
            raise
        except Exception as error:  # unpickling can raise any kind
            if _is_state_dict(path):
                raise _foreign_file_error(path) from error
            raise TagwellError(
                f"{path} is damaged, or is not a checkpoint. Copy or download it again (from Git LFS, with "
                "`git lfs pull`), or make a new one with `tagwell new` or `tagwell train`."
            ) from error

    @classmethod
    def _from_content(cls, content: Any, path: Path) -> "Checkpoint":
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise _foreign_file_error(path)
        if content["version"] > VERSION:
            raise TagwellError(
                f"{path} was made by a newer tagwell (format {content['version']}, this one reads up to {VERSION}). "
                "Upgrade tagwell to use it."
            )
        if not is_known(content["backbone"]):
            raise TagwellError(
                f'{path} needs the backbone "{content["backbone"]}". Upgrade tagwell and timm to use it.'
            )
        preprocessing, merging = Preprocessing(**content["preprocessing"]), tuple(content.get("token_merging", ()))
        backbone = Backbone(content["backbone"], preprocessing, content["state_dict"], merging)
        arrays = {name: tensor.numpy() for name, tensor in content["head"].items()}
        return cls(backbone, Head.from_parts(content, arrays), content["training"])


def atomic_torch_save(content: object, path: Path) -> None:
    torch.save(content, buffer := io.BytesIO())  # on a full disk, its own error does not name the cause
    with atomic_write(path) as draft:
        draft.write_bytes(buffer.getbuffer())


def _is_state_dict(path: Path) -> bool:
    try:
        return bool(read_state_dict(path))
    except TagwellError:
        return False


def _foreign_file_error(path: Path) -> TagwellError:
    return TagwellError(
        f"{path} is a PyTorch file, but not a tagwell checkpoint. If it is a ResNet-50 that you trained, import it "
        f'with: tagwell import {path} --tags "a,b,c" -o imported.pth'
    )
