"""Errors as a page for a person in a browser, and as JSON for everyone else."""

from apiflask import HTTPError
from flask import Blueprint, Response, jsonify, make_response, render_template, request
from werkzeug import exceptions as http

from tagwell.app.incoming import complaint, discard_body_after
from tagwell.app.service import service
from tagwell.model import TagwellError
from tagwell.model import errors as photo
from tagwell.scrape import errors as fetch

blueprint = Blueprint("errors", __name__)

STATUS_OF: dict[type, type[http.HTTPException]] = {
    photo.NotAPhotoError: http.UnsupportedMediaType,
    photo.PhotoTooLargeError: http.RequestEntityTooLarge,
    photo.PhotoError: http.UnprocessableEntity,
    fetch.BadUrlError: http.BadRequest,
    fetch.PrivateAddressError: http.Forbidden,
    fetch.TooLargeError: http.RequestEntityTooLarge,
    fetch.NotAPageError: http.UnsupportedMediaType,
    fetch.TooSlowError: http.GatewayTimeout,
    fetch.FetchError: http.BadGateway,
}


def as_http_error(error: Exception) -> http.HTTPException:
    if isinstance(error, HTTPError):  # APIFlask's, for a wrong parameter
        return http.BadRequest(complaint(error.detail["query"]))
    if not isinstance(error, http.HTTPException):
        message = error.sentence if isinstance(error, photo.PhotoError) else str(error)
        return STATUS_OF.get(type(error), http.InternalServerError)(message)
    if error.description == http.RequestEntityTooLarge.description:  # Werkzeug's own words name no limit
        settings = service().settings
        error.description = (
            f"One request may have {settings.max_request_mb} MB (TAGWELL_MAX_REQUEST_MB) and {settings.max_files} "
            "files (TAGWELL_MAX_FILES) at most. JSON may have 64 KB."
        )
    return error


def error_headers(error: http.HTTPException) -> list[tuple[str, str]]:
    return [header for header in error.get_headers() if header[0] != "Content-Type"]


@blueprint.app_errorhandler(HTTPError)
@blueprint.app_errorhandler(TagwellError)
@blueprint.app_errorhandler(http.HTTPException)
def answer(failure: Exception) -> Response:
    error = as_http_error(failure)
    if request.blueprint != "api" and "text/html" in request.accept_mimetypes.values():
        response = make_response(render_template("error.html", title=error.name, message=error.description))
    else:
        response = jsonify(message=error.description)
    discard_body_after(response)
    return make_response(response, error.code, error_headers(error))
