import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from tagwell.core.errors import RefusalError
from tagwell.library.search.photos import describe
from tagwell.library.teach import tags
from tagwell.library.teach.answers import answer
from tagwell.library.teach.checkpoint import taught_head
from tagwell.library.teach.learn import learn, undo
from tagwell.library.teach.questions import border, questions
from tagwell.library.teach.tag_stats import tag_stats
from tagwell.model import TagwellError
from tagwell.train.data.check import check
from tagwell.train.data.read import read_dataset
from tagwell.train.feature_cache import decode_signatures

from pictures import BLUE, RED
from processes import environment, run
from toy_library import bag, sidecar

LEVELS = range(60, 240, 3)


@pytest.fixture
def shades(library, monkeypatch):
    """Each is named by how red it is. The model gives Red from about 153 on."""
    monkeypatch.setattr("tagwell.media.duplicates.NEAR_DUPLICATE_COSINE", 0.999)  # three numbers are never far apart
    chance = np.random.default_rng(0)
    for level in LEVELS:
        library.add(f"{level}.png", (level, *chance.integers(25, 235, 2)))
    library.index()
    return library


def levels(library, query):
    return sorted(int(name.removesuffix(".png")) for name in library.find(query))


def scores(library, tag):
    return {photo.id: one.score for photo in library.search() for one in photo.tags if one.name == tag}


def stats_of(library, name):
    return next(one for one in tag_stats(library.snapshots.current()) if one.name == name)


def play_round(library, name, truth, **options):
    snapshot = library.snapshots.current()
    asked = describe(snapshot, questions(snapshot, tags.require_tag(library, name), **options))
    answer(library, name, {photo.id: truth(int(photo.file.path.stem)) for photo in asked})
    return [int(photo.file.path.stem) for photo in asked]


def test_an_answer_outranks_a_keyword_and_the_model_and_can_be_undone(library):
    library.add("red.jpg", RED)
    library.add("blue.jpg", BLUE)
    (library.photos / "blue.xmp").write_text(sidecar(bag("dc:subject", "red")))
    library.index()
    assert library.find("red") == ["blue.jpg", "red.jpg"]
    before = library.answer("RED", False, "red.jpg", "blue.jpg")
    assert library.find("red") == []
    answer(library, "Red", before)
    assert library.find("red") == ["blue.jpg", "red.jpg"]


def test_rounds_move_a_tag_to_the_truth_and_no_other_tag_and_the_last_can_be_brought_back(shades):
    green, wrong_at_first = scores(shades, "Green"), len({*levels(shades, "red")} ^ {*LEVELS[45:]})
    asked = play_round(shades, "Red", lambda level: level >= LEVELS[45])
    (change,) = learn(shades.snapshots)
    assert (len(asked), change.name, change.gained, learn(shades.snapshots)) == (12, "Red", 0, [])
    assert not {*asked} & {*play_round(shades, "Red", lambda level: level >= LEVELS[45])}
    before = scores(shades, "Red")
    learn(shades.snapshots)
    assert len({*levels(shades, "red")} ^ {*LEVELS[45:]}) <= 2 < wrong_at_first
    assert scores(shades, "Green") == green
    assert scores(shades, "Red") != before
    undo(shades.snapshots)
    assert scores(shades, "Red") == pytest.approx(before)


@pytest.mark.parametrize(
    ("yes", "answered"),
    [(True, LEVELS[-20:]), (False, LEVELS[:20]), (False, LEVELS[-1:]), (True, LEVELS[:1])],
    ids=["only yes", "only no", "a wrong no", "a wrong yes"],
)
def test_lopsided_or_wrong_answers_do_not_wreck_a_tag(shades, yes, answered):
    before = {*levels(shades, "red")}
    shades.answer("Red", yes, *(f"{level}.png" for level in answered))
    assert learn(shades.snapshots)
    assert len(({*levels(shades, "red")} ^ before) - {*answered}) <= 5


