"""What the library's requests share."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar

from flask import current_app, request
from werkzeug.exceptions import BadRequest, UnsupportedMediaType

from tagwell.app.admission import WorkKind
from tagwell.app.service import service
from tagwell.core.settings import MB
from tagwell.library import Library
from tagwell.library.db.notes import revision
from tagwell.library.index.background import BackgroundIndexer
from tagwell.library.search.snapshot import Snapshot, SnapshotCache
from tagwell.library.teach.checkpoint import taught_head

Reply = TypeVar("Reply")
MAX_IDS = 16 * MB  # bytes, which is about 450,000


@dataclass
class LibraryService:
    library: Library
    snapshots: SnapshotCache
    indexer: BackgroundIndexer
    _shared_version: int = 0
    _sharing: threading.Lock = field(default_factory=threading.Lock)  # a burst of uploads reads the model once

    def share_model(self) -> None:
        """The upload page and /predict tag as the library does, with all that it has been taught."""
        if request.blueprint not in ("upload", "scrape", "api", "own_tags") or request.endpoint == "api.healthz":
            return
        with self._sharing, self.library.reading() as database:
            if (version := revision(database, "model")) != self._shared_version:
                if (heads := taught_head(database)).model.space == service().tagger.encoder.space:
                    service().tagger.head = heads.head
                self._shared_version = version


def library_service() -> LibraryService:
    return current_app.extensions["tagwell.library"]


def queued(work: WorkKind) -> Callable[[Callable[..., Reply]], Callable[..., Reply]]:
    """For a route that works on the whole library: it waits for a slot, so that a burst of them takes little memory."""

    def decorate(route: Callable[..., Reply]) -> Callable[..., Reply]:
        @wraps(route)
        def in_turn(*arguments: Any, **options: Any) -> Reply:
            with service().admission.slot(work):
                return service().admission.compute(lambda: route(*arguments, **options))

        return in_turn

    return decorate


def require_json() -> None:
    """APIFlask would take a body of another type for an empty one, and fail on one that is nested too deep."""
    request.max_content_length = MAX_IDS
    if body := request.get_data():
        if not request.is_json:
            raise UnsupportedMediaType('Send JSON, with the header "Content-Type: application/json".')
        try:
            json.loads(body)
        except (ValueError, RecursionError):
            raise BadRequest("The body is not valid JSON.") from None


def current_library() -> Library:
    return library_service().library


def snapshots() -> SnapshotCache:
    return library_service().snapshots


def snapshot() -> Snapshot:
    return snapshots().current()
