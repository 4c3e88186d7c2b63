"""Running the app under gunicorn, or under waitress on Windows, where gunicorn does not run."""

import socket
import sys
from collections.abc import Callable
from typing import Any

from flask import Flask

from tagwell.app import create_app
from tagwell.model import Settings, TagwellError
from tagwell.model.prepare import prepare

THREADS = 8
GUNICORN_OPTIONS = {
    # One worker holds one copy of the model. It loads it after the fork, because ONNX Runtime can hang across one.
    "workers": 1,
    "worker_class": "gthread",
    "threads": THREADS,
    "timeout": 120,  # with threads this is only a heartbeat, which loading a model onto a GPU can delay
    "graceful_timeout": 25,  # hosts kill 30 s after SIGTERM
    "control_socket_disable": True,
}


def run(settings: Settings, host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Serve until stopped. `on_ready` gets the address to open, once the model has loaded."""
    listener = _listen(host, port)  # first, so that a port that is taken does not show only after a download
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    address = f"http://{shown}:{listener.getsockname()[1]}"
    prepare(settings)

    def load() -> Flask:
        app = create_app(settings)
        on_ready(address)
        return app

    (_run_waitress if sys.platform == "win32" else _run_gunicorn)(load, listener)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        raise TagwellError(f"Cannot listen on {host}, port {port}: {reason}. Give another --port or --host.") from error


def _run_waitress(load: Callable[[], Flask], listener: socket.socket) -> None:
    import waitress

    waitress.serve(load(), sockets=[listener], threads=THREADS, _quiet=True)


def _run_gunicorn(load: Callable[[], Flask], listener: socket.socket) -> None:
    from gunicorn.app.base import BaseApplication
    from gunicorn.errors import AppImportError

    options: dict[str, Any] = GUNICORN_OPTIONS | {"bind": f"fd://{listener.detach()}", "loglevel": "warning"}

    class Server(BaseApplication):
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> Flask:
            try:
                return load()
            except TagwellError as error:
                raise AppImportError(str(error)) from None  # which gunicorn prints without a traceback

    Server().run()
