"""The built-in tagger, which is made at first use from words/everyday.txt."""

from pathlib import Path

from tagwell.model.backbones import CLIP_WORDS
from tagwell.model.files import name_for
from tagwell.model.words.vocabulary import FILE as VOCABULARY_FILE

TAG_FILE = Path(__file__).parent / "words" / "everyday.txt"
# Stricter than for a user's own few tags: each of so many is rarely right, and wrong tags cost more than missed ones.
THRESHOLD = 0.4


def checkpoint_path(cache: Path) -> Path:
    """Named by what it is made from, so that a changed tag file makes a new one."""
    recipe = (TAG_FILE.read_text("utf-8"), VOCABULARY_FILE.read_text("utf-8"), CLIP_WORDS, THRESHOLD)
    return cache / "everyday" / f"everyday-{name_for(*recipe)}.pth"
