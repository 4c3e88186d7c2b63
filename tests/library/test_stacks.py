"""Stacks, headings and picks. The colour tagger finds all real photos alike, so here their pixels decide."""

import io

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from tagwell.core.errors import RefusalError
from tagwell.library.albums.albums import editing, filling, set_favourites
from tagwell.library.albums.pick import pick, swap
from tagwell.library.db.photos import thumbnail_of
from tagwell.library.index import stacks
from tagwell.library.index.neighbours import near_pairs, simhash
from tagwell.library.search.engine import search
from tagwell.library.search.grid import grid_of
from tagwell.library.search.photos import describe

from pictures import BLUE, REAL, RED, speckled, text_page, versions_of
from processes import run
from toy_library import exif_of

PARIS, VENICE, HAMBURG = (48.86, 2.35), (45.434, 12.339), (53.55, 9.99)


def at(position):
    latitude, longitude = ((degrees, 0, 0) for degrees in position)
    return exif_of(GPSLatitude=latitude, GPSLatitudeRef="N", GPSLongitude=longitude, GPSLongitudeRef="E")


def add_versions(library, *names):
    for name in names:
        for kind, picture in versions_of(name).items():
            library.add(f"{name} {kind}.jpg", picture, quality=92)
    library.index()


def names_of(library, numbers):
    return [photo.file.path.stem for photo in describe(library.snapshots.current(), numbers)]


def test_versions_of_a_picture_are_one_tile_with_a_good_one_on_top_and_no_search_hides_the_rest(library):
    add_versions(library, *REAL)
    assert {top.split()[1] for top in library.stacks()} <= {"original.jpg", "burst.jpg"}
    assert [{name.split()[0] for name in stack} for stack in library.stacks().values()] == [
        {name} for name in sorted(REAL)
    ]
    assert len(run("search").stdout.splitlines()) == len(run("export", "json").stdout.splitlines()) == 30


def test_an_edit_joins_its_stack_in_a_later_run_and_only_new_photos_are_compared(library, monkeypatch):
    add_versions(library, "cat", "temple")
    cat, compared, compare = versions_of("cat")["original"], [], stacks._Comparer.belong_together
    monkeypatch.setattr(stacks._Comparer, "belong_together", lambda *pair: compared.append(pair[1:]) or compare(*pair))
    library.index()
    edits = [
        ImageOps.mirror(cat),
        cat.convert("L"),
        ImageEnhance.Contrast(cat).enhance(1.5),
        cat.rotate(90, expand=True),
    ]
    for number, edit in enumerate(edits):
        library.add(f"edits/{number}.jpg", edit)
    library.index()
    assert sorted(map(len, library.stacks().values())) == [5, 9]
    assert min(map(max, compared)) >= 10


def test_the_top_is_among_the_matches_and_a_favourite_wins(library):
    add_versions(library, "cat")
    assert list(library.stacks("name:dark OR name:blurred OR name:burst")) == ["cat burst.jpg"]
    set_favourites(library, [photo.id for photo in library.search("name:small OR name:dark")])
    assert next(iter(library.stacks())) in ("cat small.jpg", "cat dark.jpg")
    assert len(library.stacks("favourites")) == 2


def test_the_same_view_on_another_day_is_another_picture_unless_it_is_a_resized_copy(library):
    versions = versions_of("temple")
    library.add("monday.jpg", versions["original"], taken="2018:07:02 09:00:00")
    library.add("monday again.jpg", versions["burst"], taken="2018:07:02 09:00:02")
    library.add("friday.jpg", versions["dark"], taken="2018:07:06 21:00:00")
    library.index()
    assert sorted(map(len, library.stacks().values())) == [1, 2]
    (library.photos / "friday.jpg").unlink()
    library.add("signal-2018-08-01-101010.jpg", versions["original"].reduce(2))
    library.index()
    assert list(map(len, library.stacks().values())) == [3]


def test_pages_that_look_alike_are_not_stacked_but_a_resized_one_is(library):
    for number in range(4):
        library.add(f"page {number}.png", text_page(number))
        library.add(f"line {number}.png", text_page(0, changed_line=number).resize((800 + number, 1035)))
    library.add("small.jpg", text_page(2).resize((425, 550), Image.Resampling.LANCZOS), quality=90)
    library.index()
    assert [stack for stack in library.stacks().values() if stack[1:]] == [["page 2.png", "small.jpg"]]


def test_near_pairs_are_found_among_many():
    random = np.random.default_rng(0)
    vectors = random.standard_normal((10_000, 64))
    signatures = simhash(np.vstack([vectors, vectors[:200] + 0.3 * random.standard_normal((200, 64))]))
    pairs = near_pairs(signatures, np.arange(10_200) >= 10_000, 0.8)
    assert 198 <= np.sum(pairs[:, 0] - 10_000 == pairs[:, 1]) <= len(pairs) <= 210


def test_best_means_a_good_match_and_a_good_photo(library):
    add_versions(library, "coffee")
    library.answer("Cup", True, *(path.name for path in library.photos.iterdir()))
    assert set(library.find("cup", order="best")[:2]) == {"coffee original.jpg", "coffee burst.jpg"}
    library.add("weak match.jpg", speckled((170, 20, 20), size=(640, 480)))
    library.add("good match.jpg", speckled((235, 20, 20), size=(600, 450)))
    library.add("tiny.jpg", speckled((240, 20, 20), size=(128, 99)))
    library.index()
    found = library.find("red")
    assert found[0] == "good match.jpg"
    assert {"weak match.jpg", "tiny.jpg"} <= {*found}


