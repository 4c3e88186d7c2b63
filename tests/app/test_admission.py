import io
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import requests

from tagwell.app.admission import PLACES
from tagwell.cli.server import THREADS

from pictures import RED, saved, speckled
from processes import TAGWELL, free_port, server_process, wait_until

PHOTO = saved(speckled(RED))


def statuses(client, senders):
    """Each sender is its address as the server sees it, and its X-Forwarded-For."""
    return [
        client.post(
            "/predict",
            data=PHOTO,
            environ_base={"REMOTE_ADDR": peer},
            headers={"X-Forwarded-For": told} if told else {},
        ).status_code
        for peer, told in senders
    ]


@pytest.mark.parametrize(
    ("settings", "senders", "expected"),
    [
        ({}, [("127.0.0.1", "")] * 2, [200, 200]),
        ({"public": True}, [("127.0.0.1", "")] * 2, [200, 429]),
        ({}, [("203.0.113.1", ""), ("203.0.113.2", ""), ("203.0.113.1", "")], [200, 200, 429]),
        ({}, [("2001:db8::1", ""), ("2001:db8::2", "")], [200, 429]),
        ({}, [("127.0.0.1", "203.0.113.1"), ("127.0.0.1", "203.0.113.2")], [200, 429]),
        ({"trusted_proxies": 1}, [("10.0.0.1", "203.0.113.1"), ("10.0.0.1", "203.0.113.2")], [200, 200]),
        ({"trusted_proxies": 1}, [("10.0.0.1", f"198.51.100.{n}, 203.0.113.1") for n in (1, 2)], [200, 429]),
    ],
    ids=["private", "public", "each client", "one IPv6 home", "untrusted header", "trusted proxy", "forged header"],
)
def test_rate_limits_hold_wherever_the_server_is_public(make_app, settings, senders, expected):
    assert statuses(make_app(photos_per_minute=1, **settings).test_client(), senders) == expected


def test_a_batch_counts_each_photo_and_a_refusal_says_when_to_come_back(make_app):
    client = make_app(photos_per_minute=3, public=True).test_client()
    first, second = (
        client.post("/predict/batch", data={"file": [(io.BytesIO(PHOTO), "a") for _ in "ab"]}) for _ in "12"
    )
    assert (first.status_code, second.status_code) == (200, 429)
    assert 0 < int(second.headers["Retry-After"]) <= 60
    assert "TAGWELL_PHOTOS_PER_MINUTE" in second.json["message"]


def test_slow_work_fills_only_its_own_places(site, random_checkpoint):
    assert sum(PLACES.values()) < THREADS
    port, site.files["/"] = free_port(), site.hang
    address = f"http://127.0.0.1:{port}"

    def post(path, **body):
        return requests.post(address + path, timeout=20, **body)

    command = [*TAGWELL, "serve", "--port", str(port), "--model", random_checkpoint]
    with server_process(command, port), ThreadPoolExecutor(THREADS) as pool, ExitStack() as stalled:
        for path, work in [("/api/scrape", "scrape"), ("/predict", "fetch")]:
            expected = len(site.requests) + PLACES[work]
            for _ in range(PLACES[work]):
                pool.submit(post, path, json={"url": site.address})
            wait_until(lambda: len(site.requests) == expected)  # noqa: B023
            assert post(path, json={"url": site.address}).status_code == 503
        assert post("/predict", data=PHOTO).status_code == 200

        uploads = []
        for _ in range(PLACES["upload"] + 2):  # two more, which are refused
            upload = stalled.enter_context(socket.create_connection(("127.0.0.1", port)))
            upload.sendall(b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\nslow")
            uploads.append(upload)
        wait_until(lambda: select.select(uploads, [], [], 0)[0], 15)
        assert post("/predict", data=bytes(20_000_000)).headers["Retry-After"] == "1"
        assert requests.get(f"{address}/healthz", timeout=20).ok
        site.ending.set()


def test_a_client_that_never_finishes_its_headers_is_dropped(random_checkpoint):
    port = free_port()
    with (
        server_process([*TAGWELL, "serve", "--port", str(port), "--model", random_checkpoint], port),
        ExitStack() as slow,
    ):
        for _ in range(THREADS):
            slow.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(b"POST /predict HTTP/1.1\r\nHo")
        assert requests.get(f"http://127.0.0.1:{port}/healthz", timeout=90).ok
