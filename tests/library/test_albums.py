"""Albums and favourites hold exactly what the owner put there, in their order, whatever happens."""

import json
import shutil

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from photo_edits import EDITS

from tagwell.cli import main
from tagwell.library.albums.albums import editing, filling
from tagwell.library.search.engine import search
from tagwell.library.search.facets import completions
from tagwell.library.teach.learn import learn

from pictures import BLUE, RED, crop_of
from processes import run
from toy_library import ToyLibrary, library_with_own_home

BOOK = 'album:"Coffee table"'


@pytest.fixture
def book(library, monkeypatch):
    monkeypatch.setattr("tagwell.model.Tagger.from_settings", lambda *_, **__: library.tagger)
    monkeypatch.chdir(library.photos)
    for year, name in enumerate(["cat", "temple", "coffee", "flower"], 2015):
        library.add(
            f"{name}.jpg", crop_of(name, 0, 160), quality=95, taken=f"{year}:01:01 12:00:00" if year % 2 else None
        )
    library.index()
    assert run("album", "add", "Coffee table", "temple.jpg", "flower.jpg", "cat.jpg").exit_code == 0
    assert run("favourite", "temple.jpg").exit_code == 0
    return library


def test_the_commands_change_an_album_and_no_tag_learns_from_it(book):
    before = [photo.tags for photo in book.search()]
    assert book.find(BOOK) == ["temple.jpg", "flower.jpg", "cat.jpg"]
    assert (
        "It had 1 already"
        in CliRunner().invoke(main, ["album", "add", "coffee TABLE", "-"], "coffee.jpg\r\n\ntemple.jpg\n").stderr
    )
    run("album", "move", "Coffee table", "cat.jpg", "coffee.jpg", "--before", "flower.jpg")
    run("album", "remove", "Coffee table", "temple.jpg")
    assert book.find(BOOK) == ["cat.jpg", "coffee.jpg", "flower.jpg"]
    assert book.find(BOOK, order="newest")[0] == "coffee.jpg"
    run("album", "add", "All", ".")
    run("album", "rename", "Coffee table", "Book")
    assert run("album", "list").stdout.split() == ["Album", "Photos", "All", "4", "Book", "3"]
    assert (learn(book.snapshots), [photo.tags for photo in book.search()]) == ([], before)
    photo = json.loads(run("search", "is:favourite", "--json").stdout)
    assert (photo["favourite"], photo["albums"]) == (True, ["All"])
    run("album", "delete", "all")
    run("favourite", "--remove", "temple.jpg")
    assert (book.find("is:favourite"), len(book.find())) == ([], 4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["album", "add", "New", "cat.jpg", "nowhere.jpg"], "nowhere.jpg does not exist"),
        (["album", "add", "New", __file__], "Index its folder first"),
        (["album", "add", " \t", "cat.jpg"], "needs a name"),
        (["album", "add", "x" * 101, "cat.jpg"], "100 characters"),
        (["album", "remove", "Cofee table", "cat.jpg"], 'Did you mean "Coffee table"'),
        (["album", "move", "Coffee table", "coffee.jpg"], "not in the album"),
        (["album", "delete", "Other"], "No album is called"),
        (["search", "album:cofee"], 'Did you mean "Coffee table"'),
    ],
)
def test_a_wrong_command_says_why_and_changes_nothing(book, arguments, message):
    before, result = book.dump(), run(*arguments)
    assert (result.exit_code, message in result.stderr, book.dump()) == (1, True, before)


def test_an_album_is_found_as_people_type_it_and_never_takes_a_tags_word(book):
    book.add("red.jpg", RED)
    book.index()
    for name in ("Red", 'Été "à" la mer, (2)'):
        run("album", "add", name, "flower.jpg")
    for query in ("coffee table", "album:Coffee table", "photos in Coffee Table", "ALBUM: coffee table -year:1900"):
        assert book.find(query) == ["temple.jpg", "flower.jpg", "cat.jpg"]
    for query in ("favourites", "my favorite photos", "is:favorite", "coffee table favourites"):
        assert book.find(query) == ["temple.jpg"]
    assert book.find('album:Été "à" la mer, (2)') == book.find("album:red") == ["flower.jpg"]
    assert "For the album, search for: album:Red" in run("search", "red").stderr
    run("export", "album", "red", "-o", book.photos.parent / "out")
    assert [path.name for path in (book.photos.parent / "out").iterdir()] == ["001 flower.jpg"]
    snapshot = book.snapshots.current()
    assert "red.jpg" in book.find("red")
    assert {"label": "Album: Red", "query": "album:Red"} in search(snapshot, "red").interpretation[0].alternatives
    assert [one.query for one in completions("coffee t", snapshot)] == [BOOK]
    for facet in (facet for facet in search(snapshot, "").facets() if facet.kind == "album"):
        assert len(book.find(facet.query)) == facet.photos