def test_questions_hold_no_near_duplicates_and_stay_until_they_are_answered(shades):
    for number in range(12):
        shades.add(f"burst/{number}.png", (148, 0, 0))
    shades.index()
    asked = run("ask", "red", "-n", 70).stdout
    assert asked.count("burst") == 1
    assert run("ask", "red", "-n", 70).stdout == asked
    assert "Did you mean Green?" in run("ask", "gren", "-n", 3).stderr


def test_sureness_comes_from_spot_checks_alone(shades):
    shades.answer("Red", True, *(f"{level}.png" for level in LEVELS[-10:]))
    assert (stats_of(shades, "Red").sureness.checks, stats_of(shades, "Red").sureness.low) == (0, None)
    asked = play_round(shades, "Red", lambda level: level % 2 == 0, only_checks=True)
    stats = stats_of(shades, "Red")
    for share, side in [
        (stats.sureness, [one for one in asked if one > 153]),
        (stats.missed, [one for one in asked if one <= 153]),
    ]:
        assert (share.checks, share.right) == (6, sum(level % 2 == 0 for level in side))
        assert share.low <= share.right / 6 <= share.high
    assert tag_stats(shades.snapshots.current())[0].name != "Red"


def test_the_border_shows_what_a_threshold_then_does(shades):
    red = tags.require_tag(shades, "red")
    inside, outside, count = border(snapshot := shades.snapshots.current(), red, 0.9)
    last, first_out = (int(photo.file.path.stem) for photo in describe(snapshot, [inside[-1], outside[0]]))
    tags.set_threshold(shades, red, 0.9)
    assert (len(found := levels(shades, "red")), found[0], found[0] - 3) == (count, last, first_out)
    shades.add("190.png", (190, 0, 0))
    shades.index()
    assert levels(shades, "red") == found


def test_renaming_merging_hiding_and_removing_keep_answers_and_outlast_a_new_model(shades):
    red, green, blue = (tags.require_tag(shades, name) for name in ("red", "green", "blue"))
    shades.answer("Green", True, "60.png")
    shades.answer("Blue", True, "63.png")
    both, blues = levels(shades, "red OR green"), levels(shades, "blue")
    tags.rename_tag(shades, red, "Rouge")
    with pytest.raises(RefusalError, match="Merge"):
        tags.rename_tag(shades, red, "GREEN")
    tags.merge_tags(shades, green, red)
    tags.set_state(shades, blue, "hidden")
    for _ in range(2):
        assert levels(shades, "rouge") == levels(shades, "green") == both
        assert {tag.name for photo in shades.search() for tag in photo.tags} == {"Rouge"}
        shades.tagger.head = replace(shades.tagger.head, descriptions=("another", "model", "now"))
        shades.index()
    tags.set_state(shades, blue, "removed")
    with pytest.raises(TagwellError):
        shades.find("tag:blue")
    shades.answer("blue", True, "63.png")
    assert levels(shades, "blue") == blues


def test_a_tag_that_was_merged_into_and_renamed_keeps_both_heads_under_a_new_model(shades):
    red, green = (tags.require_tag(shades, name) for name in ("red", "green"))
    greens, reds = levels(shades, "green"), levels(shades, "red")
    tags.merge_tags(shades, red, green)
    tags.rename_tag(shades, green, "Leafy")
    shades.tagger.head = replace(shades.tagger.head, descriptions=("another", "model", "now"))
    shades.index()
    assert levels(shades, "leafy") == sorted({*greens, *reds})
    tags.unmerge_tag(shades, red)
    assert (levels(shades, "leafy"), levels(shades, "red")) == (greens, reds)


