"""Plain words, under the tagger that knows three colours and has no text encoder."""

import shutil

import pytest
from PIL import Image, ImageFilter

from tagwell.library.db import embeddings, features
from tagwell.library.index.roots import forget
from tagwell.library.search.engine import search
from tagwell.library.search.facets import completions
from tagwell.library.search.names import Names

from pictures import BLUE, GREEN, REAL, RED
from toy_library import GREY, bag, library_with_own_home, sidecar

VENICE, ROME, ISTANBUL = (45.434, 12.339), (41.8902, 12.4922), (41.0086, 28.9802)


def people(*names):
    field = 'xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"'
    return bag("ext:PersonInImage", *names).replace(">", f" {field}>", 1)


@pytest.fixture(scope="module")
def trips(tmp_path_factory):
    with library_with_own_home(tmp_path_factory.mktemp("sentences")) as library:
        for name, colour, day, position, body in [
            ("2018/canal", RED, "2018:06:12", VENICE, bag("dc:description", "We got engaged", kind="Alt")),
            ("2018/lagoon", BLUE, "2018:07:14", VENICE, ""),
            ("Lake District/IMG_1331", GREEN, "2015:05:03", None, bag("dc:subject", "May")),
            ("2019/forum", RED, "2019:06:01", ROME, people("Tom Brown", "Anna Brown")),
            ("2019/bazaar", GREEN, "2019:05:20", ISTANBUL, ""),
            ("2020/dinner", GREY, "2020:12:25", None, bag("dc:description", "Blue cheese", kind="Alt")),
            ("Holidays/Anna's boat/grandpa_rowing", GREY, "2001:01:09", None, people("Tom Brown")),
        ]:
            path = library.add(f"{name}.jpg", colour, taken=f"{day} 12:00:00")
            where = 'exif:GPSLatitude="{}" exif:GPSLongitude="{}"'.format(*position) if position else ""
            path.with_suffix(".xmp").write_text(sidecar(body, where))
        library.index()
        library.answer("Turkey", True, "2020/dinner.jpg")
        yield library


def found(library, query):
    return " ".join(sorted(photo.file.path.stem for photo in library.search(query)))


