"""Real processes and servers, on loopback."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import requests
from click.testing import CliRunner
from werkzeug.serving import make_server

from tagwell.cli import main

ROOT = Path(__file__).parents[2]
TAGWELL = [sys.executable, "-m", "tagwell.cli"]


def environment(**variables):
    return os.environ | {name: str(value) for name, value in variables.items()}


def tagwell(*arguments, cwd=None, **variables):
    command = [*TAGWELL, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment(**variables), timeout=600)


def run(*arguments):
    """As `tagwell`, in this process, which saves importing PyTorch again."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


@contextmanager
def server_process(command, port, **variables):
    """Yields the process, once it answers."""

    def answers():
        assert process.poll() is None, process.stderr.read()
        try:
            return requests.get(f"http://127.0.0.1:{port}/healthz", timeout=120).ok
        except requests.ConnectionError:
            return False

    with subprocess.Popen(
        command, cwd=ROOT, env=environment(**variables), stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            wait_until(answers)
            yield process
        finally:
            process.terminate()


@contextmanager
def serving(app, **options):
    """Yields the address of a WSGI app that runs in threads of this process."""
    server = make_server("127.0.0.1", 0, app, threaded=True, **options)
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
