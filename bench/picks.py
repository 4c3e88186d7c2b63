"""Stacks and picks: whether they are right, and how their time grows."""

import os
import random
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import click
from PIL import Image, ImageEnhance, ImageFilter

from bench.servers import run_tagwell, seconds
from tagwell.library import Library
from tagwell.library.albums.pick import pick
from tagwell.library.db import stacks
from tagwell.library.db.models import active_model
from tagwell.library.index.stacks import update_stacks
from tagwell.library.search.engine import search
from tagwell.library.search.photos import describe
from tagwell.library.search.snapshot import SnapshotCache
from tagwell.model import Settings
from tagwell.train.data.read import read_dataset

SCENES, PICKS = 100, 50


def write_versions(photos: list[Path], folder: Path) -> None:
    """Each photo, the next frame of its burst, and a blurred, a dark and a small copy. None has a date."""
    chance = random.Random(0)
    folder.mkdir()
    for number, path in enumerate(chance.sample(photos, SCENES)):
        photo = Image.open(path).convert("RGB")
        (width, height), cut, scale = photo.size, chance.uniform(0.02, 0.12), chance.uniform(0.25, 0.5)
        left, top = chance.uniform(0, cut) * width, chance.uniform(0, cut) * height
        turned = photo.rotate(chance.uniform(-2, 2), Image.Resampling.BICUBIC)
        versions = {
            "original": photo,
            "burst": turned.resize(photo.size, box=(left, top, left + (1 - cut) * width, top + (1 - cut) * height)),
            "blurred": photo.filter(ImageFilter.GaussianBlur(chance.uniform(0.003, 0.015) * width)),
            "dark": ImageEnhance.Brightness(photo).enhance(chance.uniform(0.2, 0.5)),
            "small": photo.resize((round(scale * width), round(scale * height))),
        }
        for kind, picture in versions.items():
            picture.save(folder / f"{number} {kind}.jpg", quality=90)


def measure_versions() -> None:
    with Library(Settings.read()) as library:
        result = search(SnapshotCache(library).current(), "")
        names = {photo.number: photo.file.path.stem.split() for photo in result}
        tops_of = defaultdict(set)
        for number, top in zip(result.numbers.tolist(), result.tops.tolist(), strict=True):
            tops_of[names[number][0]].add(top)
        picks = [names[number] for number in pick(result, PICKS)]
    print(f"Scenes whose five versions are one stack: {sum(len(tops) == 1 for tops in tops_of.values())} of {SCENES}")
    print(f"{PICKS} picks: {len({scene for scene, _ in picks})} scenes, {dict(Counter(kind for _, kind in picks))}")


def measure_distinct(is_listed: bool) -> None:
    with Library(Settings.read()) as library:
        with library.writing() as database:
            stacks.require_version(database, 0)
            model = active_model(database)
        started = time.monotonic()
        update_stacks(library, model)
        stacking = time.monotonic() - started
        result = search(SnapshotCache(library).current(), "")
        groups = defaultdict(list)
        for number, top in zip(result.numbers.tolist(), result.tops.tolist(), strict=True):
            groups[top].append(number)
        stacked, count = [group for group in groups.values() if group[1:]], len(result.numbers)
        print(f"{count:,} photos, {sum(map(len, stacked))} in stacks. Stacking: {1000 * stacking / count:.1f} ms each")
        for group in stacked * is_listed:
            print(" ", *(photo.file.path for photo in describe(result.snapshot, group)))
    print(
        f"  `tagwell pick -n 30`, from its start: {min(seconds(run_tagwell, 'pick', '-n', 30) for _ in range(3)):.2f} s"
    )


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("more", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path, more: tuple[Path, ...]) -> None:
    """DATA holds voc and corel, whose stacks are listed to be looked at. The folders in MORE then grow that library."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(TAGWELL_HOME=f"{scratch}/versions-home", TAGWELL_DEVICE="cpu")
        photos = [example.photo for example in read_dataset(data / "voc" / "test.csv").examples]
        write_versions(photos, folder := Path(scratch, "versions"))
        run_tagwell("index", folder)
        measure_versions()
        os.environ["TAGWELL_HOME"] = f"{scratch}/distinct-home"
        run_tagwell("index", data / "voc", data / "corel")
        measure_distinct(is_listed=True)
        if more:
            run_tagwell("index", *more)
            measure_distinct(is_listed=False)


if __name__ == "__main__":
    main()
