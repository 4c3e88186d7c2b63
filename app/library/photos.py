"""Finding and fetching photos. They go by their ids, and never by a path from the request."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from apiflask import APIBlueprint
from flask import Response, request, send_file
from werkzeug.exceptions import BadRequest

from tagwell.app.library import schemas
from tagwell.app.library.albums import album_json
from tagwell.app.library.service import MAX_IDS, current_library, library_service, queued, snapshot
from tagwell.app.service import service
from tagwell.core.errors import NotFoundError, PhotoError
from tagwell.core.files import safe_name
from tagwell.library.db.photos import thumbnail_of
from tagwell.library.export.originals import zip_originals
from tagwell.library.search.engine import SearchResult, search
from tagwell.library.search.facets import Facet, completions
from tagwell.library.search.grid import grid_of
from tagwell.library.search.photos import Photo, by_id, describe, ids_of, last_paths, present_and_missing
from tagwell.media.decode import open_photo
from tagwell.media.thumbnails import as_file, preview

blueprint = APIBlueprint("photos", __name__, url_prefix="/api")

LARGE_SIDE = 2048
DECODE_SIZE = 720  # a picture is decoded with half as many pixels again on its short side
IMMUTABLE = "private, max-age=31536000, immutable"  # an id names the photo's content


@blueprint.get("/photos")
@blueprint.input(schemas.Page, location="query", arg_name="asked")
@queued("query")
def photos(asked: dict[str, Any]) -> dict[str, Any]:
    """Search the library."""
    result, end = _search(asked), asked["offset"] + asked["limit"]
    return {
        "total": len(result.numbers),
        "photos": [photo.to_json() for photo in result.photos(asked["offset"], asked["limit"])],
        "next": end if end < len(result.numbers) else None,
        **_summary(result, asked["facets"]),
    }


@blueprint.get("/grid")
@blueprint.input(schemas.Search, location="query", arg_name="asked")
@queued("query")
def grid(asked: dict[str, Any]) -> dict[str, Any]:
    """A whole result, as the page lays it out. Photos go by numbers here, which hold until the library is rebuilt."""
    laid_out = grid_of(result := _search(asked))
    album = result.album and album_json(result.album) | {
        "is_whole": len(result.numbers) == len(result.album.photos),
        "picked": list(result.album.picked_from),
        "picked_from": next(reversed(result.album.picked_from.values()), None),
        "gone": dict(
            zip(ids_of(current_library(), result.missing), last_paths(current_library(), result.missing), strict=True)
        ),
    }
    spans = {"sections": list(map(vars, laid_out.sections)), "trips": list(map(vars, laid_out.trips))}
    return {
        "total": len(result.numbers),
        **vars(laid_out),
        **spans,
        "album": album,
        **_summary(result, True),
    }


@blueprint.get("/tiles")
@blueprint.input(schemas.Tiles, location="query", arg_name="asked")
@queued("query")
def tiles(asked: dict[str, Any]) -> dict[str, Any]:
    """The photos with these numbers, for those of a grid that are in sight."""
    return {"photos": {photo.number: photo.to_json() for photo in describe(snapshot(), asked["numbers"])}}


@blueprint.get("/photo-ids")
@blueprint.input(schemas.Search, location="query", arg_name="asked")
@queued("query")
def photo_ids(asked: dict[str, Any]) -> dict[str, Any]:
    """The ids of a whole result."""
    return {"ids": ids_of(current_library(), _search(asked).numbers)}


@blueprint.get("/completions")
@blueprint.input(schemas.Typed, location="query", arg_name="asked")
@queued("query")
def complete(asked: dict[str, Any]) -> dict[str, Any]:
    """Tags, places, years and folders that the end of a search could be the start of."""
    return {"completions": list(map(_facet, completions(asked["q"], snapshot())))}


@blueprint.get("/photos/<id>")
def photo(id: str) -> dict[str, Any]:
    """One photo's files, date and tags."""
    return (found := _photo(id)).to_json() | {"number": found.number}


