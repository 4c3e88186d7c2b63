"""Getting photos and JSON out of a request. Photos are spooled to temporary files, which end with the request."""

import json
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from flask import Request, Response, request
from marshmallow import Schema, ValidationError
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge

from tagwell.app import schemas
from tagwell.app.service import service
from tagwell.model.settings import MB

HOW_TO_SEND = 'Send it as the multipart field "file", as the body of the request, or as JSON with a "url".'
MOST_TEXT = 64 * 1024  # bytes of JSON
STALL_SECONDS = 20
DISCARD_SECONDS = 3


class SpoolingRequest(Request):
    def _get_file_stream(self, *_: Any, **__: Any) -> IO[bytes]:
        """Werkzeug would keep up to 500 KB of each file in memory, which adds up over a hundred."""
        return tempfile.SpooledTemporaryFile(16 * 1024)


def uploaded_files() -> list[FileStorage]:
    """Those in the field "file", or else all. A browser sends a nameless, empty part when nothing was chosen."""
    files = request.files.getlist("file") or [file for _, file in request.files.items(multi=True)]
    if len(files) > (limit := service().settings.max_files):
        raise RequestEntityTooLarge(f"One request may have {limit} files at most (TAGWELL_MAX_FILES).")
    return [file for file in files if file.filename or not _is_empty(file.stream)]


def _is_empty(stream: IO[bytes]) -> bool:
    return not stream.read(1)


@contextmanager
def one_photo() -> Iterator[IO[bytes] | str]:
    """The photo, or its URL."""
    if request.mimetype == "multipart/form-data" and "boundary" in request.mimetype_params:
        match uploaded_files():
            case [file]:
                yield file.stream
            case []:
                raise BadRequest(f"The request has no photo. {HOW_TO_SEND}")
            case files:
                raise BadRequest(f"The request has {len(files)} files. Send one at a time.")
        return
    limit = service().settings.max_photo_mb
    request.max_content_length = limit * MB + 1  # one over, so that a body without a length is seen to pass the limit
    with tempfile.SpooledTemporaryFile(MB) as body:
        try:
            shutil.copyfileobj(request.stream, body)
        except RequestEntityTooLarge:
            raise RequestEntityTooLarge(
                f"The file is larger than the limit of {limit} MB (TAGWELL_MAX_PHOTO_MB)."
            ) from None
        if not body.tell():
            raise BadRequest(f"The request has no photo. {HOW_TO_SEND}")
        body.seek(0)
        start = body.read(MOST_TEXT + 1)
        yield _checked(start, schemas.Address())["url"] if start.lstrip().startswith(b"{") else body


def json_body(schema: Schema) -> dict[str, Any]:
    """Under any content type, since `curl -d` gives the wrong one."""
    request.max_content_length = MOST_TEXT + 1
    return _checked(request.get_data(), schema)


def _checked(body: bytes, schema: Schema) -> dict[str, Any]:
    if len(body) > MOST_TEXT:
        raise RequestEntityTooLarge
    try:
        return schema.load(json.loads(body))
    except ValidationError as error:
        if "_schema" not in error.messages:
            raise BadRequest(complaint(error.messages)) from None
    except (ValueError, RecursionError):
        pass
    raise BadRequest('The body must be JSON such as {"url": "https://example.com/"}.')


def complaint(problems: Any) -> str:
    """From what marshmallow found wrong with each field."""
    return " ".join(f'"{field}": {_first(messages)}' for field, messages in problems.items())


def _first(messages: Any) -> str:
    """Those of a list are under its items' numbers."""
    return _first(next(iter(messages.values()))) if isinstance(messages, dict) else messages[0]


def limit_stalling() -> None:
    """gunicorn would wait for ever on a client that stops. cli/worker.py deals with one that only trickles."""
    if connection := request.environ.get("gunicorn.socket"):
        connection.settimeout(STALL_SECONDS)


def discard_body_after(response: Response) -> None:
    """Closing on a client that is still sending resets its connection, and it would never see the response."""
    if "gunicorn.socket" not in request.environ:
        return
    connection, body = request.environ["gunicorn.socket"], request.environ["wsgi.input"]

    @response.call_on_close
    def discard() -> None:
        deadline = time.monotonic() + DISCARD_SECONDS
        with suppress(OSError):
            connection.settimeout(DISCARD_SECONDS)
            while time.monotonic() < deadline and body.read(MOST_TEXT):
                pass
