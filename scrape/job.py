"""One scrape: fetch the page, then fetch and tag its images in parallel, until the deadline or a cancellation."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from typing import Any, Self
from urllib.parse import urlsplit

from PIL import Image

from tagwell.core.errors import PhotoError
from tagwell.core.resources import limit_blas_threads
from tagwell.core.settings import Settings
from tagwell.media.decode import Source
from tagwell.media.duplicates import Fingerprint
from tagwell.model import Tagger
from tagwell.model.features import Features, l2_normalize
from tagwell.scrape.download import ClutterError, Downloader, EncodedImage
from tagwell.scrape.html.diagnosis import diagnose
from tagwell.scrape.html.elements import MIN_FULL_SIDE
from tagwell.scrape.html.find_images import PageImage, SkippedImage, WebPage
from tagwell.scrape.net.client import Fetcher
from tagwell.scrape.net.errors import FetchError, TooSlowError
from tagwell.scrape.net.urls import abbreviate_url, parse_typed_url
from tagwell.scrape.pages import fetch_page
from tagwell.scrape.result import DEFAULT_TOP, ScrapeResult, TaggedImage

FETCH_THREADS = 12
POLL_SECONDS = 0.1

Check = Callable[[], None]  # raises to cancel the scrape
ScrapeStep = tuple[int, EncodedImage | None]  # an image's index in the page, with None if it is skipped


@dataclass(frozen=True)
class _KeptImage:
    tagged: TaggedImage
    fingerprint: Fingerprint
    rank: tuple[bool, bool, int]  # of two copies of a picture, the lower is kept


class Scrape:
    """Entering it fetches the page, or raises `FetchError`. `steps` tags the images, and `result` reports.

    While it waits, it keeps calling `check` in the caller's thread.
    """

    def __init__(
        self, url: str, tagger: Tagger, settings: Settings, top: int = DEFAULT_TOP, check: Check = lambda: None
    ) -> None:
        self._url, self.tagger, self._settings = parse_typed_url(url), tagger, settings
        self.top = 1 if tagger.head.single_label else top
        self._check = check
        self._encoder_slots = threading.Semaphore(settings.threads)  # so an upload never queues behind a whole page
        self._finished = False
        # All of these are by the image's index in the page.
        self._kept: dict[int, _KeptImage] = {}
        self._errors: dict[int, str] = {}
        self._clutter: set[int] = set()
        self._duplicate_of: dict[int, int] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(limit_blas_threads())
            self._fetcher = stack.enter_context(Fetcher(self._settings))
            self._pool = ThreadPoolExecutor(FETCH_THREADS)
            stack.callback(self._pool.shutdown, wait=False, cancel_futures=True)
            loading = self._pool.submit(self._load_page)
            while not self._poll([loading]):
                pass
            self._page, self._lone_image = loading.result()
            self._resources = stack.pop_all()
        images = self._page.images
        likely_first = sorted(range(len(images)), key=lambda index: bool(images[index].suspicion))
        self._selected = _interleave_hosts(images, likely_first[: self._settings.max_images])
        self._over_limit = {index for index in likely_first[self._settings.max_images :] if not images[index].suspicion}
        self.total = len(self._selected)  # how many images `steps` fetches
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def steps(self) -> Iterator[ScrapeStep]:
        """Yield each image as it finishes. An index comes again, with None, if a better copy of its picture arrives."""
        downloader = Downloader(self._fetcher, self._page.url, self._encode)

        def load(index: int) -> EncodedImage:
            return self._lone_image or downloader.load(self._page.images[index])

        pending = {self._pool.submit(load, index): index for index in self._selected}
        try:
            while pending:
                done = self._poll(pending)
                if not done and not self._fetcher.seconds_left:
                    break
                while done:  # a future holds a decoded picture, so none is kept once it is recorded
                    future = done.pop()
                    yield from self._record(pending.pop(future), future)
        finally:
            self._finished = True

    def result(self) -> ScrapeResult:
        """Once `steps` has ended, every image of the page is among the tagged or the skipped."""
        deadline = f"{self._settings.deadline_seconds:g} s (TAGWELL_DEADLINE_SECONDS)"
        limit = f"Only the first {self._settings.max_images} images are taken (TAGWELL_MAX_IMAGES)"
        skipped, real, late = [], [], 0
        for index, image in enumerate(self._page.images):
            reason = f"{limit}." if index in self._over_limit else self._skip_reason(index)
            if self._finished and not reason and index not in self._kept:
                reason, late = image.suspicion or f"It was not reached within {deadline}.", late + (not image.suspicion)
            if reason:
                skipped.append(SkippedImage(abbreviate_url(image.urls[0]), reason))
            if index in self._kept or not (index in self._clutter or image.suspicion):
                real.append(image)

        notes = [diagnose(self._page, real)]
        if late:
            notes.append(f"Stopped after {deadline}, with {late} left.")
        if self._over_limit:
            notes.append(f"{limit}, with {len(self._over_limit)} left.")
        if self._finished and not self._kept and not any(notes):
            notes.append("None of this page's images could be tagged.")
        return ScrapeResult(
            url=self._page.url,
            is_redirected=self._page.is_redirected,
            images=[self._kept[index].tagged for index in sorted(self._kept)],
            skipped=skipped + self._page.skipped,
            top=self.top,
            left=late + len(self._over_limit),
            message=" ".join(filter(None, notes)),
        )

    def _poll(self, futures: Collection[Future[Any]]) -> set[Future[Any]]:
        """The futures that are done, after a short wait for the first."""
        self._check()
        return wait(futures, POLL_SECONDS, FIRST_COMPLETED).done

    def _load_page(self) -> tuple[WebPage, EncodedImage | None]:
        with fetch_page(self._url, self._fetcher) as (page, photo):
            return page, EncodedImage(page.url, *self.tagger.encode_photo(photo)) if photo else None

    def _encode(self, source: Source) -> tuple[Image.Image, Features]:
        with self._encoder_slots:
            if not self._fetcher.seconds_left:
                raise TooSlowError
            return self.tagger.encode_photo(source)

    def _record(self, index: int, done: Future[EncodedImage]) -> Iterator[ScrapeStep]:
        try:
            image = done.result()
        except (ClutterError, FetchError, PhotoError) as error:
            if isinstance(error, TooSlowError) and not self._fetcher.seconds_left:
                return
            self._errors[index] = error.sentence if isinstance(error, PhotoError) else str(error)
            if isinstance(error, ClutterError):
                self._clutter.add(index)
            yield index, None
        else:
            yield from self._keep_best_copy(index, image)

    def _keep_best_copy(self, index: int, image: EncodedImage) -> Iterator[ScrapeStep]:
        """Prefer a full picture to a thumbnail, and then the earlier in the page, in whatever order they arrive."""
        rank = (min(image.picture.size) < MIN_FULL_SIDE, bool(self._page.images[index].suspicion), index)
        fingerprint = Fingerprint.of(image.picture, l2_normalize(image.features.embedding))
        copies = [other for other, kept in self._kept.items() if kept.fingerprint.matches(fingerprint)]
        tags = self.tagger.head.tags(image.features)
        tagged = TaggedImage(abbreviate_url(image.url), tags, self.tagger.head.specific(tags))
        self._kept[index] = _KeptImage(tagged, fingerprint, rank)
        best, *duplicates = sorted([index, *copies], key=lambda one: self._kept[one].rank)
        for duplicate in duplicates:
            del self._kept[duplicate]
            self._duplicate_of[duplicate] = best
        if best == index:
            yield index, image
        yield from ((duplicate, None) for duplicate in duplicates)

    def _skip_reason(self, index: int) -> str | None:
        if index not in self._duplicate_of:
            return self._errors.get(index)
        while index in self._duplicate_of:
            index = self._duplicate_of[index]
        return f"It is the same picture as {self._kept[index].tagged.url}."


def _interleave_hosts(images: list[PageImage], indices: list[int]) -> list[int]:
    """Round robin over the hosts, so that a slow one does not get every thread. Suspected clutter comes last."""
    counters: dict[str, Iterator[int]] = defaultdict(count)
    turn = {index: next(counters[urlsplit(images[index].urls[0]).netloc]) for index in indices}
    return sorted(indices, key=lambda index: (bool(images[index].suspicion), turn[index]))
