"""Options that several commands share."""

import os
from pathlib import Path

import click


def _in_writable_folder(_context: click.Context, _option: click.Parameter, path: Path) -> Path:
    """Checked first, so that a slip does not show only after the work is done."""
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise click.BadParameter(f"{nearest} is not a folder that you can write to.")
    if path.exists() and path.suffix.lower() not in (".pth", ".pt"):
        raise click.BadParameter(f"{path} exists, and is not named as a checkpoint is. Give a name that ends in .pth.")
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
    callback=_in_writable_folder,
    required=True,
    metavar="M.pth",
    help="Where to write the checkpoint.",
)
data = click.argument("data", type=click.Path(exists=True, dir_okay=False, path_type=Path))
images = click.option(
    "--images",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The photos' folder. Default: Images beside the label file, or else its own folder.",
)
