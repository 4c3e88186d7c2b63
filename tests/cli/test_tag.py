import json

import pytest
from click.testing import CliRunner

from tagwell.cli import main
from tagwell.model import Tagger
from tagwell.train.data.read import read_dataset

from pictures import BLUE, GREEN, RED, saved, speckled
from toy import colour_tagger


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        Tagger, "from_settings", lambda settings, **_: colour_tagger(settings, ("Red", "=Green", "Blue"))
    )
    files = {
        "trip/1.jpg": saved(speckled(RED)),
        "trip/2.JPG": b"",
        "trip/day 2/no extension": saved(speckled(BLUE)),
        "trip/notes.txt": b"not a photo",
        "trip/.thumbnails/1.jpg": saved(speckled(RED)),
        "=1+1.png": saved(speckled(GREEN)),
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "trip/loop").symlink_to(tmp_path / "trip")
    return lambda *arguments: CliRunner().invoke(main, ["tag", *arguments])


def test_an_image_that_cannot_be_read_is_counted_and_named(run, tmp_path):
    (tmp_path / "trip/logo.svg").write_text("<svg/>")
    (tmp_path / "trip/drawing").write_bytes(b"gimp xcf v011")
    errors = {line["path"]: line.get("error") for line in map(json.loads, run("trip", "--json").stdout.splitlines())}
    assert "unsupported format (SVG)" in errors["trip/logo.svg"]
    assert "unsupported format (GIMP's XCF)" in errors["trip/drawing"]


def test_a_threshold_stands_for_each_tags_own(run):
    assert run("trip/1.jpg", "--csv", "--threshold", "0.9").stdout.splitlines()[1] == "trip/1.jpg,1,0,0"
    assert run("trip/1.jpg", "--csv", "--threshold", "0.99").stdout.splitlines()[1] == "trip/1.jpg,0,0,0"
    assert "do not go with --threshold" in run("trip/1.jpg", "--top", "2", "--threshold", "0.5").stderr


def test_a_folder_gives_a_json_line_for_each_photo_and_a_bad_one_stops_nothing(run):
    result = run("./trip", "gone.jpg", "--json")
    assert result.exit_code == 1
    assert [json.loads(line) for line in result.stdout.splitlines()] == [
        {"path": "./trip/1.jpg", "tags": [{"name": "Red", "score": pytest.approx(0.93, abs=0.01)}]},
        {"path": "./trip/2.JPG", "error": "the file is empty"},
        {"path": "./trip/day 2/no extension", "tags": [{"name": "Blue", "score": pytest.approx(0.93, abs=0.01)}]},
        {"path": "gone.jpg", "error": "there is no such file"},
    ]


def test_top_and_all_ignore_thresholds(run):
    assert run("trip/1.jpg").stdout == "trip/1.jpg: Red 93%\n"
    assert [run("trip/1.jpg", *flags).stdout.count("%") for flags in (["--top", "2"], ["--all"])] == [2, 3]


def test_the_csv_holds_no_formula_and_train_reads_it_back(run, tmp_path):
    result = run("=1+1.png", "trip/1.jpg", "--csv")
    assert (result.exit_code, result.stdout) == (0, "path,Red,'=Green,Blue\n'=1+1.png,0,1,0\ntrip/1.jpg,1,0,0\n")
    (tmp_path / "tags.csv").write_text(result.stdout)
    dataset = read_dataset(tmp_path / "tags.csv")
    assert dataset.tags == ("Red", "=Green", "Blue")
    assert [example.photo.name for example in dataset.examples] == ["=1+1.png", "1.jpg"]


def test_a_wrong_call_and_an_empty_folder_have_their_own_status(run, tmp_path):
    (tmp_path / "empty").mkdir()
    assert run("trip", "--json", "--csv").exit_code == 2
    assert (run("empty").exit_code, run("empty").stderr) == (1, "Error: There are no photos in empty.\n")
