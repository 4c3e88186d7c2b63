"""The backbones that tagwell offers by its own names, and where their weights come from."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tagwell.model.errors import TagwellError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Preprocessing:
    size: int  # a photo is fitted to this square, so that nothing at its edges is lost
    mean: tuple[float, ...]
    std: tuple[float, ...]
    resample: str = "bicubic"  # as Pillow names it
    keep_aspect: bool = False  # it is padded with the mean colour, and not squashed


@dataclass(frozen=True)
class Words:
    """How a backbone that knows words turns them into a prior. See `Prior`."""

    prompts: tuple[str, ...]
    calibration: tuple[float, float, float]  # the weights of two kinds of evidence, and a bias: a logistic fit
    threshold: float  # the probability that gave the best F1 there


@dataclass(frozen=True)
class BackboneSource:
    architecture: str  # as timm names it
    repository: str  # on Hugging Face
    weights_file: str
    preprocessing: Preprocessing
    words: Words | None = None


IMAGENET = Preprocessing(224, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
CLIP_WORDS = Words(
    ("a photo of a {}.", "there is a {} in the scene.", "a photo with a {} in it.", "{}"), (1.18, 0.85, -1.57), 0.23
)

DEFAULT_BACKBONE = "clip-resnet50"
SMALL_CNN = "small-cnn"
BACKBONES = {
    "clip-resnet50": BackboneSource(
        "resnet50_clip",
        "timm/resnet50_clip.openai",
        "open_clip_model.safetensors",
        Preprocessing(224, (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)),
        CLIP_WORDS,
    ),
    "resnet50": BackboneSource("resnet50", "timm/resnet50.a1_in1k", "model.safetensors", IMAGENET),
    "siglip2": BackboneSource(
        "vit_base_patch16_siglip_224",
        "timm/ViT-B-16-SigLIP2",
        "open_clip_model.safetensors",
        Preprocessing(224, (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
        Words(("{}",), (0.56, 1.19, 0.15), 0.34),  # a bare word belongs to no language, and did best
    ),
}


def words_of(backbone: str) -> Words | None:
    return BACKBONES[backbone].words if backbone in BACKBONES else None


def require_words(backbone: str, purpose: str) -> Words:
    if not (words := words_of(backbone)):
        knowing = " or ".join(filter(words_of, BACKBONES))
        raise TagwellError(f"{purpose} needs a backbone that knows words, and {backbone} does not. Use {knowing}.")
    return words


def download(repository: str, filename: str) -> Path:
    """Fetch a file into Hugging Face's usual cache. Once it is there, nothing is asked of the network."""
    import huggingface_hub  # slow to import, and the command line reads this module for its help

    if isinstance(cached := huggingface_hub.try_to_load_from_cache(repository, filename), str):
        return Path(cached)
    log.info("Downloading %s from huggingface.co/%s", filename, repository)
    with downloading(f"{filename} from huggingface.co/{repository}"):
        return Path(huggingface_hub.hf_hub_download(repository, filename))


@contextmanager
def downloading(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's errors, its HTTP client's and the disk's share no base class
        raise TagwellError(
            f"Could not download {what} ({type(error).__name__}). "
            "Check the connection and the free disk space, and try again. To work offline, run `tagwell prepare` "
            "once while you are online."
        ) from error
