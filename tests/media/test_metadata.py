import json
import time

import pytest

from tagwell.media import metadata
from tagwell.media.dates import date_in_name
from tagwell.media.places import gazetteer
from tagwell.media.takeout import in_takeout, json_names

from formats import dng, png_chunk, png_with
from pictures import RED, saved, speckled
from toy_library import bag, exif_of, sidecar

NAMESPACES = """xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" xmlns:MP="http://ns.microsoft.com/photo/1.2/"
    xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" xmlns:MPRI="http://ns.microsoft.com/photo/1.2/t/RegionInfo#"
    xmlns:mwg-rs="http://www.metadataworkinggroup.com/schemas/regions/" xmlns:MicrosoftPhoto="http://ns.microsoft.com/photo/1.0/"
    xmlns:MPReg="http://ns.microsoft.com/photo/1.2/t/Region#" """


@pytest.fixture
def read(tmp_path):
    def read(body="", attributes="", kind="JPEG", **options):
        xmp = sidecar(body, NAMESPACES + attributes).encode()
        (path := tmp_path / "photo").write_bytes(saved(speckled(RED), kind, xmp=xmp, **options))
        return metadata.in_photo(path)

    return read


@pytest.fixture
def in_utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("IMG20190614153012.jpg", 20190614153012),
        ("PXL_20190614_153012123.MP.jpg", 20190614153012),
        ("WhatsApp Image 2019-06-14 at 15.30.12.jpeg", 20190614153012),
        ("Screenshot 2019-06-14 at 11.30.12 PM.png", 20190614000000),
        ("IMG-20190614-WA0001.jpg", 20190614000000),
        ("mmexport1560513600000.jpg", 20190614120000),
        ("FB_IMG_1560513600000.jpg", 20190614120000),
        ("received_1560513600000.jpg", None),
        ("1990513600000.jpg", None),
        ("20190000.jpg", None),
        ("a20190614b3.jpg", None),
    ],
)
def test_a_date_in_a_name(in_utc, name, date):
    assert date_in_name(name) == date


@pytest.mark.parametrize(
    ("exif", "created", "date"),
    [
        ({"DateTimeDigitized": "2015:03:04 05:06:07"}, "2003-08-09", 20030809000000),
        ({"DateTimeOriginal": "2015:03:04 05:06:07"}, "1975-06", 19750600000000),
        ({"DateTimeOriginal": "2015:03:04 05:06:07"}, "2003", 20030000000000),
        ({"DateTimeOriginal": "2015:03:04 05:06:07"}, "2015", 20150304050607),
        ({"DateTimeOriginal": "2015:03:04 05:06:07"}, "2014-03-04T05:06:07", 20150304050607),
        ({"DateTimeOriginal": "1970:01:01 00:00:12"}, "", None),
        ({"DateTimeOriginal": "2000:01:01 00:10:00"}, "", 20000101001000),
        ({"DateTime": "2021:03:09 11:22:33"}, "", 20210309112233),
        ({"DateTime": "2021:03:09 11:22:33", "GPSDateStamp": "2021:03:09"}, "", 20210309112233),
        ({"DateTime": "2023:01:02 11:22:33", "GPSDateStamp": "2021:03:09"}, "", 20210309000000),
    ],
)
def test_the_most_telling_date_wins(read, exif, created, date):
    assert read("", f'photoshop:DateCreated="{created}"', exif=exif_of(**exif)).date == date


@pytest.mark.parametrize("exif", [{"DateTimeOriginal": "2000:01:01 00:10:00"}, {"DateTime": "2023:01:02 11:22:33"}])
def test_a_name_beats_an_unset_clock_and_the_date_of_an_edit(read, exif):
    assert metadata.merged([read(exif=exif_of(**exif)), metadata.in_name("IMG_20190102.jpg")]).date == 20190102000000


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "TIFF"])
def test_the_size_is_upright_and_the_position_has_its_signs(read, kind):
    gps = {"GPSLatitude": (33, 51, 36), "GPSLatitudeRef": "S", "GPSLongitude": (70, 30, 0), "GPSLongitudeRef": "W"}
    about = read(kind=kind, exif=exif_of(Orientation=6, Make="Apple", Model="iPhone 12", **gps).tobytes())
    assert (about.size, about.position, about.full_camera) == ((64, 96), (-33.86, -70.5), "Apple iPhone 12")


@pytest.mark.parametrize(
    "more", [{"GPSLatitude": (0, 0, 0), "GPSLongitude": (0, 0, 0)}, {"GPSStatus": "V"}, {"GPSLatitude": (91, 0, 0)}]
)
def test_a_position_without_a_fix_is_none(read, more):
    assert read(exif=exif_of(**{"GPSLatitude": (1, 0, 0), "GPSLongitude": (1, 0, 0)} | more)).position is None


def test_stars_captions_and_a_position_in_xmp(read):
    body = bag("dc:title", "Lunch", kind="Alt") + bag("dc:description", "Oma at\nthe lake", kind="Alt")
    about = read(body, 'xmp:Rating="4.0" exif:GPSLatitude="45,26.25N" exif:GPSLongitude="12,20,6E"')
    assert (about.rating, about.title, about.caption, about.position) == (
        4,
        "Lunch",
        "Oma at the lake",
        (45.4375, 12.335),
    )


