"""The JSON API."""

import re
from typing import Any

from flask import Blueprint, request
from werkzeug.exceptions import BadRequest

from tagwell.app.incoming import one_photo
from tagwell.app.service import service

blueprint = Blueprint("api", __name__)

FLAGS = {"1": True, "true": True, "0": False, "false": False}


@blueprint.post("/predict")
def predict() -> dict[str, Any]:
    top, every = request.args.get("top"), FLAGS.get(request.args.get("all", "0").lower())
    if top is not None and not re.fullmatch("[1-9][0-9]{0,8}", top):
        raise BadRequest("top must be a whole number from 1 up.")
    if every is None:
        raise BadRequest("all must be 1 or 0.")
    with one_photo() as photo:
        _, features = service().look_at(photo)
    tags = service().tagger.head.tags(features, top=int(top) if top else None, every=every)
    return {"tags": [tag.to_json() for tag in tags]}


@blueprint.get("/healthz")
def healthz() -> dict[str, Any]:
    return {"status": "ok", "precision": service().tagger.encoder.precision}
