"""Dates as files and their names spell them.

A date is a number such as 20180714093000, as the camera's clock showed it. A month or day that is not known is 00.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from typing import Literal

import numpy as np

Precision = Literal["year", "month", "day", "time"]

YEAR, MONTH, DAY = 10**10, 10**8, 10**6
DATE = re.compile(r"\s*(\d{4})(?:[-:/.]?(\d\d)(?:[-:/.]?(\d\d)(?:[ T](\d\d):(\d\d)(?::(\d\d))?)?)?)?(?!\d)")
_DAY_IN_NAME = r"(?<![\da-f])((?:19[89]|20[0-3])\d)([-_.]?)(\d\d)\2(\d\d)"
_TIME_IN_NAME = r"(?:[-_ T]|[-_ ]at[-_ ])?([01]\d|2[0-3])([-_.]?)([0-5]\d)\6([0-5]\d)(?:\d{3})?(?![\da-f]|\s?[ap]m)"
DATE_IN_NAME = re.compile(rf"{_DAY_IN_NAME}(?:{_TIME_IN_NAME}|(?![\da-f]))", re.IGNORECASE)
# Unix time in milliseconds, as WeChat, Facebook and some cameras name a file. Other long numbers are ids.
MILLISECONDS_IN_NAME = re.compile(
    r"(?:^|mmexport|(?:img|image|photo|camera|screenshot)[-_]?)(1[3-9]\d{11})(?![\da-f])", re.IGNORECASE
)
CLOCK_RESETS = (1970_01_01, 1980_01_01, 2000_01_01)  # where a camera's clock starts after its battery has run out


def first_date(texts: Iterable[str]) -> int | None:
    return next(_dates(texts), None)


def date_in_name(name: str) -> int | None:
    """Messengers and screenshots leave the date only there."""
    texts = (
        f"{year}-{month}-{day}{f' {hour}:{minute}:{second}' if hour else ''}"
        for year, _, month, day, hour, _, minute, second in DATE_IN_NAME.findall(name)
        if int(month) and int(day)
    )
    stamp = MILLISECONDS_IN_NAME.search(name)
    return first_date(texts) or (from_unix(int(stamp[1]) // 1000) if stamp else None)


def from_unix(seconds: int, longitude: float | None = None) -> int | None:
    """In the zone that the longitude suggests, or else in this machine's. None for a time to come."""
    if not 0 < abs(seconds) < 2**33 or (
        time := datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds)
    ) > datetime.now(UTC):
        return None
    with suppress(OSError):  # Windows has no local time before 1970
        time = time.astimezone(None if longitude is None else timezone(timedelta(hours=round(longitude / 15))))
    return int(f"{time:%Y%m%d%H%M%S}")


def is_clock_reset(date: int) -> bool:
    return date // DAY in CLOCK_RESETS


def precision_of(date: int) -> Precision:
    return "year" if not date % YEAR else "month" if not date % MONTH else "day" if not date % DAY else "time"


def to_iso(date: int) -> str:
    """In ISO 8601, with no zone. What is not known is filled with its start."""
    text = f"{date:014}"
    month, day = max(text[4:6], "01"), max(text[6:8], "01")
    return f"{text[:4]}-{month}-{day}T{text[8:10]}:{text[10:12]}:{text[12:]}"


def to_seconds(dates: np.ndarray) -> np.ndarray:
    """Since 1970, by the same clock. What is not known counts as its start."""
    months = (dates // YEAR - 1970) * 12 + np.maximum(dates // MONTH % 100, 1) - 1
    days = months.astype("M8[M]").astype("M8[D]").astype(np.int64) + np.maximum(dates // DAY % 100, 1) - 1
    return ((days * 24 + dates // 10_000 % 100) * 60 + dates // 100 % 100) * 60 + dates % 100


def clock_seconds(dates: np.ndarray) -> np.ndarray:
    """As `to_seconds`, and NaN for a date with no time of day."""
    return np.where(dates % DAY, to_seconds(dates), np.nan)


def _dates(texts: Iterable[str]) -> Iterator[int]:
    for found in filter(None, map(DATE.match, texts)):
        year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
        with suppress(ValueError):  # such as the zeros of a camera whose clock was never set
            time = int(f"{datetime(year, month or 1, day or 1, hour, minute, second):%H%M%S}")
            yield year * YEAR + month * MONTH + (day * DAY + time if month and day else 0)
