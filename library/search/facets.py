"""Ways to narrow a search, each with its count and the query that asks for it: for the side, and for completion."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from tagwell.core.tag_names import fold, tag_key
from tagwell.library.search.fields import InFolder, InPlace
from tagwell.library.search.parser import MAX_LENGTH, query_for
from tagwell.library.search.pieces import QUOTES, field_query
from tagwell.library.search.snapshot import Snapshot
from tagwell.media.dates import YEAR

MAX_TAGS = 100
MAX_OF_A_KIND = 12
COMPLETIONS = 8


class Facet(NamedTuple):
    name: str
    photos: int
    query: str
    kind: str = "tag"


def tag_facets(snapshot: Snapshot, mask: np.ndarray) -> list[Facet]:
    """The most frequent first."""
    counts, names = snapshot.tags.counts(mask).most_common(MAX_TAGS), snapshot.tags.names
    return [Facet(names[tag], count, query_for(tag, snapshot)) for tag, count in counts]


def other_facets(snapshot: Snapshot, mask: np.ndarray, begun: str = "") -> list[Facet]:
    """People, albums, places, years and folders, and of those the ones that have a word beginning with `begun`."""

    def fits(name: str) -> bool:
        return f" {begun}" in f" {fold(name)}"

    photos, tags = snapshot.photos, snapshot.tags
    people = {tags.keys.get(tag_key(name)) for name in photos.people if fits(name)}
    counts = [(tag, count) for tag, count in tags.counts(mask).most_common() if tag in people] if people else []
    found = [Facet(tags.names[tag], count, query_for(tag, snapshot), "person") for tag, count in counts[:MAX_OF_A_KIND]]

    chosen = [("Favourites", snapshot.albums.favourites, "is:favourite")]
    chosen += [(one.name, one.photos, field_query("album", one.name)) for one in snapshot.albums.albums.values()]
    albums = (Facet(name, int(mask[held].sum()), query, "album") for name, held, query in chosen if fits(name))
    found += [album for album in albums if album.photos]

    at, towns = np.bincount(photos.place[mask], minlength=max(photos.places, default=0) + 1), Counter[str]()
    for number, place in photos.places.items():
        for name in filter(fits, filter(None, {*place} if begun else {place.town or place.region or place.country})):
            towns[name] += at[number]
    for name, _ in (+towns).most_common(MAX_OF_A_KIND):
        found.append(Facet(name, int(at[InPlace(name).places(photos)].sum()), field_query("place", name), "place"))

    years = np.bincount(photos.taken[mask] // YEAR)
    found += [
        Facet(str(year), int(years[year]), f"year:{year:04}", "year")
        for year in np.flatnonzero(years)[::-1]
        if year and fits(str(year))
    ]

    files, folders = photos.files[mask[photos.files["photo"]]], Counter[str]()
    for folder, count in zip(*np.unique(files["folder"], return_counts=True), strict=True):
        if (label := photos.folder_labels.get(folder)) and fits(label):
            folders[label] += count
    for name, _ in folders.most_common(MAX_OF_A_KIND):
        inside = np.isin(files["folder"], InFolder(name).folders(photos), kind="table")
        found.append(Facet(name, int(photos.mask(files["photo"][inside]).sum()), field_query("folder", name), "folder"))
    return found


def completions(query: str, snapshot: Snapshot) -> list[Facet]:
    """What the last words could be the start of, each with the whole query that it makes. The most used come first."""
    if len(query) > MAX_LENGTH or len(re.findall(f"[{QUOTES}]", query)) % 2:
        return []
    tags, present = snapshot.tags, snapshot.photos.present
    counts = tags.counts(present)
    for word in list(re.finditer(r"(?<![^\s(,-])[^\s(),-]", query))[-4:]:
        if not (begun := fold(query[word.start() :])):
            continue
        begun += " " * query.endswith(" ")
        fitting = {tag for key, tag in [*tags.folded_keys, *tags.aliases.items()] if f" {begun}" in f" {key}"}
        best = sorted(fitting, key=lambda tag: (-counts[tag], tags.names[tag]))[:COMPLETIONS]
        facets = [Facet(tags.names[tag], counts[tag], query_for(tag, snapshot, False)) for tag in best]
        facets += [facet for facet in other_facets(snapshot, present, begun) if facet.kind != "person"]
        if facets := sorted([one for one in facets if one.photos] or facets, key=lambda facet: -facet.photos):
            return [facet._replace(query=query[: word.start()] + facet.query) for facet in facets[:COMPLETIONS]]
    return []
