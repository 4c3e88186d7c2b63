"""Options that several commands share."""

import math
import os
import re
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import Any

import click

from tagwell.core.errors import TagwellError
from tagwell.core.suffixes import CHECKPOINT_SUFFIXES, PAGE_SUFFIXES
from tagwell.train.data.formats import FORMATS

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def combined(*decorators: Callable[..., Any]) -> Callable[..., Any]:
    """One decorator that applies these, as if they were stacked in this order."""
    return partial(reduce, lambda command, decorator: decorator(command), decorators[::-1])


class OutputPath(click.Path):
    """Checked before the work starts. An existing file is overwritten only if it has one of these suffixes."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(dir_okay=False, path_type=Path)
        self._suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from tagwell.core.files import check_output

        try:
            return check_output(Path(os.fsdecode(super().convert(value, param, ctx))), self._suffixes)
        except TagwellError as error:
            self.fail(str(error), param, ctx)


model = click.option(
    "--model",
    metavar="M.pth",
    help="A checkpoint, or its https URL. Default: TAGWELL_MODEL, or else the built-in tagger.",
)
device = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    help="Default: TAGWELL_DEVICE, or else a GPU if there is one.",
)
keep_aspect = click.option(
    "--keep-aspect/--no-keep-aspect",
    default=None,
    help="Pad photos to a square, or squash them. Default: pad for clip-resnet50, and squash for the others.",
)
cluster = click.option(
    "--cluster", metavar="ADDRESS", help="A Dask scheduler, whose workers see the photos at the same paths."
)
report = click.option(
    "--report", type=OutputPath(*PAGE_SUFFIXES), metavar="FILE.html", help="Also write the report here."
)


def output_file(*suffixes: str, required: bool = True, help: str = "Where to write the model.") -> Callable[..., Any]:
    kind, name = OutputPath(*suffixes), f"FILE{suffixes[0]}"
    return click.option("-o", "--output", type=kind, required=required, metavar=name, help=help)


output = output_file(*CHECKPOINT_SUFFIXES)
text_output = partial(output_file, required=False, help="Default: standard output.")


class Fraction(click.FloatRange):
    """Between 0 and 1. Click's own range lets "nan" through."""

    def __init__(self) -> None:
        super().__init__(0, 1, min_open=True, max_open=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail("It is not a number.", param, ctx)
        return number


class QueryCommand(click.Command):
    """Takes `-person` for a word of its query, where Click would see options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {name for parameter in self.get_params(ctx) for name in parameter.opts}
        before_values = {name for one in self.params if not getattr(one, "is_flag", False) for name in one.opts}
        marked = [
            f" {word}" if re.match("-[^-]", word) and word not in known and before not in before_values else word
            for before, word in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, marked)


# For a `QueryCommand`: QUERY, and QUERY with the options that sort and limit its result.
words = click.argument("query", nargs=-1, callback=lambda _context, _option, words: " ".join(words))
query = combined(
    words,
    click.option(
        "--sort",
        type=click.Choice(["best", "newest", "oldest"]),
        help="Default: an album's own order, or else best, or newest where all match equally well.",
    ),
    click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Default: all, or 200 by likeness."),
)


def _checked_encoding(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    try:
        "".encode(name or "utf-8")
    except (LookupError, UnicodeError):
        raise click.BadParameter(f'"{name}" is not known. Some are utf-8, windows-1251 and shift_jis.') from None
    return name


encoding = click.option(
    "--encoding",
    metavar="NAME",
    callback=_checked_encoding,
    help="The file's code page, such as windows-1251. Default: Unicode, or else windows-1252.",
)
images = click.option(
    "--images",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The photos' folder. Default: Images beside the label file, or else its own folder.",
)
tags = combined(
    click.option("--tags", "tag_list", metavar='"a,b,c"', help="Tag names, separated by commas."),
    click.option("--tags-file", type=FILE, help='A tag a line, as "name" or "name: description".'),
)


def label_file(formats: tuple[str, ...] = FORMATS) -> Callable[..., Any]:
    """The options that state what a label file is, where that cannot be known from it."""
    return combined(
        click.option("--format", type=click.Choice(formats), help="The layout of the labels. Default: detected."),
        click.option("--id-column", metavar="NAME", help="The column that names the photos, by heading or number."),
        click.option(
            "--label-column",
            "label_columns",
            metavar="NAME",
            multiple=True,
            help="A column that holds labels. Repeat it for several. NAME=VALUE also says which value means yes.",
        ),
        encoding,
    )


# DATA, and the options that say how to read it.
dataset = combined(
    click.argument("data", type=click.Path(exists=True, path_type=Path)),
    images,
    click.option("--keywords", is_flag=True, help="The labels are the keywords in the photos and their sidecars."),
    label_file(),
    click.option("--only", metavar="a,b", default="", help="Use these tags alone."),
    click.option(
        "--single-label/--multi-label",
        default=None,
        help="Whether a photo has exactly one class, or any number of tags. Default: detected.",
    ),
)
