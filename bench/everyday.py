"""The built-in tagger at its own thresholds, on the test parts of voc and corel."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from tagwell.model import PhotoError, Tagger
from tagwell.train.data.dataset import YES, Dataset
from tagwell.train.data.read import read_dataset

# The classes of voc that the first built-in tagger had a tag for, so that the figure compares with its.
VOC_TAGS = {
    name: name.capitalize()
    for name in ("bicycle", "bird", "boat", "bus", "car", "cat", "cow", "dog", "horse", "person", "sheep", "train")
}
VOC_TAGS |= {"aeroplane": "Airplane", "motorbike": "Motorcycle", "pottedplant": "Houseplant", "tvmonitor": "Television"}
INDOORS = ("sofa", "diningtable", "tvmonitor", "cat")
LANDSCAPES = ("mountain", "valley", "beach")
OTHER_SUBJECTS = (
    "people",
    "buildings",
    "street",
    "plane",
    "jet",
    "bear",
    "polar",
    "birds",
    "boats",
    "cars",
    "house",
    "bridge",
)
# Of the photos that those labels choose, these are of a skyline, a statue, a carved stone, a flower and goats.
NOT_LANDSCAPES = ("1098", "120092", "142049", "142057", "173040", "41034")


def _given(tagger: Tagger, dataset: Dataset) -> list[set[str]]:
    results = tagger.tag_many(example.photo for example in dataset.examples)
    return [set() if isinstance(tags, PhotoError) else {tag.name for tag in tags} for tags in results]


def _has_any(dataset: Dataset, labels: Sequence[str]) -> np.ndarray:
    return (dataset.labels[:, [dataset.tags.index(label) for label in labels]] == YES).any(axis=1)


def _has(given: list[set[str]], tag: str) -> np.ndarray:
    return np.array([tag in tags for tags in given])


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", help="Another checkpoint with the everyday tags.")
def main(data: Path, model: str | None) -> None:
    """DATA is a folder with voc and corel."""
    tagger = Tagger.load(model, many=True)
    voc, corel = (read_dataset(data / name / "test.csv") for name in ("voc", "corel"))
    on_voc, on_corel = _given(tagger, voc), _given(tagger, corel)

    found, person = _has(on_voc, "Person"), _has_any(voc, ["person"])
    print(f"Person on voc: recall {found[person].mean():.1%}, precision {person[found].mean():.1%}")
    found = np.array([_has(on_voc, tag) for tag in VOC_TAGS.values()])
    true = np.array([_has_any(voc, [label]) for label in VOC_TAGS])
    print(f"micro-F1 over {len(VOC_TAGS)} classes of voc: {2 * (found & true).sum() / (found.sum() + true.sum()):.1%}")
    by_labels = _has_any(corel, LANDSCAPES) & ~_has_any(corel, OTHER_SUBJECTS)
    by_sight = by_labels & [example.photo.stem not in NOT_LANDSCAPES for example in corel.examples]
    for kind, scenery in {
        "corel's landscapes, by their labels": _has(on_corel, "Scenery")[by_labels],
        "those of them that are landscapes": _has(on_corel, "Scenery")[by_sight],
        "voc's photos with a sofa, table, television or cat": _has(on_voc, "Scenery")[_has_any(voc, INDOORS)],
        "all of voc": _has(on_voc, "Scenery"),
    }.items():
        print(f"Scenery on {kind}: {scenery.sum()} of {len(scenery)}, {scenery.mean():.1%}")
    print(f"Tags for each photo: {np.mean([len(tags) for tags in on_voc + on_corel]):.1f}")


if __name__ == "__main__":
    main()