def read(library, query):
    return search(library.snapshots.current(), query).interpretation


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("venice", "canal lagoon"),
        ("Venice in June 2018", "canal"),
        ("show me photos of our trip to Italy", "canal forum lagoon"),
        ("italy without red", "lagoon"),
        ("italy, no red", "lagoon"),
        ("red not in rome", "canal"),
        ("reds that aren't in Rome", "canal"),
        ("red that isn\N{RIGHT SINGLE QUOTATION MARK}t from rome", "canal"),
        ("photos from italy that dont have red in them", "lagoon"),
        ("italy photos that do not contain blue", "canal forum"),
        ("italy other than red", "lagoon"),
        ("2019 apart from rome", "bazaar"),
        ("2019, everything but green", "forum"),
        ("2019, anything except green", "forum"),
        ("red outside of Rome", "canal"),
        ("2019, neither red nor blue", "bazaar"),
        ("2019 without blue and green", "forum"),
        ("2019 not red and green", "bazaar"),
        ("no red, green or blue", "dinner grandpa_rowing"),
        ("2019 without blue, red and green", ""),
        ("italy without green, red", "canal forum"),
        ("not red or green", "dinner grandpa_rowing lagoon"),
        ("NOT red OR green", "IMG_1331 bazaar dinner grandpa_rowing lagoon"),
        ("blue, green, or red in 2019", "bazaar forum"),
        ("italy no other red", "lagoon"),
        ("italy without too many reds", "lagoon"),
        ("anywhere but italy", "IMG_1331 bazaar dinner grandpa_rowing"),
        ("any red but rome", "canal"),
        ("all red but only in rome", "forum"),
        ("red, any year but 2018", "forum"),
        ("italy, rome not included", "canal lagoon"),
        ("italy, hide the reds", "lagoon"),
        ("italy with the exception of rome", "canal lagoon"),
        ("red-free italy", "lagoon"),
        ("non-red italy", "lagoon"),
        ("not just rome", "forum"),
        ("italy -- red", "canal forum"),
        ("italy but not the red ones", "lagoon"),
        ("best of rome", "forum"),
        ("no location", "IMG_1331 dinner grandpa_rowing"),
        ("no date", ""),
        ("2020 or later", "dinner"),
        ("no later than 2015", "IMG_1331 grandpa_rowing"),
        ("June '18", "canal"),
        ("Venice - June 2018", "canal"),
        ("2018 - 2019", "bazaar canal forum lagoon"),
        ("venice -red", "lagoon"),
        ("June 10 to 12, 2018", "canal"),
        ("10-12 june", "canal"),
        ("videos", ""),
        ("photos and videos of rome", "forum"),
        ("june", "canal forum"),
        ("summer 2018", "canal lagoon"),
        ("14 July 2018", "lagoon"),
        ("christmas 2020", "dinner"),
        ("before 2016", "IMG_1331 grandpa_rowing"),
        ("2018 and 2020", "canal dinner lagoon"),
        ("venice and rome", "canal forum lagoon"),
        ("red or blue in venice", "canal lagoon"),
        ("green from 2019", "bazaar"),
        ("lake district", "IMG_1331"),
        ("IMG_1331", "IMG_1331"),
        ("img 1331", "IMG_1331"),
        ("engaged", "canal"),
        ("vencie", "canal lagoon"),
        ("turkey", "dinner"),
        ("in Turkey", "bazaar"),
        ("in May", "IMG_1331 bazaar"),
        ("red in Tokyo", ""),
        ("venezia or roma", "canal forum lagoon"),
        ("europe", "canal forum lagoon"),
        ("tom", "forum grandpa_rowing"),
        ("Anna and Tom", "forum"),
        ("italy without tom", "canal lagoon"),
        ("Brown", "forum grandpa_rowing"),
        ("brown", ""),
        ("annas boat", "grandpa_rowing"),
        ("holidays", "grandpa_rowing"),
        ("our holidays in Rome", "forum"),
        ("grandpa", "grandpa_rowing"),
        ("can you find the best photos of Rome", "forum"),
        ("blue", "lagoon"),
        ("blue 2020", "dinner"),
        ("tag:blue 2020", ""),
        ("caption:blue", "dinner"),
    ],
)
def test_words_find_what_a_person_expects(trips, query, expected):
    assert found(trips, query) == expected


def test_each_part_is_shown_and_can_be_taken_out(trips):
    parts = read(trips, "Venice in June 2018 without green")
    assert [(part.label, part.without) for part in parts] == [
        ("Place: Venice", "in June 2018 without green"),
        ("June 2018", "Venice without green"),
        ("without Green", "Venice in June 2018"),
    ]


@pytest.mark.parametrize(
    ("query", "labels"),
    [
        ("a small, brown dog on a sofa", ['looks like "small, brown dog on a sofa"']),
        ("a photo of a man taking a photo in Rome", ['looks like "man taking a photo"', "Place: Rome"]),
        ("a small gren dog on a trip", ['looks like "small Green dog"']),
        ("a small dog, Red", ['looks like "small dog"', "Red"]),
        ("red, a small dog", ["Red", 'looks like "small dog"']),
        ("a dog not lying on a red", ['looks like "dog"', 'without looks like "lying on a red"']),
        ("no pale green in rome", ['without looks like "pale green"', "Place: Rome"]),
        ("no crowds on the green", ['without looks like "crowds"', "Green"]),
        ("a no parking sign", ['looks like "no parking sign"']),
        ("an all but empty beach", ['looks like "empty beach"']),
        ("kids playing hide and seek", ['looks like "kids playing hide and seek"']),
        ("gluten-free cake", ['looks like "gluten-free cake"']),
    ],
)
def test_a_sentence_stays_whole(trips, query, labels):
    assert [part.label for part in read(trips, query)] == labels


def test_the_other_reading_and_a_correction_are_offered(trips):
    for query, other in [("turkey", "bazaar"), ("in turkey", "dinner"), ("blue", "dinner")]:
        assert found(trips, read(trips, query)[0].alternatives[0]["query"]) == other
    assert [(part.label, part.corrected) for part in read(trips, "vencie")] == [("Place: Venice", "vencie")]