@pytest.mark.parametrize("text", ["OLYMPUS DIGITAL CAMERA   ", "SONY DSC", "DCIM\\100GOPRO", "   "])
def test_a_cameras_own_text_is_no_caption(read, text):
    assert read(exif=exif_of(ImageDescription=text)).caption is None


def test_people_come_from_each_kind_of_face_region(read):
    regions = """<mwg-rs:Regions rdf:parseType="Resource"><mwg-rs:RegionList><rdf:Bag>
        <rdf:li><rdf:Description mwg-rs:Name="Mum" mwg-rs:Type="Face"/></rdf:li>
        <rdf:li rdf:parseType="Resource"><mwg-rs:Name>Dad</mwg-rs:Name><mwg-rs:Type>Face</mwg-rs:Type></rdf:li>
        <rdf:li mwg-rs:Name="Centre" mwg-rs:Type="Focus"/></rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>
        <MP:RegionInfo rdf:parseType="Resource"><MPRI:Regions><rdf:Bag><rdf:li MPReg:PersonDisplayName="Oma"/>
        </rdf:Bag></MPRI:Regions></MP:RegionInfo>"""
    assert read(bag("Iptc4xmpExt:PersonInImage", "Opa", "mum") + regions).people == ("Opa", "mum", "Dad", "Oma")


def test_a_slash_is_a_hierarchy_only_where_windows_says_so(read):
    body = bag("dc:subject", "Places/Norway", "AC/DC") + bag(
        "MicrosoftPhoto:LastKeywordXMP", "Places/Norway", "Old/Gone"
    )
    assert read(body).keywords == ("Places", "Norway", "AC/DC")


def test_iptc_in_an_unknown_code_page_gives_way_to_xmp(tmp_path):
    records = b"".join(b"\x1c\x02\x19" + len(word).to_bytes(2) + word for word in ("Дача".encode("cp1251"), b"Plum"))
    block = b"Photoshop 3.0\08BIM\x04\x04\0\0" + len(records).to_bytes(4) + records
    jpeg = saved(speckled(RED), "JPEG", xmp=sidecar(bag("dc:subject", "Дача")).encode())
    (path := tmp_path / "a.jpg").write_bytes(jpeg[:2] + b"\xff\xed" + (len(block) + 2).to_bytes(2) + block + jpeg[2:])
    assert metadata.in_photo(path).keywords == ("Дача", "Plum")


def test_a_pngs_metadata_after_its_picture(tmp_path):
    late = png_chunk(b"eXIf", exif_of(DateTimeOriginal="2015:07:19 10:00:00").tobytes()[6:])
    late += png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + sidecar(bag("dc:subject", "Allotment")).encode())
    (path := tmp_path / "a.png").write_bytes(png_with(speckled(RED), late, at=-12))
    assert ((about := metadata.in_photo(path)).taken, about.keywords) == (20150719100000, ("Allotment",))


def test_a_raw_file_gives_its_upright_size_and_the_keywords_inside_it(tmp_path):
    sizes = []
    for orientation in (1, 6):
        (path := tmp_path / "a.dng").write_bytes(dng(orientation) + sidecar(bag("dc:subject", "Lighthouse")).encode())
        about = metadata.in_photo(path)
        assert about.keywords == ("Lighthouse",)
        sizes.append(about.size)
    assert sizes[0] == sizes[1][::-1] != sizes[1]


@pytest.mark.parametrize(
    ("photo", "name"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a-modifié.jpg", "a.jpg.json"),
        ("PXL_20230101_123456789.PORTRAIT.jpg", "PXL_20230101_123456789.PORTRAIT.jpg.supplement.json"),
    ],
)
def test_takeouts_names(photo, name):
    assert name in json_names(photo)
    assert "a.jpg.json" not in json_names("a(1).jpg")


def test_takeouts_time_is_local_to_its_position_and_other_json_says_nothing(tmp_path):
    content = {
        "photoTakenTime": {"timestamp": "1403391600"},
        "geoData": {"latitude": 0.0, "longitude": 0.0},
        "geoDataExif": {"latitude": 35.68, "longitude": 139.76},
        "description": "Picnic",
        "people": [{"name": "Oma"}],
    }
    (path := tmp_path / "a.json").write_text(json.dumps(content))
    assert in_takeout(path) == metadata.Metadata(
        20140622080000, position=(35.68, 139.76), caption="Picnic", people=("Oma",)
    )
    for text in ("[]", "{", '{"description": "x"}', '{"photoTakenTime": {"timestamp": "x"}}', "[" * 100_000):
        path.write_text(text)
        assert in_takeout(path) == metadata.Metadata()


@pytest.mark.parametrize(
    ("position", "names"),
    [
        ((48.8584, 2.2945), ("Paris", "France")),
        ((40.758, -73.9855), ("New York City", "United States")),
        ((45.434, 12.339), ("Venice", "Italy")),
        ((48.8049, 2.1204), ("Versailles", "France")),
        ((36.1126, -115.1767), ("Las Vegas", "United States")),
        ((51.5007, -0.1246), ("London", "United Kingdom")),
        ((64.5, -18.0), ("", "Iceland")),
        ((35, -40), None),
        ((89, 179.9), None),
    ],
)
def test_a_position_gives_the_town_that_a_person_would_name(position, names):
    assert ((place := gazetteer().place_at(position)) and (place.town, place.country)) == names


def test_a_city_does_not_take_in_a_town_of_another_region():
    assert gazetteer().place_at((40.745, -74.03)).region == "New Jersey"