def test_a_thumbnail_full_of_detail_is_not_damaged(library):
    grass = Image.fromarray(np.random.default_rng(0).integers(0, 256, (264, 352), np.uint8))
    library.add("grass.png", grass)
    library.index()
    with library.reading() as database:
        thumbnail = Image.open(io.BytesIO(thumbnail_of(database, library.search()[0].id))).convert("L")
    assert np.abs(np.asarray(thumbnail, int) - grass).mean() < 10


def test_pick_gives_one_good_version_of_each_scene(library):
    add_versions(library, *REAL)
    picked = run("pick", "-n", 10, "--album", "Book")
    names = [line.rpartition("/")[2].removesuffix(".jpg").split() for line in picked.stdout.splitlines()]
    assert sorted(name for name, _ in names) == sorted(REAL)
    assert {kind for _, kind in names} <= {"original", "burst"}
    assert "only 6 different pictures" in picked.stderr
    assert run("search", "album:book").stdout == picked.stdout
    run("album", "remove", "Book", picked.stdout.splitlines()[0])
    library.add("new.jpg", RED)
    library.index()
    assert run("pick", "-n", 3, "--album", "book").stdout == f"{library.photos / 'new.jpg'}\n"
    assert "1,000 photos at most" in run("pick", "-n", 1001).stderr
    assert (run("pick", "year:1900", "--album", "None").stdout, "None" in run("album", "list").stdout) == ("", False)


@pytest.fixture
def trips(library):
    """The photos from Paris are many and the largest."""
    for number in range(24):
        library.add(
            f"paris {number}.jpg",
            speckled(RED, number, (108, 81)),
            f"2018:07:{10 + number // 12} {number % 12 + 8}:00:00",
            exif=at(PARIS),
        )
    for number in range(5):
        library.add(f"venice {number}.jpg", RED, f"2019:05:0{1 + number} 12:00:00", exif=at(VENICE))
    for month in range(1, 9):  # the one in May is from the day after the trip
        library.add(f"home {month}.jpg", BLUE, f"2019:0{month}:06 12:00:00", exif=at(HAMBURG))
    library.add("undated.jpg", BLUE)
    library.index()
    return library


def test_the_grid_has_headings_by_date_and_place_and_lists_the_trips_away_from_home(trips):
    grid = grid_of(search(trips.snapshots.current(), ""))
    assert [(one.start, (one.first or "")[:10], (one.last or "")[:10], one.name) for one in grid.sections] == [
        (0, "2019-05-06", "2019-08-06", "Hamburg"),
        (4, "2019-05-01", "2019-05-05", "Venice"),
        (9, "2019-01-06", "2019-04-06", "Hamburg"),
        (13, "2018-07-11", "2018-07-11", "Paris"),
        (25, "2018-07-10", "2018-07-10", "Paris"),
        (37, "", "", ""),
    ]
    assert [(one.start, one.end, one.name) for one in grid.trips] == [(4, 9, "Venice"), (13, 37, "Paris")]
    assert (grid.shapes[0], grid.shapes[13]) == (150, 133)
    assert grid_of(search(trips.snapshots.current(), "", "best")).sections == []


def test_picks_are_spread_over_trips_and_come_in_the_order_of_their_dates(trips):
    picked = names_of(trips, pick(search(trips.snapshots.current(), "red"), 6))
    assert [name.split()[0] for name in picked] in (["paris"] * 4 + ["venice"] * 2, ["paris"] * 5 + ["venice"])


def test_months_at_home_do_not_crowd_out_the_trips(trips):
    for month in range(24):
        for day in (5, 6):
            trips.add(
                f"home {month} {day}.jpg",
                RED,
                f"{2020 + month // 12}:{month % 12 + 1:02}:0{day} 12:00:00",
                exif=at(HAMBURG),
            )
    trips.index()
    picked = [name.split()[0] for name in names_of(trips, pick(search(trips.snapshots.current(), "red"), 12))]
    assert (picked.count("paris") >= 3, picked.count("venice") >= 1, 3 <= picked.count("home") <= 7) == (True,) * 3


def test_a_swap_keeps_the_place_never_offers_a_photo_twice_and_can_be_undone(trips):
    query = "red things"  # the album is named after its search, which the colour tagger finds by these names
    for number in range(4):
        trips.add(f"red things {number}.jpg", RED)
    trips.index()
    result = search(trips.snapshots.current(), query)
    with filling(trips, "Red things") as edit:
        edit.add([photo.id for photo in describe(result.snapshot, pick(result, 2))], query)
    first, second = seen = [photo.id for photo in trips.search('album:"Red things"')]
    for _ in range(2):
        new, undo = swap(trips.snapshots.current(), edit.album, seen[-1] if seen[2:] else first)
        assert new not in seen
        assert [photo.id for photo in trips.search('album:"Red things"')] == [new, second]
        seen.append(new)
    with pytest.raises(RefusalError, match="no other photo"):
        swap(trips.snapshots.current(), edit.album, new)
    with editing(trips, edit.album) as edit:
        edit.restore(undo)
    assert [photo.id for photo in trips.search('album:"Red things"')] == [seen[2], second]
