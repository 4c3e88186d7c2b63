"""Teaching, simulated: a library of training photos is asked and answered from the true labels, round by round.

What it learns is scored on the test photos, which it never holds.
"""

import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import average_precision_score

from tagwell.core.files import content_hash
from tagwell.library import Library
from tagwell.library.index.indexer import index
from tagwell.library.search.photos import describe, ids_of
from tagwell.library.search.snapshot import SnapshotCache
from tagwell.library.taggers import load_tagger
from tagwell.library.teach import answers
from tagwell.library.teach.checkpoint import taught_head, write_checkpoint
from tagwell.library.teach.learn import learn
from tagwell.library.teach.questions import questions
from tagwell.library.teach.tags import require_tag
from tagwell.model import Settings, Tagger
from tagwell.model.head import Head
from tagwell.model.zeroshot.new_model import new_checkpoint
from tagwell.model.zeroshot.tag_spec import TagSpec
from tagwell.train.data.check import check
from tagwell.train.data.dataset import YES, Dataset
from tagwell.train.data.read import read_dataset
from tagwell.train.evaluate import predict
from tagwell.train.feature_cache import FeatureCache
from tagwell.train.metrics import Metrics, measure

ROUNDS, DOZEN, EXAMPLES = 4, 12, 5
NONSENSE = ("Zorblax", "Mimi", "Wibble", "Xq", "Bobo", "Nurdle", "Kiki")
PLAIN_COUNTS = (12, 24, 48, 150, 500, 1500)
Curve = dict[int, tuple[float, float]]  # mAP and micro-F1, by the answers for each tag


@contextmanager
def _fresh_library(photos: Sequence[Path], work: Path, model: Path | None) -> Iterator[Library]:
    """A copy of one that is indexed once, and kept in `work`."""
    (work / "photos").mkdir(parents=True, exist_ok=True)
    for photo in photos:
        if not (link := work / "photos" / f"{photo.parent.name}-{photo.name}").exists():
            link.symlink_to(photo.absolute())
    with Library(Settings.read(home=work / "home", model=model and str(model)), create=True) as library:
        tagger, checkpoint = load_tagger(library)
        index(library, tagger, [work / "photos"], checkpoint=checkpoint)
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(work / "home", scratch, dirs_exist_ok=True)
        with Library(Settings.read(home=scratch)) as library:
            yield library


def _figures(metrics: Metrics) -> tuple[float, float]:
    return round(100 * (metrics.map or 0), 1), round(100 * (metrics.micro_f1 or 0), 1)


def _head(library: Library) -> Head:
    with library.reading() as database:
        return taught_head(database).head


def _simulate(library: Library, training: Dataset, test: Dataset, cache: FeatureCache, way: str) -> Curve:
    random, snapshots = np.random.default_rng(0), SnapshotCache(library)
    truth = dict(zip((content_hash(one.photo) for one in training.examples), training.labels == YES, strict=True))
    by_chance = {name: random.permutation(list(truth)).tolist() for name in training.tags}
    curve = {0: _figures(predict(_head(library), test, cache).measure())}
    for asked in range(DOZEN, DOZEN * (ROUNDS + 1), DOZEN):
        for column, name in enumerate(training.tags):
            if way == "random questions":
                ids = by_chance[name][asked - DOZEN : asked]
            else:
                ids = ids_of(library, questions(snapshots.current(), require_tag(library, name)))
            slips = random.random(len(ids)) < (0.05 if "wrong" in way else 0)
            given = {key: bool(truth[key][column] != slip) for key, slip in zip(ids, slips, strict=True)}
            answers.answer(library, name, given)
        learn(snapshots)
        curve[asked] = _figures(predict(_head(library), test, cache).measure())
    return curve


def _plain_curve(training: Dataset, test: Dataset) -> Curve:
    import torch

    from bench.plain import PlainRecipe

    plain, curve = PlainRecipe(len(training.tags)), {}
    known, unseen = (torch.cat([plain.encode([one.photo]) for one in part.examples]) for part in (training, test))
    for count in PLAIN_COUNTS:
        plain.refit(known[:count], training.labels[:count])
        scores = plain.linear(unseen).sigmoid().detach().numpy()
        curve[count] = _figures(measure(test.tags, scores, np.full(len(test.tags), 0.5), test.labels))
    return curve


