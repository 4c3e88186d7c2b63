"""From a photo to its tags. Start with `Tagger`."""

import os

# The libraries read these when they are imported, and every import of them comes after this one.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

from tagwell.model.errors import PhotoError, TagwellError
from tagwell.model.head import Tag
from tagwell.model.settings import Settings
from tagwell.model.tagger import Tagger

__all__ = ["PhotoError", "Settings", "Tag", "Tagger", "TagwellError"]
