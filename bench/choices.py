"""Accuracy against speed and memory, for the backbone and preprocessing options of `new` and `train`."""

import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import click

from bench.servers import TAGWELL, peak_megabytes, run_tagwell
from tagwell.model import Tagger
from tagwell.train.data.read import read_dataset

CHOICES = {"default": "", "squashed": "--no-keep-aspect", "siglip2": "--backbone siglip2"}


def _peak(*arguments: object) -> int:
    tagging = subprocess.Popen(
        [*TAGWELL, "tag", *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    return peak_megabytes(tagging.pid, lambda: tagging.poll() is not None)


def _accuracy(data: Path, options: list[str], scratch: Path) -> None:
    run_tagwell("new", "--tags", ",".join(read_dataset(data / "test.csv").tags), *options, "-o", scratch / "names.pth")
    run_tagwell("train", data / "train.csv", *options, "-o", scratch / "trained.pth")
    for model in ("names", "trained"):
        report = json.loads(run_tagwell("evaluate", data / "test.csv", "--model", scratch / f"{model}.pth", "--json"))
        print(f"  {model}: {100 * report['map']:.1f} / {100 * report['micro_f1']:.1f}", flush=True)


def _cost(photos: list[Path], options: list[str], scratch: Path) -> None:
    run_tagwell("new", "--tags", "dog", *options, "-o", model := scratch / "names.pth")
    tagger, started = Tagger.load(model, many=True), time.perf_counter()
    rate = len(list(tagger.tag_many(photos))) / (time.perf_counter() - started)
    print(f"  {rate:.1f} photos a second, {_peak(*photos[:12], '--model', model)} MB", flush=True)


def _growth(photo: Path, model: Path, scratch: Path) -> None:
    (folder := scratch / "many").mkdir()
    for first, last in [(0, 3000), (3000, 30_000)]:
        for number in range(first, last):
            shutil.copy(photo, folder / f"{number}.jpg")
        print(f"`tagwell tag` on {last:,} photos: {_peak(folder, '--model', model)} MB")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(CHOICES)))
@click.option("--accuracy/--no-accuracy", default=True)
@click.option("--cost/--no-cost", default=True)
@click.option("--growth", type=click.Path(exists=True, path_type=Path), help="A quick checkpoint, to tag 30,000 with.")
def main(data: Path, names: tuple[str, ...], accuracy: bool, cost: bool, growth: Path | None) -> None:
    """DATA is a folder with train.csv, test.csv and Images. With no NAMES, all choices are measured."""
    photos = sorted((data / "Images").glob("*.jpg"))[:60]
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or CHOICES:
            print(name)
            if accuracy:
                _accuracy(data, CHOICES[name].split(), Path(scratch))
            if cost:
                _cost(photos, CHOICES[name].split(), Path(scratch))
        if growth:
            run_tagwell("prepare", "--model", growth)
            _growth(photos[0], growth, Path(scratch))


if __name__ == "__main__":
    main()
