"""The images of a fetched or a saved page."""

import os
from pathlib import Path

from tagwell.model import Settings, TagwellError
from tagwell.model.settings import MB
from tagwell.scrape.errors import NotAPageError, TooLargeError
from tagwell.scrape.fetch import PAGES, Fetched, Fetcher
from tagwell.scrape.find import Found, find_images
from tagwell.scrape.urls import typed_url

PAGE_TYPES = ("", "text/html", "application/xhtml+xml", "text/plain", "application/octet-stream")


def images_of(page: Fetched) -> Found:
    if page.is_photo:
        return Found([page.url], [])
    kind = page.content_type.partition(";")[0].strip().lower()
    if kind not in PAGE_TYPES:
        raise NotAPageError(f"That address holds {kind[:60]}, which is neither a web page nor a photo.")
    return find_images(page.body.read(), page.url, page.content_type)


def list_images(page: str, base: str | None, settings: Settings) -> Found:
    """`page` is a file, with the address that it had as `base`, or a URL. For the user's own command line only."""
    if not os.path.isfile(page):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        if base or page.startswith((".", "/", "~")) or ("/" not in page and page.lower().endswith((".html", ".htm"))):
            raise TagwellError(f"There is no saved page at {page}.")
        with Fetcher(settings) as fetcher, fetcher.get(typed_url(page), PAGES) as fetched:
            return images_of(fetched)
    if Path(page).stat().st_size > settings.max_page_mb * MB:
        raise TooLargeError(f"The page is larger than the limit of {settings.max_page_mb} MB (TAGWELL_MAX_PAGE_MB).")
    return find_images(Path(page).read_bytes(), base and typed_url(base))
