"""The registry of backbones: all that the rest of the code knows about each. It imports no large library.

To add one, add its `BackboneSpec` to `BACKBONES`, and a module beside this one if timm's defaults do not suit it.
"""

import importlib
from dataclasses import dataclass
from typing import Any, Literal

from tagwell.core.errors import TagwellError


@dataclass(frozen=True)
class Preprocessing:
    size: int  # a photo is fitted to this square, so that nothing at its edges is lost
    mean: tuple[float, ...]
    std: tuple[float, ...]
    resample: str = "bicubic"  # as Pillow names it
    keep_aspect: bool = False  # it is padded with the mean colour, and not squashed


IMAGENET = Preprocessing(224, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


@dataclass(frozen=True)
class ZeroShotSpec:
    """A backbone's text encoder, and the constants of its `Prior`."""

    open_clip_config: str
    context_length: int  # in tokens
    prompts: tuple[str, ...]
    calibration: tuple[float, float, float]  # a logistic fit: the weights of the global and regional scores, and a bias
    threshold: float  # the probability that gave the best F1 in that fit
    specificity: tuple[float, float] = (0, 0)  # a further term of that fit: see `Prior.specificity`
    top_cells: int = 5
    caption_cosine: float = 1  # from here on, a description matches a photo by their cosine alone
    is_multilingual: bool = False
    pads_to_context: bool = False
    strips_punctuation: bool = False


@dataclass(frozen=True)
class BackboneSpec:
    architecture: str = ""  # as timm names it. Empty for a network of our own, which is trained from scratch.
    num_classes: int = 0  # as timm takes it. Above 0 only where timm's classifier is the embedding's projection.
    repository: str = ""  # on Hugging Face. Without one, timm fetches the weights and knows the preprocessing.
    revision: str = "main"
    weights_file: str = "model.safetensors"
    preprocessing: Preprocessing = IMAGENET
    # A module of this package, with `convert_weights(weights, trunk)` if there is a repository, `Pool(trunk)` if there
    # is a text encoder, and `create_trunk(weights)` if there is no architecture.
    module: str | None = None
    token_merging: tuple[int, ...] = ()  # for each block of a transformer, how many tokens fewer it leaves
    int8_recipe: Literal["int8_resnet", "int8_transformer"] | None = None  # a module of model/compile/
    zero_shot: ZeroShotSpec | None = None

    def load_module(self) -> Any:
        return importlib.import_module(f"{__package__}.{self.module}")


DEFAULT_BACKBONE = "clip-resnet50"
SMALL_CNN = "small-cnn"
BACKBONES = {
    "clip-resnet50": BackboneSpec(
        architecture="resnet50_clip",
        num_classes=1024,
        repository="timm/resnet50_clip.openai",
        revision="ec3d92cf63a5f9d591f0d611b736895966c73076",
        weights_file="open_clip_model.safetensors",
        preprocessing=Preprocessing(
            224, (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711), keep_aspect=True
        ),
        module="clip_resnet50",
        int8_recipe="int8_resnet",
        zero_shot=ZeroShotSpec(
            open_clip_config="RN50-quickgelu",
            context_length=77,
            prompts=("a photo of a {}.", "there is a {} in the scene.", "a photo with a {} in it.", "{}"),
            calibration=(1.18, 0.85, -1.57),
            threshold=0.23,
        ),
    ),
    # It stays in float: its features are sparse, and int8 lost four points on CIFAR-10.
    "resnet50": BackboneSpec(
        architecture="resnet50", repository="timm/resnet50.a1_in1k", revision="767268603ca0cb0bfe326fa87277f19c419566ef"
    ),
    "siglip2": BackboneSpec(
        architecture="vit_base_patch16_siglip_224",
        repository="timm/ViT-B-16-SigLIP2",
        revision="eee10eff6dd8cabae2d7f379d4e8cfcd352030aa",
        weights_file="open_clip_model.safetensors",
        preprocessing=Preprocessing(224, (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
        module="siglip2",
        token_merging=(0, 0, 0, 0, 0, 0, 64, 0, 44, 0, 32, 0),  # merging from the fifth block costs 0.6 mAP
        int8_recipe="int8_transformer",
        zero_shot=ZeroShotSpec(
            open_clip_config="ViT-B-16-SigLIP2",
            context_length=64,
            prompts=("{}",),  # the bare word suits every language, and did best
            calibration=(0.8, 1.05, -8.1),
            threshold=0.34,
            specificity=(19, 0.47),
            top_cells=3,
            caption_cosine=0.096,  # its own logit of -6, which 97% of captions reach
            is_multilingual=True,
            pads_to_context=True,
            strips_punctuation=True,
        ),
    ),
    SMALL_CNN: BackboneSpec(module="small_cnn"),
}


def backbone_spec(name: str) -> BackboneSpec:
    """A name that is not in the registry is taken as a timm model."""
    return BACKBONES.get(name) or BackboneSpec(architecture=name)


def zero_shot_spec(name: str) -> ZeroShotSpec | None:
    return backbone_spec(name).zero_shot


def require_zero_shot(name: str, purpose: str) -> ZeroShotSpec:
    if not (spec := zero_shot_spec(name)):
        choices = " or ".join(filter(zero_shot_spec, BACKBONES))
        raise TagwellError(f"{purpose} needs a backbone with a text encoder, and {name} has none. Use {choices}.")
    return spec
