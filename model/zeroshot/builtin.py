"""The built-in tagger, which is made at first use from everyday.txt."""

from pathlib import Path

from tagwell.core.files import cache_key
from tagwell.model.backbones.registry import BACKBONES
from tagwell.model.zeroshot.vocabulary import FILE as VOCABULARY_FILE

BACKBONE = "siglip2"
TAG_FILE = Path(__file__).with_name("everyday.txt")
# Higher than for a user's own few tags: each of so many is rare, and a wrong tag costs more than a missed one.
THRESHOLD = 0.75


def checkpoint_path(cache: Path) -> Path:
    """Named by a hash of its inputs, so that a changed tag file makes a new one."""
    texts = (file.read_text("utf-8") for file in (TAG_FILE, VOCABULARY_FILE))
    return cache / "everyday" / f"everyday-{cache_key(*texts, BACKBONES[BACKBONE], THRESHOLD)}.pth"
