"""Tags, answers and learning."""

import io
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from apiflask import APIBlueprint
from flask import Response, send_file
from werkzeug.exceptions import BadRequest

from tagwell.app.library import schemas
from tagwell.app.library.service import current_library, library_service, queued, require_json, snapshot, snapshots
from tagwell.app.service import service
from tagwell.library.search.photos import describe
from tagwell.library.teach import answers, learn, questions, tags
from tagwell.library.teach.answer_files import write_answers
from tagwell.library.teach.checkpoint import write_checkpoint
from tagwell.library.teach.first_pass import unfinished_tags
from tagwell.library.teach.tag_stats import removed_tags, tag_stats

blueprint = APIBlueprint("teach", __name__, url_prefix="/api")
blueprint.before_request(require_json)


@blueprint.post("/answers")
@blueprint.input(schemas.Answers, arg_name="sent")
def answer(sent: dict[str, Any]) -> dict[str, Any]:
    """Record answers for one tag. Sending `undo` back undoes them."""
    kinds = {"yes": True, "no": False, "clear": None}
    library, given = current_library(), {key: kinds[kind] for kind in kinds for key in sent[kind]}
    done = answers.answer(library, sent["tag"], given, may_add=sent["may_add"], if_similar=sent["if_similar"])
    if sent["remove"]:
        tags.set_state(library, done.tag.id, "removed")
    undo = {kind: [key for key in done.before if done.before[key] is kinds[kind]] for kind in kinds}
    about = {"hidden": done.tag.state == "hidden", "basis": done.tag.basis or "words"}
    return {"undo": {"tag": done.tag.name, **undo, "remove": done.is_new}, **about}


@blueprint.get("/answers.csv")
@queued("query")
def label_file() -> Response:
    """All answers and keywords, as a label file."""
    write_answers(text := io.StringIO(), snapshot())
    content = io.BytesIO(text.getvalue().encode("utf-8-sig", "surrogateescape"))
    return send_file(content, "text/csv", as_attachment=True, download_name="answers.csv")


@blueprint.get("/tags")
@queued("query")
def all_tags() -> dict[str, Any]:
    """How each tag stands. The one that needs attention most comes first."""
    return {"tags": list(map(asdict, tag_stats(snapshot()))), "removed": removed_tags(snapshot())}


@blueprint.post("/tags")
@blueprint.input(schemas.NewTag, arg_name="sent")
@queued("teach")
def add_tag(sent: dict[str, Any]) -> tuple[dict[str, Any], int]:
    """Add a tag from its name, a description or a few examples."""
    tag = answers.add_tag(
        current_library(), sent["name"], sent["description"], sent["examples"], sent["if_similar"], may_defer=True
    )
    _learn_and_finish(tag)
    return _stats(tag), 201


@blueprint.patch("/tags/<int:tag>")
@blueprint.input(schemas.TagEdit, arg_name="sent")
@queued("teach")
def edit_tag(tag: int, sent: dict[str, Any]) -> dict[str, Any]:
    """Rename, describe or hide a tag, move its threshold, or say what it goes by."""
    if len(sent) > 1:
        raise BadRequest("Send one change at a time, so that none is left half made.")
    library = current_library()
    if "name" in sent:
        tags.rename_tag(library, tag, sent["name"])
    if "description" in sent or "basis" in sent:
        basis = None if sent.get("basis") == "words" else sent.get("basis")
        tags.start_again(library, tag, basis, sent.get("description"), may_defer=True)
        _learn_and_finish(tag)
    if "threshold" in sent:
        tags.set_threshold(library, tag, sent["threshold"])
    if "hidden" in sent:
        tags.set_state(library, tag, "hidden" if sent["hidden"] else "shown")
    return _stats(tag)


@blueprint.delete("/tags/<int:tag>")
@queued("teach")
def remove_tag(tag: int) -> dict[str, Any]:
    """Remove a tag. Its answers are kept, in case it is added again."""
    tags.set_state(current_library(), tag, "removed")
    return {}


