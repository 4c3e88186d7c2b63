"""Tags from five examples, and tags that start badly, in a library with the built-in tagger.

The library has all photos of the dog breeds, and the test photos of voc that show no dog.
"""

from pathlib import Path
from typing import Literal

import click
import numpy as np
from sklearn.metrics import average_precision_score

from bench.teaching import ROUNDS, fresh_library
from tagwell.core.files import content_hash
from tagwell.library import Library
from tagwell.library.db.photos import photo_numbers
from tagwell.library.search.photos import ids_of
from tagwell.library.search.snapshot import SnapshotCache
from tagwell.library.teach import answers
from tagwell.library.teach.learn import learn
from tagwell.library.teach.questions import odds_of, questions
from tagwell.train.data.dataset import YES, Dataset
from tagwell.train.data.read import read_dataset

EXAMPLES = 5
ORDINARY = (
    "Snowy Pepper Ginger Shadow Cookie Honey Daisy Rusty Peanut Smokey Biscuit Olive Sunny Mango Pebbles Maple "
    "Misty Coco Sandy Pumpkin Blue Rocky Noodle "
)
PET_NAMES = (
    "Otto Bella Max Luna Charlie Molly Bruno Lola Milo Ruby Oscar Nala Toby Zoe Felix Maya Rex Kira Hugo Frida Leo "
    "Emma Sam Lily Ben Nina Theo Cleo Finn Tilly Archie Rosie Benny Heidi Louie Greta Ollie Sasha Gus Mia Buddy "
    "Elsa Duke Ivy Bodhi Lucy Jasper "
)
# Roundabout words for classes of voc.
DESCRIPTIONS = {
    "aeroplane": "something that takes us on holiday",
    "bicycle": "pedal power",
    "bird": "a feathered creature",
    "boat": "a vessel",
    "bus": "public transport",
    "cat": "a purring friend",
    "cow": "a milk giver",
    "horse": "a steed",
    "motorbike": "an engine on two wheels",
    "person": "a human being",
    "sheep": "a source of wool",
    "sofa": "somewhere to relax",
    "train": "rolling stock",
    "tvmonitor": "a display",
}


class Lesson:
    """One tag, and the photos that should have it."""

    def __init__(
        self, snapshots: SnapshotCache, name: str, photos: list[str], examples: int = 0, words: str = ""
    ) -> None:
        self.snapshots, self.library, self.name = snapshots, snapshots.library, name
        self.tag = answers.add_tag(self.library, name, words, photos[:examples])
        learn(snapshots, [self.tag])
        index = snapshots.current().photos
        with self.library.reading() as database:
            self.is_right = index.mask(np.array(photo_numbers(database, photos)))
            self.counted = index.present & ~index.mask(np.array(photo_numbers(database, photos[:examples]), int))

    @property
    def found(self) -> np.ndarray:
        """Without the examples."""
        snapshot = self.snapshots.current()
        return snapshot.photos.mask(snapshot.tags.photos_with(self.tag)["photo"]) & self.counted

    @property
    def odds(self) -> np.ndarray:
        return odds_of(self.snapshots.current(), self.tag)[0]

    def figures(self) -> tuple[float, int, int, int]:
        """Its average precision, and how many photos are found and right, found, and right."""
        right, found = self.is_right & self.counted, self.found
        precision = average_precision_score(right[self.counted], self.odds[self.counted])
        return precision, int(np.sum(found & right)), int(found.sum()), int(right.sum())

    def answer(self, photos: list[int], is_taken_back: bool = False) -> None:
        given = (None if is_taken_back else bool(self.is_right[photo]) for photo in photos)
        answers.answer(self.library, self.name, dict(zip(ids_of(self.library, photos), given, strict=True)))
        learn(self.snapshots, [self.tag])

    def play_round(self) -> None:
        self.answer(questions(self.snapshots.current(), self.tag))


def photos_by_tag(dataset: Dataset) -> dict[str, list[str]]:
    ids = np.array([content_hash(example.photo) for example in dataset.examples])
    return {
        tag: list(dict.fromkeys(ids[column == YES].tolist()))
        for tag, column in zip(dataset.tags, dataset.labels.T, strict=True)
    }


def report(when: str, lessons: list[Lesson]) -> None:
    precision, hits, found, right = np.array([lesson.figures() for lesson in lessons]).T
    print(
        f"{when}: mean average precision {precision.mean():.1%}. In the mean over tags, precision "
        f"{np.mean(hits / np.maximum(found, 1)):.1%} and recall {np.mean(hits / right):.1%}. "
        f"Over all photos, {hits.sum() / found.sum():.1%} and {hits.sum() / right.sum():.1%}"
    )


def teach_pets(library: Library, breeds: dict[str, list[str]]) -> None:
    ordinary, others, snapshots = iter(ORDINARY.split()), iter(PET_NAMES.split()), SnapshotCache(library)
    names = [next(ordinary if number % 3 == 2 else others) for number in range(len(breeds))]
    lessons = [Lesson(snapshots, *pair, EXAMPLES) for pair in zip(names, breeds.values(), strict=True)]
    report(f"{len(lessons)} pets, from {EXAMPLES} photos", lessons)
    tried = worse = 0
    for lesson in lessons:
        wrong = np.flatnonzero(lesson.found & ~lesson.is_right)
        for photo in {wrong[pick(lesson.odds[wrong])] for pick in (np.argmax, np.argmin) if len(wrong)}:
            lesson.answer([photo])
            tried, worse = tried + 1, worse + (np.sum(lesson.found & ~lesson.is_right) > len(wrong))
            lesson.answer([photo], is_taken_back=True)
    print(f"  rejecting the best or the weakest wrong photo brought more wrong ones {worse} times of {tried}")
    for lesson in lessons:
        lesson.play_round()
    report("  after one round", lessons)


def teach_descriptions(library: Library, classes: dict[str, list[str]]) -> None:
    snapshots = SnapshotCache(library)
    lessons = [Lesson(snapshots, f"My {name}", classes[name], words=words) for name, words in DESCRIPTIONS.items()]
    poor = [lesson for lesson in lessons if (figures := lesson.figures())[1] < figures[3] / 2]
    report(f"{len(poor)} roundabout descriptions that find under half of their photos", poor)
    for lesson in poor * ROUNDS:
        lesson.play_round()
    report(f"  after {ROUNDS} rounds", poor)
    print(" ", {lesson.name: f"{(figures := lesson.figures())[1] / figures[3]:.0%}" for lesson in poor})


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--part", type=click.Choice(["test", "train"]), default="test", help="With train, no test photo is used.")
def main(data: Path, work: Path, part: Literal["test", "train"]) -> None:
    """DATA holds voc and dogs. WORK keeps the library."""
    dogs, voc = read_dataset(data / "dogs"), read_dataset(data / "voc" / f"{part}.csv")
    dogs = dogs.subset(np.union1d(dogs.rows_in("train"), dogs.rows_in(part)))
    voc = voc.subset(np.flatnonzero(voc.labels[:, voc.tags.index("dog")] != YES))
    photos = [example.photo for example in (*dogs.examples, *voc.examples)]
    with fresh_library(photos, work / f"pets-{part}", None) as library:
        teach_pets(library, photos_by_tag(dogs))
        teach_descriptions(library, photos_by_tag(voc))


if __name__ == "__main__":
    main()
