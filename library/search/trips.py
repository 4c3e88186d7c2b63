"""Dividing a library into trips, by the gaps between its photos' dates and by where they were taken."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from tagwell.library.search.photo_index import PhotoIndex
from tagwell.media.dates import MONTH, to_seconds

MAX_GAP_DAYS = 3
MAX_TRIP_DAYS = 45
HOME_MONTHS = 6  # a town with photos from so many months is home
MOST = 0.6  # the share of a trip's photos that must have a name for it to be the trip's


@dataclass(frozen=True, eq=False)
class Trips:
    """The time between trips counts a month as one, and photos with no date a folder."""

    trip: np.ndarray  # by the photos' numbers. It is negative for one with no date.
    is_away: np.ndarray  # by the photos' numbers: whether it is from a real trip

    @classmethod
    def of(cls, index: PhotoIndex) -> "Trips":
        trip, is_away = -index.folder, np.zeros(index.size, bool)
        photos = index.newest_first[index.taken[index.newest_first] > 0][::-1]
        if len(photos):
            days, months = to_seconds(index.taken[photos]) / 86400, index.taken[photos] // MONTH
            at_home = _at_home(index, index.place[photos], months)
            begins = np.r_[True, (np.diff(days) > MAX_GAP_DAYS) | np.diff(at_home)]
            starts, run = np.flatnonzero(begins), np.cumsum(begins) - 1
            is_away[photos] = away = ~at_home & (np.maximum.reduceat(days, starts) - days[starts] <= MAX_TRIP_DAYS)[run]
            trip[photos] = np.where(away, run + 1, len(starts) + 1 + months)
        return cls(trip, is_away)


def place_name(index: PhotoIndex, photos: np.ndarray) -> str:
    """The town, or else the region or the country, in which most of them were taken. Otherwise the two commonest."""
    known = [(index.places[number], count) for number, count in Counter(index.place[photos].tolist()).items() if number]
    for level in ("town", "region", "country"):
        names = Counter[str]()
        for place, count in known:
            names[getattr(place, level) or place.region or place.country] += count
        if not names or names.most_common(1)[0][1] >= MOST * names.total():
            return "".join(name for name, _ in names.most_common(1))
    return ", ".join(name for name, _ in names.most_common(2))


def folder_name(index: PhotoIndex, photos: np.ndarray) -> str:
    """That of the folder which holds most of them, if one does."""
    folders, counts = np.unique(index.folder[photos], return_counts=True)
    label = index.folder_labels.get(folders[counts.argmax()], "") if counts.max() >= MOST * len(photos) else ""
    return label.rpartition("/")[2]


def _at_home(index: PhotoIndex, places: np.ndarray, months: np.ndarray) -> np.ndarray:
    """Takes photos in the order of time. One with no place was taken where the last one with a place was."""
    towns, town_of = dict[object, int](), np.zeros(max(index.places, default=0) + 1, np.int64)
    for number, place in index.places.items():
        town_of[number] = towns.setdefault(place[1:], len(towns) + 1)
    town = town_of[places]
    is_home = np.bincount(np.unique(town * 10**6 + months) // 10**6) >= HOME_MONTHS
    is_home[0] = False
    last_known = np.maximum.accumulate(np.where(town > 0, np.arange(len(town)), 0))
    return is_home[town[last_known]] & (months == months[last_known])
