"""Who may start work now: each client has a rate, and each kind of work a number of places.

gunicorn queues a request before Flask sees it, once all threads are busy. The places add up to fewer than its threads,
so slow work can never keep /healthz, or a 503, waiting.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Literal

from flask import request
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from werkzeug.exceptions import ServiceUnavailable, TooManyRequests

from tagwell.model import Settings

Work = Literal["upload", "fetch", "scrape", "view", "album", "teach", "checkpoint"]
PLACES: dict[Work, int] = {"upload": 12, "fetch": 4, "scrape": 2, "view": 6, "album": 3, "teach": 6, "checkpoint": 1}
RETRY_SECONDS: dict[Work, int] = {"fetch": 2, "scrape": 10, "album": 10, "checkpoint": 10}  # and otherwise 1
WRONG_KEYS_PER_MINUTE = 30


class Admission:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._places = {work: threading.Semaphore(count) for work, count in PLACES.items()}
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    @contextmanager
    def place(self, work: Work) -> Iterator[None]:
        if not self._places[work].acquire(blocking=False):
            raise ServiceUnavailable(
                "The server is busy. Try again in a moment.", retry_after=RETRY_SECONDS.get(work, 1)
            )
        try:
            yield
        finally:
            self._places[work].release()

    def count_photos(self, photos: int = 1) -> None:
        self._count("photos", self._settings.photos_per_minute, photos, " (TAGWELL_PHOTOS_PER_MINUTE)")

    def count_scrape(self) -> None:
        self._count("scrapes", self._settings.scrapes_per_minute, 1, " (TAGWELL_SCRAPES_PER_MINUTE)")

    def count_wrong_keys(self, wrong_keys: int) -> None:
        """A client that has used up its guesses is refused the right key too, or the refusal would tell it nothing."""
        self._count("wrong keys", WRONG_KEYS_PER_MINUTE, wrong_keys)

    def _count(self, what: str, per_minute: int, amount: int, setting: str = "") -> None:
        if not per_minute or not self._is_public():
            return
        limit, key = RateLimitItemPerMinute(per_minute), (what, _client())
        if not (self._limiter.hit(limit, *key, cost=amount) if amount else self._limiter.test(limit, *key)):
            seconds = max(1, math.ceil(self._limiter.get_window_stats(limit, *key).reset_time - time.time()))
            raise TooManyRequests(
                f"That is more than {per_minute} {what} a minute{setting}. Try again in {seconds} s.",
                retry_after=seconds,
            )

    def _is_public(self) -> bool:
        """Only a request straight from this machine, to a server that is not meant for others, goes uncounted."""
        return self._settings.public or not is_from_this_machine()


def is_from_this_machine() -> bool:
    forwarded = any(name in request.headers for name in ("Forwarded", "X-Forwarded-For", "X-Real-IP"))
    return not forwarded and request.remote_addr in ("127.0.0.1", "::1")


def _client() -> str:
    try:
        address = ip_address(request.remote_addr or "")
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):  # one home has a whole /64 to choose from
        return str(address.ipv4_mapped or ip_network((address, 64), strict=False))
    return str(address)
