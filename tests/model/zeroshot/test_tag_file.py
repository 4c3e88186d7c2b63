import logging

import pytest

from tagwell.model import TagwellError
from tagwell.model.taxonomy import Taxonomy
from tagwell.model.zeroshot.builtin import TAG_FILE
from tagwell.model.zeroshot.tag_file import read_tag_file, read_tag_list
from tagwell.model.zeroshot.tag_spec import TagSpec, taxonomy_of

from processes import ROOT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_tag_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = "# Mine\r\n\r\n Café \r\nShrek:a ginger  cat [-1.5]\r\n#tbt\r\n16:9\r\ncafé\r\n"
    (tmp_path / "tags.txt").write_bytes(text.encode(encoding))
    assert read_tag_file(tmp_path / "tags.txt") == [
        TagSpec("Café"),
        TagSpec("Shrek", "a ginger cat", -1.5),
        TagSpec("#tbt"),
        TagSpec("16:9"),
    ]


def from_file(folder, text, encoding="utf-8"):
    (folder / "tags.txt").write_text(text, encoding)
    return read_tag_file(folder / "tags.txt")


@pytest.mark.parametrize(
    "text",
    [
        "Gondola, gelato, old town\n",
        "# Venice\nGondola;gelato;old town;",
        "Gondola | gelato | old town",
        '["Gondola", "gelato", "old town"]\n',
        "[\n  'Gondola',\n  'gelato',\n  'old town',\n]",
        "```text\nGondola\n---\ngelato\x00\nold town\n```",
        "- [ ] Gondola\n- [x] gelato\n- [ ] old town",
        "Gondola\tgelato\told town",
        "- Gondola\n* gelato\n• old town",
        "1. Gondola\n2) gelato\n10. old town",
        '"Gondola",\n“gelato”;;\nold town\t\n,,\n',
    ],
)
def test_a_tag_file_may_be_one_line_or_any_kind_of_list(tmp_path, text):
    assert from_file(tmp_path, text) == [TagSpec("Gondola"), TagSpec("gelato"), TagSpec("old town")]


@pytest.mark.parametrize(
    ("line", "tag"),
    [
        ("Party [\N{MINUS SIGN}2]", TagSpec("Party", "", -2)),
        ("Party [-1,5]", TagSpec("Party", "", -1.5)),
        ("Party [ +1 ]", TagSpec("Party", "", 1)),
        ("Party\t[-1]", TagSpec("Party", "", -1)),
        ("Party [-1]: people, dancing", TagSpec("Party", "people, dancing", -1)),
        ("Party [2019]", TagSpec("Party [2019]")),
        ("Rex\N{FULLWIDTH COLON}our beagle", TagSpec("Rex", "our beagle")),
        ("Rex\tour beagle", TagSpec("Rex", "our beagle")),
        ('"Paris, France": a city', TagSpec("Paris, France", "a city")),
        ('"Paris, France"', TagSpec("Paris, France")),
        ('"Big cat: lion, tiger"', TagSpec("Big cat", "lion, tiger")),
    ],
)
@pytest.mark.parametrize("above", ["", "Sky\n"])
def test_nudges_and_descriptions_are_read_as_people_type_them(tmp_path, line, tag, above):
    assert from_file(tmp_path, above + line)[len(above.split()) :] == [tag]


@pytest.mark.parametrize(
    "line", ["Dog [1]", "Gondola, gelato", "#my holiday", "Dog # ours", "Dog [-1] [-2]", "Rex\tour beagle\t-1"]
)
def test_a_line_with_two_readings_is_named(tmp_path, line):
    with pytest.raises(TagwellError, match="line 2"):
        from_file(tmp_path, f"Sky\n{line}\n")


