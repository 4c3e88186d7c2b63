"""The library page and the teach page. Their scripts fill them from the API."""

from flask import Blueprint, render_template, request

blueprint = Blueprint("library", __name__)


@blueprint.get("/library")
def page() -> str:
    return render_template("library/library.html", query=request.args.get("q", ""))


@blueprint.get("/teach")
def teach() -> str:
    return render_template("library/teach.html")
