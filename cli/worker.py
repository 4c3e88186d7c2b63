"""gunicorn's threaded worker, with limits on how long a client may take to send its request."""

import resource
import socket
import threading
from contextlib import suppress
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

HEADER_SECONDS = 10
BODY_SECONDS = 120
READ_BYTES = 64 * 1024  # as Werkzeug reads. gunicorn would copy the rest of a larger read again at each of those.
OPEN_FILES = 4096  # each uploaded file is spooled to one of its own


class Worker(ThreadWorker):
    def init_process(self) -> None:
        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):  # the system's own ceiling is lower
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, OPEN_FILES), most))
        super().init_process()

    def handle(self, conn: Any) -> Any:
        conn.patience = _stop_reading_after(HEADER_SECONDS, conn.sock)
        try:
            return super().handle(conn)
        finally:
            conn.patience.cancel()

    def handle_request(self, req: Any, conn: Any) -> Any:
        conn.patience.cancel()
        req.unreader.max_body_chunk = READ_BYTES
        conn.patience = _stop_reading_after(BODY_SECONDS, conn.sock)
        return super().handle_request(req, conn)


def _stop_reading_after(seconds: float, connection: socket.socket) -> threading.Timer:
    """The answer can still be written, so a request that has arrived whole is not harmed."""

    def stop() -> None:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RD)

    timer = threading.Timer(seconds, stop)
    timer.daemon = True
    timer.start()
    return timer
