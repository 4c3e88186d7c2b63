"""Reading the text files that users save."""

from pathlib import Path

import charset_normalizer

from tagwell.model.errors import TagwellError


def read_text(path: Path) -> str:
    text = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise TagwellError(f"{path} is not a text file. Save it as UTF-8 text or CSV.")
    return str(text)
