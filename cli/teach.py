"""`tagwell ask`, `answer` and `learn`."""

import logging
from pathlib import Path
from typing import Any

import click

from tagwell.cli import options
from tagwell.cli.terminal import counted, print_path, say

log = logging.getLogger(__name__)


@click.command()
@click.argument("tag")
@click.option("-n", "count", type=click.IntRange(1, 500), default=12, show_default=True, help="How many photos.")
def ask(tag: str, count: int) -> None:
    """Print the photos whose answer would teach TAG the most, a path a line."""
    from tagwell.library import Library
    from tagwell.library.search.photos import describe
    from tagwell.library.search.snapshot import SnapshotCache
    from tagwell.library.teach.questions import questions
    from tagwell.library.teach.tags import require_tag
    from tagwell.model import Settings

    with Library(Settings.read()) as library:
        snapshot = SnapshotCache(library).current()
        photos = describe(snapshot, questions(snapshot, require_tag(library, tag, any_form=True), count))
    for photo in photos:
        print_path(photo.file.path)
    if not photos:
        say("Every photo has its answer.")


@click.command()
@click.argument("file", metavar="FILE.csv", type=click.Path(exists=True, path_type=Path))
@options.images
@options.label_file()
@click.option("--new-tags", is_flag=True, help="Add a tag even where its name looks like a typo of another's.")
def answer(file: Path, new_tags: bool, **stated: Any) -> None:
    """Record answers: rows of path,tag,answer with yes or no, or any label file.

    A tag that the file does not list for a photo gets no answer. Earlier answers that change are named.
    """
    from tagwell.library import Library
    from tagwell.library.teach.answer_files import load_answers
    from tagwell.model import Settings
    from tagwell.train.data.dataset import problem_lines

    with Library(Settings.read()) as library:
        loaded = load_answers(library, file, new_tags, **stated)
    for line in problem_lines(loaded.problems, limit=None):
        log.warning("%s", line)
    for change in loaded.changes:
        say(f"Changed {change.tag} from {'no to yes' if change.yes else 'yes to no'}: {change.photo}")
    changed = f", and changed {counted(len(loaded.changes), 'earlier answer')}" if loaded.changes else ""
    advice = " Learn from them with: tagwell learn" * bool(loaded.answers)
    say(f"Recorded {counted(loaded.answers, 'answer')}{changed}.{advice}")
    raise SystemExit(0 if loaded.is_complete else 1)


@click.command()
@options.output_file(".pth", ".pt", required=False)
@click.option("--undo", is_flag=True, help="Bring back the model from before the last learning.")
@click.option(
    "--from-examples", "names", metavar="TAG", multiple=True, help="Teach this keyword or tag from its photos alone."
)
def learn(output: Path | None, undo: bool, names: tuple[str, ...]) -> None:
    """Refit the library's tags that have new answers."""
    from tagwell.library import Library
    from tagwell.library.search.snapshot import SnapshotCache
    from tagwell.library.teach import answers, learn
    from tagwell.library.teach.checkpoint import write_checkpoint
    from tagwell.model import Settings

    with Library(Settings.read()) as library:
        for name in names:
            answers.teach_from_examples(library, name)
        changes = (learn.undo if undo else learn.learn)(SnapshotCache(library))
        for change in changes:
            say(f"{change.name}: {counted(change.gained, 'photo')} gained, {change.lost:,} lost")
        if undo:
            say("Another --undo takes this back.")
        if not changes:
            say("No tag has new answers.")
        if output:
            write_checkpoint(library, output)
            say(f"Wrote {output}. Try it: tagwell serve --model {output}")
