"""Tagging beside its peers and its two stages alone, in one run, on the same cores and photos."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import urllib3
from PIL import Image

from bench.immich import ImmichImitation
from bench.peers import TunedPipeline
from bench.photos import camera_sized
from bench.plain import PlainRecipe
from bench.servers import peer_server, run_tagwell, seconds, tagwell_server
from tagwell.model import Settings, Tagger
from tagwell.model.preprocess import to_pixels
from tagwell.model.zeroshot.builtin import TAG_FILE
from tagwell.train.data.read import read_dataset
from tagwell.train.metrics import measure, percent

ROUNDS = 3
VECTOR_FEATURES = ("avx2", "avx512f", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_int8", "asimddp")
LARGE = "12 MP JPEGs"


def _compare_pipelines(
    kind: str,
    photos: list[Path],
    plain: PlainRecipe,
    tuned: TunedPipeline,
    immich: ImmichImitation,
    tagger: Tagger,
    built_in: Tagger,
) -> None:
    preprocessing, cores = tagger.encoder.preprocessing, Settings.read().threads

    def on_all_cores(work: Callable[[Any], object], items: Sequence[Any]) -> list[Any]:
        with ThreadPoolExecutor(cores) as pool:
            return list(pool.map(work, items))

    def decode(photo: Path) -> np.ndarray:
        return to_pixels(tagger.decoder.decode(photo, preprocessing.size), preprocessing)[None]

    pixels, few = on_all_cores(decode, photos), photos[: len(photos) // 4]  # the plain recipe has no start-up cost
    pipelines: dict[str, Callable[[], float]] = {
        "plain": lambda: seconds(plain.scores, few) / len(few),
        "tuned": lambda: seconds(tuned.scores, photos) / len(photos),
        "tagwell": lambda: seconds(lambda: list(tagger.tag_many(photos))) / len(photos),
        "the built-in tagger": lambda: seconds(lambda: list(built_in.tag_many(photos))) / len(photos),
        "decoding alone": lambda: seconds(on_all_cores, decode, photos) / len(photos),
        "encoder alone": lambda: seconds(on_all_cores, tagger.encoder.run, pixels) / len(photos),
    }
    if photos[0].suffix == ".jpg":  # libvips' wheels read no HEIC
        pipelines["Immich's steps"] = lambda: seconds(immich.embeddings, photos) / len(photos)
    rounds = [[run() for run in pipelines.values()] for _ in range(ROUNDS)]
    each = dict(zip(pipelines, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    size = statistics.mean(photo.stat().st_size for photo in photos) / 1e6
    print(f"  {kind} ({size:.2f} MB): " + ", ".join(f"{name} {1 / cost:.1f}" for name, cost in each.items()))
    over = each["tagwell"] / (each["decoding alone"] + each["encoder alone"]) - 1
    print(f"    {each['plain'] / each['tagwell']:.2f} x plain, and {over:+.0%} on decoding plus encoding")
    peers = (name for name in ("plain", "Immich's steps") if name in each)
    ratios = (f"{each[name] / each['the built-in tagger']:.2f} x {name}" for name in peers)
    print(f"    the built-in tagger: {', '.join(ratios)}", flush=True)


def _accuracy_of_imitation(immich: ImmichImitation, labels: Path) -> None:
    test = read_dataset(labels)
    cosines = immich.scores([example.photo for example in test.examples], test.tags)
    metrics = measure(test.tags, (1 + cosines) / 2, np.ones(len(test.tags)), test.labels)
    print(f"Immich's steps, on {labels}: mAP {percent(metrics.map)}", flush=True)


def _requests(address: str, photos: list[Path], clients: int) -> tuple[float, float, float]:
    """Requests a second, and the median and 95th percentile of their seconds."""
    with urllib3.PoolManager(maxsize=clients, timeout=120) as pool, ThreadPoolExecutor(clients) as threads:

        def predict(photo: Path) -> None:
            fields = {"file": (photo.name, photo.read_bytes())}
            assert pool.request("POST", f"{address}/predict", fields=fields).status == 200

        predict(photos[0])
        started = time.perf_counter()
        waits = list(threads.map(lambda photo: seconds(predict, photo), photos))
    return len(photos) / (time.perf_counter() - started), statistics.median(waits), float(np.percentile(waits, 95))


def _compare_servers(photos: list[Path], plain: PlainRecipe, resnet: Path) -> None:
    usual = statistics.median(seconds(plain.scores, [photo]) for photo in photos[:15])
    print(f"\n/predict with {LARGE}. The plain recipe, with no server at all, takes {1000 * usual:.0f} ms")
    servers: dict[str, Callable[[], Any]] = {
        "tagwell": partial(tagwell_server, "--model", str(resnet)),
        "the built-in tagger": tagwell_server,
        "LitServe": peer_server,
    }
    for name, server in servers.items():
        with server() as (address, _):
            for clients in (1, 8):
                rate, median, slow = _requests(address, photos * (1 if clients == 1 else 2), clients)
                ratio = f", {usual / median:.2f} x plain" if clients == 1 else ""
                figures = f"{rate:.1f} a second, median {1000 * median:.0f} ms, 95th percentile {1000 * slow:.0f} ms"
                print(f"  {name}, {clients} at a time: {figures}{ratio}", flush=True)


@click.command()
@click.argument("photos", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("heic", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--labels", multiple=True, type=click.Path(exists=True, path_type=Path), help="To score Immich's steps on."
)
def main(photos: Path, heic: Path, labels: tuple[Path, ...]) -> None:
    """PHOTOS is a folder of small JPEGs, and HEIC one photo from an iPhone. It needs Linux, and the extra `bench`."""
    os.environ["TAGWELL_DEVICE"] = "cpu"
    flags, built_in = Path("/proc/cpuinfo").read_text().split(), Tagger.load(many=True)
    print(f"{Settings.read().threads} cores with {', '.join(name for name in VECTOR_FEATURES if name in flags)}")
    plain, tuned, small = PlainRecipe(20), TunedPipeline(20), sorted(photos.glob("*.jpg"))[:256]
    with tempfile.TemporaryDirectory() as scratch:
        run_tagwell("new", "--tags-file", TAG_FILE, "-o", resnet := Path(scratch, "resnet.pth"))  # as the peers have
        tagger = Tagger.load(resnet, many=True)
        immich = ImmichImitation(Path(scratch))
        for file in labels:
            _accuracy_of_imitation(immich, file)
        large = camera_sized(small[:16], Path(scratch)) * 6
        # As the camera saves it. A photo that was edited or exported may have no thumbnail.
        Image.open(heic).save(fresh := Path(scratch, "own.heic"), thumbnails=[320], enc_params={"preset": "ultrafast"})
        kinds = {"small JPEGs": small, LARGE: large, "HEIC with thumbnail": [fresh] * 24, "HEIC as given": [heic] * 16}
        print(f"\nPhotos a second (the median of {ROUNDS} rounds, taken in turns)")
        for kind, some in kinds.items():
            _compare_pipelines(kind, some, plain, tuned, immich, tagger, built_in)
        _compare_servers(large[:48], plain, resnet)
    for arguments in (["--help"], ["tag", small[0]]):
        print(f"tagwell {arguments[0]}: {statistics.median(seconds(run_tagwell, *arguments) for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()
