"""Albums, favourites and picks."""

import os
from typing import Any

from apiflask import APIBlueprint
from werkzeug.exceptions import BadRequest

from tagwell.app.library import schemas
from tagwell.app.library.service import current_library, queued, require_json, snapshot
from tagwell.core.errors import NotFoundError
from tagwell.core.tag_names import clean
from tagwell.library.albums import albums, pick
from tagwell.library.albums.albums import AlbumEdit, Entries
from tagwell.library.db.albums import Entry
from tagwell.library.search.album_index import Album
from tagwell.library.search.engine import search
from tagwell.library.search.photos import describe, ids_of, present_and_missing
from tagwell.library.search.pieces import field_query

blueprint = APIBlueprint("albums", __name__, url_prefix="/api")
blueprint.before_request(require_json)


@blueprint.get("/albums")
@queued("query")
def all_albums() -> dict[str, Any]:
    """The albums, the newest first, and how many favourites there are."""
    index = snapshot().albums
    return {"albums": list(map(album_json, index.albums.values())), "favourites": int(index.favourites.sum())}


@blueprint.post("/albums")
@blueprint.input(schemas.NewAlbum, arg_name="sent")
def fill_album(sent: dict[str, Any]) -> dict[str, Any]:
    """Make an album, or add to the one of that name."""
    with albums.filling(current_library(), sent["name"]) as edit:
        edit.restore(_entries(sent["restore"]))
        added, reply = edit.add(sent["add"]), _outcome(edit)
    return reply | {"added": added, "album": _album(edit.album)}


@blueprint.patch("/albums/<int:album>")
@blueprint.input(schemas.AlbumEdit, arg_name="sent")
@queued("teach")
def edit_album(album: int, sent: dict[str, Any]) -> dict[str, Any]:
    """Rename an album, or add, remove, move or swap photos. Sending `undo` back undoes the last four."""
    before = sent.pop("before")
    if len(sent) != 1:
        raise BadRequest('Send one of "name", "add", "remove", "move", "swap" and "restore".')
    if "swap" in sent:
        new, undo = pick.swap(snapshot(), album, sent["swap"])
        return {"undo": _restoring(undo), "photo": new, "album": _album(album)}
    with albums.editing(current_library(), album) as edit:
        if "name" in sent:
            edit.rename(sent["name"])
        if "move" in sent:
            edit.move(sent["move"], before)
        edit.add(sent.get("add", []))
        edit.remove(sent.get("remove", []))
        edit.restore(_entries(sent.get("restore", [])))
        undo = edit.undo()
    return {"undo": _restoring(undo), "album": _album(album)}


@blueprint.delete("/albums/<int:album>")
def delete_album(album: int) -> dict[str, Any]:
    """Delete an album. Posting `undo` to /api/albums brings it back."""
    name = _album(album)["name"]
    with albums.editing(current_library(), album) as edit:
        edit.delete()
        return {"undo": {"name": name, **_restoring(edit.undo())}}


@blueprint.post("/pick")
@blueprint.input(schemas.Picking, arg_name="sent")
@queued("query")
def pick_best(sent: dict[str, Any]) -> dict[str, Any]:
    """The best and most varied photos of a search."""
    seen, album = pick.for_filling(snapshot(), sent.get("album", ""))
    result = search(seen, sent["q"])
    photos, reply = describe(seen, pick.pick(result, sent["n"], album), result.folders), {}
    if "album" in sent and photos:
        with albums.filling(current_library(), sent["album"]) as edit:
            reply = {"added": edit.add([photo.id for photo in photos], clean(sent["q"])), **_outcome(edit)}
        reply["album"] = _album(edit.album)
    return {"photos": [photo.to_json() for photo in photos], **reply}


@blueprint.post("/favourites")
@blueprint.input(schemas.Favourites, arg_name="sent")
def mark_favourites(sent: dict[str, Any]) -> dict[str, Any]:
    """Add or remove favourites. Sending `undo` back undoes it."""
    added, removed = albums.set_favourites(current_library(), sent["add"], sent["remove"])
    return {"undo": {"add": removed, "remove": added}}


@blueprint.post("/missing")
@blueprint.input(schemas.Ids, arg_name="sent")
@queued("query")
def missing(sent: dict[str, Any]) -> dict[str, Any]:
    """Those of some photos whose files cannot be reached, with their last paths."""
    photos, absent = present_and_missing(snapshot(), sent["ids"])
    unreachable = {photo.id: str(photo.file.path) for photo in photos if not os.access(photo.file.path, os.R_OK)}
    return {"gone": absent, "unreachable": unreachable}


def album_json(album: Album) -> dict[str, Any]:
    return {
        "id": album.id,
        "name": album.name,
        "photos": len(album.photos),
        "missing": len(album.missing),
        "query": field_query("album", album.name),
        "cover": next(iter(ids_of(current_library(), album.photos[:1])), None),
    }


def _album(album: int) -> dict[str, Any]:
    if not (found := snapshot().albums.albums.get(album)):
        raise NotFoundError("That album has been deleted.")
    return album_json(found)


def _outcome(edit: AlbumEdit) -> dict[str, Any]:
    return {"undo": _restoring(edit.undo()), "is_new": edit.is_new}


def _restoring(entries: Entries) -> dict[str, Any]:
    return {"restore": [{"id": key, **(entry._asdict() if entry else {})} for key, entry in entries.items()]}


def _entries(sent: list[dict[str, Any]]) -> Entries:
    entries = {one["id"]: Entry(one["position"], one["picked_from"]) for one in sent}
    return {key: None if entry == Entry(None) else entry for key, entry in entries.items()}
