"""`tagwell train` and `tagwell evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwell.cli import options
from tagwell.cli.terminal import printable, say, track

if TYPE_CHECKING:
    from tagwell.train.metrics import Metrics


@click.command()
@options.data
@options.output
@options.images
@click.option(
    "--backbone",
    type=click.Choice(["clip-resnet50", "resnet50"]),
    default="clip-resnet50",
    show_default=True,
    help="clip-resnet50 starts from what the tags' names mean. resnet50 knows ImageNet's fine classes.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Decides the held-out photos.")
@options.device
def train(data: Path, output: Path, images: Path | None, backbone: str, seed: int, device: str | None) -> None:
    """Train a tagger on labelled photos.

    DATA is a CSV file with a column that names the photo, and a 0/1 column for each tag.
    """
    from tagwell.model import Settings
    from tagwell.train.labels import read_labels

    settings = Settings.read(device=device)
    dataset = read_labels(data, images)
    from tagwell.train import trainer

    checkpoint, validation = trainer.train(dataset, settings, backbone=backbone, seed=seed, track=track)
    checkpoint.save(output)
    _print_metrics(validation, "On held-out photos")
    say(f"Wrote {output}. Try it: tagwell serve --model {output}")


@click.command()
@options.data
@options.images
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON, as fractions of 1.")
@options.model
@options.device
def evaluate(data: Path, images: Path | None, as_json: bool, model: str | None, device: str | None) -> None:
    """Score a model on labelled photos: mAP and F1."""
    from tagwell.model import Settings, Tagger
    from tagwell.train.evaluate import evaluate
    from tagwell.train.labels import read_labels

    settings = Settings.read(model=model, device=device)
    dataset = read_labels(data, images)
    metrics = evaluate(Tagger.from_settings(settings), dataset, settings.cache, track)
    if as_json:
        print(json.dumps(asdict(metrics)))
    else:
        _print_metrics(metrics, f"On {metrics.photos} photos")


def _print_metrics(metrics: "Metrics", caption: str) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    headings = ("Examples", "AP", "Precision", "Recall", "F1", "Threshold")
    table = Table("Tag", *(Column(heading, justify="right") for heading in headings), box=None, pad_edge=False)
    for tag in metrics.tags:
        figures = (tag.average_precision, tag.precision, tag.recall, tag.f1)
        table.add_row(printable(tag.name), str(tag.examples), *map(_percent, figures), f"{tag.threshold:.2f}")
    Console(markup=False, emoji=False).print(table)
    overall = {"mAP": metrics.map, "micro-F1": metrics.micro_f1, "macro-F1": metrics.macro_f1}
    print(f"\n{caption}:", ", ".join(f"{name} {_percent(figure)}" for name, figure in overall.items()))


def _percent(figure: float | None) -> str:
    return "-" if figure is None else f"{100 * figure:.1f}"
