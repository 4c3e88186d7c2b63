"""The JSON file that Google Takeout puts beside each photo. Google publishes no format for it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tagwell.media.dates import from_unix
from tagwell.media.metadata import Metadata, merged
from tagwell.media.positions import position

MAX_BYTES = 1024 * 1024
MAX_STEM = 46  # characters before ".json". A copy's number is added after the cut.
EDITED = (
    "edited|bearbeitet|modifié|modificato|editado|ha editado|bewerkt|"
    "edytowane|redigeret|redigert|redigerad|muokattu|編集済み"
)
PHOTO_NAME = re.compile(rf"(?P<stem>.+?)(?:-(?:{EDITED}))?(?P<number>\(\d+\))?(?P<suffix>\.[^.]+)")


def json_names(photo: str) -> Iterator[str]:
    """The names that this photo's file may have, the likeliest first. An edited copy shares the original's."""
    if parts := PHOTO_NAME.fullmatch(photo):
        stem, number, suffix = parts["stem"], parts["number"] or "", parts["suffix"]
        for name, after in [(photo, ""), (stem + suffix, number)]:
            for start in (f"{name}.supplemental-metadata", name, name.removesuffix(suffix)):
                yield f"{start[:MAX_STEM]}{after}.json"


def in_takeout(path: Path) -> Metadata:
    """Empty for another program's JSON."""
    with path.open("rb") as file, suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return _metadata(json.loads(file.read(MAX_BYTES)))
    return Metadata()


def _metadata(content: dict[str, Any]) -> Metadata:
    seconds = int(content["photoTakenTime"]["timestamp"])
    places = (content.get(key) or {} for key in ("geoData", "geoDataExif"))  # the first is the owner's own
    where = next(filter(None, (position(one.get("latitude", 0), one.get("longitude", 0)) for one in places)), None)
    people = tuple(str(person["name"]) for person in content.get("people") or ())
    taken, caption = from_unix(seconds, where and where[1]), str(content.get("description") or "")
    return merged([Metadata(taken, position=where, caption=caption, people=people)])
