"""Old copies, rebuilds and damage lose nothing that the owner said."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tagwell.library.db import answers, photos
from tagwell.library.db.owner_data import OWNER_TABLES
from tagwell.library.teach import tags
from tagwell.library.teach.learn import learn

from pictures import BLUE, RED
from processes import run
from toy_library import ToyLibrary

DERIVED = "notes folders files photos thumbnails analyses features regions partitions models heads tagged logits"
DERIVED += " places embeddings quality stacks"


@pytest.fixture
def two(library, monkeypatch):
    monkeypatch.setattr("tagwell.model.Tagger.from_settings", lambda *_, **__: library.tagger)
    library.add("a.jpg", RED, taken="2018:07:14 09:30:00")
    library.add("b.jpg", BLUE)
    library.index()
    library.answer("Oma", True, "a.jpg")
    library.answer("Red", False, "a.jpg")
    return library


def closed(library):
    library.close()
    return library.path


def test_every_table_is_either_the_owners_and_backed_up_or_can_be_made_again(two):
    with closing(sqlite3.connect(two.path)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        assert tables - {*DERIVED.split(), "spot_checks", "sqlite_sequence"} == {table.name for table in OWNER_TABLES}
        for table in OWNER_TABLES:
            columns = {row[1] for row in database.execute(f"PRAGMA table_info({table.name})")}
            assert columns - {"id", "revision"} == {*table.columns}


def test_a_damaged_library_says_so_and_is_rebuilt_with_its_answers(two):
    closed(two).write_bytes(b"\xff" * 5000)
    assert "tagwell index --rebuild" in run("search").stderr
    assert run("index", "--rebuild").exit_code == 0
    assert run("search", "oma", "-red", "year:2018").stdout == f"{two.photos / 'a.jpg'}\n"


def test_last_weeks_library_file_catches_up_from_the_backup(two):
    old = closed(two).read_bytes()
    two.add("c.jpg", BLUE)
    two.index()
    two.answer("Opa", True, "c.jpg")
    two.answer("Oma", False, "a.jpg")
    two.answer("Red", None, "a.jpg")
    learn(two.snapshots)
    tags.rename_tag(two, tags.require_tag(two, "Opa"), "Grandad")
    before = {photo.id: photo.to_json() for photo in two.search()}
    closed(two).write_bytes(old)
    for arguments in (["index"], ["index", "--rebuild"]):
        assert run(*arguments).exit_code == 0
        assert {photo.id: photo.to_json() for photo in two.search()} == before


@pytest.mark.parametrize("state", ["older", "deleted", "garbage", "cut off"])
def test_a_backup_that_is_behind_or_broken_takes_nothing_from_the_library(two, state):
    old = two.backup_path.read_bytes()
    two.answer("Oma", False, "a.jpg")
    two.answer("Red", None, "a.jpg")
    now = two.backup_path.read_bytes()
    two.backup_path.unlink()
    if state != "deleted":
        two.backup_path.write_bytes(
            {"older": old, "garbage": b"\0" * 999, "cut off": now + b'{"changes": [{"ta'}[state]
        )
    two.answer("Oma", True, "b.jpg")
    two.rebuild()
    assert two.said() == {"a.jpg": {"Oma": False}, "b.jpg": {"Oma": True}}


def test_answers_given_to_a_running_server_after_a_rebuild_are_kept(two):
    assert two.find("oma") == ["a.jpg"]
    assert run("index", "--rebuild").exit_code == 0
    two.answer("Oma", True, "b.jpg")
    with ToyLibrary(two.photos) as restarted:
        assert restarted.said() == two.said() == {"a.jpg": {"Oma": True, "Red": False}, "b.jpg": {"Oma": True}}


def test_an_answer_that_is_being_written_as_the_file_is_set_aside_is_kept(two):
    tag, (photo,) = tags.require_tag(two, "Oma"), two.search("blue")
    with two.writing() as database:
        answers.write_answers(database, tag, {photos.number_of(database, photo.id): True})
        assert run("index", "--rebuild").exit_code == 0
    assert sorted(two.find("oma")) == ["a.jpg", "b.jpg"]


def test_a_rebuild_keeps_and_counts_the_answers_of_photos_that_are_away(two, tmp_path):
    shutil.move(two.photos / "a.jpg", tmp_path)
    assert "Answers about 1 photo with no file are kept" in run("index", "--rebuild").stderr
    shutil.move(tmp_path / "a.jpg", two.photos)
    two.index()
    assert two.said() == {"a.jpg": {"Oma": True, "Red": False}}


def test_an_answer_takes_the_same_work_however_many_are_stored(two):
    def work(yes):
        steps, size = [], two.backup_path.stat().st_size
        with two.reading() as database:  # the connection that is used next
            database.set_progress_handler(lambda: steps.append(1), 1)
        two.answer("Oma", yes, "a.jpg")
        database.set_progress_handler(None, 1)
        return len(steps), two.backup_path.stat().st_size - size

    few, tag = work(False), tags.require_tag(two, "Oma")
    with two.writing() as database:
        answers.write_answers(database, tag, {photos.add_photo(database, str(key)): True for key in range(5000)})
    assert work(True) == pytest.approx(few, rel=0.05)
    assert few[0] > 100


def test_a_newer_backup_is_refused_and_left_alone(two):
    two.backup_path.write_text(newer := json.dumps({"format": 99}) + "\n")
    assert "newer tagwell" in run("index").stderr
    assert two.backup_path.read_text() == newer


@pytest.mark.parametrize("change", ["renamed", "forgotten"])
def test_an_older_copy_does_not_bring_back_a_folder_that_the_library_has_let_go_of(two, tmp_path, change):
    shutil.copy(closed(two), old := tmp_path / "last week.sqlite")
    if change == "renamed":
        two.photos = two.photos.rename(tmp_path / "Pictures")
        assert run("index", two.photos).exit_code == 0
    else:
        assert run("index", "--forget", two.photos).exit_code == 0
    shutil.copy(old, closed(two))
    assert "and 2 gone or moved" in run("index").stderr
    with ToyLibrary(two.photos) as restored:
        paths = sorted(file.path for photo in restored.search() for file in photo.files)
    assert paths == (sorted(two.photos.iterdir()) if change == "renamed" else [])
