"""What shows the user's photos is for the user alone. What is made to be shared has ordinary permissions."""

import os
import stat

import pytest

from tagwell.library import Library
from tagwell.model import Settings

from pictures import RED, class_folders
from processes import run


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def open_to_others(*roots):
    """A lock is an empty file."""
    paths = [path for root in roots for path in (root, *root.rglob("*"))]
    return [path for path in paths if mode(path) & 0o077 and path.suffix != ".lock"]


def as_an_earlier_release_left(*roots):
    for path in [path for root in roots for path in (root, *root.rglob("*"))]:
        path.chmod(0o755 if path.is_dir() else 0o644)


def test_runs_reports_features_and_tuning_state_are_private(tmp_path, home, monkeypatch):
    monkeypatch.setenv("TAGWELL_CACHE", str(cache := tmp_path / "cache"))
    (tmp_path / "photos").mkdir()
    photos, model = class_folders(tmp_path / "photos", {"cat": 20, "coffee": 20}, size=24), tmp_path / "m.pth"
    reports = [tmp_path / "shared" / name for name in ("train.html", "evaluate.html", "runs.html")]
    (cache / "tuning").mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.unlink", lambda *_, **__: None)  # as if it had been interrupted
        options = ["--backbone", "small-cnn", "--depth", 1, "--epochs", 6, "--batch-size", 8]
        assert run("train", photos, *options, "-o", model, "--report", reports[0]).exit_code == 0
    assert list((cache / "tuning").glob("*.pt"))
    assert not open_to_others(home / "runs", cache / "features", cache / "tuning")

    as_an_earlier_release_left(home / "runs", cache / "features")
    assert run("evaluate", photos, "--model", model, "--report", reports[1]).exit_code == 0
    assert not open_to_others(home / "runs", cache / "features")

    as_an_earlier_release_left(home / "runs")
    assert run("runs", 1, 2).exit_code == run("runs", 1, 2, "--report", reports[2]).exit_code == 0
    assert not open_to_others(home / "runs", *reports)

    compiled = list(cache.rglob("*.onnx"))  # a deployment builds these as one user, and serves them as another
    assert {mode(path) for path in (model, *compiled)} == {0o644}
    assert {mode(path) for path in (cache, compiled[0].parent, reports[0].parent)} == {0o755}


def test_a_library_and_its_backup_are_private(library):
    library.add("red.jpg", RED)
    library.index()
    library.answer("Red", True, "red.jpg")
    assert {"library.sqlite", "library.sqlite-wal", "answers-backup.json"} <= set(os.listdir(library.folder))  # noqa: PTH208
    assert not open_to_others(library.folder)

    as_an_earlier_release_left(library.folder)
    (theirs := library.folder / "notes.txt").write_text("not tagwell's")
    with Library(Settings.read()):
        assert open_to_others(library.folder) == [theirs]


@pytest.mark.parametrize(("kind", "name"), [("csv", "a.csv"), ("json", "a.jsonl"), ("answers", "a.csv")])
def test_an_export_that_names_photos_is_private(library, tmp_path, kind, name):
    library.add("red.jpg", RED)
    library.index()
    library.answer("Red", True, "red.jpg")
    assert run("export", kind, "-o", tmp_path / name).exit_code == 0
    assert mode(tmp_path / name) == 0o600
