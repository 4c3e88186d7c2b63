"""Loading a library into Elasticsearch or OpenSearch. It uses only what the two have in common."""

import hashlib
import itertools
import json
import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any
from urllib.parse import unquote

import urllib3

from tagwell.core.errors import TagwellError
from tagwell.core.http import BACKOFF, connection_pool, explain_failure
from tagwell.core.settings import Settings
from tagwell.library.search.photos import Photo

log = logging.getLogger(__name__)

BATCH_SIZE = 500
INDEX_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,200}")
KEYWORD = {"type": "keyword", "normalizer": "folded"}
INDEX: dict[str, dict[str, Any]] = {
    "settings": {"analysis": {"normalizer": {"folded": {"type": "custom", "filter": ["lowercase", "asciifolding"]}}}},
    "mappings": {
        "_meta": {"made_by": "tagwell"},
        "properties": {
            "id": {"type": "keyword"},
            "path": {"type": "keyword"},
            "copies": {"type": "keyword"},
            "taken": {"type": "date"},
            "place": KEYWORD,
            "rating": {"type": "byte"},
            "caption": {"type": "text"},
            "tags": KEYWORD,
            "scores": {
                "type": "nested",
                "properties": {"name": KEYWORD, "score": {"type": "float"}, "source": {"type": "keyword"}},
            },
        },
    },
}


@dataclass(frozen=True)
class BulkAction:
    id: str
    label: str  # for a message
    document: dict[str, Any] | None = None  # None deletes it

    def lines(self, index: str) -> str:
        head = {"index" if self.document else "delete": {"_index": index, "_id": self.id}}
        return "".join(f"{json.dumps(line)}\n" for line in (head, self.document) if line)


@dataclass(frozen=True)
class LoadCounts:
    loaded: int
    removed: int
    failed: int


def write_bulk_file(file: IO[str], photos: Iterable[Photo], index: str) -> None:
    file.writelines(_action(photo).lines(_valid_name(index)) for photo in photos)


def load(photos: Iterable[Photo], url: str, index: str, settings: Settings) -> LoadCounts:
    """Afterwards the index holds these photos and no others. Each that fails is logged."""
    client, present = _IndexClient(url, _valid_name(index), settings), set()

    def index_actions() -> Iterator[BulkAction]:
        for photo in photos:
            present.add(photo.id)
            yield _action(photo)

    try:
        client.claim_index()
        loaded = client.bulk(index_actions())
        deletions = [BulkAction(key, f"the removal of {key}") for key in client.ids() if key not in present]
        removed = client.bulk(deletions)
    except (KeyError, TypeError, AttributeError) as error:
        raise TagwellError("That address does not answer as a search server does.") from error
    return LoadCounts(loaded, removed, failed=len(present) + len(deletions) - loaded - removed)


def _valid_name(index: str) -> str:
    if not INDEX_NAME.fullmatch(index):
        raise TagwellError("An index's name has small letters, digits, dots, dashes and underscores, such as photos.")
    return index


def _action(photo: Photo) -> BulkAction:
    fields = photo.to_json()
    path, *copies = (text.encode(errors="replace").decode() for text in (fields["path"], *fields["copies"]))
    tags = {"tags": [tag.name for tag in photo.tags], "scores": fields["tags"]}
    about = {"taken": photo.taken, "place": [name for name in photo.place or () if name], "rating": photo.rating}
    about["caption"] = photo.texts.caption
    return BulkAction(photo.id, path, {"id": photo.id, "path": path, "copies": copies, **about, **tags})


