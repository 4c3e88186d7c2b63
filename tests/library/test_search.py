import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagwell.core.errors import QueryError
from tagwell.core.tag_names import clean, fold
from tagwell.library.search.engine import search
from tagwell.library.search.facets import completions
from tagwell.library.search.parser import spelling

from pictures import BLUE, GREEN, RED
from processes import run
from toy_library import GREY, YELLOW, bag, library_with_own_home, sidecar

ODD = ['=a "b" <c> (d), \\e', "Black and white", "Or", "-minus", "16:9", "T-shirt", "Rose", "Rosé wine"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with library_with_own_home(tmp_path_factory.mktemp("search")) as library:
        library.add("2018 Italy/red.jpg", RED, taken="2018:07:01 10:00:00")
        library.add("2018 Italy/Città/yellow.jpg", YELLOW, taken="2018:12:31 23:59:59")
        library.add("Italyish/green.jpg", GREEN, taken="2019:01:01 00:00:00")
        library.add("blue.jpg", BLUE, taken="2010:01:01 00:00:00")
        library.add("grey.jpg", GREY)
        (library.photos / "blue.xmp").write_text(sidecar(bag("dc:subject", "Crème brûlée", "Churches", "RED")))
        library.index()
        for name in ODD:
            library.answer(name, True, "grey.jpg")
        yield library


def names(library, query, **options):
    return " ".join(os.path.basename(path).removesuffix(".jpg") for path in library.find(query, **options))  # noqa: PTH119


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "blue green grey red yellow"),
        ("red green", "yellow"),
        ("RED, and Green", "yellow"),
        ("green or blue", "blue green yellow"),
        ("red -green", "blue red"),
        ("red NOT green", "blue red"),
        ("blue OR red green", "blue yellow"),
        ("(blue OR red) green", "yellow"),
        ("-(red OR green)", "grey"),
        ("--blue", "blue"),
        ("year:2018", "red yellow"),
        ("Year: 2019..2018 green", "green yellow"),
        ("-year:2018", "blue green grey"),
        ("folder:italy", "red yellow"),
        ('folder:"2018 italy/citta"', "yellow"),
        ("folder:pictures -folder:italy", "blue green grey"),
        ("folder:search0", ""),
        ("folder:201", ""),
        ("creme brulee", "blue"),
        ("“Crème Brûlée” red", "blue"),
        ("red -creme brulee", "red yellow"),
        ("church", "blue"),
        ("black and white OR blue", "blue grey"),
        ("t-shirt", "grey"),
        ("(green", "green yellow"),
        ("green OR", "green yellow"),
        ("green) -", "green yellow"),
        ('"creme brulee', "blue"),
        ("zebra crossing", ""),
    ],
)
def test_queries(library, query, expected):
    assert " ".join(sorted(names(library, query).split())) == expected


def test_orders(library):
    assert names(library, "red").startswith("blue")  # a person's word comes before the model's
    assert names(library, "", order="newest") == "green yellow red blue grey"
    assert names(library, "", order="oldest") == "blue red yellow green grey"
    assert names(library, "", order="oldest", limit=2) == "blue red"
    assert names(library, f"like:{library.search('red -green -blue')[0].id} -rose", limit=2) == "red yellow"


def test_counts_narrow_with_the_search(library):
    counts = {name: count for name, count, *_ in search(library.snapshots.current(), "year:2018").counts()}
    assert counts == {"Red": 2, "Green": 1}


@pytest.mark.parametrize(
    ("query", "message", "suggestion"),
    [
        ("blue -tag:gren", "Did you mean Green", "blue -Green"),
        ('tag:"creme brulle" red', "Did you mean Crème brûlée", '"Crème brûlée" red'),
        ("tag:zebra", "search by any words", "zebra"),
        ("year:18", "not a year", None),
        ("folder:", "Nothing follows", None),
        ("like:0", "No photo", None),
        ('"tram"', "needs a backbone with a text encoder", None),
        ("(" * 21 + "red" + ")" * 21, "20 deep", None),
        ("-" * 900 + "red", "20 deep", None),
        ("red " * 251, "1,000 characters", None),
    ],
)
def test_a_wrong_query_says_why(library, query, message, suggestion):
    with pytest.raises(QueryError, match=message) as error:
        library.find(query)
    assert next(iter(error.value.suggestions), None) == suggestion


def test_a_query_at_the_limits_works(library):
    assert names(library, "(" * 20 + "blue" + ")" * 20) == names(library, "blue " * 200) == "blue"


@pytest.mark.parametrize("name", ODD)
def test_every_tag_can_be_asked_for(library, name):
    assert search(library.snapshots.current(), f"{spelling(name)} -blue").tags == [name]


def test_completions_go_on_from_the_last_words(library):
    snapshot = library.snapshots.current()
    assert completions("red -creme b", snapshot)[0].query == 'red -"Crème brûlée"'
    assert [one.query for one in completions("(gr", snapshot)] == ["(Green"]
    assert completions('"gr', snapshot) == []


PIECES = ["red", "OR", "and", "-", "(", ")", '"', "\\", " ", " ", "year:", "2018", "tag:", "folder:", "like:", "'", ";"]
PIECES += ["in ", "june ", "without ", "last ", "year ", "31 ", "before ", "italy ", ",", "to ", "date:", "0"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_text_gives_photos_or_a_message(library, query):
    completions(query, library.snapshots.current())
    try:
        assert len(library.find(query)) <= 5
    except QueryError as error:
        assert str(error).endswith((".", "?", ":"))  # noqa: PT017


@given(st.text(max_size=20))
def test_cleaning_and_folding_a_name_again_changes_nothing(name):
    assert clean(clean(name)) == clean(name)
    assert fold(clean(name).upper().lower()) == fold(fold(clean(name).upper().lower()))


def test_the_command_takes_a_minus_for_part_of_the_query(library):
    assert run("search", "-green", "red", "-church", "--limit", "5").stdout == f"{library.photos}/2018 Italy/red.jpg\n"
    assert run("search", "gren").stderr == 'Searching for: Green (for "gren")\n'
    wrong = run("search", "tag:gren")
    assert (wrong.exit_code, wrong.stderr) == (1, 'Error: No tag is called "gren". Did you mean Green?\n')
    assert run("search", "--limt", "5").exit_code == 2
