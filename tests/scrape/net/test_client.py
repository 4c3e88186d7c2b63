"""Against real servers on loopback."""

import gzip
import itertools
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import trustme
from werkzeug import Response
from werkzeug.http import http_date
from werkzeug.utils import redirect

from tagwell.model import Settings
from tagwell.scrape.net.client import Fetcher
from tagwell.scrape.net.errors import FetchError, TooLargeError, TooSlowError
from tagwell.scrape.net.urls import parse_typed_url

from memory import peak_memory
from pictures import quarters, saved
from processes import serving, wait_until


def fetch(url, **settings):
    with Fetcher(Settings.read(**settings)) as fetcher, fetcher.get(parse_typed_url(url)) as fetched:
        return fetched.body.read()


@pytest.mark.parametrize(
    ("status", "sentence"),
    [(403, "does not allow automated visits"), (404, "nothing at that address"), (500, "a server error")],
)
def test_a_refusal_gets_a_plain_sentence(site, status, sentence):
    site.files["/"] = Response(status=status)
    with pytest.raises(FetchError, match=f"127.0.0.1 answered {status}: .*{sentence}"):
        fetch(site.address)


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True)])
def test_a_short_retry_after_is_honoured(site, status, as_date):
    ready = int(time.time()) + 2
    busy = Response(status=status, headers={"Retry-After": http_date(ready) if as_date else "2"})
    site.files["/"] = lambda request: Response("here") if time.time() >= ready else busy
    assert (fetch(site.address), len(site.requests)) == (b"here", 2)


@pytest.mark.parametrize(
    ("wait", "deadline", "requests"),
    [("60", 100, 1), ("5", 4, 1), ("soon", 25, 1), ("9" * 5000, 25, 1), ("0", 25, 4)],
    ids=["long", "past the deadline", "unreadable", "huge", "endless"],
)
def test_a_retry_after_that_cannot_be_honoured_gives_the_refusal(site, wait, deadline, requests):
    site.files["/"] = Response(status=429, headers={"Retry-After": wait})
    with pytest.raises(FetchError, match="answered 429"):
        fetch(site.address, deadline_seconds=deadline)
    assert len(site.requests) == requests


def test_a_retry_after_pauses_the_other_requests_to_that_host(site):
    arrivals, answers = [], [Response(status=429, headers={"Retry-After": "2"}), Response()]
    site.files["/busy"] = lambda request: arrivals.append(time.monotonic()) or answers.pop(0)
    site.files["/other"] = lambda request: arrivals.append(time.monotonic()) or Response()
    with Fetcher(Settings.read()) as fetcher, ThreadPoolExecutor() as pool:

        def get(path):
            with fetcher.get(site.address + path):
                pass

        busy = pool.submit(get, "/busy")
        wait_until(lambda: fetcher.paused_until, 10)
        get("/other")
        busy.result()
    assert min(arrivals[1:]) >= arrivals[0] + 1.9


def test_a_request_is_retried_for_as_long_as_its_host_serves_others(site):
    answers = [Response(status=429, headers={"Retry-After": "0"})] * 5 + [Response("here")]
    site.files["/other"] = "other"
    with Fetcher(Settings.read()) as fetcher:

        def after_serving_another(request):
            with fetcher.get(f"{site.address}/other"):
                return answers.pop(0)

        site.files["/"] = after_serving_another
        with fetcher.get(f"{site.address}/") as fetched:
            assert fetched.body.read() == b"here"


def test_the_endless_body_of_a_refusal_is_not_read_before_the_retry(site):
    endless = Response(itertools.repeat(bytes(1024)), 503, {"Retry-After": "0"})
    answers = [endless, Response("here")]
    site.files["/"] = lambda request: answers.pop(0)
    assert fetch(site.address, deadline_seconds=5) == b"here"


def test_the_user_agent_says_who_is_asking(site):
    fetch(site.page(), contact="photos@example.org")
    assert site.requests[0].user_agent.string.startswith("tagwell/")
    assert "photos@example.org" in site.requests[0].user_agent.string


def test_five_redirects_are_followed_and_six_are_not(site):
    site.files = {f"/{number}": redirect(f"/{number - 1}") for number in range(1, 7)} | {"/0": "here"}
    assert fetch(f"{site.address}/5") == b"here"
    with pytest.raises(FetchError, match="more than 5 times"):
        fetch(f"{site.address}/6")


@pytest.mark.parametrize(
    ("start", "limit"),
    [(b"<html>", "TAGWELL_MAX_PAGE_MB"), (saved(quarters()), "TAGWELL_MAX_PHOTO_MB")],
    ids=["page", "photo"],
)
def test_an_endless_body_ends_at_its_limit(site, start, limit):
    site.files["/"] = lambda request: Response(itertools.chain([start], itertools.repeat(bytes(65536), 10_000)))
    with pytest.raises(TooLargeError, match=limit):
        fetch(site.address, max_page_mb=1, max_photo_mb=2)


def test_a_compression_bomb_ends_at_the_limit_without_being_unpacked(site):
    site.files["/"] = Response(
        gzip.compress(gzip.compress(bytes(200_000_000), 1)), headers={"Content-Encoding": "gzip, gzip"}
    )

    def refused():
        with pytest.raises(TooLargeError, match="10 MB"):
            fetch(site.address)

    assert peak_memory(refused) < 10_000_000


@pytest.mark.parametrize(
    ("scheme", "start"),
    [
        ("http", b"HTTP/1.1 200 OK\r\n\r\n"),
        ("http", b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n"),
        ("http", b"HTTP/1.1 200 OK\r\nX-Slow: "),
        ("https", b"\x16\x03\x03\x30\x00"),
    ],
    ids=["body", "body of known length", "headers", "handshake"],
)
def test_a_trickle_is_cut_at_the_deadline(scheme, start):
    finished = threading.Event()

    def trickle():
        with listener.accept()[0] as client, suppress(OSError):
            client.recv(4096)
            client.sendall(start)
            for _ in range(600):
                time.sleep(0.05)
                client.sendall(b"a")
            finished.set()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        with pytest.raises(TooSlowError, match=r"within 0\.5 s"):
            fetch(f"{scheme}://127.0.0.1:{listener.getsockname()[1]}", allow_hosts="127.0.0.1", deadline_seconds=0.5)
    assert not finished.is_set()


def test_a_certificate_must_be_trusted_and_be_for_that_host(site, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    site.files["/"] = "secure"
    with serving(site, ssl_context=context) as address:
        port = address.rpartition(":")[2]
        assert fetch(f"localhost:{port}", ca_bundle=tmp_path / "ca.pem", allow_hosts="localhost") == b"secure"
        for host, bundle in [("localhost", None), ("127.0.0.1", tmp_path / "ca.pem")]:
            with pytest.raises(FetchError, match="certificate that cannot be trusted"):
                fetch(f"{host}:{port}", ca_bundle=bundle, allow_hosts=host)


def test_a_site_without_https_says_to_try_http(site):
    with pytest.raises(FetchError, match="with http:// in front"):
        fetch(site.address.removeprefix("http://"))
