"""What a first use costs with each backbone that has a text encoder: downloads, disk, time and memory."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import click
import psutil
import urllib3

from bench.servers import TAGWELL, run_tagwell, seconds, tagwell_server
from tagwell.core.settings import MB
from tagwell.model.backbones.hub import download
from tagwell.model.backbones.registry import BACKBONES, DEFAULT_BACKBONE
from tagwell.model.zeroshot import builtin
from tagwell.model.zeroshot.prompts import download_tokenizer

NEW_TAGS = ("red tram", "wet street", "old map", "stone bridge", "paper lantern", "market stall")


def _megabytes(*files: Path) -> str:
    return f"{sum(file.stat().st_size for file in files) // MB:,} MB"


def _prepare(*options: str) -> str:
    started = time.perf_counter()
    with subprocess.Popen([*TAGWELL, "prepare", *options], stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)  # its peak is that of the largest child
    assert not status
    return f"{time.perf_counter() - started:.0f} s and {usage.ru_maxrss // 1024:,} MB of memory"


def _own_tags(photo: Path, *options: str) -> None:
    with tagwell_server(*options) as (address, pid):
        (worker,) = psutil.Process(pid).children()

        def predict(tags: str = "") -> None:
            fields: dict[str, Any] = {"file": (photo.name, photo.read_bytes()), "tags": tags}
            assert urllib3.request("POST", f"{address}/predict", fields=fields, timeout=60).status == 200

        usual, before = statistics.median(seconds(predict) for _ in NEW_TAGS), worker.memory_info().rss
        first, *later = (seconds(predict, tag) - usual for tag in NEW_TAGS)
        print(f"  the first own tag adds {first:.1f} s, and a later one {1000 * statistics.median(later):.0f} ms")
        print(f"  the server grows by {(worker.memory_info().rss - before) // MB} MB", flush=True)


@click.command()
@click.argument("photo", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(photo: Path) -> None:
    """PHOTO is any small one. It needs Linux. The time of the downloads is left out."""
    for name in (builtin.BACKBONE, DEFAULT_BACKBONE):
        spec = BACKBONES[name]
        print(f"{name}: downloads {_megabytes(download(spec, spec.weights_file), download_tokenizer(name))}")
        with tempfile.TemporaryDirectory() as scratch:
            os.environ.update(TAGWELL_CACHE=scratch, TAGWELL_HOME=scratch, TAGWELL_DEVICE="cpu")
            cache, options = Path(scratch), list[str]()
            if name != builtin.BACKBONE:
                run_tagwell("new", "--tags", "dog", "-o", cache / "dog.pth")
                options = ["--model", str(cache / "dog.pth")]
            print(f"  the first start takes {_prepare(*options)}")
            print(f"  checkpoint {_megabytes(*cache.rglob('*.pth'))}, compiled {_megabytes(*cache.rglob('encoder-*'))}")
            print(f"  compiling the text encoder takes {_prepare('--text-encoder', *options)}")
            print(f"  it has {_megabytes(*cache.rglob('text-*'))}")
            _own_tags(photo, *options)


if __name__ == "__main__":
    main()
