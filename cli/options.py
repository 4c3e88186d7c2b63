"""Options that several commands share."""

import os
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path

import click


def _fit_to_write(
    _context: click.Context, _option: click.Parameter, path: Path | None, suffixes: tuple[str, ...]
) -> Path | None:
    """Checked first, so that a slip does not show only after the work is done."""
    if path is None:
        return None
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise click.BadParameter(f"{nearest} is not a folder that you can write to.")
    if path.exists() and path.suffix.lower() not in suffixes:
        raise click.BadParameter(f"{path} exists, and would be lost. Give a name that ends in {suffixes[0]}.")
    return path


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
output = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=partial(_fit_to_write, suffixes=(".pth", ".pt")),
    required=True,
    metavar="M.pth",
    help="Where to write the checkpoint.",
)
report = click.option(
    "--report",
    "report_file",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=partial(_fit_to_write, suffixes=(".html", ".htm")),
    metavar="FILE.html",
    help="Also write the report here.",
)


def dataset(command: Callable[..., None]) -> Callable[..., None]:
    """DATA, and the options that say how to read it."""
    parts = [
        click.argument("data", type=click.Path(exists=True, path_type=Path)),
        click.option(
            "--images",
            type=click.Path(exists=True, file_okay=False, path_type=Path),
            help="The photos' folder. Default: Images beside the label file, or else its own folder.",
        ),
        click.option(
            "--only",
            metavar="a,b",
            callback=lambda _context, _option, text: [tag.strip() for tag in (text or "").split(",") if tag.strip()],
            help="Use these tags alone.",
        ),
        click.option(
            "--single-label/--multi-label",
            default=None,
            help="Whether a photo has exactly one class, or any number of tags. Default: as the data shows.",
        ),
    ]
    return reduce(lambda decorated, part: part(decorated), reversed(parts), command)
