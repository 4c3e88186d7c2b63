"""A scrape of 100 delayed photos, against `tagwell tag` on the same files."""

import json
import os
import time
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import urlopen

import click

from bench.servers import run_tagwell, slow_gallery, tagwell_server
from tagwell.media.folders import find_photos
from tagwell.model import Tag, Tagger


def _timed(*arguments: str | Path) -> tuple[list[Any], float]:
    started = time.perf_counter()
    output = run_tagwell(*arguments, "--json")
    return [json.loads(line) for line in output.splitlines()], time.perf_counter() - started


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False))
def main(folder: str) -> None:
    """FOLDER holds at least 100 different photos."""
    os.environ["TAGWELL_ALLOW_HOSTS"] = "127.0.0.1"
    photos = [Path(photo) for photo in islice(find_photos(folder), 100)]
    run_tagwell("prepare")
    with slow_gallery(photos) as url:
        tagged, tag_seconds = _timed("tag", *photos)
        (scraped,), scrape_seconds = _timed("scrape", url)
        head = Tagger.load().head
        specific = [head.specific([Tag(**tag) for tag in photo["tags"]]) for photo in tagged]
        expected = Counter(tag.name for tags in specific for tag in tags[:3])
        agree = expected == {row["name"]: row["count"] for row in scraped["tally"]}
        print(
            f"{len(photos)} photos: tag {tag_seconds:.1f} s, scrape {scrape_seconds:.1f} s. The tallies agree: {agree}"
        )

        with tagwell_server() as (address, _):
            started = time.perf_counter()
            with urlopen(f"{address}/scrape?stream", urlencode({"url": url}).encode()) as lines:
                arrivals = [time.perf_counter() - started for line in lines if json.loads(line).get("card")]
        print(f"The page's stream: first image after {arrivals[0]:.2f} s, last after {arrivals[-1]:.1f} s")


if __name__ == "__main__":
    main()
