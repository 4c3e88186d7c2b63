"""Times everything that a user calls, on a small input and on a large one. A command's time includes its start."""

import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from subprocess import check_call

import click
import urllib3
from playwright.sync_api import sync_playwright

from bench.library import extract_all, grow
from bench.photos import camera_sized
from bench.servers import run_tagwell, seconds, slow_gallery, tagwell_server
from tagwell.library import Library
from tagwell.media.folders import find_photos
from tagwell.model import Settings, Tagger

FIRST_PAINT = """new Promise(done => new PerformanceObserver(list => {
    for (const entry of list.getEntriesByName("first-contentful-paint")) done(entry.startTime / 1000);
}).observe({type: "paint", buffered: true}))"""
Row = tuple[str, float]


def _command(line: str, *arguments: object) -> Row:
    return f"tagwell {line}", seconds(run_tagwell, *line.split(), *arguments)


def _on_photos(folder: Path, large: Path, scratch: Path) -> Iterator[Row]:
    photos, model = list(map(Path, find_photos(str(folder)))), scratch / "model.pth"
    yield _command("tag", folder)
    yield "the same, on a tenth as many of 12 MP", seconds(run_tagwell, "tag", large)
    yield _command("check", folder)
    shutil.rmtree(Settings.read().cache / "features", ignore_errors=True)
    yield _command("train", folder, "--multi-label", "-o", model)
    yield _command("evaluate", folder, "--model", model)
    shutil.rmtree(Settings.read().cache / "features")
    yield _command("train --tags", "portrait, landscape, horse, hat", folder, "-o", model)
    yield _command("export onnx", "--model", model, "-o", scratch / "model.onnx")
    run_tagwell("train", folder, "--backbone", "resnet50", "-o", model)
    yield _command("export torchvision", "--model", model, "-o", scratch / "torchvision.pth")
    sidecars = ["exiftool", "-q", "-q", "-r", "-XMP-dc:Subject=Person", "-o", f"{scratch}/exiftool/%f%c.xmp", folder]
    yield "ExifTool, writing a sidecar with one keyword for each", seconds(check_call, sidecars)
    yield _command("index", folder)
    loading = "from tagwell.model import Tagger; Tagger.load()"
    yield "Python, until a Tagger is loaded", seconds(check_call, [sys.executable, "-P", "-c", loading])
    yield "Tagger.tag_many", seconds(list, Tagger.load(many=True).tag_many(photos))
    with slow_gallery(photos[:100]) as gallery:
        yield _command("scrape", gallery)


def _on_library(scratch: Path) -> Iterator[Row]:
    for line in ("index", "search person", "search old man with a beard", "pick"):
        yield _command(line)
    for kind, name in {"csv": "a.csv", "json": "a.jsonl", "opensearch": "a.ndjson"}.items():
        yield _command(f"export {kind}", "-o", scratch / name)
    yield _command("export album", "--limit", 1000, "-o", scratch / "album")
    yield _command("export xmp")
    yield _command("export answers", "-o", scratch / "answers.csv")


def _on_server(photos: list[Path]) -> Iterator[Row]:
    with tagwell_server() as (address, _), sync_playwright() as playwright:
        address = address.removesuffix("/library")
        while urllib3.request("GET", f"{address}/api/index").json()["indexing"]:
            pass

        def post(path: str, files: list[Path]) -> None:
            fields = [("file", (file.name, file.read_bytes())) for file in files]
            assert urllib3.request("POST", address + path, fields=fields, timeout=60).status == 200

        yield "/predict", statistics.median(seconds(post, "/predict", [photo]) for photo in photos)
        yield "/predict/batch", seconds(partial(post, "/predict/batch"), photos)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        browser.new_page().goto(f"{address}/healthz")
        for path in ("/", "/scrape", "/library", "/teach"):
            (page := browser.new_page()).goto(address + path)
            yield f"first paint of {path}", page.evaluate(FIRST_PAINT)
            page.close()


def _column(classes: Path, each: int, library_size: int, scratch: Path) -> Iterator[Row]:
    os.environ["TAGWELL_HOME"] = str(scratch / "home")
    for folder in filter(Path.is_dir, sorted(classes.iterdir())):
        (copy := scratch / "photos" / folder.name).mkdir(parents=True)
        for photo in islice(find_photos(str(folder)), each):
            shutil.copy(photo, copy)
    photos = sorted(map(Path, find_photos(str(scratch / "photos"))))
    print(f"{len(photos)} photos, and a library of {library_size or len(photos):,}", flush=True)
    (scratch / "large").mkdir()
    large = camera_sized(photos[::10], scratch / "large")
    yield from _on_photos(scratch / "photos", scratch / "large", scratch)
    if library_size:
        with Library(Settings.read()) as library:
            grow(library, extract_all(library, copy), scratch / "photos", library_size)
        run_tagwell("index")
    yield from _on_library(scratch)
    yield from _on_server(large if library_size else photos)


@click.command()
@click.argument("classes", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--small", default=10, show_default=True, help="Photos of each class.")
@click.option("--large", default=300, show_default=True)
@click.option("--library", "library_size", default=30_000, show_default=True, help="Grown as in bench.library.")
def main(classes: Path, small: int, large: int, library_size: int) -> None:
    """CLASSES has a folder of small JPEGs for each class. This empties the feature cache, and needs ExifTool."""
    os.environ.update(TAGWELL_DEVICE="cpu", TAGWELL_ALLOW_HOSTS="127.0.0.1")
    run_tagwell("prepare", "--text-encoder")
    for each, size in [(small, 0), (large, library_size)]:
        with tempfile.TemporaryDirectory() as scratch:
            for name, elapsed in _column(classes, each, size, Path(scratch).resolve()):
                print(f"  {name}: {elapsed:.2f} s", flush=True)


if __name__ == "__main__":
    main()
