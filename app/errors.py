"""Turns each error into a status, with a page for a browser and JSON for any other client."""

from apiflask import HTTPError
from flask import Blueprint, Response, g, jsonify, make_response, render_template, request
from werkzeug import exceptions as http

from tagwell.app.admission import has_waited, seconds_left
from tagwell.app.request_body import validation_message
from tagwell.app.service import DEADLINE_ROUNDING, LIBRARY_API, service
from tagwell.core import errors as core
from tagwell.core.errors import TagwellError
from tagwell.scrape.net import errors as net

blueprint = Blueprint("errors", __name__)

HTTP_ERRORS: dict[type, type[http.HTTPException]] = {
    core.RefusalError: http.BadRequest,
    core.NotFoundError: http.NotFound,
    core.StorageError: http.ServiceUnavailable,
    core.NotAPhotoError: http.UnsupportedMediaType,
    core.PhotoTooLargeError: http.RequestEntityTooLarge,
    core.PhotoError: http.UnprocessableEntity,
    net.BadUrlError: http.BadRequest,
    net.PrivateAddressError: http.Forbidden,
    net.TooLargeError: http.RequestEntityTooLarge,
    net.NotAPageError: http.UnsupportedMediaType,
    net.TooSlowError: http.GatewayTimeout,
    net.FetchError: http.BadGateway,
    TagwellError: http.InternalServerError,
}


def _as_http_error(error: Exception) -> http.HTTPException:
    if isinstance(error, HTTPError):  # APIFlask's, for a wrong parameter
        return http.BadRequest(validation_message(*error.detail.values()))
    if isinstance(error, net.TooSlowError) and has_waited() and seconds_left() < DEADLINE_ROUNDING:
        return service().admission.timed_out()  # the queue took some of the time, so the other server is not to blame
    if not isinstance(error, http.HTTPException):
        message = error.sentence if isinstance(error, core.PhotoError) else str(error)
        return next(HTTP_ERRORS[kind] for kind in type(error).__mro__ if kind in HTTP_ERRORS)(message)
    if isinstance(error, http.MethodNotAllowed):
        methods = " or ".join(sorted({*(error.valid_methods or ())} - {"HEAD", "OPTIONS"}))
        error.description = f"{request.path} takes {methods}, and this request was a {request.method}."
    if error.code == 413 and "description" not in vars(error):  # Werkzeug's default message names no limit
        settings = service().settings
        error.description = (
            f"One request may have {settings.max_request_mb} MB (TAGWELL_MAX_REQUEST_MB) and {settings.max_files} "
            "files (TAGWELL_MAX_FILES) at most. JSON may have 64 KB."
        )
    return error


@blueprint.app_errorhandler(HTTPError)
@blueprint.app_errorhandler(TagwellError)
@blueprint.app_errorhandler(http.HTTPException)
def error_response(failure: Exception) -> Response:
    error = _as_http_error(failure)
    if "error_page" in g:  # set by a view whose form shows its own errors
        body = g.error_page(error=error.description)
    elif request.blueprint not in ("api", *LIBRARY_API) and "text/html" in request.accept_mimetypes.values():
        body = render_template("error.html", title=error.name, message=error.description)
    else:
        more = vars(failure) if isinstance(failure, core.QueryError | core.SimilarTagError) else {}
        body = jsonify(message=error.description, **more)
    return make_response(body, error.code, [header for header in error.get_headers() if header[0] != "Content-Type"])