@blueprint.post("/tags/<int:tag>/restore")
@queued("teach")
def restore_tag(tag: int) -> dict[str, Any]:
    """Bring back a removed tag."""
    tags.restore_tag(current_library(), tag)
    learn.learn(snapshots(), [tag])
    return _stats(tag)


@blueprint.post("/tags/<int:tag>/merge")
@blueprint.input(schemas.Merge, arg_name="sent")
@queued("teach")
def merge_tag(tag: int, sent: dict[str, Any]) -> dict[str, Any]:
    """Make a tag one with another."""
    tags.merge_tags(current_library(), tag, into := tags.require_tag(current_library(), sent["into"]))
    return _stats(into)


@blueprint.delete("/tags/<int:tag>/merge")
@queued("teach")
def unmerge_tag(tag: int) -> dict[str, Any]:
    """Make a merged tag one of its own again."""
    tags.unmerge_tag(current_library(), tag)
    learn.learn(snapshots(), [tag])
    return _stats(tag)


@blueprint.post("/tags/<int:tag>/questions")
@blueprint.input(schemas.Asking, arg_name="sent")
@queued("teach")
def ask(tag: int, sent: dict[str, Any]) -> dict[str, Any]:
    """The dozen photos whose answers would teach a tag the most."""
    return {"photos": _photos(questions.questions(snapshot(), tag, **sent))}


@blueprint.get("/tags/<int:tag>/border")
@blueprint.input(schemas.Border, location="query", arg_name="asked")
@queued("teach")
def border(tag: int, asked: dict[str, Any]) -> dict[str, Any]:
    """The photos on both sides of a threshold, and how many would pass it."""
    inside, outside, count = questions.border(snapshot(), tag, asked["threshold"])
    return {"inside": _photos(inside), "outside": _photos(outside), "photos": count}


@blueprint.post("/learn")
@blueprint.input(schemas.Learning, arg_name="sent")
@queued("teach")
def refit(sent: dict[str, Any]) -> dict[str, Any]:
    """Refit the tags that have new answers."""
    return {"changes": list(map(asdict, learn.learn(snapshots(), _named(sent))))}


@blueprint.post("/learn/undo")
@blueprint.input(schemas.Learning, arg_name="sent")
@queued("teach")
def bring_back(sent: dict[str, Any]) -> dict[str, Any]:
    """Bring back the model from before the last learning."""
    return {"changes": list(map(asdict, learn.undo(snapshots(), _named(sent))))}


@blueprint.get("/checkpoint.pth")
def checkpoint() -> Response:
    """The model with all that it has learned, ready to deploy."""
    with service().admission.slot("checkpoint"):
        scratch = tempfile.TemporaryDirectory(prefix="tagwell-")
        write_checkpoint(current_library(), path := Path(scratch.name, "taught.pth"))
    response = send_file(path, "application/octet-stream", as_attachment=True)
    response.direct_passthrough = False  # or Werkzeug would not call what follows
    response.call_on_close(scratch.cleanup)
    return response


def _learn_and_finish(tag: int) -> None:
    learn.learn(snapshots(), [tag])
    with current_library().reading() as database:
        if unfinished_tags(database):
            library_service().indexer.start()  # one that is running may miss it, and the watcher then starts another


def _named(sent: dict[str, Any]) -> list[int] | None:
    library = current_library()
    return [tags.require_tag(library, name, any_form=True) for name in sent["tags"]] if "tags" in sent else None


def _stats(tag: int) -> dict[str, Any]:
    with current_library().reading() as database:
        tags.tag_by_id(database, tag)
    return next(asdict(stats) for stats in tag_stats(snapshot()) if stats.id == tag)


def _photos(numbers: Sequence[int]) -> list[dict[str, Any]]:
    return [photo.to_json() for photo in describe(snapshot(), numbers)]
