"""The library page and the teach page. Their scripts fill them from the API."""

from flask import Blueprint, render_template

from tagwell.app.library.service import current_library
from tagwell.library.db.backup import library_id

blueprint = Blueprint("library", __name__)


@blueprint.get("/library")
def page() -> str:
    with current_library().reading() as database:  # a browser keeps the ticks of each library apart
        return render_template("library/library.html", library=library_id(database))


@blueprint.get("/teach")
def teach() -> str:
    return render_template("library/teach.html")
