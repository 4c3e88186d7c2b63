"""The progress of a download: a bar on a terminal, and elsewhere a line every few seconds."""

import logging
import sys
from typing import Any

from tqdm import tqdm

log = logging.getLogger(__name__)

LINE_SECONDS = 5
LINE = "{percentage:.0f}% of {total_fmt}B, {remaining} left"


class DownloadProgress(tqdm):
    def __init__(self, **options: Any) -> None:
        self._is_terminal = sys.stderr.isatty()
        as_lines = {} if self._is_terminal else {"mininterval": LINE_SECONDS, "delay": LINE_SECONDS, "bar_format": LINE}
        sizes = {name: options[name] for name in ("total", "initial") if name in options}
        super().__init__(**sizes, **as_lines, unit="B", unit_scale=True, leave=False)

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if self._is_terminal:
            return super().display(msg, pos)
        if msg is None:  # and not the empty text that clears a bar
            log.info("Downloaded %s", self)
        return False
