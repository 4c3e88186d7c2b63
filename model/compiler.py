"""The child process of `prepare`: it makes or downloads the checkpoint if need be, and compiles a bundle."""

from functools import partial
from pathlib import Path

from tagwell.model import bundle, everyday
from tagwell.model.checkpoint import Checkpoint
from tagwell.model.child import act_as_child
from tagwell.model.errors import TagwellError
from tagwell.model.files import make_once, written_whole
from tagwell.model.network import Backbone
from tagwell.model.prepare import locate_checkpoint
from tagwell.model.quantize import compile_encoder
from tagwell.model.remote import download_checkpoint
from tagwell.model.settings import Settings
from tagwell.model.words.tagfile import read_tag_file


def compiled_encoder(backbone: Backbone, settings: Settings) -> Path:
    path = bundle.encoder_path(settings, backbone.space)
    return make_once(path, partial(compile_encoder, backbone, settings=settings))


def _everyday_checkpoint(cache: Path) -> Path:
    def write(draft: Path) -> None:
        from tagwell.model.new import new_checkpoint  # the text encoder is slow to import, and only this needs it

        new_checkpoint(read_tag_file(everyday.TAG_FILE), cache, threshold=everyday.THRESHOLD).save(draft)

    return make_once(everyday.checkpoint_path(cache), write)


def _compile(settings: Settings, key: str | None = None) -> None:
    path, _ = locate_checkpoint(settings)
    if settings.model is None:
        _everyday_checkpoint(settings.cache)
    elif not path.exists():
        download_checkpoint(settings.model, settings)
    if key is None:
        return
    checkpoint = Checkpoint.load(path)
    if locate_checkpoint(settings)[1] != key:
        raise TagwellError(f"{path} changed while it was being read. Try again.")
    compiled_encoder(checkpoint.backbone, settings)
    with written_whole(bundle.head_path(settings.cache, key)) as draft:
        backbone = checkpoint.backbone
        bundle.write_head(draft, checkpoint.head, backbone.name, backbone.space, checkpoint.training)


if __name__ == "__main__":
    act_as_child(_compile)
