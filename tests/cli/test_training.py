import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from tagwell.cli import main

from pictures import REAL


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Crops of three photos, under tags whose names say nothing."""
    folder = tmp_path_factory.mktemp("data")
    (folder / "Images").mkdir()
    random = np.random.default_rng(0)
    for split, count in [("train", 24), ("test", 9)]:
        rows = ["Id,Zork,Quux,boat"]
        for number in range(count):
            photo = Image.open(REAL[["cat", "coffee", "flower"][number % 3]])
            photo.crop((*random.integers(0, 100, 2), *photo.size)).save(folder / "Images" / f"{split}{number}.jpg")
            rows.append(f"{split}{number},{int(number % 3 == 0)},{int(number % 3 == 1)},0")
        (folder / f"{split}.csv").write_text("\n".join([*rows, "missing,1,0,0", "broken,1,0,0"]))
    (folder / "Images" / "broken.jpg").touch()
    return folder


@pytest.mark.parametrize("backbone", ["clip-resnet50", "resnet50"])
def test_a_trained_checkpoint_scores_new_photos(everyday, data, tmp_path, backbone):
    trained = run("train", data / "train.csv", "-o", tmp_path / "m.pth", "--backbone", backbone)
    assert trained.exit_code == 0
    before_fitting = trained.stderr.partition("Fitting")[0]
    assert 'row 26: "missing" is not in' in before_fitting
    assert 'row 27: "broken" cannot be read: the file is empty' in before_fitting
    assert "No photo has boat" in before_fitting

    figures = json.loads(run("evaluate", data / "test.csv", "--model", tmp_path / "m.pth", "--json").stdout)
    assert (figures["photos"], figures["map"], figures["micro_f1"]) == (9, 1, 1)


def test_an_output_that_would_destroy_the_labels_is_refused(data):
    result = run("train", data / "train.csv", "-o", data / "train.csv")
    assert result.exit_code == 2
    assert "ends in .pth" in result.stderr
