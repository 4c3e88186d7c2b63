"""Getting photos out of a request. They are spooled to temporary files, which end with the request."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from flask import request
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge

from tagwell.app.service import service
from tagwell.model.settings import MB

HOW_TO_SEND = 'Send it as the multipart field "file", or as the body of the request.'


def uploaded_files() -> list[FileStorage]:
    """Those in the field "file", or else all. A browser sends a nameless, empty part when nothing was chosen."""
    files = request.files.getlist("file") or [file for _, file in request.files.items(multi=True)]
    if len(files) > (limit := service().settings.max_files):
        raise RequestEntityTooLarge(f"One request may have {limit} files at most (TAGWELL_MAX_FILES).")
    return [file for file in files if file.filename or not _is_empty(file.stream)]


def _is_empty(stream: IO[bytes]) -> bool:
    return not stream.read(1)


@contextmanager
def one_photo() -> Iterator[IO[bytes]]:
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
        yield body
