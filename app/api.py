"""The JSON API. A view's docstring is its summary in the OpenAPI description."""

import time
from typing import IO, Any

from apiflask import APIBlueprint
from werkzeug.exceptions import BadRequest, UnsupportedMediaType

from tagwell.app import schemas
from tagwell.app.incoming import json_body, one_photo, uploaded_files
from tagwell.app.openapi import errors
from tagwell.app.service import service
from tagwell.model import PhotoError
from tagwell.scrape.fetch import Fetcher
from tagwell.scrape.job import Scrape
from tagwell.scrape.urls import typed_url

blueprint = APIBlueprint("api", __name__)


@blueprint.post("/predict")
@blueprint.input(schemas.Choice, location="query", arg_name="choice")
@blueprint.output(schemas.Prediction)
@blueprint.doc(responses=errors())
def predict(choice: dict[str, Any]) -> dict[str, Any]:
    """Tag one photo: a multipart file, the body itself, or a URL in JSON."""
    admission = service().admission
    with admission.place("upload"):
        admission.count_photos()
        with one_photo() as sent:
            if not isinstance(sent, str):
                return {"tags": _tags(sent, choice)}
    with admission.place("fetch"), Fetcher(service().settings) as fetcher, fetcher.get(typed_url(sent)) as fetched:
        if not fetched.is_photo and "html" in fetched.content_type:
            raise UnsupportedMediaType("That address is a web page. To tag its images, send it to /api/scrape.")
        return {"tags": _tags(fetched.body, choice)}


@blueprint.post("/predict/batch")
@blueprint.input(schemas.Choice, location="query", arg_name="choice")
@blueprint.output(schemas.Batch)
@blueprint.doc(responses=errors(400, 401, 403, 413, 429, 503))
def predict_batch(choice: dict[str, Any]) -> dict[str, Any]:
    """Tag several photos. One that cannot be read does not stop the rest."""
    seconds = service().settings.deadline_seconds
    deadline = time.monotonic() + seconds

    def outcome(photo: IO[bytes]) -> dict[str, Any]:
        if time.monotonic() > deadline:
            return {"error": f"The request's {seconds:g} s ran out (TAGWELL_DEADLINE_SECONDS). Send this file again."}
        try:
            return {"tags": _tags(photo, choice)}
        except PhotoError as error:
            return {"error": error.sentence}

    with service().admission.place("upload"):
        if not (files := uploaded_files()):
            raise BadRequest('The request has no photos. Send each as a multipart field called "file".')
        service().admission.count_photos(len(files))
        return {"results": [{"filename": file.filename or "", **outcome(file.stream)} for file in files]}


@blueprint.post("/api/scrape")
@blueprint.output(schemas.ScrapeResult)
@blueprint.doc(responses=errors())
def scrape() -> dict[str, Any]:
    """Tag a web page's images, and tally their top tags."""
    with service().admission.place("scrape"):
        asked = json_body(schemas.ScrapeRequest())
        service().admission.count_scrape()
        with Scrape(asked["url"], service().tagger, service().settings, asked["top"]) as job:
            for _ in job.steps():
                pass
    return job.result().to_json()


@blueprint.get("/api/model")
@blueprint.output(schemas.Model)
@blueprint.doc(responses=errors(401, 429))
def model() -> dict[str, Any]:
    """The model's tags and their thresholds."""
    head = service().tagger.head
    tags = [
        {"name": name, "description": description, "threshold": round(float(threshold), 4)}
        for name, description, threshold in zip(head.names, head.descriptions, head.thresholds, strict=True)
    ]
    return {"task": head.task, "tags": tags, "precision": service().tagger.encoder.precision}


@blueprint.get("/healthz")
@blueprint.output(schemas.Health)
def healthz() -> dict[str, Any]:
    """Answers once the model has loaded."""
    return {"status": "ok", "precision": service().tagger.encoder.precision}


def _tags(photo: IO[bytes], choice: dict[str, Any]) -> list[dict[str, Any]]:
    return [tag.to_json() for tag in service().tagger.tag(photo, **choice)]
