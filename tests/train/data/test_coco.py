import json

import pytest

from tagwell.model import TagwellError
from tagwell.train.data.read import read_dataset

TAGS = {"a.jpg": ["dog", "dog", "traffic light"], "b.jpg": ["café"], "c.jpg": []}
CATEGORIES = {"unused": 0, "dog": 18, "traffic light": 10, "café": 3}


def coco(tags=TAGS):
    boxes = [(number, tag) for number, names in enumerate(tags.values()) for tag in names]
    return {
        "images": [{"id": 7 - number, "file_name": name} for number, name in enumerate(tags)],
        "annotations": [
            {"image_id": 7 - number, "category_id": CATEGORIES[tag], "bbox": [0, 0, 1, 1], "segmentation": [[0, 1]]}
            for number, tag in boxes
        ],
        "categories": [{"id": number, "name": name, "supercategory": "thing"} for name, number in CATEGORIES.items()],
    }


def write(file, content, photos=None, encoding="utf-8"):
    photos = photos or file.parent
    for folder in (file.parent, photos):
        folder.mkdir(parents=True, exist_ok=True)
    for name in TAGS:
        (photos / name).touch()
    file.write_text(content if isinstance(content, str) else json.dumps(content, ensure_ascii=False), encoding)
    return file


def contents(dataset):
    return dataset.tags, [example.photo for example in dataset.examples], dataset.labels.tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("file", "photos"),
    [
        ("result.json", "images"),
        ("_annotations.coco.json", "."),
        ("annotations/instances_val2017.json", "val2017"),
        ("annotations/instances_default.json", "images/default"),
        ("annotations/boxes.json", "images"),
    ],
)
def test_it_gives_the_data_set_that_a_table_of_its_labels_does(tmp_path, file, photos, encoding):
    dataset = read_dataset(write(tmp_path / file, coco(), tmp_path / photos, encoding))
    table = write(
        tmp_path / "labels.csv", "id,café,dog,traffic light\na.jpg,0,1,1\nb.jpg,1,0,0\nc.jpg,0,0,0\n", tmp_path / photos
    )
    assert contents(dataset) == contents(read_dataset(table, tmp_path / photos))


def test_a_folder_is_read_by_the_coco_file_in_it(tmp_path):
    file = write(tmp_path / "result.json", coco(), tmp_path / "images")
    (tmp_path / "notes.json").write_text("{}")
    assert contents(read_dataset(tmp_path)) == contents(read_dataset(file))


def test_a_file_for_each_split_is_one_data_set(tmp_path):
    for split, tags in {"Train": {"a.jpg": ["dog"]}, "Validation": {"a.jpg": ["café"]}}.items():
        write(tmp_path / f"annotations/instances_{split}.json", coco(tags), tmp_path / "images" / split)
    (tmp_path / "annotations/captions_Train.json").write_text('{"images": [], "annotations": []}')
    for folder in (tmp_path, tmp_path / "annotations"):
        dataset = read_dataset(folder)
        assert [(one.photo.parent.name, one.split) for one in dataset.examples] == [
            ("Train", "train"),
            ("Validation", "valid"),
        ]
        assert (dataset.tags, dataset.labels.tolist()) == (("dog", "café"), [[1, 0], [0, 1]])
    write(tmp_path / "annotations/instances_train2.json", coco())
    with pytest.raises(TagwellError, match="Give one file"):
        read_dataset(tmp_path)


def test_folders_that_are_not_here_are_dropped_unless_they_tell_photos_apart(tmp_path):
    tags = {"../../media/upload/1/a.jpg": ["dog"], "images\\1\\b.jpg": [], "1/c.jpg": ["dog"], "2/c.jpg": []}
    dataset = read_dataset(write(tmp_path / "result.json", coco(tags), tmp_path / "images"))
    assert [one.photo.name for one in dataset.examples] == ["a.jpg", "b.jpg"]


def test_a_missing_photo_is_not_taken_from_another_folder(tmp_path):
    tags = {"val/a.jpg": ["dog"], "val/b.jpg": [], "train/c.jpg": ["dog"]}
    dataset = read_dataset(write(tmp_path / "result.json", coco(tags), tmp_path / "val"))
    assert [one.photo.name for one in dataset.examples] == ["a.jpg", "b.jpg"]


def test_panoptic_segments_are_tags(tmp_path):
    segments = [{"image_id": 6, "segments_info": [{"category_id": 18}, {"category_id": 3}]}]
    dataset = read_dataset(write(tmp_path / "panoptic.json", coco() | {"annotations": segments}))
    assert (dataset.tags, dataset.labels.tolist()) == (("café", "dog"), [[0, 0], [1, 1], [0, 0]])


def test_roboflows_folders_are_splits_and_not_classes(tmp_path):
    write(tmp_path / "train/_annotations.coco.json", coco({"a.jpg": ["dog"], "b.jpg": ["café"]}))
    write(tmp_path / "valid/_annotations.coco.json", coco({"c.jpg": ["dog"]}))
    dataset = read_dataset(tmp_path)
    assert [example.split for example in dataset.examples] == ["train", "train", "valid"]
    assert (dataset.tags, dataset.labels.tolist()) == (("café", "dog"), [[0, 1], [1, 0], [0, 1]])


def test_a_detectors_guesses_are_labels_only_when_stated(tmp_path):
    guesses = [{"image_id": 7, "category_id": 18, "score": 0.1}]
    file = write(tmp_path / "guesses.json", coco() | {"annotations": guesses})
    with pytest.raises(TagwellError, match="--format coco"):
        read_dataset(file)
    assert read_dataset(file, format="coco").counts == {"dog": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(coco())[:-20], "not valid JSON"),
        ({"images": [], "annotations": [{"image_id": 1, "caption": "A dog"}]}, 'lacks "categories"'),
        (coco() | {"annotations": []}, "no annotations"),
        (coco() | {"annotations": [{"image_id": 99, "category_id": 18}]}, "image 99"),
        (coco() | {"annotations": [{"image_id": 7, "category_id": 99}]}, "category 99"),
        (coco() | {"images": [{"id": 7, "file_name": name} for name in TAGS]}, "one id to two"),
        (coco() | {"categories": [{"id": 18, "name": None}]}, "no name for category 18"),
        (coco() | {"categories": [{"id": 18, "name": " "}]}, "no name for category 18"),
        (coco() | {"images": list(TAGS)}, "not a COCO file"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(TagwellError, match=cause):
        read_dataset(write(tmp_path / "labels.json", content))
