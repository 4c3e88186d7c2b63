from dataclasses import replace

import numpy as np
import pytest

from tagwell.app import create_app
from tagwell.model import Settings
from tagwell.model.features import l2_normalize
from tagwell.model.head import Head
from tagwell.model.zeroshot.prior import Prior
from tagwell.model.zeroshot.tag_file import read_tag_list
from tagwell.model.zeroshot.zero_shot_head import zero_shot_head

from pictures import GREEN, RED, saved, speckled
from toy import colour_tagger, with_kinds


@pytest.fixture
def tagger(settings):
    return with_kinds(colour_tagger(settings))


def names(tagger, colour):
    return [tag.name for tag in tagger.tag(saved(speckled(colour)))]


def test_a_kind_comes_first_and_brings_its_broad_tags_but_no_subject(tagger):
    assert (names(tagger, RED), names(tagger, GREEN)) == (["Red", "Warm", "Paint"], ["Green", "Paint"])
    assert len({tag.score for tag in tagger.tag(saved(speckled(RED)))}) == 1


def test_only_a_kind_that_passes_brings_a_broad_tag_and_then_whatever_its_threshold(tagger):
    def with_thresholds(*values):
        return tagger.with_head(replace(tagger.head, thresholds=np.array(values, np.float32)))

    assert names(with_thresholds(0.99, 0.5, 0.5, 0.5, 0.5, 0.5), RED) == []
    assert set(names(with_thresholds(0.5, 0.5, 0.5, 0.99, 0.5, 0.5), RED)) == {"Red", "Warm", "Paint"}


def test_the_taxonomy_is_stored_with_the_head(tagger):
    assert Head.from_parts(tagger.head.metadata(), tagger.head.to_arrays()).taxonomy == tagger.head.taxonomy


def test_a_subject_looks_for_its_kinds_as_much_as_for_its_own_word():
    words = np.eye(8, dtype=np.float16)
    vocabulary = Prior(words[:0], np.empty(0), np.vstack([words, -words]), np.eye(16, dtype=bool), np.ones(3))
    tags = read_tag_list("View [subject], Sea [kind of View], Hill [kind of View], Pet, Dog [kind of Pet]")
    embeddings = zero_shot_head(
        tags, "clip-resnet50", 8, vocabulary, lambda phrases: words[: len(phrases)].copy()
    ).prior.tags
    assert embeddings[0, :3] == pytest.approx(l2_normalize(np.array([1, 0.5**0.5, 0.5**0.5])), abs=1e-3)
    assert (embeddings[1:] == words[1:5]).all()


def test_the_tally_and_the_cards_prefer_a_kind_to_its_broad_tags(tagger, site):
    client = create_app(Settings.read(), tagger).test_client()
    result = client.post("/api/scrape", json={"url": (url := site.page(RED, GREEN))}).json
    assert [row["name"] for row in result["tally"]] == ["Green", "Red"]
    assert [tag["name"] for tag in result["images"][0]["tags"]] == ["Red", "Warm", "Paint"]
    page = client.post("/scrape", data={"url": url}).text
    assert "Also Warm, Paint" in page
    assert '<span class="name">Paint' not in page
    assert client.get("/api/model").json["tags"][0]["kind_of"] == ["Warm", "Paint"]
