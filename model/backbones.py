"""The backbones that tagwell offers, and where their weights come from."""

import logging
from dataclasses import dataclass
from pathlib import Path

from tagwell.model.errors import TagwellError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Preprocessing:
    size: int  # a photo is squashed to this square, so that nothing at its edges is lost
    mean: tuple[float, ...]
    std: tuple[float, ...]


@dataclass(frozen=True)
class BackboneSource:
    architecture: str  # as timm names it
    repository: str  # on Hugging Face
    weights_file: str
    preprocessing: Preprocessing
    width: int  # of Features.whole
    knows_words: bool


DEFAULT_BACKBONE = "clip-resnet50"
BACKBONES = {
    "clip-resnet50": BackboneSource(
        "resnet50_clip",
        "timm/resnet50_clip.openai",
        "open_clip_model.safetensors",
        Preprocessing(224, (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)),
        width=1024 + 2048,
        knows_words=True,
    ),
    "resnet50": BackboneSource(
        "resnet50",
        "timm/resnet50.a1_in1k",
        "model.safetensors",
        Preprocessing(224, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
        width=2048,
        knows_words=False,
    ),
}


def download(repository: str, filename: str) -> Path:
    """Fetch a file into Hugging Face's usual cache. Once it is there, nothing is asked of the network."""
    import huggingface_hub  # slow to import, and the command line reads this module for its help

    if isinstance(cached := huggingface_hub.try_to_load_from_cache(repository, filename), str):
        return Path(cached)
    log.info("Downloading %s from huggingface.co/%s", filename, repository)
    try:
        return Path(huggingface_hub.hf_hub_download(repository, filename))
    except Exception as error:  # the hub's errors, its HTTP client's and the disk's share no base class
        raise TagwellError(
            f"Could not download {filename} from huggingface.co/{repository} ({type(error).__name__}). "
            "Check the connection and the free disk space, and try again. To work offline, run `tagwell prepare` "
            "once while you are online."
        ) from error