def _teach_set(data: Path, work: Path) -> dict[str, Curve]:
    training, settings = read_dataset(data / "train.csv"), Settings.read()
    if not (model := work / "names.pth").exists():
        new_checkpoint([TagSpec(tag) for tag in training.tags]).save(model)
    cache = FeatureCache(Tagger.load(model, many=True), settings.cache)
    test, curves = check(read_dataset(data / "test.csv"), cache.signatures), {}
    for way in ("tagwell's questions", "one answer in twenty wrong", "random questions"):
        with _fresh_library([example.photo for example in training.examples], work, model) as library:
            curves[way] = _simulate(library, training, test, cache, way)
            print(f"{data.name}, {way}: {curves[way]}", flush=True)
            if len(curves) == 1:
                write_checkpoint(library, work / "taught.pth")
                library_service = predict(Tagger.load(work / "taught.pth").head, test, cache).measure()
                print(f"  its checkpoint: {_figures(library_service)}")
    if not (plain := work / "plain.json").exists():
        plain.write_text(json.dumps(list(_plain_curve(training, test).items())))
    curves["plain recipe"] = dict(json.loads(plain.read_text()))
    print(f"{data.name}, plain recipe: {curves['plain recipe']}", flush=True)
    return curves


def _teach_breeds(data: Path, work: Path) -> None:
    """Every breed in turn, under a name that means nothing."""
    dogs, cache = read_dataset(data), FeatureCache(Tagger.load(many=True), Settings.read().cache)
    training, test = dogs.subset(dogs.rows_in("train")), check(dogs.subset(dogs.rows_in("test")), cache.signatures)
    breed_of = {
        content_hash(one.photo): row.argmax() for one, row in zip(training.examples, training.labels, strict=True)
    }
    names = [f"{NONSENSE[breed % len(NONSENSE)]} {breed}" for breed in range(len(dogs.tags))]

    def report(when: str, head: Head) -> None:
        scores = np.stack([head.scores(features) for features in cache.features(test)])
        columns, truth = [head.names.index(name) for name in names], test.labels == YES
        precision = average_precision_score(truth, scores[:, columns], average=None)
        given = (scores >= head.thresholds)[:, columns]
        print(
            f"dogs, {when}: average precision {100 * precision.mean():.1f} (median {100 * np.median(precision):.1f}). "
            f"It finds {given[truth].mean():.0%} of the breed, and {truth[given].mean():.0%} of its finds are right"
        )

    with _fresh_library([example.photo for example in training.examples], work, None) as library:
        snapshots = SnapshotCache(library)
        examples = [[key for key in breed_of if breed_of[key] == breed][:EXAMPLES] for breed in range(len(names))]
        tags = [answers.add_tag(library, name, examples=some) for name, some in zip(names, examples, strict=True)]
        learn(snapshots)
        report(f"from {EXAMPLES} photos", _head(library))
        for _ in range(3):
            for breed, tag in enumerate(tags):
                photos = describe(snapshot := snapshots.current(), questions(snapshot, tag))
                answers.answer(library, names[breed], {one.id: bool(breed_of[one.id] == breed) for one in photos})
            learn(snapshots)
        report("after three rounds", _head(library))


def _plot(results: dict[str, dict[str, Curve]], path: Path) -> None:
    figure = Figure(figsize=(9, 3 * len(results)), layout="constrained")
    for row, (name, curves) in zip(figure.subplots(len(results), 2, squeeze=False), results.items(), strict=True):
        for column, (axes, caption) in enumerate(zip(row, ("mAP", "micro-F1"), strict=True)):
            for way, curve in curves.items():
                axes.plot(list(curve), [figures[column] for figures in curve.values()], marker=".", label=way)
            axes.set_xscale("symlog", linthresh=48, linscale=1.5)
            axes.set_xticks(ticks := [0, *PLAIN_COUNTS], map(str, ticks))
            axes.set(title=f"{name}: test {caption}", xlabel="answers for each tag", xlim=(-2, 1800))
            axes.grid(alpha=0.3)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), frameon=False, loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=90)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
def main(data: Path, work: Path) -> None:
    """DATA holds voc, corel and dogs. WORK gets teaching.png, and keeps libraries and the plain recipe's figures."""
    _plot({name: _teach_set(data / name, work / name) for name in ("voc", "corel")}, work / "teaching.png")
    _teach_breeds(data / "dogs", work / "dogs")


if __name__ == "__main__":
    main()
