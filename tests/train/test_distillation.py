"""Training from a teacher's scores, with the real models."""

import csv
import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from markupsafe import escape

from tagwell.model import Tagger, TagwellError
from tagwell.model.checkpoint import Checkpoint
from tagwell.train import new, train

from pictures import class_folders, crop_of
from processes import run

SUBJECTS = ("cat", "coffee", "flower")


@pytest.fixture(scope="module")
def photos(tmp_path_factory, everyday):
    """Albums whose names are no tags, beside a table that holds no labels."""
    folder = class_folders(tmp_path_factory.mktemp("photos"), dict.fromkeys(SUBJECTS, 12))
    for year, name in enumerate(SUBJECTS, start=2019):
        (folder / name).rename(folder / str(year))
    (folder / "budget.csv").write_text("item,euros\nhotel,300\nboat,20\n")
    return folder


def tags_of(model, *subjects):
    tagger = Tagger.load(model)
    return [[tag.name for tag in tagger.tag(crop_of(name, 99))] for name in subjects]


def sheet(path, *rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("path", "tag", "answer"), *rows])
    return path


def test_names_and_photos_give_a_resnet50_whose_report_claims_no_accuracy(photos, home, tmp_path):
    result = run("train", photos, "--tags", "Katze, coffee, submarine", "-o", tmp_path / "m.pth")
    assert result.exit_code == 0, result.stderr
    assert "No labels are used" in result.stderr
    assert tags_of(tmp_path / "m.pth", *SUBJECTS) == [["Katze"], ["coffee"], []]
    assert Checkpoint.load(tmp_path / "m.pth").backbone.name == "clip-resnet50"
    assert (tmp_path / "m.pth").stat().st_size < 100e6

    figures = json.loads((home / "runs/1/report.json").read_text())
    assert [figures[key] for key in ("map", "micro_f1", "accuracy", "tags")] == [None, None, None, []]
    assert figures["distillation"]["agreement"] > 0.9
    assert "Add photos of submarine" in result.stdout
    for text in (result.stdout, (home / "runs/1/report.html").read_text("utf-8"), run("runs").stdout):
        assert "agree" in text
        assert "mAP" not in text


def test_a_few_labels_outrank_the_teacher_also_on_the_other_photos(photos, home, tmp_path):
    """The teacher takes coffee for a drink, and the user says that only flowers are."""
    years = {"2019": "no", "2020": "no", "2021": "yes"}
    rows = [(f"{year}/{number}.jpg", "drink", answer) for year, answer in years.items() for number in range(4)]
    train(photos, tmp_path / "without.pth", tags="drink, cat")
    result = train(sheet(tmp_path / "few.csv", *rows), tmp_path / "with.pth", tags="drink, cat", images=photos)
    assert tags_of(tmp_path / "without.pth", *SUBJECTS) == [["cat"], ["drink"], []]
    assert tags_of(tmp_path / "with.pth", *SUBJECTS) == [["cat"], [], ["drink"]]
    assert (result.report.distillation.photos, result.report.distillation.labels) == (36, 12)


def test_one_yes_makes_no_noes_of_the_other_photos(photos, home, tmp_path):
    few = sheet(tmp_path / "few.csv", ("2019/0.jpg", "cat", "yes"), ("2019/1.jpg", "coffee", "no"))
    taught = train(few, tmp_path / "m.pth", tags=["cat", "coffee"], images=photos).report.distillation
    assert ({tag.name: tag.photos for tag in taught.tags}, taught.labels) == ({"cat": 12, "coffee": 12}, 2)


def test_only_a_test_split_gives_accuracy_and_the_teacher_never_sees_it(photos, home, tmp_path):
    rows = [f"{year}/{number}.jpg,{int(year == 2019)},test" for year in (2019, 2020) for number in range(2)]
    (tmp_path / "test.csv").write_text("\n".join(["id,cat,split", *rows, "2021/0.jpg,0,train"]))
    report = train(tmp_path / "test.csv", tmp_path / "m.pth", tags="cat", images=photos).report
    assert (report.scored_on, report.metrics.map) == ("4 test photos", 1)
    assert report.distillation.photos <= 32


