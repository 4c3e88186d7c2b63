"""Getting a model ready: finding its checkpoint and its bundle, and having them made where they are missing."""

import importlib.util
from pathlib import Path

from tagwell.model import everyday
from tagwell.model.bundle import Bundle, find_bundle
from tagwell.model.child import run_child
from tagwell.model.errors import TagwellError
from tagwell.model.files import content_hash
from tagwell.model.remote import download_path
from tagwell.model.settings import Settings


def prepare_checkpoint(settings: Settings) -> Path:
    path, _ = locate_checkpoint(settings)
    if not path.exists():
        _run_compiler(settings)
    return path


def prepare_bundle(settings: Settings) -> Bundle:
    _, key = locate_checkpoint(settings)
    if not (bundle := find_bundle(settings, key)):
        _run_compiler(settings, key)
        bundle = find_bundle(settings, key)
    if not bundle:
        raise TagwellError(f"The compiled model vanished from {settings.cache}. Try again.")
    return bundle


def locate_checkpoint(settings: Settings) -> tuple[Path, str]:
    """Where it is or will be, and its bundle's key. One that tagwell makes or downloads need not be kept."""
    if settings.model is None:
        path = everyday.checkpoint_path(settings.cache)
    elif settings.model.startswith("https://"):
        path = download_path(settings.model, settings.cache)
    elif "://" in settings.model:
        raise TagwellError("A checkpoint's URL must begin with https://.")
    elif (path := Path(settings.model)).is_file():
        return path, content_hash(path)
    else:
        raise TagwellError(
            f"There is no checkpoint at {path}. Correct --model or TAGWELL_MODEL, "
            "or leave both out to use the built-in tagger."
        )
    return path, path.stem


def _run_compiler(settings: Settings, *key: str) -> None:
    if not importlib.util.find_spec("torch"):
        raise TagwellError(
            "This is not the model that was compiled when the app was built, and compiling needs PyTorch, which is "
            "not installed here. Build again, with TAGWELL_MODEL as it is now."
        )
    run_child("tagwell.model.compiler", settings, *key)
