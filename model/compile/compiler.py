"""The child process of the loader: it makes or downloads the checkpoint if need be, and compiles it."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from tagwell.core.child_process import child_main
from tagwell.core.errors import TagwellError
from tagwell.core.files import atomic_write, create_once
from tagwell.core.settings import Settings
from tagwell.model.backbones.network import Backbone
from tagwell.model.checkpoint import Checkpoint
from tagwell.model.compile.image_encoder import compile_encoder
from tagwell.model.runtime import compiled_cache
from tagwell.model.runtime.download import download_checkpoint
from tagwell.model.runtime.loader import locate_checkpoint
from tagwell.model.zeroshot import builtin
from tagwell.model.zeroshot.new_model import new_checkpoint
from tagwell.model.zeroshot.prompts import download_tokenizer
from tagwell.model.zeroshot.tag_file import read_tag_file


def compiled_encoder(backbone: Backbone, settings: Settings) -> Path:
    path = compiled_cache.encoder_path(settings, backbone.space)
    return create_once(path, partial(compile_encoder, backbone, settings=settings))


def _compile(settings: Settings, key: str | None = None) -> None:
    """Without the `key` of `locate_checkpoint`, it stops once the checkpoint is on disk."""
    path, _ = locate_checkpoint(settings)
    if settings.model is None:
        tags = read_tag_file(builtin.TAG_FILE)
        make = partial(new_checkpoint, tags, backbone=builtin.BACKBONE, threshold=builtin.THRESHOLD)
        create_once(path, lambda draft: make().save(draft))
        with suppress(TagwellError):  # tagging does not need it, but a later search may be made offline
            download_tokenizer(builtin.BACKBONE)
    elif not path.exists():
        download_checkpoint(settings.model, settings)
    if key is None:
        return
    checkpoint = Checkpoint.load(path)
    if locate_checkpoint(settings)[1] != key:
        raise TagwellError(f"{path} changed while it was being read. Try again.")
    compiled_encoder(checkpoint.backbone, settings)
    cache_head(checkpoint, key, settings)


def cache_head(checkpoint: Checkpoint, key: str, settings: Settings) -> None:
    backbone = checkpoint.backbone
    with atomic_write(compiled_cache.head_path(settings.cache, key)) as draft:
        compiled_cache.write_head(draft, checkpoint.head, backbone.name, backbone.space, checkpoint.training)


if __name__ == "__main__":
    child_main(_compile)
