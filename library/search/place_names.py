"""The names that a place goes by."""

import functools
import re
from collections import defaultdict
from pathlib import Path

from tagwell.core.tag_names import fold

FILE = Path(__file__).with_name("place_names.txt")


def place_key(name: str) -> str:
    """Spellings such as "St. John's" and "Saint Johns" get one key."""
    words = re.sub(r"[-\N{EN DASH}]", " ", re.sub(r"['.,]", "", fold(name))).split()
    return " ".join("saint" if word == "st" else word for word in words).removeprefix("the ")


def keys_of(name: str) -> set[str]:
    """Its own, those of its other names, and those of the areas that it lies in."""
    return _other_names().get(key := place_key(name), {key})


@functools.cache
def _other_names() -> dict[str, set[str]]:
    found = defaultdict[str, set[str]](set)
    for line in FILE.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            area, _, names = line.rpartition(": ")
            keys = set(map(place_key, names.split(", ")))
            for key in keys:
                if area:
                    found[key] |= {key, place_key(area)}  # in place: the place's other names share this set
                else:
                    found[key] = keys
    return dict(found)
