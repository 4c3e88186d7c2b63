"""A whole result as the page lays it out: a tile for each stack, headings by date and place, and its trips."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tagwell.library.search.engine import SearchResult
from tagwell.library.search.photo_index import PhotoIndex
from tagwell.library.search.trips import folder_name, place_name
from tagwell.media.dates import DAY, MONTH, YEAR, Precision, precision_of, to_iso

FULL_SECTION = 10  # tiles. Days that have fewer share a heading, or a search would give a row to each photo.
MIN_TRIP = 4
USUAL_SHAPE = 133


@dataclass(frozen=True)
class Span:
    """Tiles that follow each other."""

    start: int
    end: int
    first: str | None  # the earliest date, in ISO 8601
    last: str | None
    precision: Precision | None
    name: str  # their place


@dataclass(frozen=True)
class Grid:
    numbers: list[int]  # of each tile's photo
    shapes: list[int]  # its width, in hundredths of its height
    stacks: dict[int, dict[str, list[int]]]  # the `numbers` and `shapes` of the other photos in a tile's stack
    sections: list[Span]  # where the result is in the order of dates
    trips: list[Span]


def grid_of(result: SearchResult) -> Grid:
    """What the owner has chosen is never stacked."""
    index, numbers = result.snapshot.photos, result.numbers
    tops = numbers if result.is_chosen else result.tops
    shapes = np.where(index.height, 100 * index.width // np.maximum(index.height, 1), USUAL_SHAPE)
    stacks = defaultdict[int, dict[str, list[int]]](lambda: {"numbers": [], "shapes": []})
    for top, photo, shape in np.column_stack([tops, numbers, shapes[numbers]])[tops != numbers].tolist():
        stacks[top]["numbers"].append(photo)
        stacks[top]["shapes"].append(shape)

    # A stack lies where its best match does, or else by the date of its top, if that has one.
    is_by_date = result.order in ("newest", "oldest")
    rows = np.flatnonzero((tops == numbers) | (index.taken[tops] == 0) | (not is_by_date))
    rows = np.sort(rows[np.unique(tops[rows], return_index=True)[1]])
    dated, tiles = numbers[rows], tops[rows]
    sections, trips = _spans(result, dated) if is_by_date and len(dated) else ([], [])
    return Grid(tiles.tolist(), shapes[tiles].tolist(), dict(stacks), sections, trips)


def _spans(result: SearchResult, photos: np.ndarray) -> tuple[list[Span], list[Span]]:
    index, trip = result.snapshot.photos, result.snapshot.trips.trip[photos]
    runs = _runs(np.flatnonzero(np.r_[True, trip[1:] != trip[:-1]]).tolist(), len(photos))
    away = [
        run for run in runs if run.stop - run.start >= MIN_TRIP and result.snapshot.trips.is_away[photos[run.start]]
    ]
    trips = [
        _span(index, photos, run, place_name(index, photos[run]) or folder_name(index, photos[run])) for run in away
    ]
    starts = list(_section_starts(index.taken[photos], {end for run in away for end in (run.start, run.stop)}))
    sections = [_span(index, photos, run, place_name(index, photos[run])) for run in _runs(starts, len(photos))]
    return sections, [one for one in trips if one.name]


def _section_starts(taken: np.ndarray, trip_ends: set[int]) -> Iterator[int]:
    days = _runs(np.flatnonzero(np.diff(taken // DAY, prepend=-1)).tolist(), len(taken))
    start, kind = 0, None
    for day in days:
        date = int(taken[day.start]) // DAY * DAY
        before, kind = kind, (date // YEAR, precision_of(date))
        is_new_month = date // MONTH != taken[start] // MONTH and day.start - start >= MIN_TRIP
        is_full = max(day.start - start, day.stop - day.start) >= FULL_SECTION
        if kind != before or day.start in trip_ends or is_new_month or is_full:
            yield (start := day.start)


def _runs(starts: list[int], end: int) -> list[slice]:
    return list(map(slice, starts, [*starts[1:], end]))


def _span(index: PhotoIndex, photos: np.ndarray, run: slice, name: str) -> Span:
    first, last = sorted(int(index.taken[photos[row]]) // DAY * DAY for row in (run.start, run.stop - 1))
    if not first:
        return Span(run.start, run.stop, None, None, None, name)
    return Span(run.start, run.stop, to_iso(first), to_iso(last), precision_of(first), name)
