import json
import stat

import pytest

from tagwell.app import create_app
from tagwell.core.errors import QueryError
from tagwell.library.index.roots import forget
from tagwell.model import Settings

from pictures import BLUE, GREEN, RED, speckled
from processes import run
from toy_library import bag, exif_of, sidecar


def at(latitude, longitude):
    return f'exif:GPSLatitude="{latitude}" exif:GPSLongitude="{longitude}" '


@pytest.fixture
def trips(library):
    venice = exif_of(
        DateTimeOriginal="2018:06:30 23:59:59",
        Make="Apple",
        Model="iPhone 12",
        GPSLatitude=(45, 26, 2),
        GPSLongitude=(12, 20, 20),
    )
    library.add("IMG_1331.jpg", speckled(RED, size=(400, 300)), exif=venice)
    library.add("paris.jpg", speckled(GREEN, size=(64, 96)), taken="2018:07:01 00:00:00", camera="NIKON D750")
    body = bag("dc:description", "From the top", kind="Alt")
    (library.photos / "paris.xmp").write_text(sidecar(body, at(48.8584, 2.2945) + 'xmp:Rating="4"'))
    library.add("texas.jpg", speckled(BLUE, size=(300, 100)))
    takeout = {
        "photoTakenTime": {"timestamp": "1403380000"},
        "geoData": {"latitude": 33.66, "longitude": -95.55},
        "people": [{"name": "Oma"}],
    }
    (library.photos / "texas.jpg.json").write_text(json.dumps(takeout))
    library.add("scan.jpg", RED, xmp=sidecar("", 'exif:DateTimeOriginal="2018" xmp:Rating="-1"').encode())
    library.index()
    return library


def test_each_field_finds_its_photos(trips):
    expected = {
        "place:venice": "IMG_1331",
        "place:ITALY OR place:usa": "IMG_1331 texas",
        "place:paris": "paris texas",
        'place:"Paris, Texas"': "texas",
        "place:ile-de-france": "paris",
        "place:ven": "",
        "date:2018": "IMG_1331 paris scan",
        "date:2018-06": "IMG_1331",
        "date:2018-01": "",
        "date:2018-7-1": "paris",
        "date:2018-08-31..2018-06-30": "IMG_1331 paris",
        "date:..2017 OR date:2018-07..": "paris texas",
        "year:2015..": "IMG_1331 paris scan",
        "name:img_13": "IMG_1331",
        "camera:iphone": "IMG_1331",
        'camera:"nikon d 750"': "paris",
        "rating:4..5": "paris",
        "rating:0": "IMG_1331 texas",
        "rating:3+": "paris",
        "mp:0.1..": "IMG_1331",
        "mp:8..": "",
        "is:portrait": "paris",
        "is:landscape -is:panorama red": "IMG_1331 scan",
        "oma": "texas",
        "Oma's photos": "texas",
        "four stars": "paris",
        "taken with my iPhone": "IMG_1331",
    }
    assert {query: " ".join(sorted(name[:-4] for name in trips.find(query))) for query in expected} == expected


@pytest.mark.parametrize(
    "query", ["date:2018-13", "date:2018-02-30", "date:..", "date:1/2/2018", "rating:good", "mp:..", "is:round"]
)
def test_a_broken_value_says_how_to_write_one(trips, query):
    with pytest.raises(QueryError, match=r"Write|There are"):
        trips.find(query)


def test_exports_have_the_details_and_only_their_owner_can_read_them(trips, tmp_path):
    photo = json.loads(run("search", "name:paris", "--json").stdout)
    assert [photo[key] for key in ("width", "height", "rating", "caption")] == [64, 96, 4, "From the top"]
    assert photo["place"].startswith("Paris, ")
    run("export", "csv", "name:scan OR name:IMG", "-o", table := tmp_path / "tags.csv")
    rows = [row.partition(",")[2] for row in table.read_text().splitlines()[1:]]
    assert rows == ['2018-06-30 23:59:59,Red,"Venice, Veneto, Italy"', "2018,Red,"]
    assert stat.S_IMODE(table.stat().st_mode) == 0o600


def test_a_json_file_that_comes_later_is_read_without_encoding_and_people_outlast_an_export(trips):
    seen = trips.tagger.encoder.photos_seen
    (trips.photos / "scan.jpg.json").write_text((trips.photos / "texas.jpg.json").read_text())
    run("export", "xmp")
    trips.index()
    assert (sorted(trips.find("oma place:texas")), trips.tagger.encoder.photos_seen) == (
        ["scan.jpg", "texas.jpg"],
        seen,
    )
    assert trips.find("date:2018 oma") == ["scan.jpg"]


def test_forgetting_a_folder_forgets_its_places(trips):
    forget(trips, [trips.photos])
    assert not [line for line in trips.dump() if "Venice" in line]


@pytest.mark.parametrize(
    ("overrides", "status"),
    [
        ({}, 200),
        ({"public": True}, 404),
        ({"trusted_proxies": 1}, 404),
        ({"api_key": "k"}, 404),
        ({"model": "m.pth"}, 404),
    ],
)
def test_a_plain_server_finds_the_library_unless_others_may_reach_it(trips, overrides, status):
    client = create_app(Settings.read(**overrides), trips.tagger, finds_library=True).test_client()
    assert client.get("/library", headers={"X-API-Key": "k"}).status_code == status


def test_a_plain_server_makes_no_library(home, library):
    settings = Settings.read(home=home / "other")
    assert create_app(settings, library.tagger, finds_library=True).test_client().get("/library").status_code == 404
    assert not settings.library.exists()