@pytest.mark.parametrize("single_label", [False, True])
def test_any_checkpoint_teaches_its_own_tags_whatever_their_names(photos, home, tmp_path, single_label):
    new("Zork: cat, Quux: coffee, Frob: flower", tmp_path / "teacher.pth")
    teacher = Checkpoint.load(tmp_path / "teacher.pth")
    head = replace(teacher.head, descriptions=("",) * 3, thresholds=np.full(3, 0.5, "f4"), single_label=single_label)
    replace(teacher, head=head).save(tmp_path / "teacher.pth")
    train(photos, tmp_path / "m.pth", teacher=tmp_path / "teacher.pth")
    assert tags_of(tmp_path / "m.pth", *SUBJECTS) == [["Zork"], ["Quux"], ["Frob"]]
    assert Checkpoint.load(tmp_path / "m.pth").head.single_label == single_label


def test_what_cannot_work_is_refused_with_its_cause(photos, home, tmp_path, random_checkpoint):
    (tmp_path / "empty").mkdir()
    for data, options, cause in [
        (tmp_path / "empty", {"tags": "cat"}, "holds no photos"),
        (class_folders(tmp_path / "few", {"cat": 3}), {"tags": "cat"}, "needs 10 photos"),
        (photos, {"tags": "cat", "fine_tune": True}, "needs labels"),
        (photos, {"teacher": "none.pth"}, "to be the teacher"),
        (photos, {"tags": "tags.txt"}, "--tags-file"),
        (photos, {"tags": "cat", "teacher": random_checkpoint}, "has no tag for cat"),
        (photos, {"teacher": random_checkpoint, "output": random_checkpoint}, "over the teacher"),
    ]:
        with pytest.raises(TagwellError, match=cause):
            train(data, **{"output": tmp_path / "m.pth", **options})


def test_the_advised_command_trains_on_the_filled_sheet(photos, home, tmp_path, monkeypatch):
    monkeypatch.setattr("tagwell.train.report.agreement.MIN_DOUBT", 0)
    first = train(photos, tmp_path / "my model.pth", tags={"Tom, Jr": "a cat", "it's hot": "coffee"})
    command = first.report.distillation.next_command
    assert f">{escape(command)}</code>" in first.page.read_text("utf-8")
    assert "Fill it in" in run(*shlex.split(command)[1:]).stderr
    first.run.to_label.write_text(first.run.to_label.read_text("utf-8").replace(",\n", ",no\n", 2), "utf-8")
    assert "Your labels: 2," in run(*shlex.split(command)[1:]).stderr
    head = Checkpoint.load(tmp_path / "my model.pth").head
    assert (head.names, head.descriptions) == (("Tom, Jr", "it's hot"), ("a cat", "coffee"))


def test_the_printed_command_keeps_the_seed_and_the_code_page_of_a_tag_file(photos, home, tmp_path, monkeypatch):
    monkeypatch.setattr("tagwell.train.report.agreement.MIN_DOUBT", 0)
    (tags := tmp_path / "tags.txt").write_text("Кот: a cat\nКофе: coffee\n", "windows-1251")  # noqa: RUF001
    model = tmp_path / "m.pth"
    printed = run("train", photos, "--tags-file", tags, "--encoding", "windows-1251", "--seed", 7, "-o", model).stdout
    (command,) = (shlex.split(line) for line in printed.splitlines() if line.startswith("    tagwell train"))
    answers = Path(command[2])
    answers.write_text(answers.read_text("utf-8").replace(",\n", ",no\n", 2), "utf-8")
    assert "Your labels: 2," in run(*command[1:]).stderr
    assert Checkpoint.load(model).training["seed"] == 7


def test_tags_that_no_photo_has_give_no_figure_of_agreement(photos, home, tmp_path):
    summary = train(photos, tmp_path / "m.pth", tags="submarine").report.summary
    assert summary == ["Neither it nor its teacher finds these tags in any photo, so it had nothing to learn from."]
