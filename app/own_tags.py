"""The tags and the threshold that a request may choose, in place of the model's."""

from flask import Blueprint, request

from tagwell.app.service import service
from tagwell.model import Tagger
from tagwell.model.zeroshot.own_tags import own_head, read_own_tags, why_unavailable

blueprint = Blueprint("own_tags", __name__)

MAX_FORM_BYTES = 64 * 1024


def chosen_tagger(tags: str = "", threshold: float | None = None) -> Tagger:
    """Call it before taking another slot, so that the time to compile the text encoder is not part of a deadline."""
    tagger, settings, admission = service().tagger, service().settings, service().admission
    head = tagger.head
    if tags.strip():
        wanted = read_own_tags(tags)
        with admission.slot("text"):
            head = admission.compute(lambda: own_head(wanted, tagger.head, tagger.backbone, settings))
    return tagger.with_head(head.with_threshold(threshold))


@blueprint.app_template_global()
def takes_own_tags() -> bool:
    return not why_unavailable(service().tagger.backbone, service().settings)


@blueprint.post("/own-tags")
def check() -> tuple[str, int]:
    """The upload page asks before it sends photos, so that a mistake in the list is shown once."""
    request.max_content_length = MAX_FORM_BYTES
    service().admission.count_photos()
    chosen_tagger(request.form.get("tags", ""))
    return "", 204
