"""The page that tags a web page's images."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from flask import Blueprint, Response, g, render_template, request, stream_with_context
from werkzeug.exceptions import ClientDisconnected

from tagwell.app.cards import Card, make_card
from tagwell.app.connection import require_client
from tagwell.app.own_tags import MAX_FORM_BYTES, chosen_tagger
from tagwell.app.service import service
from tagwell.scrape.download import EncodedImage
from tagwell.scrape.job import Scrape
from tagwell.scrape.result import ScrapeResult

blueprint = Blueprint("scrape", __name__)

PREVIEW_SIDE = 480
MAX_SKIPPED_SHOWN = 300


@blueprint.get("/scrape")
def page() -> str:
    return render_template("scrape.html", url=request.args.get("url", ""), tags=request.args.get("tags", ""))


@blueprint.post("/scrape")
def scrape() -> Any:
    """The page's script asks for a stream, with a line of JSON for each step. Without it, the page comes when done."""
    request.max_content_length = MAX_FORM_BYTES
    url, tags, streams = request.form.get("url", ""), request.form.get("tags", ""), "stream" in request.args
    whole_page = partial(render_template, "scrape.html", url=url, tags=tags)
    if not streams:
        g.error_page = whole_page
    service().admission.count_scrape()
    tagger = chosen_tagger(tags)
    with ExitStack() as stack:
        stack.enter_context(service().admission.slot("scrape"))
        job = stack.enter_context(Scrape(url, tagger, service().settings, check=require_client))
        if streams:
            resources = stack.pop_all()
            headers = {"X-Accel-Buffering": "no"}  # or nginx would hold the lines back
            lines = stream_with_context(_lines(job, resources))
            response = Response(lines, mimetype="application/x-ndjson", headers=headers)
            response.call_on_close(resources.close)  # in case the stream is never started
            return response
        cards = {index: image and _card(job, image) for index, image in job.steps()}
        in_order = [card for _, card in sorted(cards.items()) if card]
        return whole_page(cards=in_order, **_summary(job.result(), finished=True))


def _lines(job: Scrape, resources: ExitStack) -> Iterator[str]:
    def line(finished: bool = False, **step: Any) -> str:
        summary = render_template("tally.html", **_summary(job.result(), finished))
        return json.dumps({"summary": summary, "finished": finished, "total": job.total, **step}) + "\n"

    with resources, suppress(ClientDisconnected):
        yield line()
        for index, image in job.steps():
            yield line(index=index, card=image and render_template("cards.html", cards=[_card(job, image)]))
        yield line(finished=True)


def _card(job: Scrape, image: EncodedImage) -> Card:
    url = image.url
    name = "in the page itself" if url.startswith("data:") else unquote(urlsplit(url).path.rpartition("/")[2]) or url
    return replace(make_card(name, image.picture, image.features, job.tagger, PREVIEW_SIDE), counted=job.top)


def _summary(result: ScrapeResult, finished: bool) -> dict[str, Any]:
    """The downloads are data URLs, so the server need not remember the result."""
    if not finished:
        return {"result": result}
    files = {
        "csv": ("text/csv", "\ufeff" + result.tally_csv()),
        "json": ("application/json", json.dumps(result.to_json())),
    }
    downloads = {suffix: f"data:{kind};charset=utf-8,{quote(text)}" for suffix, (kind, text) in files.items()}
    return {"result": result, "finished": True, "downloads": downloads, "skipped": result.skipped[:MAX_SKIPPED_SHOWN]}
