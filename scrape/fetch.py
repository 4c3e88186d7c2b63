"""Fetching pages and images within the limits, with a plain sentence for whatever goes wrong."""

import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import IO, Self

import urllib3
from urllib3.exceptions import DecodeError, EmptyPoolError, HTTPError, ProxyError
from urllib3.util import parse_url

from tagwell.model import Settings
from tagwell.model.decode import starts_as_photo
from tagwell.model.settings import MB
from tagwell.scrape.connections import Connections
from tagwell.scrape.errors import BadUrlError, FetchError, StatusError, TooLargeError, TooSlowError
from tagwell.scrape.urls import web_url

PAGES = "text/html,application/xhtml+xml,image/*;q=0.9,*/*;q=0.5"
IMAGES = "image/jpeg,image/png,image/webp,image/*;q=0.8,*/*;q=0.5"
CHUNK = 64 * 1024
MEANING_OF_STATUS = {
    401: "it wants a login",
    403: "it does not allow automated visits",
    404: "there is nothing at that address",
    410: "what was at that address is gone",
    429: "it has had too many requests, so try again later",
}


@dataclass(frozen=True)
class Fetched:
    url: str  # after any redirects
    content_type: str
    is_photo: bool  # by its content
    body: IO[bytes]


class Fetcher:
    """For one job, with one deadline. Threads can share it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connections = Connections(settings)
        about = settings.contact or "fetches a page's images when a person asks, to tag them"
        self._headers = {"User-Agent": f"tagwell/{version('tagwell')} ({about})", "Accept-Encoding": "gzip, deflate"}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connections.close()

    @property
    def seconds_left(self) -> float:
        return self._connections.seconds_left

    @contextmanager
    def get(self, url: str, accept: str = IMAGES, page: str | None = None) -> Iterator[Fetched]:
        """`url` comes from `urls`. The body is spooled to disk, and ends with the block."""
        headers = self._headers | {"Accept": accept}
        if page:  # many hosts serve images only to their own pages. As a browser does, name the site alone.
            headers["Referer"] = parse_url(page)._replace(path="/", query=None).url
        with tempfile.SpooledTemporaryFile(MB // 4) as body:
            yield self._follow(url, headers, body)

    def _follow(self, url: str, headers: dict[str, str], body: IO[bytes]) -> Fetched:
        for _ in range(self._settings.max_redirects + 1):
            host = parse_url(url).host
            with self._response(url, headers) as response:
                if not (location := response.get_redirect_location()):
                    if response.status not in (200, 203):
                        raise _refusal(host, response)
                    return Fetched(url, response.headers.get("Content-Type", ""), self._copy(response, body), body)
            try:
                url = web_url(location.encode("latin-1").decode(errors="replace"), url)  # headers are read as Latin-1
            except BadUrlError:
                raise FetchError(f"{host} redirects to something that is not a web address.") from None
        raise FetchError(f"{host} redirects more than {self._settings.max_redirects} times (TAGWELL_MAX_REDIRECTS).")

    @contextmanager
    def _response(self, url: str, headers: dict[str, str]) -> Iterator[urllib3.BaseHTTPResponse]:
        try:
            with self._connections.request(url, headers) as response:
                yield response
        except (HTTPError, OSError) as error:
            raise self._explained(error, parse_url(url).host or "") from error

    def _copy(self, response: urllib3.BaseHTTPResponse, body: IO[bytes]) -> bool:
        """Says whether the body is a photo. Limits count bytes after decompression, which goes a chunk at a time."""
        chunk = response.read(CHUNK, decode_content=True)
        is_photo = starts_as_photo(chunk)
        name = "max_photo_mb" if is_photo else "max_page_mb"
        limit = getattr(self._settings, name)
        while chunk:
            if body.tell() + len(chunk) + (response.length_remaining or 0) > limit * MB:
                what = "image" if is_photo else "page"
                raise TooLargeError(f"The {what} is larger than the limit of {limit} MB (TAGWELL_{name.upper()}).")
            body.write(chunk)
            chunk = response.read(CHUNK, decode_content=True)
        if not self.seconds_left:  # a body with no stated length just ends when it is cut
            raise TimeoutError
        body.seek(0)
        return is_photo

    def _explained(self, error: Exception, host: str) -> FetchError:
        causes = [error, *error.args]
        if not self.seconds_left:
            seconds = self._settings.deadline_seconds
            return TooSlowError(f"{host} did not finish answering within {seconds:g} s (TAGWELL_DEADLINE_SECONDS).")
        if isinstance(error, ProxyError):
            return FetchError(f"The proxy in TAGWELL_PROXY did not connect to {host}.")
        if any(isinstance(cause, TimeoutError | EmptyPoolError | urllib3.exceptions.TimeoutError) for cause in causes):
            return TooSlowError(f"{host} did not answer in time.")
        for cause in causes:
            if isinstance(cause, ssl.SSLCertVerificationError):
                return FetchError(
                    f"{host} has a certificate that cannot be trusted: {cause.verify_message.rstrip('.')}. "
                    "If your own authority signed it, set TAGWELL_CA_BUNDLE."
                )
            if isinstance(cause, ssl.SSLError):
                return FetchError(f"{host} does not answer over https. Try its address with http:// in front.")
            if isinstance(cause, ConnectionRefusedError):
                return FetchError(f"{host} refused the connection.")
        if isinstance(error, DecodeError):
            return FetchError(f"{host} sent damaged data.")
        return FetchError(f"The connection to {host} failed before its answer was complete.")


def _refusal(host: str | None, response: urllib3.BaseHTTPResponse) -> StatusError:
    status, wait = response.status, response.headers.get("Retry-After", "")
    meaning = MEANING_OF_STATUS.get(
        status, "it has a fault of its own" if status >= 500 else "it sent no page or image"
    )
    return StatusError(f"{host} answered {status}: {meaning}.", status, int(wait[:9]) if wait.isdecimal() else 0)
