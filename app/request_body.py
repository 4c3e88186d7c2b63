"""Reading photos and JSON from a request's body. Photos are in temporary files, deleted when the request ends."""

import json
from typing import IO, Any

from flask import request
from marshmallow import EXCLUDE, Schema, ValidationError
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge

from tagwell.app import schemas
from tagwell.app.connection import receive_body
from tagwell.app.service import service
from tagwell.core.settings import MB

HOW_TO_SEND = 'Send it as the multipart field "file", as the body of the request, or as JSON with a "url".'
MAX_JSON_BYTES = 64 * 1024  # bytes of JSON


def uploaded_files() -> list[FileStorage]:
    """The files of the field "file", or else of all fields. An empty file input sends a nameless, empty part."""
    files = request.files.getlist("file") or [file for _, file in request.files.items(multi=True)]
    if len(files) > (limit := service().settings.max_files):
        raise RequestEntityTooLarge(f"One request may have {limit} files at most (TAGWELL_MAX_FILES).")
    return [file for file in files if file.filename or file.stream.read(1)]


def form_choices() -> dict[str, Any]:
    """What the fields of a multipart body choose."""
    if not _is_multipart():
        return {}
    if "tags" in request.files:
        raise BadRequest('Send "tags" as text, and not as a file. With curl: -F "tags=<tags.txt".')
    fields = {name: value for name, value in request.form.items() if value} | {"tags": request.form.getlist("tags")}
    try:
        return {name: value for name, value in schemas.Choice(unknown=EXCLUDE).load(fields).items() if value != ""}
    except ValidationError as error:
        raise BadRequest(validation_message(error.messages)) from None


def photo_request() -> dict[str, Any]:
    """Receives a request for one photo. Gives its body's choices, with a `url` unless that holds the photo itself."""
    if _is_multipart():
        return form_choices()
    limit = service().settings.max_photo_mb
    request.max_content_length = limit * MB + 1  # one over, so that a body without a length is seen to pass the limit
    try:
        body = receive_body()
    except RequestEntityTooLarge:
        raise RequestEntityTooLarge(
            f"The file is larger than the limit of {limit} MB (TAGWELL_MAX_PHOTO_MB)."
        ) from None
    if not (start := body.read(MAX_JSON_BYTES + 1)):
        raise BadRequest(f"The request has no photo. {HOW_TO_SEND}")
    body.seek(0)
    return _validated(start, schemas.PhotoRequest()) if start.lstrip().startswith(b"{") else {}


def photo_file() -> IO[bytes]:
    """The one photo of a request that gives no URL."""
    if not _is_multipart():
        return receive_body()
    if not (files := uploaded_files()):
        raise BadRequest(f"The request has no photo. {HOW_TO_SEND}")
    if len(files) > 1:
        raise BadRequest(f"The request has {len(files)} files. Send one at a time, or all to /predict/batch.")
    return files[0].stream


def _is_multipart() -> bool:
    return request.mimetype == "multipart/form-data" and "boundary" in request.mimetype_params


def json_body(schema: Schema) -> dict[str, Any]:
    """Under any content type, since `curl -d` gives the wrong one."""
    request.max_content_length = MAX_JSON_BYTES + 1
    return _validated(request.get_data(), schema)


def _validated(body: bytes, schema: Schema) -> dict[str, Any]:
    if len(body) > MAX_JSON_BYTES:
        raise RequestEntityTooLarge
    try:
        return schema.load(json.loads(body))
    except ValidationError as error:
        if "_schema" not in error.messages:
            raise BadRequest(validation_message(error.messages)) from None
    except (ValueError, RecursionError):
        pass
    raise BadRequest('The body must be JSON such as {"url": "https://example.com/"}.')


def validation_message(problems: Any) -> str:
    """One message from marshmallow's errors, which are by field."""
    return " ".join(f'"{field}": {_first(messages)}' for field, messages in problems.items())


def _first(messages: Any) -> str:
    """A list's errors are nested under the indices of its items."""
    return _first(next(iter(messages.values()))) if isinstance(messages, dict) else messages[0]
