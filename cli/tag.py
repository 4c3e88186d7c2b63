"""`tagwell tag`, which prints the tags of photos on disk."""

import csv
import json
import logging
import sys
from pathlib import Path

import click

from tagwell.cli import options
from tagwell.cli.terminal import printable, tag_line, track
from tagwell.core.spreadsheet import as_text_cell

log = logging.getLogger(__name__)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each photo.")
@click.option("--csv", "as_csv", is_flag=True, help="Print a 0/1 column for each tag, to correct and give to `train`.")
@click.option("--all", "every", is_flag=True, help="List every tag, whatever its threshold.")
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="List the N best, whatever their thresholds.")
@click.option("--threshold", type=options.Fraction(), help="The minimum score of every tag, in place of its own.")
@options.model
@options.device
@options.cluster
def tag(
    paths: tuple[str, ...],
    as_json: bool,
    as_csv: bool,
    every: bool,
    top: int | None,
    threshold: float | None,
    model: str | None,
    device: str | None,
    cluster: str | None,
) -> None:
    """Tag photos, and the photos in folders."""
    if as_csv and (as_json or every):
        raise click.UsageError("--csv has a column for every tag, and goes with neither --json nor --all.")
    if threshold and (top or every):
        raise click.UsageError("--top and --all list tags whatever their scores, and do not go with --threshold.")
    from tagwell.media.folders import find_photos
    from tagwell.model import PhotoError, Settings, Tagger, TagwellError

    unreadable: list[OSError] = []
    photos = [
        photo for path in paths for photo in (find_photos(path, unreadable.append) if Path(path).is_dir() else [path])
    ]
    for error in unreadable:
        log.warning("%s: %s", error.filename, error.strerror)
    if not photos:
        raise TagwellError(f"There are no photos in {', '.join(paths)}.")

    tagger = Tagger.from_settings(Settings.read(model=model, device=device), many=True, cluster=cluster)
    table = csv.writer(sys.stdout, lineterminator="\n")
    if as_csv:
        table.writerow(map(as_text_cell, ["path", *tagger.head.shown_names]))
    failed = 0
    results = tagger.tag_many(
        (str(Path(photo).absolute()) for photo in photos), top=top, every=every, threshold=threshold
    )
    for photo, result in zip(photos, track(results, len(photos), "Tagging"), strict=True):
        if isinstance(result, PhotoError):
            failed += 1
            if as_json:
                print(json.dumps({"path": photo, "error": str(result)}))
            else:
                log.warning("%s: %s", photo, result)
        elif as_json:
            print(json.dumps({"path": photo, "tags": [tag.to_json() for tag in result]}))
        elif as_csv:
            given = {tag.name for tag in result}
            table.writerow([as_text_cell(photo), *(int(name in given) for name in tagger.head.shown_names)])
        else:
            print(printable(f"{photo}: {tag_line(result)}"))
    if failed:
        log.warning("%d of %d files could not be tagged.", failed, len(photos))
    sys.stdout.flush()
    sys.exit(1 if failed or unreadable else 0)