class _IndexClient:
    def __init__(self, url: str, index: str, settings: Settings) -> None:
        try:
            parts = urllib3.util.parse_url(url)
        except ValueError:
            parts = urllib3.util.Url()
        if parts.scheme not in ("http", "https") or not parts.host:
            raise TagwellError("The server's address must be like https://localhost:9200.")
        self._url, self._host, self._index = parts._replace(auth=None).url.rstrip("/"), parts.host, index
        login = unquote(parts.auth) if parts.auth else settings.opensearch_login
        self._headers = urllib3.make_headers(basic_auth=login, basic_auth_encoding="utf-8")
        if key := "".join((settings.opensearch_api_key or "").split()):  # `base64` wraps its lines
            if not re.fullmatch(r"[\w+/=-]+", key, re.ASCII):
                raise TagwellError("TAGWELL_OPENSEARCH_API_KEY must be the key's encoded form, with no quotes.")
            self._headers["authorization"] = f"ApiKey {key}"
        self._library = hashlib.sha256(os.fsencode(settings.home.resolve())).hexdigest()[:16]
        self._pool = connection_pool(settings, use_proxy=False)  # the proxy is for the web

    def claim_index(self) -> None:
        """An export deletes what is not in the library, so it refuses an index that it did not make."""
        existing = self._request("GET", f"/{self._index}/_mapping", allow_404=True)
        if not existing:
            self._request("PUT", f"/{self._index}", json.dumps(INDEX))
        for description in (existing or {}).values():
            if (meta := description["mappings"].get("_meta", {})).get("made_by") != "tagwell":
                raise TagwellError(f'The index "{self._index}" was not made by tagwell. Give another with --index.')
            if meta.get("library", self._library) != self._library:
                raise TagwellError(
                    f'The index "{self._index}" is another library\'s. Delete it, or give another --index.'
                )
        # An index from an earlier version gains the fields that it lacks.
        mapping = INDEX["mappings"] | {"_meta": {"made_by": "tagwell", "library": self._library}}
        self._request("PUT", f"/{self._index}/_mapping", json.dumps(mapping))

    def bulk(self, actions: Iterable[BulkAction]) -> int:
        """Gives the count of those that succeeded. The server answers 200 even where some did not."""
        succeeded, remaining = 0, iter(actions)
        while batch := list(itertools.islice(remaining, BATCH_SIZE)):
            retries = BACKOFF
            while batch:
                body = "".join(action.lines(self._index) for action in batch)
                items = self._request("POST", "/_bulk", body, "application/x-ndjson")["items"]
                throttled = []
                for action, (result,) in zip(batch, (item.values() for item in items), strict=True):
                    if "error" not in result:
                        succeeded += 1
                    elif result["status"] == 429 and retries.total:
                        throttled.append(action)
                    else:
                        log.warning("%s: %s", action.label, _reason(result))
                if batch := throttled:
                    retries = retries.wait()
        self._request("POST", f"/{self._index}/_refresh")
        return succeeded

    def ids(self) -> Iterator[str]:
        query: dict[str, Any] = {"size": 5000, "_source": False, "sort": ["id"]}  # paging by offset ends at 10,000
        while hits := self._request("POST", f"/{self._index}/_search", json.dumps(query))["hits"]["hits"]:
            yield from (hit["_id"] for hit in hits if hit["sort"] != [None])
            if hits[-1]["sort"] == [None]:
                return
            query["search_after"] = hits[-1]["sort"]

    def _request(
        self,
        method: str,
        path: str,
        body: str | None = None,
        content_type: str = "application/json",
        allow_404: bool = False,
    ) -> Any:
        try:
            headers = self._headers | {"content-type": content_type}
            response = self._pool.request(method, self._url + path, body=body, headers=headers, redirect=False)
        except urllib3.exceptions.HTTPError as error:
            raise TagwellError(explain_failure(error, self._host)) from error
        if response.status in (401, 403):
            raise TagwellError(
                f"{self._url} answered {response.status}. Give TAGWELL_OPENSEARCH_API_KEY, or "
                "TAGWELL_OPENSEARCH_LOGIN as user:password, with the right to manage and write the index."
            )
        try:
            answer = dict(response.json())
        except (ValueError, TypeError):
            raise TagwellError(f"{self._url} answered {response.status}, and not as a search server does.") from None
        if response.status == 404 and allow_404:
            return None
        if response.status >= 300:
            raise TagwellError(f"{self._url} answered {response.status}: {_reason(answer)}")
        return answer


def _reason(answer: dict[str, Any]) -> str:
    error = answer.get("error", "it gave no reason")
    return str(error.get("reason") or error.get("type") if isinstance(error, dict) else error)
