"""`tagwell check`, `tagwell train` and `tagwell evaluate`."""

import json
import logging
import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tagwell.cli import options
from tagwell.cli.finetune_options import take_tuning, tuning_options
from tagwell.cli.terminal import print_table, printable, say, track

if TYPE_CHECKING:
    from tagwell.train.api import Result
    from tagwell.train.report.report import Report


@click.command()
@options.dataset
@click.option("--json", "as_json", is_flag=True, help="Print the counts and every problem as JSON.")
def check(as_json: bool, **choices: Any) -> None:
    """Say what is in a data set, and what is wrong with it.

    DATA is a label file, or a folder with a folder for each class.
    """
    from tagwell.model import Settings
    from tagwell.train.data.check import check
    from tagwell.train.data.dataset import problem_lines
    from tagwell.train.data.options import source_options
    from tagwell.train.data.read import read_dataset
    from tagwell.train.feature_cache import decode_signatures

    settings, source = Settings.read(), source_options(**choices)
    signatures = partial(decode_signatures, settings=settings, track=track)
    dataset = read_dataset(**source, settings=settings, track=track)
    dataset = check(dataset, signatures, source["only"], source["single_label"])
    splits = {split: len(dataset.rows_in(split)) for split in ("train", "valid", "test")}
    task = "single-label" if dataset.single_label else "multi-label"
    if as_json:
        problems = [problem.text for problem in dataset.problems]
        about = {"layout": dataset.layout, "task": task, "splits": splits}
        print(json.dumps({"photos": len(dataset.examples), "tags": dataset.counts, "problems": problems, **about}))
        return
    print_table(["Tag", "Examples"], [[tag, str(count)] for tag, count in dataset.counts.items()])
    in_splits = ", ".join(f"{count:,} {split}" for split, count in splits.items() if count)
    print()
    print(printable(f"{len(dataset.examples):,} usable photos ({in_splits}), {task}. Read as {dataset.layout}."))
    for line in problem_lines(dataset.problems, limit=30) or ["Nothing is wrong."]:
        print(printable(line))


@click.command()
@options.dataset
@options.output
@options.tags
@click.option("--teacher", metavar="M.pth", help="Learn from this checkpoint's scores. With --tags: the built-in one.")
@click.option(
    "--backbone",
    metavar="B",
    help="clip-resnet50, resnet50, siglip2, small-cnn, any timm name, or auto: the better of the first two. "
    "Default: auto for single-label data, and otherwise clip-resnet50.",
)
@options.keep_aspect
@tuning_options
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Decides the held-out photos.")
@click.option("--track", "tracker", type=click.Choice(["wandb"]), help="Also send the settings and figures there.")
@options.report
@options.device
def train(output: Path, tag_list: str | None, tags_file: Path | None, tracker: str | None, **choices: Any) -> None:
    """Train a tagger on photos, with labels or without, and write a report.

    DATA is a label file, or a folder with a folder for each class. With --tags, --tags-file or --teacher it can be any
    folder of photos: a teacher model scores them, and the new one learns from that.
    """
    if tag_list is not None and tags_file:
        raise click.UsageError("Give either --tags or --tags-file.")
    from tagwell.model import Settings
    from tagwell.train import api, tracking

    tuning = take_tuning(choices)
    if "LOCAL_RANK" in os.environ and os.environ.get("RANK", "0") != "0":  # under torchrun, and not its first process
        if tuning:
            from tagwell.train.finetune.run import run_worker

            logging.getLogger("tagwell").setLevel(logging.ERROR)
            run_worker(Settings.read(device=choices["device"]))
        return
    if tracker:
        tracking.require_wandb()
    result = api.train(output=output, tags=tags_file or tag_list, fine_tune=tuning or False, progress=track, **choices)
    _print_summary(result.report)
    _say_where(result, choices["report"])
    say(f"Wrote {output}. Try it: tagwell serve --model {output}")
    if tracker:
        tracking.send_to_wandb(result.run)


@click.command()
@options.dataset
@click.option("--json", "as_json", is_flag=True, help="Print the report's figures as JSON, as fractions of 1.")
@options.report
@options.model
@options.device
def evaluate(as_json: bool, **choices: Any) -> None:
    """Score a model on labelled photos, and write a report.

    Where DATA has a test split, only that is scored.
    """
    from tagwell.train import api

    result = api.evaluate(progress=track, **choices)
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        _print_summary(result.report)
    _say_where(result, choices["report"])


def _say_where(result: "Result", copy: Path | None) -> None:
    say(f"This is run {result.run.number}. Its report: {copy or result.page}")


def _print_summary(report: "Report") -> None:
    from tagwell.train.report.tables import main_table

    table = main_table(report)
    print_table(table.headings, table.rows)
    print()
    command = report.distillation and report.distillation.next_command
    for line in [*report.advice, *(["", f"    {command}", ""] if command else []), *report.summary]:
        print(printable(line), flush=True)
