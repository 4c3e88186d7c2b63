"""Downloading a backbone's files from Hugging Face."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tagwell.core.errors import TagwellError
from tagwell.model.backbones.registry import BackboneSpec

log = logging.getLogger(__name__)


def download(spec: BackboneSpec, filename: str) -> Path:
    """Download into Hugging Face's cache. Once the file is there, no request is made."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache  # slow to import

    for revision in (spec.revision, "main"):
        if isinstance(cached := try_to_load_from_cache(spec.repository, filename, revision=revision), str):
            return Path(cached)
    from tagwell.model.backbones.download_progress import DownloadProgress

    log.info("Downloading %s from huggingface.co/%s", filename, spec.repository)
    fetch = partial(hf_hub_download, spec.repository, filename, tqdm_class=DownloadProgress)
    with downloading(f"{filename} from huggingface.co/{spec.repository}"):
        try:
            return Path(fetch(revision=spec.revision))
        except errors.HfHubHTTPError:  # a mirror may serve the main branch alone
            return Path(fetch())


@contextmanager
def downloading(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's errors, its HTTP client's and the disk's share no base class
        raise TagwellError(
            f"Could not download {what} ({type(error).__name__}). "
            "Check the connection and the free disk space, and try again. Once it is there, this works offline."
        ) from error
