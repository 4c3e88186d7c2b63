"""The API's documentation: the page of curl examples, and what APIFlask cannot infer of the OpenAPI description."""

import shlex
from importlib.resources import files
from typing import Any

from apiflask import APIFlask
from flask import Blueprint, Response, render_template, request, send_file

from tagwell.app import schemas
from tagwell.app.service import service

blueprint = Blueprint("api_docs", __name__)

FILE = {"type": "string", "format": "binary"}
ERRORS = {
    400: "The request is incomplete, or a parameter is wrong.",
    401: "The server needs its key.",
    403: "The URL is a private address, or the request comes from a site that is not allowed.",
    413: "The photo, the page or the request is past a limit.",
    415: "What was sent or fetched is of the wrong kind.",
    422: "The image is empty, cut off or damaged.",
    429: "Too many requests from this client. See Retry-After.",
    502: "The other server failed or refused.",
    503: "The queue is full, or the request could not be served within the deadline. See Retry-After.",
    504: "The other server was too slow.",
}


@blueprint.get("/api")
def page() -> str:
    needs_key = bool(service().settings.api_key)

    def curl(options: str, path: str) -> str:
        key = '-H "Authorization: Bearer $TAGWELL_API_KEY"' if needs_key else ""
        return " ".join(filter(None, ["curl", key, options, shlex.quote(request.url_root + path)]))

    return render_template("api.html", curl=curl, needs_key=needs_key, errors=ERRORS)


@blueprint.get("/api/sample.jpg")
def sample() -> Response:
    """So that the examples work as pasted."""
    return send_file(str(files("tagwell.model.compile.samples") / "chelsea.jpg"))


def error_responses(*statuses: int) -> dict[Any, Any]:
    """For a view's `doc`. With no statuses, all of them."""
    content = {"application/json": {"schema": schemas.Error}}
    return {status: {"description": ERRORS[status], "content": content} for status in statuses or ERRORS}


def configure_openapi(app: APIFlask, needs_key: bool) -> None:
    app.description = "Tags photos with your own words."
    app.config.update(
        AUTO_SERVERS=False,
        AUTO_TAGS=False,
        AUTO_OPERATION_ID=True,
        VALIDATION_ERROR_STATUS_CODE=400,
        VALIDATION_ERROR_SCHEMA=schemas.Error,
        SPEC_PROCESSOR_PASS_OBJECT=True,
    )

    def form(file: dict[str, Any]) -> dict[str, Any]:
        return {
            "multipart/form-data": {"schema": {"type": "object", "required": ["file"], "properties": {"file": file}}}
        }

    @app.spec_processor
    def add_bodies(spec: Any) -> Any:
        bodies = {
            "/predict": form(FILE)
            | {"application/octet-stream": {"schema": FILE}, "application/json": {"schema": schemas.PhotoRequest}},
            "/predict/batch": form({"type": "array", "items": FILE}),
            "/api/scrape": {"application/json": {"schema": schemas.ScrapeRequest}},
        }
        paths = spec.to_dict()["paths"]
        for path, content in bodies.items():
            spec.path(
                path,
                operations={"post": {**paths[path]["post"], "requestBody": {"required": True, "content": content}}},
            )
        if needs_key:
            spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
            spec.options["security"] = [{"key": []}]
            paths["/healthz"]["get"]["security"] = []
        return spec
