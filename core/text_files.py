"""Decodes the text files that users save."""

import codecs
import logging
import re
from pathlib import Path

from bs4.dammit import UnicodeDammit

from tagwell.core.errors import TagwellError

log = logging.getLogger(__name__)


def read_text(path: Path, encoding: str | None = None) -> str:
    """As `decode_file`, with its warning logged."""
    text, warning = decode_file(path, encoding)
    if warning:
        log.warning("%s", warning)
    return text


def decode_file(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """The text, and a warning if its code page had to be assumed.

    With no `encoding` it is read by its byte order mark, or else as UTF-8, or else as Windows-1252. A statistical guess
    misreads short files. UTF-8's mark outranks an `encoding`, which may have been given for another file.
    """
    data, warning = path.read_bytes(), ""
    if not data:
        return "", warning
    if encoding:
        try:
            text = data.decode("utf-8" if data.startswith(codecs.BOM_UTF8) else encoding)
            text = text.removeprefix("\N{BYTE ORDER MARK}")
        except UnicodeError as error:
            raise TagwellError(f"{path.name} is not in {encoding}: {error}. Give another --encoding.") from None
    else:
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        text, assumed = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
        if not text.isascii() and (decoded.contains_replacement_characters or not assumed.startswith("utf")):
            names = dict.fromkeys(cell.strip()[:40] for cell in re.split(r'[,;|"\t\r\n]', text) if not cell.isascii())
            warning = (
                f"{path.name} is not Unicode, so its code page cannot be known. Read as {assumed}, it has "
                f"{', '.join(list(names)[:8])}. If that is wrong, save it as UTF-8, or give its code page, as in "
                "--encoding windows-1251."
            )
    if text.count("\0") > len(text) / 100 + 1:
        raise TagwellError(
            f"{path} is not a text file. Save it as UTF-8, or if it is UTF-16 give --encoding utf-16-le."
        )
    return text.replace("\0", ""), warning
