"""The JSON API. A view's docstring is its summary in the OpenAPI description."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import IO, Any

from apiflask import APIBlueprint
from werkzeug.exceptions import BadRequest, UnsupportedMediaType

from tagwell.app import schemas
from tagwell.app.admission import seconds_left
from tagwell.app.api_docs import error_responses
from tagwell.app.connection import require_client
from tagwell.app.own_tags import chosen_tagger, takes_own_tags
from tagwell.app.request_body import form_choices, json_body, photo_file, photo_request, uploaded_files
from tagwell.app.service import service
from tagwell.core.errors import PhotoError
from tagwell.core.parallel import ordered_map
from tagwell.scrape.job import Scrape
from tagwell.scrape.net.client import Fetcher
from tagwell.scrape.net.urls import parse_typed_url
from tagwell.scrape.result import DEFAULT_TOP

blueprint = APIBlueprint("api", __name__)


@blueprint.post("/predict")
@blueprint.input(schemas.Choice, location="query", arg_name="query")
@blueprint.output(schemas.Prediction)
@blueprint.doc(responses=error_responses())
def predict(query: dict[str, Any]) -> dict[str, Any]:
    """Tag one photo: a multipart file, the body itself, or a URL in JSON."""
    admission = service().admission
    admission.count_photos()
    body = photo_request()
    tag = _tagging(query | body)
    if "url" not in body:
        with admission.slot("upload"):
            return {"tags": admission.compute(partial(tag, photo_file()))}
    url = parse_typed_url(body["url"])
    with admission.slot("fetch"), Fetcher(service().settings) as fetcher, fetcher.get(url) as fetched:
        if not fetched.is_photo and "html" in fetched.content_type:
            raise UnsupportedMediaType("That address is a web page. To tag its images, send it to /api/scrape.")
        return {"tags": admission.compute(partial(tag, fetched.body))}


@blueprint.post("/predict/batch")
@blueprint.input(schemas.Choice, location="query", arg_name="query")
@blueprint.output(schemas.Batch)
@blueprint.doc(responses=error_responses(400, 401, 403, 413, 429, 503))
def predict_batch(query: dict[str, Any]) -> dict[str, Any]:
    """Tag several photos. One that cannot be read does not stop the rest."""
    seconds, choices = service().settings.deadline_seconds, query | form_choices()
    if choices.get("tags"):  # embedding them is work too, whether or not any photo follows
        service().admission.count_photos()
    tag = _tagging(choices)

    def tags_or_error(photo: IO[bytes], is_in_time: bool) -> list[dict[str, Any]]:
        if not is_in_time:
            return [{"error": f"The request's {seconds:g} s ran out (TAGWELL_DEADLINE_SECONDS). Send this file again."}]
        try:
            return [{"tags": tag(photo)}]
        except PhotoError as error:
            return [{"error": error.sentence}]

    def submit(photos: list[IO[bytes]]) -> Future[list[dict[str, Any]]]:
        require_client()
        return service().admission.submit(partial(tags_or_error, photos[0], bool(seconds_left())))

    with service().admission.slot("batch"):
        if not (files := uploaded_files()):
            raise BadRequest('The request has no photos. Send each as a multipart field called "file".')
        service().admission.count_photos(len(files))
        results = ordered_map(submit, ([file.stream] for file in files), 1)  # one is decoded while another is encoded
        return {"results": [{"filename": file.filename or "", **one} for file, one in zip(files, results, strict=True)]}


@blueprint.post("/api/scrape")
@blueprint.input(schemas.ScrapeChoice, location="query", arg_name="query")
@blueprint.output(schemas.ScrapeResult)
@blueprint.doc(responses=error_responses())
def scrape(query: dict[str, Any]) -> dict[str, Any]:
    """Tag a web page's images, and tally their top tags."""
    body = query | json_body(schemas.ScrapeRequest())
    service().admission.count_scrape()
    tagger = chosen_tagger(body.get("tags", ""), body.get("threshold"))
    with (
        service().admission.slot("scrape"),
        Scrape(body["url"], tagger, service().settings, body.get("top", DEFAULT_TOP), check=require_client) as job,
    ):
        for _ in job.steps():
            pass
    return job.result().to_json()


@blueprint.get("/api/model")
@blueprint.output(schemas.Model)
@blueprint.doc(responses=error_responses(401, 429))
def model() -> dict[str, Any]:
    """The model's tags and their thresholds."""
    head = service().tagger.head
    tags = [
        {
            "name": name,
            "description": description,
            "threshold": round(float(threshold), 4),
            "kind_of": head.taxonomy.broader.get(name, ()),
            "other_names": head.taxonomy.aliases.get(name, ()),
        }
        for name, description, threshold in zip(head.names, head.descriptions, head.thresholds, strict=True)
        if name not in head.taxonomy.merged
    ]
    precision = service().tagger.encoder.precision
    return {"task": head.task, "tags": tags, "own_tags": takes_own_tags(), "precision": precision}


@blueprint.get("/healthz")
@blueprint.output(schemas.Health)
def healthz() -> dict[str, Any]:
    """Answers once the model has loaded."""
    return {"status": "ok", "precision": service().tagger.encoder.precision}


def _tagging(choices: dict[str, Any]) -> Callable[[IO[bytes]], list[dict[str, Any]]]:
    tagger = chosen_tagger(choices.get("tags", ""), choices.get("threshold"))

    def tag(photo: IO[bytes]) -> list[dict[str, Any]]:
        return [tag.to_json() for tag in tagger.tag(photo, top=choices.get("top"), every=choices.get("every", False))]

    return tag
