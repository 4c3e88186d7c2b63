"""Errors as a page for a person in a browser, and as JSON for everyone else."""

from flask import Blueprint, Response, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, UnprocessableEntity, UnsupportedMediaType

from tagwell.app.service import service
from tagwell.model.errors import NotAPhotoError, PhotoError, PhotoTooLargeError

blueprint = Blueprint("errors", __name__)

STATUS_OF_PHOTO_ERROR = {NotAPhotoError: UnsupportedMediaType, PhotoTooLargeError: RequestEntityTooLarge}


def sentence(error: PhotoError) -> str:
    text = str(error)
    return f"{text[0].upper()}{text[1:]}."


@blueprint.app_errorhandler(PhotoError)
def photo_error(error: PhotoError) -> Response:
    return http_error(STATUS_OF_PHOTO_ERROR.get(type(error), UnprocessableEntity)(sentence(error)))


@blueprint.app_errorhandler(HTTPException)
def http_error(error: HTTPException) -> Response:
    message = error.description
    if message == RequestEntityTooLarge.description:  # Werkzeug's own words name no limit
        settings = service().settings
        message = (
            f"One request may have {settings.max_request_mb} MB (TAGWELL_MAX_REQUEST_MB) "
            f"and {settings.max_files} files (TAGWELL_MAX_FILES) at most."
        )
    wants_page = request.blueprint != "api" and "text/html" in request.accept_mimetypes.values()
    body = render_template("error.html", title=error.name, message=message) if wants_page else jsonify(message=message)
    return make_response(body, error.code, [header for header in error.get_headers() if header[0] != "Content-Type"])