@blueprint.get("/photos/<id>/thumbnail")
def thumbnail(id: str) -> Response:
    """A small JPEG, which is there even when the photo's drive is not."""
    with current_library().reading() as database:
        return Response(thumbnail_of(database, id), mimetype="image/jpeg", headers={"Cache-Control": IMMUTABLE})


@blueprint.get("/photos/<id>/large")
@queued("view")
def large(id: str) -> Response:
    """A JPEG to fill a screen, of a photo in any format."""
    picture = preview(service().tagger.decoder.decode(_photo(id).file.path, DECODE_SIZE), LARGE_SIDE)
    return Response(as_file(picture, "jpeg"), mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=600"})


@blueprint.get("/photos/<id>/original")
def original(id: str) -> Response:
    """The file itself."""
    try:
        file = open_photo(path := _photo(id).file.path)
    except PhotoError as error:
        raise NotFoundError(f"{error.sentence} Is its drive plugged in?") from error
    return send_file(file, "application/octet-stream", as_attachment=True, download_name=safe_name(path.name))


@blueprint.get("/album.zip")
@blueprint.input(schemas.Search, location="query", arg_name="asked")
def zip_of_search(asked: dict[str, Any]) -> Response:
    """The originals of a whole result. Those of an album are numbered, in its order."""
    result = _search(asked)
    count, missing = len(result.numbers) * (result.order == "album"), last_paths(current_library(), result.missing)
    return _zip(zip_originals(result, count, missing), result.album.name if result.album else "photos")


@blueprint.post("/album.zip")
def zip_of_selection() -> Response:
    """The originals of the photos in the form field `ids`, which has commas between them."""
    request.max_form_memory_size = request.max_content_length = MAX_IDS
    if not (ids := request.form.get("ids")):
        raise BadRequest('Select some photos, and send their ids as the form field "ids".')
    photos, missing = present_and_missing(snapshot(), ids.split(","))
    if not photos:
        raise NotFoundError("None of those photos is in the library.")
    return _zip(zip_originals(photos, missing=missing.values()), "photos")


@blueprint.get("/index")
def progress() -> dict[str, Any]:
    """How far indexing is."""
    return asdict(library_service().indexer.progress())


@blueprint.post("/index")
def index_again() -> dict[str, Any]:
    """Look for new and changed photos."""
    library_service().indexer.start()
    return progress()


def _search(asked: dict[str, Any]) -> SearchResult:
    return search(snapshot(), asked["q"], asked["sort"], weaker=asked["weaker"])


def _summary(result: SearchResult, with_facets: bool) -> dict[str, Any]:
    return {
        "counts": [{"name": name, "count": count, "query": query} for name, count, query, _ in result.counts()],
        "facets": list(map(_facet, result.facets() if with_facets else [])),
        "tags": result.tags,
        "sort": result.order,
        "ranked": result.is_ranked,
        "described": result.is_described,
        "interpretation": list(map(asdict, result.interpretation)),
    }


def _facet(facet: Facet) -> dict[str, Any]:
    return {"name": facet.name, "count": facet.photos, "query": facet.query, "kind": facet.kind}


def _photo(key: str) -> Photo:
    if not (found := by_id(snapshot(), [key])):
        if current_library().is_busy("indexing"):
            raise NotFoundError("That photo is not in the library at the moment. Try again when indexing has finished.")
        raise NotFoundError("That photo is not in the library any more.")
    return found[0]


def _zip(pieces: Iterator[bytes], name: str) -> Response:
    held = ExitStack()
    held.enter_context(service().admission.slot("zip"))
    response, name = Response(pieces, mimetype="application/zip"), f"{safe_name(name)}.zip"
    names = {"filename": name} if name.isascii() else {"filename*": f"UTF-8''{quote(name, safe='')}"}
    response.headers.set("Content-Disposition", "attachment", **names)
    response.call_on_close(held.close)
    return response
