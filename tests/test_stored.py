"""What earlier versions stored opens, whole, in this one."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tagwell.model import Tagger
from tagwell.model.runtime.onnx_encoder import OnnxEncoder

from processes import ROOT, run

STORED = ROOT / "tests" / "stored"
LIBRARIES = ["library-1", "library-2", "library-3", "library-4"]
LIBRARY = {
    "rocket": ("2020", {"Crème": 0.8552, "Warm": 0.3155}, []),
    "coffee": ("2019", {"Crème": 1, "Warm": 1}, []),
    "chelsea": ("2018", {"Crème": 0.6815}, ["Warm"]),
}


def test_checkpoint_1():
    tagger = Tagger.load(STORED / "checkpoint-1.pth")
    scores = {tag.name: tag.score for tag in tagger.tag(STORED / "photos" / "chelsea.png")}
    assert scores == pytest.approx({"Crème": 0.548, "Warm": 0.1634}, abs=0.002)
    assert tagger.head.descriptions == ("", "a pale colour")


def test_checkpoint_2():
    tagger = Tagger.load(STORED / "checkpoint-2.pth")
    scores = {tag.name: tag.score for tag in tagger.tag(STORED / "photos" / "chelsea.png")}
    assert scores == pytest.approx({"Crème": 0.548, "Warm": 0.548}, abs=0.002)
    assert tagger.head.taxonomy.aliases == {"Crème": ("cream",)}


def assert_library_is_whole(has_learned_again=False):
    photos = [json.loads(line) for line in run("search", "--json").stdout.splitlines()]
    assert len(photos) == len(LIBRARY)
    for photo, (name, (year, scores, rejected)) in zip(photos, LIBRARY.items(), strict=True):
        assert (photo["path"].endswith(f"{name}.png"), photo["taken"][:4], photo["rejected"]) == (True, year, rejected)
        found = {tag["name"]: tag["score"] for tag in photo["tags"]}
        if has_learned_again:  # by today's method, so only the answers keep their scores
            found, scores = ({tag: score == 1 for tag, score in one.items()} for one in (found, scores))
        assert found == pytest.approx(scores, abs=0.01)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_opens_and_has_nothing_encoded_or_learned_again(home, library, monkeypatch):
    shutil.copytree(STORED / library, home / "library")
    assert_library_is_whole()
    monkeypatch.setattr(OnnxEncoder, "run", None)
    assert "The library has 3 photos" in run("index", STORED / "photos").stderr
    assert_library_is_whole()
    assert run("learn", "--undo").exit_code == 0
    assert '"score": 0.548' in run("search", "--json").stdout


@pytest.mark.parametrize("left_out", ["nothing", "*.sqlite"])
def test_albums_and_favourites_open_and_are_rebuilt(home, left_out):
    shutil.copytree(STORED / "library-4", home / "library", ignore=shutil.ignore_patterns(left_out))
    run("index", STORED / "photos")
    photos = [json.loads(line) for line in run("search", "album:Book", "--json").stdout.splitlines()]
    assert [(photo["taken"][:4], photo["favourite"]) for photo in photos] == [("2018", True), ("2020", False)]


def test_a_tag_that_had_dropped_its_words_goes_by_its_examples_also_after_a_rebuild(home):
    shutil.copytree(STORED / "library-3", home / "library")
    with closing(sqlite3.connect(home / "library/library.sqlite")) as database, database:
        tag, learned = database.execute(
            "SELECT tag, learned FROM heads JOIN tags ON id = tag WHERE name = 'Warm'"
        ).fetchone()
        database.execute("UPDATE heads SET learned = ? WHERE tag = ?", [bytes(4) + learned[4:], tag])
        database.execute("UPDATE tags SET own = 1 WHERE id = ?", [tag])
    for arguments in ([STORED / "photos"], ["--rebuild"]):
        assert run("index", *arguments).exit_code == 0
        with closing(sqlite3.connect(home / "library/library.sqlite")) as database:
            assert dict(database.execute("SELECT name, basis FROM tags")) == {"Crème": None, "Warm": "examples"}


def test_a_library_is_copied_before_it_is_migrated(home):
    shutil.copytree(STORED / "library-1", home / "library")
    run("search")
    files = STORED / "library-1/library.sqlite", home / "library/set-aside-format-1.sqlite"
    before, copy = (list(sqlite3.connect(f"file:{file}?immutable=1", uri=True).iterdump()) for file in files)
    assert copy == before


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_is_rebuilt_from_its_backup(home, library):
    shutil.copytree(STORED / library, home / "library", ignore=shutil.ignore_patterns("*.sqlite"))
    run("index", STORED / "photos")
    assert_library_is_whole(has_learned_again=True)