def test_a_merge_keeps_the_photos_and_answers_of_both_learns_as_one_and_can_be_undone_after_a_rebuild(shades, tmp_path):
    red, green = (tags.require_tag(shades, name) for name in ("red", "green"))
    shades.answer("Red", True, "60.png")
    shades.answer("Green", False, "60.png", "237.png")
    learn(shades.snapshots)
    before, both = shades.said(), levels(shades, "red OR green")
    tags.merge_tags(shades, red, green)
    learn(shades.snapshots)
    assert levels(shades, "green") == [level for level in both if level != 237]
    assert shades.said() == {"60.png": {"Green": True}, "237.png": {"Green": False}}

    shades.add("250.png", (250, 0, 0))
    shades.index()
    with shades.reading() as database:
        served = shades.tagger.with_head(taught_head(database).head)
    assert (250 in levels(shades, "green"), [tag.name for tag in served.tag(shades.photos / "250.png")]) == (
        True,
        ["Green"],
    )
    only_red = [level for level in both if 160 < level < 180]
    shades.answer("Green", False, *(f"{level}.png" for level in only_red))
    assert [change.name for change in learn(shades.snapshots) if change.lost] == ["Green"]

    shades.rebuild()
    tags.unmerge_tag(shades, red)
    assert shades.said() == before | {f"{level}.png": {"Green": False} for level in only_red}


def test_a_tag_goes_by_its_examples_only_if_it_has_some_and_gets_its_own_start_back(shades):
    before, red = scores(shades, "Red"), tags.require_tag(shades, "red")
    assert "no examples yet" in run("learn", "--from-examples", "red").stderr
    shades.answer("Red", True, "60.png", "63.png", "66.png")
    said = run("learn", "--from-examples", "red").stderr
    assert f"{len(before.keys() - scores(shades, 'Red').keys())} lost" in said
    assert max(levels(shades, "red")) < 200
    shades.answer("Red", None, "60.png", "63.png", "66.png")
    tags.start_again(shades, red, None)
    learn(shades.snapshots)
    assert scores(shades, "Red") == pytest.approx(before)


def test_questions_look_on_both_sides_of_the_threshold(shades):
    tagged = levels(shades, "red")
    assert 4 <= sum(level in tagged for level in play_round(shades, "Red", bool)) <= 8


def test_bringing_back_one_tag_leaves_the_others(shades):
    at_first = scores(shades, "Red")
    for name in ("Red", "Green"):
        play_round(shades, name, lambda level: level > 190)
        learn(shades.snapshots)
    green = scores(shades, "Green")
    assert [change.name for change in undo(shades.snapshots, [tags.require_tag(shades, "red")])] == ["Red"]
    assert scores(shades, "Green") == green
    assert all(score in (1, pytest.approx(at_first.get(key))) for key, score in scores(shades, "Red").items())
    with pytest.raises(RefusalError, match="no earlier model"):
        undo(shades.snapshots, [tags.require_tag(shades, "blue")])


@pytest.mark.parametrize("by_file", [False, True])
def test_a_keyword_that_is_confirmed_spreads_only_when_the_owner_asks(shades, by_file):
    for level in range(241, 246):
        shades.add(f"{level}.png", (level, 30, 30)).with_suffix(".xmp").write_text(sidecar(bag("dc:subject", "utah")))
    shades.add("246.png", (246, 30, 30))
    shades.index()
    if by_file:
        assert "utah is a keyword" in answer_with(shades, "path,tag,answer\n241,utah,yes\n").stderr
    else:
        shades.answer("utah", True, "241.png")
    for step in (lambda: learn(shades.snapshots), shades.rebuild):
        step()
        assert levels(shades, "utah") == [*range(241, 246)]
    assert run("learn", "--from-examples", "utah").exit_code == 0
    assert 246 in levels(shades, "utah")


@pytest.mark.parametrize(("tag", "other"), [("Andrea", "Andreas"), ("Andreas", "Andrea"), ("Rose", "Rosé")])
def test_a_name_that_differs_by_a_plural_or_an_accent_is_another_tag(library, tmp_path, tag, other):
    library.add("tag.jpg", RED)
    library.add("answer.jpg", RED)
    library.add("keyword.jpg", RED, xmp=sidecar(bag("dc:subject", other.upper())).encode())
    library.index()
    library.answer(tag, True, "tag.jpg")
    assert (library.find(tag), library.find(other)) == (["tag.jpg"], ["keyword.jpg"])
    library.answer(other, True, "answer.jpg")
    assert (library.find(tag), sorted(library.find(other))) == (["tag.jpg"], ["answer.jpg", "keyword.jpg"])
    rows = [line.rpartition("/")[2] for line in run("export", "answers").stdout.splitlines()[1:]]
    assert sorted(rows) == [f"answer.jpg,{other},yes", f"keyword.jpg,{other},yes", f"tag.jpg,{tag},yes"]


