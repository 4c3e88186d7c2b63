"""Getting a model ready. What needs PyTorch happens in a child process, so the caller stays small."""

import subprocess
import sys
from pathlib import Path

from tagwell.model import everyday
from tagwell.model.bundle import Bundle, find_bundle
from tagwell.model.errors import TagwellError
from tagwell.model.files import content_hash
from tagwell.model.settings import Settings


def prepare_checkpoint(settings: Settings) -> Path:
    if settings.model:
        return _existing(settings.model)
    path = everyday.checkpoint_path(settings.cache)
    if not path.exists():
        _run_compiler(settings)
    return path


def prepare_bundle(settings: Settings) -> Bundle:
    key = content_hash(_existing(settings.model)) if settings.model else everyday.checkpoint_path(settings.cache).stem
    if not (bundle := find_bundle(settings.cache, key)):
        _run_compiler(settings, key)
        bundle = find_bundle(settings.cache, key)
    if not bundle:
        raise TagwellError(f"The compiled model vanished from {settings.cache}. Try again.")
    return bundle


def _existing(checkpoint: Path) -> Path:
    if not checkpoint.is_file():
        raise TagwellError(
            f"There is no checkpoint at {checkpoint}. Correct --model or TAGWELL_MODEL, "
            "or leave both out to use the built-in tagger."
        )
    return checkpoint


def _run_compiler(settings: Settings, *key: str) -> None:
    # -P keeps files in the user's current folder from being imported. Progress comes through standard error.
    child = subprocess.run(
        [sys.executable, "-P", "-m", "tagwell.model.compiler", *key],
        input=settings.model_dump_json().encode(),
        stdout=subprocess.PIPE,
    )
    if child.returncode:
        raise TagwellError(
            child.stdout.decode().strip()
            or f"Preparing the model stopped with status {child.returncode}. It needs PyTorch and about 2 GB of "
            "memory. Run `tagwell prepare` again, or run it on a larger machine and copy TAGWELL_CACHE from there."
        )
