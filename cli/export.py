"""`tagwell export`: the library's tags and photos, for other tools."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import click

from tagwell.cli import export_model, options
from tagwell.cli.library import searching
from tagwell.cli.terminal import counted, printable, say, track

log = logging.getLogger(__name__)


@click.group(commands=[export_model.onnx, export_model.torchvision])
def export() -> None:
    """Hand tags, photos or the model to other tools."""


@export.command("csv", cls=options.QueryCommand)
@options.query
@options.text_output(".csv")
def as_csv(output: Path | None, **asked: Any) -> None:
    """Write a row for each photo: its path, date, tags and place."""
    from tagwell.library.export.tables import write_csv

    with searching(**asked) as result, _text_file(output, "utf-8-sig") as file:  # Excel needs that mark
        write_csv(file, result)


@export.command("json", cls=options.QueryCommand)
@options.query
@options.text_output(".json", ".jsonl")
def as_json(output: Path | None, **asked: Any) -> None:
    """Write a line of JSON for each photo."""
    from tagwell.library.export.tables import write_json

    with searching(**asked) as result, _text_file(output) as file:
        write_json(file, result)


@export.command()
@options.text_output(".csv")
def answers(output: Path | None) -> None:
    """Write your answers and keywords as a label file, which `train` and `answer` read."""
    from tagwell.library.teach.answer_files import write_answers

    with searching("", None, None) as result, _text_file(output, "utf-8-sig") as file:
        write_answers(file, result.snapshot)


@export.command(cls=options.QueryCommand)
@options.query
@click.option(
    "-o",
    "--output",
    "folder",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Where to put the copies.",
)
def album(folder: Path, **asked: Any) -> None:
    """Copy the originals of an album, or of any search, into a folder. An album's are numbered in its order."""
    from tagwell.library.export.originals import NUMBERED, copy_originals
    from tagwell.library.search.photos import last_paths

    with searching(**asked, prefers_album=True) as result:
        total, is_album = len(result.numbers), result.order == "album"
        copies = list(track(copy_originals(result, folder, total * is_album), total, "Copying"))
        missing = last_paths(result.snapshot.library, result.missing)
    for error in (errors := [one for one in copies if isinstance(one, OSError)]):
        log.warning("%s: %s", error.filename or folder, error.strerror)
    for path in missing:
        log.warning("%s: it is in the album, and its file is no longer there", path)
    say(f"{folder} has {counted(total - len(errors), 'photo')} of this search.")
    stems = {one.stem for one in copies if isinstance(one, Path)}
    if is_album and (
        stale := sorted(one.name for one in folder.iterdir() if NUMBERED.match(one.name) and one.stem not in stems)
    ):
        say(f"It also has these, which are not in the album: {', '.join(stale)}")
    sys.exit(1 if errors or missing else 0)


@export.command(cls=options.QueryCommand)
@options.query
@click.option("--undo", is_flag=True, help="Remove exactly the keywords that exports added.")
@click.option("--dry-run", is_flag=True, help="Print what would change, and write nothing.")
@click.option("--lightroom", is_flag=True, help="Name new sidecars photo.xmp, and not photo.jpg.xmp.")
def xmp(undo: bool, dry_run: bool, lightroom: bool, **asked: Any) -> None:
    """Put the tags into XMP sidecars, beside what is in them.

    Immich, digiKam, darktable and Lightroom read those. A keyword that you have deleted from one is taken as your no.
    """
    from tagwell.library.export.sidecars import export_sidecars

    changed = failed = 0
    with searching(**asked) as result:
        photos = track(result, len(result.numbers), "Sidecars")
        for change in export_sidecars(result.snapshot.library, photos, undo=undo, dry_run=dry_run, lightroom=lightroom):
            if change.problem:
                log.warning("%s is left as it was: %s", change.path, change.problem)
            if change.is_written or change.noes:
                words = [*(f"+{word}" for word in change.added), *(f"-{word}" for word in change.withdrawn)]
                words += [f"no to {word} (deleted there)" for word in change.noes]
                print(printable(f"{change.path}: {', '.join(words) or 'the same keywords'}"))
            changed, failed = changed + change.is_written, failed + bool(change.problem)
    say(f"{'Would change' if dry_run else 'Changed'} {counted(changed, 'sidecar')}.")
    sys.exit(1 if failed else 0)


@export.command()
@click.argument("url", required=False)
@click.option("--index", default="photos", show_default=True, help="It is made if need be, and is tagwell's alone.")
@options.text_output(".ndjson", ".jsonl", ".json", help="Write the bulk requests here, and the mapping beside them.")
def opensearch(url: str | None, index: str, output: Path | None) -> None:
    """Load the library into OpenSearch or Elasticsearch at URL.

    It can be repeated, and removes the photos that are gone.
    """
    if not url and not output:
        raise click.UsageError("Give the server's URL, such as http://localhost:9200, or a file with -o.")
    from tagwell.library.export import opensearch

    with searching("", None, None) as result:
        if output:
            with _text_file(output) as file, _text_file(output.with_suffix(".mapping.json")) as mapping:
                opensearch.write_bulk_file(file, result, index)
                json.dump(opensearch.INDEX, mapping, indent=2)
        if url:
            photos = track(result, len(result.numbers), "Loading")
            outcome = opensearch.load(photos, url, index, result.snapshot.library.settings)
            say(f"Loaded {counted(outcome.loaded, 'photo')} into {index}, and removed {outcome.removed:,}.")
            sys.exit(1 if outcome.failed else 0)


@contextmanager
def _text_file(path: Path | None, encoding: str = "utf-8") -> Iterator[IO[str]]:
    """For its owner alone, since it names people and places."""
    from tagwell.core.files import atomic_write_beside, make_private, remove_drafts

    if path is None:
        yield sys.stdout
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_drafts(path.parent)
    with (
        atomic_write_beside(path) as draft,
        draft.open("w", encoding=encoding, errors="surrogateescape", newline="") as file,
    ):
        make_private(draft)
        yield file
    say(f"Wrote {path}.")
