import pytest

from tagwell.library.db.answers import count_answers
from tagwell.library.search.engine import search
from tagwell.library.search.facets import completions
from tagwell.library.search.photos import describe
from tagwell.library.teach import tags
from tagwell.library.teach.answer_files import load_answers
from tagwell.library.teach.answers import add_tag
from tagwell.library.teach.checkpoint import taught_head
from tagwell.library.teach.questions import border, questions
from tagwell.model import TagwellError

from pictures import BLUE, GREEN, RED
from toy import with_kinds
from toy_library import bag, sidecar


@pytest.fixture
def colours(library):
    library.tagger = with_kinds(library.tagger)
    for name, colour in [("red.jpg", RED), ("green.jpg", GREEN), ("blue.jpg", BLUE)]:
        library.add(name, colour)
    library.index()
    return library


def test_a_photo_has_the_tags_that_the_tagger_gives_it(colours):
    for photo in colours.search():
        given = {tag.name: tag.score for tag in colours.tagger.tag(photo.file.path)}
        assert {tag.name: tag.score for tag in photo.tags} == pytest.approx(given)
    assert (sorted(colours.find("paint")), colours.find("-paint")) == (["green.jpg", "red.jpg"], ["blue.jpg"])


def test_a_broad_tag_follows_the_answers_for_its_kinds_and_they_do_not_become_answers_for_it(colours):
    colours.answer("Red", True, "blue.jpg")
    colours.answer("Red", False, "red.jpg")
    assert (colours.find("warm"), colours.find("paint")) == (["blue.jpg"], ["blue.jpg", "green.jpg"])
    assert colours.said() == {"blue.jpg": {"Red": True}, "red.jpg": {"Red": False}}
    with colours.reading() as database:
        assert count_answers(database) == 2


def test_an_answer_for_the_broad_tag_itself_outranks_its_kinds(colours):
    colours.answer("Red", True, "red.jpg")
    colours.answer("Warm", False, "red.jpg")
    colours.answer("Warm", True, "green.jpg")
    assert (colours.find("warm"), colours.find("red")) == (["green.jpg"], ["red.jpg"])
    assert colours.said()["red.jpg"] == {"Red": True, "Warm": False}


def test_a_subject_follows_answers_for_its_kinds_and_neither_the_model_nor_keywords(colours):
    colours.add("keyword.jpg", BLUE, xmp=sidecar(bag("dc:subject", "green")).encode())
    colours.index()
    assert (colours.find("scenery"), "keyword.jpg" in colours.find("paint")) == ([], True)
    colours.answer("Green", True, "blue.jpg")
    assert colours.find("scenery") == ["blue.jpg"]


def test_another_name_finds_a_tag_unless_the_owner_has_a_tag_of_that_name(colours):
    assert colours.find("Scarlets") == colours.find("fire engine") == ["red.jpg"]
    assert [one.query for one in completions("scarl", colours.snapshots.current())] == ["Red"]
    assert tags.require_tag(colours, "scarlet", any_form=True) == tags.require_tag(colours, "Red")
    colours.answer("Scarlets", True, "blue.jpg")
    assert colours.find("scarlet") == ["blue.jpg"]


def test_a_keyword_shares_another_name_and_its_own_count_opens_it_alone(colours):
    colours.add("keyword.jpg", BLUE, xmp=sidecar(bag("dc:subject", "Scarlet")).encode())
    colours.index()
    assert (colours.find("scarlet"), "red.jpg" in colours.find("-scarlet")) == (["keyword.jpg", "red.jpg"], False)
    for _, count, query, _ in search(colours.snapshots.current(), "").counts():
        assert len(colours.find(query)) == count
    colours.answer("Scarlet", False, "keyword.jpg")
    assert colours.said() == {"keyword.jpg": {"Scarlet": False}}


def test_an_answer_under_another_name_goes_to_that_tag(colours, tmp_path):
    colours.answer("Scarlet", True, "blue.jpg")
    (tmp_path / "answers.csv").write_text(f"path,tag,answer\n{colours.photos}/green.jpg,fire engine,yes")
    load_answers(colours, tmp_path / "answers.csv")
    with pytest.raises(TagwellError, match="There is a tag called Red"):
        add_tag(colours, "scarlet")
    assert colours.said() == {"blue.jpg": {"Red": True}, "green.jpg": {"Red": True}}


def test_teaching_a_broad_tag_passes_over_the_photos_that_its_kinds_settle(colours):
    snapshot, paint = colours.snapshots.current(), tags.require_tag(colours, "Paint")
    assert [photo.file.path.name for photo in describe(snapshot, questions(snapshot, paint, 3))] == ["blue.jpg"]
    assert [border(snapshot, paint, threshold)[2] for threshold in (0.999, 0.001)] == [2, 3]


def test_a_note_of_a_tag_file_does_not_become_part_of_a_name(colours):
    with pytest.raises(TagwellError, match="tag file"):
        colours.answer("Pink [kind of Red]", True, "red.jpg")


@pytest.mark.parametrize("rebuilds", [False, True])
def test_relations_follow_a_rename_and_a_merge_into_the_taught_model(colours, rebuilds):
    red, blue, warm = (tags.require_tag(colours, name) for name in ("Red", "Blue", "Warm"))
    tags.rename_tag(colours, warm, "Hot")
    tags.merge_tags(colours, red, blue)
    if rebuilds:
        colours.rebuild()
    assert colours.find("hot") == colours.find("scarlet") == ["blue.jpg", "red.jpg"]
    with colours.reading() as database:
        assert taught_head(database).head.taxonomy.broader["Blue"] == ("Hot", "Paint")


@pytest.mark.parametrize(("state", "found"), [("hidden", ["blue.jpg"]), ("removed", [])])
def test_the_models_guesses_for_a_kind_that_is_put_away_bring_no_broad_tag(colours, state, found):
    colours.answer("Red", True, "blue.jpg")
    tags.set_state(colours, tags.require_tag(colours, "Red"), state)
    assert colours.find("warm") == found
