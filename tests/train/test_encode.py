import numpy as np
import pytest

from tagwell.model import TagwellError
from tagwell.train.dataset import Dataset, Example
from tagwell.train.encode import encode_dataset
from tagwell.train.feature_cache import FeatureCache, quietly

from pictures import GREEN, RED, saved, speckled
from toy import colour_tagger


def dataset_of(folder, *rows):
    for number, (content, _) in enumerate(rows):
        (folder / f"{number}.png").write_bytes(content)
    examples = tuple(Example(folder / f"{number}.png", f"row {number}") for number in range(len(rows)))
    return Dataset(("Red", "Green"), examples, np.array([labels for _, labels in rows], np.int8))


def test_a_photo_is_encoded_once_until_it_changes(tmp_path, settings):
    tagger = colour_tagger(settings)
    for colour, total in [(RED, 1), (RED, 1), (GREEN, 2)]:
        encode_dataset(dataset_of(tmp_path, (saved(speckled(colour)), [1, 0])), FeatureCache(tagger, tmp_path), quietly)
        assert tagger.encoder.photos_seen == total


def test_broken_photos_are_left_out_and_copies_become_one_row(tmp_path, settings):
    red = saved(speckled(RED))
    given = dataset_of(tmp_path, (red, [1, 0]), (red[:200], [1, 0]), (red, [1, 1]), (saved(speckled(GREEN)), [0, 1]))
    dataset, keys = encode_dataset(given, FeatureCache(colour_tagger(settings), tmp_path), quietly)
    assert (len(keys), dataset.labels.tolist()) == (2, [[1, -1], [0, 1]])
    assert dataset.problems == (
        "row 1 cannot be read: the image is cut off or damaged. It is left out.",
        "row 2 is the same photo as row 0. They disagree on Green, which is treated as unknown.",
    )


def test_mostly_broken_photos_stop_the_work(tmp_path, settings):
    with pytest.raises(TagwellError, match="1 of the 1 photos cannot be read"):
        encode_dataset(dataset_of(tmp_path, (b"", [1, 0])), FeatureCache(colour_tagger(settings), tmp_path), quietly)
