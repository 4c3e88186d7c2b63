"""`tagwell index` and `tagwell search`."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tagwell.cli import options
from tagwell.cli.terminal import counted, print_path, printable, say, track

if TYPE_CHECKING:
    from tagwell.library.search.engine import SearchResult

log = logging.getLogger(__name__)


@click.command()
@click.argument("folders", metavar="[FOLDER]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--model", metavar="M.pth", help="Default: TAGWELL_MODEL, or else the model that the library has.")
@click.option("--built-in", is_flag=True, help="Go back to the built-in tagger.")
@click.option("--download", is_flag=True, help="Also read photos that are only in the cloud, which downloads them.")
@click.option("--problems", is_flag=True, help="Only list the files that could not be read or recognised, and why.")
@click.option("--forget", is_flag=True, help="Take each FOLDER out. With none, drop what is kept of deleted photos.")
@click.option("--rebuild", is_flag=True, help="Set a damaged library aside and index anew. Tags and answers stay.")
@click.option(
    "--same-photo", is_flag=True, help="Each FILE given is an edit of the photo that it replaced: it gets its answers."
)
@options.device
@options.cluster
def index(
    folders: tuple[Path, ...],
    model: str | None,
    built_in: bool,
    download: bool,
    problems: bool,
    forget: bool,
    rebuild: bool,
    same_photo: bool,
    device: str | None,
    cluster: str | None,
) -> None:
    """Add folders to the library, or bring it up to date.

    With no FOLDER, it goes through all that the library has. No photo is changed.
    """
    if problems + forget + rebuild + same_photo > 1 or (rebuild and folders):
        raise click.UsageError(
            "--problems, --forget, --same-photo and --rebuild each go alone, and --rebuild takes no FOLDER."
        )
    if same_photo and not folders:
        raise click.UsageError("--same-photo needs a FILE, or a FOLDER for all in it.")
    if not same_photo and (file := next(filter(Path.is_file, folders), None)):
        raise click.BadParameter(f"{file} is a file. Give its folder.")
    if model and built_in:
        raise click.UsageError("Give either --model or --built-in.")
    from tagwell.library import Library
    from tagwell.library.db.connection import set_aside
    from tagwell.library.db.identity import count_unfound
    from tagwell.library.index import edits, indexer, roots
    from tagwell.library.index.problems import problems as problems_of
    from tagwell.library.taggers import load_tagger
    from tagwell.model import Settings

    creates = any(folder.is_dir() for folder in folders) and not forget and not same_photo
    settings = Settings.read(model=model, device=device)
    if folders and not creates and not settings.library.exists():
        raise click.BadParameter(f"There is no folder {folders[0]}.")
    if rebuild:
        say(f"The old file is now {set_aside(settings)}. Delete it when all is well.")
    with Library(settings, create=creates) as library:
        if problems:
            with library.reading() as database:
                for path, problem in problems_of(database):
                    print(printable(f"{path}: {problem}"))
            return
        if forget:
            say(f"Forgot {counted(roots.forget(library, folders), 'photo')}. Answers about them are kept.")
            return
        if same_photo:
            say(f"Gave {counted(edits.confirm_edits(library, folders), 'photo')} the answers from before the edit.")
            return
        tagger, checkpoint = load_tagger(library, built_in=built_in, cluster=cluster)
        outcome = indexer.index(library, tagger, folders, checkpoint=checkpoint, download=download, track=track)
        with library.reading() as database:
            if rebuild and (unfound := count_unfound(database)):
                say(f"Answers about {counted(unfound, 'photo')} with no file are kept, in case they come back.")
    for warning in outcome.warnings:
        log.warning("%s", warning)
    changes = f"{counted(outcome.read, 'file')} read, and {outcome.gone:,} gone or moved"
    say(f"The library has {counted(outcome.photos, 'photo')}, with {changes}.")
    sys.exit(1 if outcome.failed else 0)


@click.command(cls=options.QueryCommand)
@options.query
@click.option("--like", type=click.Path(exists=True, dir_okay=False), metavar="PHOTO", help="Rank by likeness to it.")
@click.option("--weaker", is_flag=True, help="Print the photos that nearly match its words, in place of those that do.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each photo.")
def search(as_json: bool, **asked: Any) -> None:
    """Print the library's photos that match, best first, a path a line.

    \b
    Venice in June 2018      scenery without people      red tram in the snow
    mountain -person         folder:italy rating:4..5    '(cat OR dog) year:2015..2019'
    """
    from tagwell.library.export.tables import write_json

    with searching(**asked) as result:
        if as_json:
            write_json(sys.stdout, result)
        else:
            for photo in result:
                print_path(photo.file.path)
        if not len(result.numbers):
            say(
                "No photo matches." + " For near misses, give --weaker." * (result.is_described and not asked["weaker"])
            )


@contextmanager
def searching(
    query: str,
    sort: Any,
    limit: int | None,
    like: str | None = None,
    weaker: bool = False,
    filling: str | None = None,
    prefers_album: bool = False,
) -> "Iterator[SearchResult]":
    """`filling` names an album that picks are for. With `prefers_album`, a query that is an album's name means it."""
    from tagwell.library import Library
    from tagwell.library.albums.pick import for_filling
    from tagwell.library.search.engine import MAX_RANKED, search
    from tagwell.library.search.like import like_file
    from tagwell.library.search.pieces import field_query
    from tagwell.library.search.snapshot import SnapshotCache
    from tagwell.model import PhotoError, Settings, TagwellError

    with Library(Settings.read()) as library:
        try:
            ranking = like_file(library, Path(like)) if like else None
        except PhotoError as error:
            raise TagwellError(f"{like}: {error}") from error
        snapshot = SnapshotCache(library).current()
        if prefers_album and (album := snapshot.albums.find(query)):
            say(f"Searching for: Album: {album.name}")
            query = field_query("album", album.name)
        result = search(for_filling(snapshot, filling or "")[0], query, sort, limit, ranking, weaker)
        is_bare_description = [part.kind for part in result.interpretation] == ["description"] and query[:1].isalnum()
        if prefers_album and is_bare_description and (near := snapshot.albums.nearest_name(query, 0.8)):
            raise TagwellError(f'No album is called "{query}". Did you mean "{near}"?')
        if any(
            part.kind not in ("tag", "field") or part.corrected or part.alternatives for part in result.interpretation
        ):
            parts = (
                part.label + (f' (for "{part.corrected}")' if part.corrected else "") for part in result.interpretation
            )
            say(f"Searching for: {'; '.join(parts)}")
        for other in (other for part in result.interpretation for other in part.alternatives):
            if "album:" in other["query"] and "album:" not in query:
                say(f"For the album, search for: {other['query']}")
        if result.is_ranked and not limit and len(result.numbers) == MAX_RANKED:
            say(f"These are the best {MAX_RANKED}. For more or fewer, give --limit.")
        yield result