def test_an_answer_file_takes_no_plural_for_a_tag_but_a_query_does(library, tmp_path):
    path = library.add("a.jpg", BLUE)
    library.index()
    library.answer("Andrea", True, "a.jpg")
    (tmp_path / "a.csv").write_text(f"path,tag,answer\n{path},Andreas,no\n")
    assert "Did you mean Andrea? To add it, give --new-tags" in run("answer", tmp_path / "a.csv").stderr
    assert (library.said(), library.find("blues")) == ({"a.jpg": {"Andrea": True}}, ["a.jpg"])


def test_a_single_label_library_keeps_one_class_for_each_photo(library):
    library.tagger.head = replace(library.tagger.head, single_label=True)
    for level in range(100, 200, 5):
        library.add(f"{level}.png", (level, 152, 30))
    library.index()
    assert levels(library, "red")[0] == 155
    library.answer("Red", True, "140.png", "135.png", "130.png")
    library.answer("Red", False, "110.png", "105.png")
    assert levels(library, "red green") == []
    learn(library.snapshots)
    assert (levels(library, "red green"), {145, 150} <= {*levels(library, "red")}) == ([], True)
    with pytest.raises(RefusalError, match="single-label"):
        tags.add_tags(library, {"Yellow": ""})


def test_answers_come_from_a_file_and_go_out_as_one_that_train_reads(shades, tmp_path):
    def give(text, *options):
        (file := tmp_path / "answers.csv").write_text(text.replace("~", f"{shades.photos}{os.sep}"))
        return run("answer", file, *options)

    assert give("path,tag,answer\n~60.png,red,yes\n~63.png,red,yes\n~66.png,=Oma,Yes\n~69.png,red,\n").exit_code == 0
    assert give("File;Green;Blue\n60;0;\n237;;0\n", "--images", shades.photos).exit_code == 0
    assert "Did you mean Green?" in give("path,tag,answer\n~60.png,Greeen,yes\n").stderr
    assert "must hold yes or no" in give("path,tag,answer\n~72.png,red,\n~75.png,red,\n").stderr
    assert "which tag" in give("path,answer\n~72.png,yes\n~75.png,no\n").stderr
    assert "=Oma" in run("learn").stderr

    run("export", "answers", "-o", tmp_path / "out.csv")
    read = read_dataset(tmp_path / "out.csv")
    found = {
        (read.examples[row].photo.stem, read.tags[tag], read.labels[row, tag])
        for row, tag in np.argwhere(read.labels >= 0)
    }
    assert found == {("60", "Red", 1), ("63", "Red", 1), ("66", "=Oma", 1), ("60", "Green", 0), ("237", "Blue", 0)}


def stored_answers(library):
    said = {(photo.file.path.stem, tag): False for photo in library.search() for tag in photo.rejected}
    given = ((photo, tag) for photo in library.search() for tag in photo.tags if tag.source == "answer")
    return said | {(photo.file.path.stem, tag.name): True for photo, tag in given}


def answer_with(library, text, *options):
    (file := library.photos.parent / "answers.csv").write_text(text, "utf-8")
    return run("answer", file, "--images", library.photos, *options)


@pytest.mark.parametrize(
    "text",
    [
        "path,tag\n60,Red\n63,Green\n",
        "path,label\n60,Red\n63,Green\n",
        "path,tags\n60,Red\n63,Green\n66,\n",
        "path,Red,Green\n60,x,\n63,,x\n",
    ],
)
def test_a_file_that_names_only_yeses_records_no_noes(shades, text):
    shades.answer("Red", True, "63.png")
    result = answer_with(shades, text)
    assert "Recorded 2 answers. " in result.stderr
    assert stored_answers(shades) == {("60", "Red"): True, ("63", "Red"): True, ("63", "Green"): True}


