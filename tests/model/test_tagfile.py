import pytest

from tagwell.model import TagwellError
from tagwell.model.everyday import TAG_FILE
from tagwell.model.words.tagfile import TagWords, read_tag_file, read_tag_list


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_tag_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = "# Mine\r\n\r\n Café \r\nShrek:a ginger  cat [-1.5]\r\n#tbt\r\n16:9\r\ncafé\r\n"
    (tmp_path / "tags.txt").write_bytes(text.encode(encoding))
    assert read_tag_file(tmp_path / "tags.txt") == [
        TagWords("Café"),
        TagWords("Shrek", "a ginger cat", -1.5),
        TagWords("#tbt"),
        TagWords("16:9"),
    ]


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


def test_the_everyday_tags_cover_a_holiday():
    holiday = """Scenery Person Mountain Lake Fountain Trees Sky Tram Sunset Street Building Market Church Garden Museum
        Restaurant Paintings Beach Shop Flowers Hotel Castle Animal Food Sculpture Rocks Monument Signs Nighttime"""
    assert set(holiday.split()) <= {tag.name for tag in read_tag_file(TAG_FILE)}
