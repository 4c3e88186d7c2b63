import numpy as np

from tagwell.train.data.dataset import UNKNOWN, Dataset, Example
from tagwell.train.data.read import read_dataset
from tagwell.train.report.agreement import compare_with_teacher
from tagwell.train.report.error_analysis import Predictions


def test_the_sheet_asks_where_the_models_doubt_and_is_read_back_with_the_earlier_labels(tmp_path):
    examples = tuple(Example(tmp_path / f"é{row}.jpg", f"row {row}", group=min(row, 4)) for row in range(6))
    for example in examples:
        example.photo.touch()
    targets = np.array([[1, 0.99, 0.9, 0.01, 0.5, 0.5]]).T
    student = np.array([[0.1, 0.99, 0.1, 0.01, 0.5, 0.5]]).T
    scored = Predictions(Dataset(("=Sea",), examples, (targets > 0.5).astype(np.int8)), student, np.array([0.6]))
    taught = compare_with_teacher("built-in", scored, targets, np.arange(6)[:, None] == 0, 0)
    assert [one.place[-6:] for one in taught.to_label] == ["é2.jpg", "é4.jpg"]  # not the labelled one, nor the copy
    assert taught.agreement == 0.5

    assert ",=Sea" not in taught.sheet()
    (tmp_path / "sheet.csv").write_text(taught.sheet().replace(",\r\n", ",no\r\n", 1), "utf-8")
    read = read_dataset(tmp_path / "sheet.csv")
    labels = {one.photo.stem: label for one, (label,) in zip(read.examples, read.labels, strict=True)}
    assert (read.tags, labels) == (("=Sea",), {"é2": 0, "é4": UNKNOWN, "é0": 1})
