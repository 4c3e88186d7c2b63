"""What earlier versions stored opens, whole, in this one."""

import json
import shutil

import pytest

from tagwell.model import Tagger

from processes import ROOT, run

STORED = ROOT / "tests" / "stored"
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


def assert_library_is_whole():
    photos = [json.loads(line) for line in run("search", "--json").stdout.splitlines()]
    assert len(photos) == len(LIBRARY)
    for photo, (name, (year, scores, rejected)) in zip(photos, LIBRARY.items(), strict=True):
        assert (photo["path"].endswith(f"{name}.png"), photo["taken"][:4], photo["rejected"]) == (True, year, rejected)
        assert {tag["name"]: tag["score"] for tag in photo["tags"]} == pytest.approx(scores, abs=0.01)


def test_library_1(home):
    shutil.copytree(STORED / "library-1", home / "library")
    assert_library_is_whole()
    assert run("learn", "--undo").exit_code == 0
    assert '"score": 0.548' in run("search", "--json").stdout


def test_the_backup_of_library_1(home):
    shutil.copytree(STORED / "library-1", home / "library", ignore=shutil.ignore_patterns("*.sqlite"))
    run("index", STORED / "photos")
    assert_library_is_whole()
