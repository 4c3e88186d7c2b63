import pytest

from tagwell.library.db.answers import count_answers
from tagwell.library.search.parser import completions
from tagwell.library.teach import tags
from tagwell.library.teach.checkpoint import taught_head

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
    assert [query for _, query in completions("scarl", colours.snapshots.current().tags, {})] == ["Red"]
    assert tags.require_tag(colours, "scarlet", any_form=True) == tags.require_tag(colours, "Red")
    colours.answer("Scarlets", True, "blue.jpg")
    assert colours.find("scarlet") == ["blue.jpg"]


@pytest.mark.parametrize("rebuilds", [False, True])
def test_relations_follow_a_rename_and_a_merge_into_the_taught_model(colours, rebuilds):
    red, blue, warm = (tags.require_tag(colours, name) for name in ("Red", "Blue", "Warm"))
    tags.rename_tag(colours, warm, "Hot")
    tags.merge_tags(colours, red, blue)
    if rebuilds:
        colours.rebuild()
    assert colours.find("hot") == colours.find("scarlet") == ["blue.jpg"]
    with colours.reading() as database:
        assert taught_head(database).head.taxonomy.broader["Blue"] == ("Hot", "Paint")


@pytest.mark.parametrize(("state", "found"), [("hidden", ["blue.jpg"]), ("removed", [])])
def test_the_models_guesses_for_a_kind_that_is_put_away_bring_no_broad_tag(colours, state, found):
    colours.answer("Red", True, "blue.jpg")
    tags.set_state(colours, tags.require_tag(colours, "Red"), state)
    assert colours.find("warm") == found
