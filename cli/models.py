"""`tagwell prepare` and `tagwell new`."""

from pathlib import Path

import click

from tagwell.cli import options
from tagwell.cli.terminal import say


@click.command()
@options.model
@options.device
def prepare(model: str | None, device: str | None) -> None:
    """Download and compile the model now.

    After this, tagging and serving start at once and work offline.
    """
    from tagwell.model import Settings, Tagger

    settings = Settings.read(model=model, device=device)
    tagger = Tagger.from_settings(settings)
    say(f"Ready: {len(tagger.head.names)} tags, running in {tagger.encoder.precision}. The cache is {settings.cache}")


@click.command()
@click.option("--tags", "tag_list", metavar='"a,b,c"', help="Tag names, between commas.")
@click.option(
    "--tags-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help='A tag a line, as "name" or "name: description".',
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="The score from which a tag is given. Raise it for fewer wrong tags.",
)
@options.output
def new(tag_list: str | None, tags_file: Path | None, threshold: float | None, output: Path) -> None:
    """Make a tagger from tag names alone."""
    if (tag_list is None) == (tags_file is None):
        raise click.UsageError("Give either --tags or --tags-file.")
    from tagwell.model import Settings
    from tagwell.model.prior import THRESHOLD
    from tagwell.model.words.tagfile import read_tag_file, read_tag_list

    tags = read_tag_file(tags_file) if tags_file else read_tag_list(tag_list or "")
    from tagwell.model.new import new_checkpoint

    new_checkpoint(tags, Settings.read().cache, threshold=threshold or THRESHOLD).save(output)
    say(f"Wrote {output}, with {len(tags)} tags. Try it: tagwell serve --model {output}")
