"""What teaching promises, on the real features of the built-in tagger."""

import shutil

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageEnhance, ImageOps
from skimage import data

from tagwell.library import Library
from tagwell.library.index.indexer import index
from tagwell.library.search.engine import search
from tagwell.library.search.photos import ids_of
from tagwell.library.search.snapshot import SnapshotCache
from tagwell.library.teach import answers, first_pass, tags
from tagwell.library.teach.learn import learn
from tagwell.library.teach.questions import odds_of, questions
from tagwell.library.teach.tag_stats import tag_stats
from tagwell.model import Settings

from pictures import REAL

OTHERS = ("rocket", "camera", "coins", "brick", "grass", "gravel", "moon", "hubble_deep_field")
EACH, NOISE = 12, 1  # photos of each subject, and how many may cross the threshold by chance
SUBJECTS = [*REAL, *OTHERS]


def views_of(photo, seed):
    """Parts of it, some so small that its subject is in doubt."""
    random = np.random.default_rng(seed)
    for _ in range(EACH):
        side = random.uniform(0.3, 0.9) * min(photo.size)
        left, top = (random.uniform(0, length - side) for length in photo.size)
        view = photo.rotate(random.uniform(-20, 20), Image.Resampling.BILINEAR).resize(
            (224, 224), box=(left, top, left + side, top + side)
        )
        yield ImageEnhance.Color(ImageOps.mirror(view) if random.random() < 0.5 else view).enhance(
            random.uniform(0, 1.5)
        )


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, everyday):
    folder = tmp_path_factory.mktemp("properties")
    for seed, name in enumerate(SUBJECTS):
        photo = Image.open(REAL[name]) if name in REAL else Image.fromarray(getattr(data, name)())
        (folder / "photos" / name).mkdir(parents=True)
        for number, view in enumerate(views_of(photo.convert("RGB"), seed)):
            view.save(folder / "photos" / name / f"{number:02}.jpg")
    with Library(Settings.read(home=folder / "home"), create=True) as library:
        index(library, everyday, [folder / "photos"])
    return folder


class Owner:
    def __init__(self, library):
        self.library, self.snapshots, self.of = library, SnapshotCache(library), {name: [] for name in SUBJECTS}
        for photo in search(self.snapshots.current(), ""):
            self.of[photo.file.path.parent.name].append(photo.id)

    def say(self, tag, yes, *photos):
        answers.answer(self.library, tag, dict.fromkeys(photos, yes))
        learn(self.snapshots)

    def play_round(self, tag, subject):
        asked = ids_of(self.library, questions(self.snapshots.current(), tags.require_tag(self.library, tag)))
        answers.answer(self.library, tag, {photo: photo in self.of[subject] for photo in asked})
        learn(self.snapshots)

    def finds(self, tag):
        return {photo.id for photo in search(self.snapshots.current(), f'tag:"{tag}"')}

    def odds(self, tag):
        return odds_of(self.snapshots.current(), tags.require_tag(self.library, tag))[0]


@pytest.fixture
def owner(indexed, home):
    shutil.copytree(indexed / "home", home)
    with Library(Settings.read()) as library:
        yield Owner(library)


@pytest.mark.parametrize(
    ("tag", "subject"), [("Otto", "cat"), ("Bruno", "temple"), ("Cat", "cat"), ("Person", "astronaut")]
)
def test_a_no_brings_no_wrong_photos_a_yes_loses_no_right_ones_and_each_can_be_taken_back(owner, tag, subject):
    right, examples = set(owner.of[subject] + owner.of["camera"] * (tag == "Person")), owner.of[subject][:5]
    if tag in ("Otto", "Bruno"):
        owner.say(tag, True, *examples)
    others = [photo for photos in owner.of.values() for photo in photos if photo not in examples]
    start = owner.odds(tag)

    @settings(max_examples=12, suppress_health_check=list(HealthCheck))
    @given(
        st.lists(st.sampled_from(others) | st.sampled_from(owner.of[subject][5:]), min_size=1, max_size=4, unique=True)
    )
    def holds(photos):
        for photo in photos:
            before = owner.finds(tag)
            owner.say(tag, photo in right, photo)
            after = owner.finds(tag)
            assert len((before - after) & right if photo in right else (after - before) - right) <= NOISE
            assert len((before ^ after) - {photo}) <= EACH / 3
        owner.say(tag, None, *photos)
        np.testing.assert_allclose(owner.odds(tag), start, atol=1e-4)

    holds()


def test_a_tag_from_examples_goes_by_them_whatever_its_name_means(owner):
    owner.say("Espresso machine", True, *owner.of["cat"][:5])
    owner.say("Otto", True, *owner.of["cat"][:5])
    assert {*owner.of["cat"][:5]} < owner.finds("Espresso machine") == owner.finds("Otto") <= {*owner.of["cat"]}
    owner.play_round("Otto", "cat")
    assert owner.finds("Otto") == {*owner.of["cat"]}


def test_rounds_find_a_tags_photos_where_its_words_point_elsewhere(owner):
    answers.add_tag(owner.library, "Favourite place", "a starry sky")
    for _ in range(4):
        owner.play_round("Favourite place", "temple")
    assert len(owner.finds("Favourite place") ^ {*owner.of["temple"]}) <= 0.15 * EACH


def test_examples_with_nothing_in_common_find_next_to_nothing(owner):
    owner.say("To print", True, *(photos[0] for photos in owner.of.values()))
    assert len(owner.finds("To print")) <= len(SUBJECTS) + 2


def test_a_tag_whose_first_answer_is_no_works_from_its_name_also_when_it_is_added_again(owner):
    owner.say("Tabby cat", False, owner.of["coffee"][0])
    found = owner.finds("Tabby cat")
    assert len(found & {*owner.of["cat"]}) >= 8
    tags.set_state(owner.library, tags.require_tag(owner.library, "Tabby cat"), "removed")
    answers.add_tag(owner.library, "Tabby cat")
    assert owner.finds("Tabby cat") == found


def test_a_tag_from_examples_that_was_undone_goes_by_its_name_when_it_is_added(owner):
    owner.say("Tabby cat", True, photo := owner.of["coffee"][0])
    owner.say("Tabby cat", None, photo)
    tags.set_state(owner.library, tags.require_tag(owner.library, "Tabby cat"), "removed")
    answers.add_tag(owner.library, "Tabby cat")
    assert len(owner.finds("Tabby cat") & {*owner.of["cat"]}) >= 8


def test_in_a_large_library_a_new_tag_has_its_likeliest_photos_at_once_and_all_after_indexing(
    owner, everyday, monkeypatch
):
    monkeypatch.setattr(first_pass, "LARGE_LIBRARY", 50)
    monkeypatch.setattr(first_pass, "FIRST_PHOTOS", 6)
    for name, may_defer in [("Whole", False), ("Deferred", True)]:
        answers.add_tag(owner.library, name, "a tabby cat", may_defer=may_defer)
    assert len(owner.finds("Deferred")) == 6
    assert owner.finds("Deferred") < owner.finds("Whole")
    for name in ("Whole", "Deferred"):
        owner.say(name, False, owner.of["coffee"][0])
    index(owner.library, everyday)
    np.testing.assert_allclose(owner.odds("Deferred"), owner.odds("Whole"), atol=1e-3)
    assert not any(one.is_unfinished for one in tag_stats(owner.snapshots.current()))
