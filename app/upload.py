"""The upload page."""

from collections.abc import Sequence

from flask import Blueprint, g, render_template, request
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import BadRequest

from tagwell.app.cards import Card, make_card
from tagwell.app.own_tags import chosen_tagger
from tagwell.app.request_body import uploaded_files
from tagwell.app.service import service
from tagwell.core.errors import PhotoError
from tagwell.model import Tagger

blueprint = Blueprint("upload", __name__)


@blueprint.get("/")
def page(cards: Sequence[Card] = (), error: str = "") -> str:
    known = {"head": service().tagger.head, "settings": service().settings}
    return render_template("upload.html", cards=cards, tags=request.values.get("tags", ""), error=error, **known)


@blueprint.post("/")
def tag_photos() -> tuple[str, int]:
    """The page's script sends one photo at a time, and asks for its card alone."""
    if not (files := uploaded_files()):
        raise BadRequest("Choose a photo first.")
    service().admission.count_photos(len(files))
    if (tags := request.form.get("tags", "")) and "cards" not in request.args:
        g.error_page = page
    tagger = chosen_tagger(tags)
    with service().admission.slot("upload"):
        cards = [_card(file, tagger) for file in files]
    html = render_template("cards.html", cards=cards) if "cards" in request.args else page(cards)
    return html, 422 if all(card.error for card in cards) else 200


def _card(file: FileStorage, tagger: Tagger) -> Card:
    name = file.filename or "photo"
    try:
        return service().admission.compute(lambda: make_card(name, *tagger.encode_photo(file.stream), tagger))
    except PhotoError as error:
        return Card(name, error=error.sentence)
