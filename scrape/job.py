"""One scrape: fetch the page, then fetch and tag its images in parallel until the deadline."""

import queue
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import zip_longest
from typing import Self
from urllib.parse import urlsplit

from PIL import Image
from w3lib.url import parse_data_uri

from tagwell.model import PhotoError, Settings, Tagger
from tagwell.model.decode import Source
from tagwell.model.features import Features
from tagwell.model.machine import keep_numpy_to_one_thread
from tagwell.scrape import clutter
from tagwell.scrape.errors import FetchError, TooSlowError
from tagwell.scrape.fetch import PAGES, Fetcher
from tagwell.scrape.find import Skipped
from tagwell.scrape.likeness import Likeness
from tagwell.scrape.pages import images_of
from tagwell.scrape.result import TOP, Result, Tagged
from tagwell.scrape.urls import shortened, typed_url

FETCHERS = 12


@dataclass(frozen=True, eq=False)
class Seen:
    picture: Image.Image
    features: Features


def _taking_turns(urls: list[str]) -> list[tuple[int, str]]:
    """Each URL with its place, one from each host in turn, so that a slow host does not get every thread."""
    by_host: dict[str, list[tuple[int, str]]] = {}
    for place, url in enumerate(urls):
        by_host.setdefault(urlsplit(url).netloc, []).append((place, url))
    return [entry for turn in zip_longest(*by_host.values()) for entry in turn if entry]


class Scrape:
    """Entering it fetches the page, or raises `FetchError`. `steps` does the rest, and `result` says what is done."""

    def __init__(self, url: str, tagger: Tagger, settings: Settings, top: int = TOP) -> None:
        self._url, self._tagger, self._settings = typed_url(url), tagger, settings
        self._top = 1 if tagger.head.single_label else top
        self._outcomes: dict[int, Tagged | Skipped] = {}  # by place in the page
        self._likenesses: dict[int, Likeness] = {}
        self._turns = threading.Semaphore(settings.threads)  # so that an upload never queues behind a whole page
        self._finished = False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(keep_numpy_to_one_thread())
            self._fetcher = stack.enter_context(Fetcher(self._settings))
            with self._fetcher.get(self._url, PAGES) as page:
                self._url, self._found = page.url, images_of(page)
                self._lone_image = Seen(*self._tagger.look_at(page.body)) if page.is_photo else None
            self.urls = self._found.urls[: self._settings.max_images]
            self._close = stack.pop_all().close
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def steps(self) -> Iterator[tuple[int, Seen | None]]:
        """Yield each image's place as it finishes, with None if it is skipped.

        A place comes again, with None, when the same picture turns out to stand earlier in the page.
        """
        pool = ThreadPoolExecutor(FETCHERS)
        done: queue.SimpleQueue[tuple[int, Future[Seen | str]]] = queue.SimpleQueue()
        for place, url in _taking_turns(self.urls):
            pool.submit(self._look_at, url).add_done_callback(lambda work, place=place: done.put((place, work)))  # type: ignore[misc]
        try:
            for _ in self.urls:
                place, work = done.get(timeout=self._fetcher.seconds_left)
                if isinstance(outcome := work.result(), Seen):
                    yield from self._record(place, outcome)
                elif outcome:
                    self._outcomes[place] = Skipped(shortened(self.urls[place]), outcome)
                    yield place, None
        except queue.Empty:
            pass  # the deadline
        finally:
            self._finished = True
            pool.shutdown(wait=False, cancel_futures=True)

    def result(self) -> Result:
        outcomes = [self._outcomes[place] for place in sorted(self._outcomes)]
        late, beyond = len(self.urls) - len(outcomes), len(self._found.urls) - len(self.urls)
        notes = [self._found.message]
        if late and self._finished:
            notes.append(
                f"Stopped after {self._settings.deadline_seconds:g} s (TAGWELL_DEADLINE_SECONDS), with {late} left."
            )
        if beyond:
            notes.append(f"Only the first {len(self.urls)} images are taken (TAGWELL_MAX_IMAGES), with {beyond} left.")
        images = [outcome for outcome in outcomes if isinstance(outcome, Tagged)]
        skipped = [outcome for outcome in outcomes if isinstance(outcome, Skipped)] + self._found.skipped
        return Result(images, skipped, self._top, late + beyond, " ".join(filter(None, notes)))

    def _look_at(self, url: str) -> Seen | str:
        """Or else the reason to skip it, which is empty if time ran out."""
        if self._lone_image:
            return self._lone_image
        try:
            if url.startswith("data:"):
                return self._seen(parse_data_uri(url).data)
            with self._fetcher.get(url, page=self._url) as image:
                return clutter.SVG if not image.is_photo and "svg" in image.content_type else self._seen(image.body)
        except FetchError as error:
            return "" if isinstance(error, TooSlowError) and not self._fetcher.seconds_left else str(error)
        except PhotoError as error:
            return error.sentence

    def _seen(self, source: Source) -> Seen | str:
        with self._turns:
            if not self._fetcher.seconds_left:
                return ""
            seen = Seen(*self._tagger.look_at(source))
        return clutter.by_size(*seen.picture.size) or seen

    def _record(self, place: int, seen: Seen) -> Iterator[tuple[int, Seen | None]]:
        """Of two copies the earlier in the page counts, so that the result does not depend on which came first."""
        likeness = Likeness.of(seen.picture, seen.features)
        twins = [other for other, known in self._likenesses.items() if known.matches(likeness)]
        first, *copies = sorted([place, *twins])
        if first == place:
            self._likenesses[place] = likeness
            self._outcomes[place] = Tagged(shortened(self.urls[place]), self._tagger.head.tags(seen.features))
            yield place, seen
        for copy in copies:
            self._likenesses.pop(copy, None)
            self._outcomes[copy] = Skipped(shortened(self.urls[copy]), "It is the same picture as an earlier one.")
            yield copy, None