def test_an_assumed_code_page_and_a_possible_comment_are_pointed_out(tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr(logging.Logger, "warning", lambda _, text, *values: warnings.append(text % values))
    assert from_file(tmp_path, "Пляж", "cp1251") == [TagSpec("Ïëÿæ")]
    assert read_tag_file(tmp_path / "tags.txt", "windows-1251") == [TagSpec("Пляж")]
    from_file(tmp_path, "Пляж", "utf-8-sig")
    assert read_tag_file(tmp_path / "tags.txt", "windows-1251") == [TagSpec("Пляж")]  # the mark outranks it
    from_file(tmp_path, "Sky\n#comment")
    code_page, comment = warnings
    assert "Ïëÿæ" in code_page
    assert "line 2: #comment is read as a tag" in comment


def test_tags_on_one_line_keep_their_quoted_names_and_descriptions(tmp_path):
    for line, tags in {
        'Rome, "Paris, France", Oslo': [TagSpec("Rome"), TagSpec("Paris, France"), TagSpec("Oslo")],
        "Rex: a beagle, Sky, Tom: a cat": [TagSpec("Rex", "a beagle"), TagSpec("Sky"), TagSpec("Tom", "a cat")],
    }.items():
        assert from_file(tmp_path, line) == read_tag_list(line) == tags


def test_underscores_and_letter_case_make_no_new_tag_and_accents_do():
    assert [tag.name for tag in read_tag_list("Old town, old_town, Rose, Rosé")] == ["Old town", "Rose", "Rosé"]


@pytest.mark.parametrize("text", ['["#dog", "#cat"]', "#dog #cat", "#dog، #cat"])
def test_a_list_may_be_json_or_hashtags(text):
    assert [tag.name for tag in read_tag_list(text)] == ["#dog", "#cat"]


def test_a_list_may_have_spaces_and_a_last_comma():
    assert [tag.name for tag in read_tag_list("beach, old town;sunset,")] == ["beach", "old town", "sunset"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" , ", "names no tags"),
        (": a cat", "has no name"),
        ("cat: a pet, Cat: a digger", "twice"),
        ("x" * 301, "300 characters"),
        (",".join(f"tag {number}" for number in range(10_001)), "10,000 at most"),
    ],
    ids=["none", "nameless", "twice", "long", "many"],
)
def test_a_list_that_cannot_be_used_says_why(text, message):
    with pytest.raises(TagwellError, match=message):
        read_tag_list(text)


def test_the_everyday_tags_have_every_name_of_the_first_release():
    first = (ROOT / "tests/stored/everyday-1.txt").read_text("utf-8").splitlines()
    assert len(first) == 155
    assert {*first, "Sofa", "Chair"} <= {tag.name for tag in read_tag_file(TAG_FILE)}


@pytest.mark.parametrize(
    "line",
    [
        "Dog: a pet dog [kind of Animal, Pet] [also hound, pooch] [-1]",
        "Dog [Also: hound; pooch] [ a kind of animal ] [TYPE OF pet][-1]: a pet dog",
        "- Dog:a pet dog [-1] [kind of: Animal;Pet][also hound][aka pooch]",
        "Dog\ta pet dog [kind of Animal, Pet] [also hound, pooch] [-1]",
    ],
)
def test_kinds_and_other_names_are_read_as_people_type_them(tmp_path, line):
    for tags in (
        from_file(tmp_path, f"{line}\nAnimal\nPet"),
        read_tag_list(f"{line.strip('- ')}, Animal, Pet".replace("\t", ":")),
    ):
        assert (tags[0].name, tags[0].description, tags[0].nudge) == ("Dog", "a pet dog", -1)
        assert taxonomy_of(tags) == Taxonomy({"Dog": ("Animal", "Pet")}, {"Dog": ("hound", "pooch")})


def test_a_kind_of_a_kind_is_a_kind_in_any_order_and_other_brackets_are_part_of_a_name(tmp_path):
    tags = from_file(
        tmp_path, "Dunes [kind of wasteland]\nScenery\t[subject]\nDesert [kind of Scenery] [also wasteland]\nRome [old]"
    )
    assert [tag.name for tag in tags] == ["Dunes", "Scenery", "Desert", "Rome [old]"]
    assert (taxonomy_of(tags).broader["Dunes"], taxonomy_of(tags).subjects) == (("Desert", "Scenery"), {"Scenery"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Dog [kind of Animall], Animal", "Did you mean Animal"),
        ("Dog [kind of Pet]", "Add it as a tag"),
        ("Dog [kind of Animal, Animal", "cannot be read"),
        ("Dog (kind of Animal), Animal", "cannot be read"),
        ("Dog [also]", "cannot be read"),
        ("A [kind of B], B [kind of A]", "kind of itself"),
        ("Dog [also pet], Cat [also Pet]", "both Dog and Cat"),
        ("Dog [also cat], Cat", "both Cat and Dog"),
        (",".join(["T0", *(f"T{n + 1} [kind of T{n}]" for n in range(30))]), "more than 20"),
    ],
)
def test_relations_that_cannot_hold_say_why(text, message):
    with pytest.raises(TagwellError, match=message):
        read_tag_list(text)


@pytest.mark.parametrize("heading", ["Tag", "Keywords:", "name\tdescription"])
def test_a_heading_is_no_tag_unless_it_is_in_quotes(tmp_path, heading):
    assert from_file(tmp_path, f"{heading}\nSky\nLabel") == [TagSpec("Sky"), TagSpec("Label")]
    assert from_file(tmp_path, '"Label"\nSky') == [TagSpec("Label"), TagSpec("Sky")]


def test_rich_text_is_refused(tmp_path):
    with pytest.raises(TagwellError, match="plain text"):
        from_file(tmp_path, "{\\rtf1\\ansi Beach\\\nDog}")