@pytest.mark.parametrize("query", ["", "italy", "red or green", "2019 without blue"])
def test_every_count_is_what_its_link_opens(trips, query):
    result = search(trips.snapshots.current(), query)
    assert {facet.kind for facet in result.facets()} == {"person", "place", "year", "folder"}
    for facet in [*result.counts(), *result.facets()]:
        assert len(trips.find(f"({query}) {facet.query}")) == facet.photos, facet


def test_completion_has_places_years_and_folders(trips):
    offered = [completions(query, trips.snapshots.current())[0] for query in ("red in ven", "202", "lake d")]
    assert [(one.kind, found(trips, one.query)) for one in offered] == [
        ("place", "canal"),
        ("year", "dinner"),
        ("folder", "IMG_1331"),
    ]


def test_the_second_reading_keeps_out_what_the_owner_rejected(library):
    library.add("Blue/a.jpg", RED)
    library.add("Blue/b.jpg", GREEN)
    library.index()
    library.answer("Blue", False, "Blue/a.jpg")
    assert library.find("blue") == ["Blue/b.jpg"]


def test_stored_embeddings_rank_as_the_features_do_and_go_with_their_folder(library, monkeypatch):
    for module in (embeddings, features):
        monkeypatch.setattr(module, "BLOCK", 2)
    for number, colour in enumerate([RED, GREEN, BLUE, GREY, RED]):
        library.add(f"{number}.jpg", colour)
    library.index()
    assert sum(line.startswith('INSERT INTO "embeddings"') for line in library.dump()) == 2
    ranked = library.find(f"like:{library.search('name:4')[0].id}")
    assert (ranked[:2], len(ranked)) == (["4.jpg", "0.jpg"], 5)
    forget(library, [library.photos])
    assert not any(line.startswith('INSERT INTO "embeddings"') for line in library.dump())


def test_a_list_of_tags_offers_any_of_them(trips):
    *first, last = read(trips, "red, green and blue")
    assert (found(trips, "red, green and blue"), last.alternatives[-1]["label"]) == ("", "any of these")
    assert found(trips, last.alternatives[-1]["query"]) == "IMG_1331 bazaar canal forum lagoon"
    assert not any(one["label"] == "any of these" for part in first for one in part.alternatives)


def test_nobody_means_without_people_and_a_name_of_the_owner_stays_one(library):
    for name, colour in {"a": RED, "b": GREEN, "Other than/c": BLUE}.items():
        library.add(f"{name}.jpg", colour)
    library.index()
    library.answer("People", True, "a.jpg")
    for query in ["photos with nobody in them", "no one in it", "pics that don't have anyone", "without anybody else"]:
        assert found(library, query) == "b c", query
    assert found(library, "other than") == "c"


def test_blurry_photos_and_duplicates_are_found_by_what_was_measured(library):
    sharp = Image.open(REAL["cat"]).convert("RGB")
    library.add("sharp.jpg", sharp)
    library.add("soft.jpg", Image.open(REAL["coffee"]).convert("RGB").filter(ImageFilter.GaussianBlur(5)))
    shutil.copy(library.photos / "sharp.jpg", library.photos / "sharp (1).jpg")
    library.index()
    assert {found(library, query) for query in ["blurry photos", "out of focus", "is:blurry"]} == {"soft"}
    assert {found(library, query) for query in ["duplicates", "is:duplicate", "non-blurry"]} == {"sharp"}
    assert found(library, "no duplicates") == "sharp soft"
    assert [part.kind for part in read(library, "a blurred background")] == ["description"]


def test_a_run_of_verbs_of_hiding_looks_each_word_up_only_a_few_times(trips, monkeypatch):
    lookups, longest = [], Names.longest
    monkeypatch.setattr(Names, "longest", lambda *arguments: lookups.append(1) or longest(*arguments))
    read(trips, "hide " * 100)
    assert len(lookups) <= 2 * 2 * 100  # two readings, of the word and of what follows it
