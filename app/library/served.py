"""What the library's requests share."""

from dataclasses import dataclass

from flask import current_app, request

from tagwell.app.service import service
from tagwell.library import Library
from tagwell.library.find.catalog import Catalog, View
from tagwell.library.index.background import BackgroundIndexer
from tagwell.library.store import changes
from tagwell.library.teach.checkpoint import taught_head


@dataclass
class Served:
    library: Library
    catalog: Catalog
    indexer: BackgroundIndexer
    _shared_version: int = 0

    def share_model(self) -> None:
        """The upload page and /predict tag as the library does, with all that it has been taught."""
        if request.blueprint not in ("upload", "scrape", "api") or request.endpoint == "api.healthz":
            return
        with self.library.reading() as database:
            version = changes(database, "model")
        if version != self._shared_version:
            model, heads = taught_head(self.library)
            if model.space == service().tagger.encoder.space:
                service().tagger.head = heads.head
            self._shared_version = version


def served() -> Served:
    return current_app.extensions["tagwell.library"]


def view() -> View:
    return served().catalog.view()