def test_every_earlier_answer_that_a_file_changes_is_named(shades):
    shades.answer("Red", True, *(f"{level}.png" for level in LEVELS[:15]))
    shades.answer("Red", False, "237.png", "234.png")
    rows = "".join(f"{level},red,no\n" for level in [*LEVELS[:15], 234, 237])
    lines = answer_with(shades, f"path,tag,correct\n{rows}237,red,yes\n").stderr.splitlines()
    assert {line for line in lines if line.startswith("Changed")} == {
        *(f"Changed Red from yes to no: {shades.photos / f'{level}.png'}" for level in LEVELS[:15]),
        f"Changed Red from no to yes: {shades.photos / '237.png'}",
    }
    assert "contradicts an earlier row" in lines[1]
    assert "changed 16 earlier answers" in lines[-1]
    assert [pair for pair, yes in stored_answers(shades).items() if yes] == [("237", "Red")]


def test_a_refused_file_records_nothing_and_the_option_that_it_names_works(shades):
    text = "path,tag,Urteil\n60,Red,stimmt\n63,Red,daneben\n"
    assert "--label-column tag --label-column Urteil=VALUE" in answer_with(shades, text).stderr
    assert stored_answers(shades) == {}
    assert answer_with(shades, text, "--label-column", "tag", "--label-column", "Urteil=stimmt").exit_code == 0
    assert stored_answers(shades) == {("60", "Red"): True, ("63", "Red"): False}


@pytest.mark.parametrize("keywords", [["Rex"], ["Rex", "Oma"]])
def test_exported_keywords_train_with_the_other_photos_as_noes_and_add_no_answer(library, tmp_path, keywords):
    for number in range(24):
        path = library.add(f"{number}.png", RED if number < 12 else BLUE)
        if words := keywords[number // 12 :][:1]:
            path.with_suffix(".png.xmp").write_text(sidecar(bag("dc:subject", *words)))
    library.index()
    if len(keywords) > 1:  # one no among many keywords is still too few
        library.answer("Rex", False, "23.png")
    run("export", "answers", "-o", tmp_path / "out.csv")
    dataset = check(read_dataset(tmp_path / "out.csv"), partial(decode_signatures, settings=library.settings))
    rex = dict(zip((one.photo.stem for one in dataset.examples), dataset.labels.T[-1].tolist(), strict=True))
    assert rex == {str(number): int(number < 12) for number in range(24)}
    assert run("answer", tmp_path / "out.csv").exit_code == 0
    assert list(stored_answers(library).values()).count(False) == len(keywords) - 1


KILLED_IN_A_REFIT = """
import os
from tagwell.cli import main
from tagwell.library.teach import learn
learn.photo_ids = lambda *_: os.kill(os.getpid(), 9)  # the last step of its transaction
main(["learn"])
"""


def test_a_kill_during_a_refit_loses_no_answer_and_shows_none_of_it(shades):
    play_round(shades, "Red", lambda level: level > 190)
    before = shades.dump()
    assert subprocess.run([sys.executable, "-c", KILLED_IN_A_REFIT], env=environment()).returncode == -9
    assert shades.dump() == before
    assert learn(shades.snapshots)


def test_answers_from_two_sides_during_refits_and_indexing_are_all_kept(shades):
    def give(some):
        for level in some:
            shades.answer("Oma", level > 150, f"{level}.png")
            learn(shades.snapshots)

    for level in range(300, 320):
        shades.add(f"{level}.png", (220, 12 * (level - 300), 130))
    with ThreadPoolExecutor(3) as pool:
        for job in [pool.submit(give, LEVELS[0::4]), pool.submit(give, LEVELS[1::4]), pool.submit(shades.index)]:
            job.result()
    assert stats_of(shades, "Oma").yes + stats_of(shades, "Oma").no == 30
    with shades.reading() as database:
        served = shades.tagger.with_head(taught_head(database).head)
    for photo in shades.search():
        if int(photo.file.path.stem) >= 300:  # they were indexed meanwhile
            expected = {tag.name: pytest.approx(tag.score, abs=1e-4) for tag in served.tag(photo.file.path)}
            assert {tag.name: tag.score for tag in photo.tags} == expected
