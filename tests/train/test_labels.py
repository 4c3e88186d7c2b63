import pytest

from tagwell.model import TagwellError
from tagwell.train.labels import read_labels

CLEAN = """Id,Attributes,Beach,Café,N/A
007,"['Beach', 'Café']",1,1,0
Crète (2),['Café'],0,1,0
b.1,[],0,0,1
"""
PHOTOS = ["007.jpg", "Crète (2).JPG", "b.1.png"]


@pytest.fixture
def read(tmp_path):
    (tmp_path / "Images").mkdir()
    for name in PHOTOS:
        (tmp_path / "Images" / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_labels(tmp_path / "labels.csv")

    return read


def answers(yes, no):
    return f"Beach,Café,N/A,file\n{yes},{yes},{no},007\n{no},{yes},{no},Crète (2)\n{no},{no},{yes},b.1\n"


SPELLINGS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";").replace('"', "").replace("; ", ", "),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "title": "Our holiday, 2018\n,,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "lost zeros": CLEAN.replace("007", "7"),
    "case and unicode": CLEAN.replace("Crète", "CRE\u0300TE"),
    "windows path": CLEAN.replace("007", "Images\\007.jpg"),
    "numbered rows": "".join(f"{number or ''},{line}\n" for number, line in enumerate(CLEAN.splitlines())),
    "signs": answers("1", "-1"),
    "words": answers("Yes", "NO"),
    "booleans": answers("TRUE", "False"),
    "decimals": answers("1.0", "0.0"),
    "marks": answers("x", ""),
}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [pytest.param(text, "utf-8", id=name) for name, text in SPELLINGS.items()]
    + [pytest.param(CLEAN, encoding, id=encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")],
)
def test_every_spelling_gives_the_same_labels(read, text, encoding):
    dataset = read(text, encoding)
    assert dataset.tags == ("Beach", "Café", "N/A")
    assert [example.photo.name for example in dataset.examples] == PHOTOS
    assert dataset.labels.tolist() == [[1, 1, 0], [0, 1, 0], [0, 0, 1]]
    assert not dataset.problems


def test_an_empty_cell_is_unknown_and_a_missing_photo_is_named_by_row(read):
    dataset = read(CLEAN.replace("],0,1,0", "],,1,0") + "gone,[],1,0,0\n")
    assert dataset.labels.tolist() == [[1, 1, 0], [-1, 1, 0], [0, 0, 1]]
    assert 'labels.csv, row 3: "Crète (2)" has no value for Beach. It is treated as unknown.' in dataset.problems
    assert any(problem.startswith('labels.csv, row 5: "gone" is not in') for problem in dataset.problems)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("Id,Beach\nx,1\ny,0\n", "Give their folder with --images"),
        ("Id,Beach,beach\n007,1,0\n", 'two columns for "beach"'),
        ("Id,Beach\n007,-1\nb.1,0\n", "both 0 and -1"),
        ("Id,Beach\n007,1\nb.1,0\nCrète, 2,0\n", "row 4 has 3 cells"),
    ],
)
def test_a_file_that_cannot_be_read_for_sure_says_why(read, text, message):
    with pytest.raises(TagwellError, match=message):
        read(text)


def test_two_photos_that_fit_one_id_stop_the_reading(read, tmp_path):
    (tmp_path / "Images" / "007.png").touch()
    with pytest.raises(TagwellError, match=r'row 2: "007" fits both .*007.jpg and .*007.png'):
        read(CLEAN)