def test_they_survive_a_move_an_edit_a_deletion_an_old_library_file_and_a_rebuild(book, tmp_path):
    book.close()
    old = book.path.read_bytes()
    run("album", "move", "Coffee table", "temple.jpg")
    run("album", "add", "Dropped", "cat.jpg")
    run("album", "delete", "Dropped")
    (book.photos / "flower.jpg").rename(book.photos / "rose.jpg")
    EDITS["5% brighter"](book.photos / "temple.jpg")
    shutil.move("cat.jpg", tmp_path)
    book.index()
    assert book.find(BOOK) == ["rose.jpg", "temple.jpg"]
    run("index", "--forget")
    shutil.move(tmp_path / "cat.jpg", book.photos)
    book.close()
    book.path.write_bytes(old)
    with ToyLibrary(book.photos) as library:
        for step in (library.index, library.rebuild):
            step()
            assert library.find(BOOK) == ["rose.jpg", "cat.jpg", "temple.jpg"]
            assert library.find("is:favourite") == ["temple.jpg"]
            assert run("album", "list").stdout.split() == ["Album", "Photos", "Coffee", "table", "3"]


def test_editing_a_copy_adds_nothing_to_an_album(book):
    shutil.copy("temple.jpg", "copy.jpg")
    book.index()
    EDITS["5% brighter"](book.photos / "copy.jpg")
    book.index()
    assert (book.find(BOOK), book.find("is:favourite")) == (["temple.jpg", "flower.jpg", "cat.jpg"], ["temple.jpg"])


def test_an_export_is_numbered_follows_a_new_order_and_names_what_is_missing(book):
    def export():
        result = run("export", "album", "album:Coffee table", "-o", "book")
        book.index()  # the folder is inside the library
        return result, sorted(path.name for path in (book.photos / "book").iterdir())

    assert export()[1] == ["001 temple.jpg", "002 flower.jpg", "003 cat.jpg"]
    run("album", "move", "Coffee table", "cat.jpg", "--before", "temple.jpg")
    run("album", "remove", "Coffee table", "flower.jpg")
    result, names = export()
    assert names == ["001 cat.jpg", "002 flower.jpg", "002 temple.jpg"]
    assert "not in the album: 002 flower.jpg" in result.stderr
    shutil.rmtree("book")
    (book.photos / "cat.jpg").unlink()
    book.index()
    result, names = export()
    assert (result.exit_code, "cat.jpg: it is in the album" in result.stderr, names) == (1, True, ["001 temple.jpg"])
    run("album", "remove", "Coffee table", "cat.jpg")
    assert export()[0].exit_code == 0


@pytest.fixture(scope="module")
def eight(tmp_path_factory):
    with library_with_own_home(tmp_path_factory.mktemp("eight")) as library:
        for number in range(8):
            library.add(f"{number}.jpg", BLUE)
        library.index()
        yield library


def order_of(library):
    return [photo.id for photo in library.search("album:Book")]


photos = st.lists(st.integers(0, 7), max_size=4)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["add", "remove", "move"]), photos, st.integers(0, 8)), max_size=8))
def test_an_album_behaves_as_a_list_and_each_change_can_be_undone(eight, steps):
    ids, expected = [photo.id for photo in eight.search()], []
    with filling(eight, "Book") as edit:
        edit.remove(ids)
    for kind, some, place in steps:
        before, chosen = expected, list(dict.fromkeys(ids[number] for number in some))
        inside, others = [key for key in before if key in chosen], [key for key in before if key not in chosen]
        arguments, expected = {
            "add": ([chosen], before + [key for key in chosen if key not in before]),
            "remove": ([chosen], others),
            "move": ([inside, next(iter(others[place:]), None)], others[:place] + inside + others[place:]),
        }[kind]
        for is_undone in (True, False):
            with editing(eight, edit.album) as edit:
                getattr(edit, kind)(*arguments)
                undo = edit.undo()
            assert order_of(eight) == expected
            if is_undone:
                with editing(eight, edit.album) as edit:
                    edit.restore(undo)
                assert order_of(eight) == before


def test_a_move_writes_one_row_and_the_order_holds_when_the_gaps_run_out(eight):
    ids, rows = [photo.id for photo in eight.search()], []
    with filling(eight, "Book") as edit:
        edit.remove(ids)
        edit.add(ids)
    for _ in range(70):
        with editing(eight, edit.album) as edit:
            edit.move([ids[-1]], ids[1])
            rows.append(len(edit.undo()))
        ids.insert(1, ids.pop())
        assert order_of(eight) == ids
    assert 60 < rows.count(1) < 70


def test_copies_inside_the_library_do_not_take_the_originals_place(book):
    (book.photos / "trip").mkdir()
    (book.photos / "temple.jpg").rename(book.photos / "trip/temple.jpg")
    for folder in ("a book", "another", "another"):
        book.index()
        assert run("export", "album", "Coffee table", "-o", folder).exit_code == 0
    assert book.find(BOOK) == ["trip/temple.jpg", "flower.jpg", "cat.jpg"]
    assert sorted(path.name for path in (book.photos / "another").iterdir())[0] == "001 temple.jpg"


def test_a_slip_in_an_albums_name_exports_nothing(book):
    result = run("export", "album", "Cofee table", "-o", "book")
    assert (result.exit_code, 'Did you mean "Coffee table"?' in result.stderr) == (1, True)
