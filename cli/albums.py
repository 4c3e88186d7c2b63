"""`tagwell pick`, `album` and `favourite`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwell.cli import options
from tagwell.cli.library import searching
from tagwell.cli.terminal import counted, print_path, print_table, say

if TYPE_CHECKING:
    from tagwell.library import Library

name = click.argument("name")
paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(allow_dash=True))


@click.command(cls=options.QueryCommand)
@options.words
@click.option("-n", "count", type=click.IntRange(min=1), default=30, show_default=True, help="How many photos.")
@click.option(
    "--album", metavar="NAME", help="Add them to this album, which is made if need be. It gets none that it has."
)
def pick(query: str, count: int, album: str | None) -> None:
    """Print the best and most varied matches, a path a line, in the order of their dates."""
    from tagwell.library.albums import albums, pick
    from tagwell.library.search.photos import describe

    with searching(query, None, None, filling=album) as result:
        held = pick.for_filling(result.snapshot, album or "")[1]
        photos = describe(result.snapshot, pick.pick(result, count, held), result.folders)
        if album is not None and photos:
            with albums.filling(result.snapshot.library, album) as edit:
                added = edit.add([photo.id for photo in photos], query)
            say(f'Added {counted(added, "photo")} to "{album}".')
    for photo in photos:
        print_path(photo.file.path)
    if len(photos) < count:
        others = " that the album has not had" * bool(held)
        say(
            f"The search has only {counted(len(photos), 'different picture')}{others}."
            if len(result.numbers)
            else "No photo matches."
        )


@click.group()
def album() -> None:
    """Keep photos in albums, which no tag learns from.

    A PATH is a photo or a folder, and - reads paths from standard input. To see an album: tagwell search album:NAME
    """


@album.command("list")
def list_albums() -> None:
    """Print the albums, and how many photos each has."""
    with searching("", None, None) as result:
        albums = list(result.snapshot.albums.albums.values())
    if not albums:
        say("There is no album yet. Make one with: tagwell album add NAME PATH...")
        return
    rows = [[one.name, f"{len(one.photos):,}", f"{len(one.missing):,}"] for one in albums]
    columns = 3 if any(one.missing for one in albums) else 2
    print_table(["Album", "Photos", "Missing"][:columns], [row[:columns] for row in rows])


@album.command()
@name
@paths
def add(name: str, paths: tuple[str, ...]) -> None:
    """Add photos at the end of an album, which is made if need be."""
    from tagwell.library.albums.albums import filling

    with _photos(paths) as (library, ids), filling(library, name) as edit:
        added = edit.add(ids)
    there = f" It had {len(ids) - added:,} already." * (added < len(ids))
    say(f'Added {counted(added, "photo")} to {"the new album " * edit.is_new}"{name}".{there}')


@album.command()
@name
@paths
def remove(name: str, paths: tuple[str, ...]) -> None:
    """Take photos out of an album. Their files stay."""
    from tagwell.library.albums.albums import editing, require_album

    with _photos(paths) as (library, ids), editing(library, require_album(library, name)) as edit:
        removed = edit.remove(ids)
    say(f'Took {counted(removed, "photo")} out of "{name}".')


@album.command()
@name
@paths
@click.option("--before", type=click.Path(dir_okay=False, path_type=Path), metavar="PATH", help="Default: to the end.")
def move(name: str, paths: tuple[str, ...], before: Path | None) -> None:
    """Move photos to another place in an album."""
    from tagwell.library.albums.albums import editing, require_album
    from tagwell.library.index.lookup import ids_at

    with _photos(paths) as (library, ids), editing(library, require_album(library, name)) as edit:
        edit.move(ids, ids_at(library, [before])[0] if before else None)
    say(f"Moved {counted(len(ids), 'photo')}.")


@album.command()
@name
@click.argument("new_name")
def rename(name: str, new_name: str) -> None:
    """Give an album another name."""
    from tagwell.library.albums.albums import editing, require_album

    with _photos(()) as (library, _), editing(library, require_album(library, name)) as edit:
        edit.rename(new_name)
    say(f'"{name}" is now called "{new_name}".')


@album.command()
@name
def delete(name: str) -> None:
    """Delete an album. Its photos stay."""
    from tagwell.library.albums.albums import editing, require_album

    with _photos(()) as (library, _), editing(library, require_album(library, name)) as edit:
        edit.delete()
    say(f'Deleted the album "{name}". Its photos stay.')


@click.command()
@paths
@click.option("--remove", is_flag=True, help="Take them out of the favourites.")
def favourite(paths: tuple[str, ...], remove: bool) -> None:
    """Mark photos as favourites, which `is:favourite` finds."""
    from tagwell.library.albums.albums import set_favourites

    with _photos(paths) as (library, ids):
        added, removed = set_favourites(library, remove=ids) if remove else set_favourites(library, ids)
    say(f"{'Removed' if remove else 'Added'} {counted(len(added + removed), 'favourite')}.")


@contextmanager
def _photos(paths: tuple[str, ...]) -> "Iterator[tuple[Library, list[str]]]":
    from tagwell.library import Library
    from tagwell.library.index.lookup import ids_at
    from tagwell.model import Settings

    given = (os.fsdecode(sys.stdin.buffer.read()).splitlines() if path == "-" else [path] for path in paths)
    with Library(Settings.read()) as library:
        yield library, ids_at(library, [Path(line) for lines in given for line in lines if line.strip()])
