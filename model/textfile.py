"""Reading the text files that users save."""

from pathlib import Path

from bs4.dammit import UnicodeDammit

from tagwell.model.errors import TagwellError


def read_text(path: Path) -> str:
    """By its byte order mark, or else as UTF-8, or else as Windows-1252. A statistical guess misreads short files."""
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if text.count("\0") > len(text) / 100 + 1:
        raise TagwellError(f"{path} is not a text file. Save it as UTF-8 text or CSV.")
    return text.replace("\0", "")
