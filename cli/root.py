"""The group of all commands, and the one place where a user's error becomes a message.

Commands import what they use when they run, so that --help answers at once.
"""

from typing import Any

import click

from tagwell.cli import albums, export, gather, library, models, runs, scrape, serve, tag, teach, training
from tagwell.cli.terminal import show_log
from tagwell.model import TagwellError


class _CommandGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TagwellError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # the reader, such as `head`, has seen enough, and Click exits quietly
        except OSError as error:
            parts = [error.filename, error.strerror or str(error)]
            raise click.ClickException(": ".join(filter(None, parts))) from error


@click.group(cls=_CommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tagwell")
def main() -> None:
    """Tag photos with your own words."""
    show_log()


for command in (
    serve.serve,
    tag.tag,
    library.index,
    library.search,
    albums.pick,
    albums.album,
    albums.favourite,
    teach.ask,
    teach.answer,
    teach.learn,
    scrape.scrape,
    models.prepare,
    models.new,
    models.import_model,
    export.export,
    gather.gather,
    training.check,
    training.train,
    training.evaluate,
    runs.runs,
):
    main.add_command(command)
