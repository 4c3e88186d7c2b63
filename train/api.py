"""The Python interface to `train` and `evaluate`, which the commands call too. docs/python.md describes it."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from tagwell.core.errors import TagwellError
from tagwell.core.files import check_output, content_hash
from tagwell.core.progress import Progress, no_progress
from tagwell.core.settings import Device, Settings
from tagwell.core.suffixes import CHECKPOINT_SUFFIXES, PAGE_SUFFIXES
from tagwell.model.backbones.registry import SMALL_CNN
from tagwell.model.tagger import Tagger
from tagwell.train import evaluation
from tagwell.train.data.options import DataOptions, FilePath, as_path, source_options
from tagwell.train.data.read import read_dataset
from tagwell.train.data.unlabelled import read_with_unlabelled
from tagwell.train.distillation.next_command import next_command
from tagwell.train.finetune.config import TrainingConfig
from tagwell.train.from_names import Tags, read_tags
from tagwell.train.metrics import Metrics
from tagwell.train.report.page import report_page
from tagwell.train.report.report import Report
from tagwell.train.runs import Run, save_run, start_run, write_text

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Result:
    report: Report
    run: Run

    @property
    def metrics(self) -> Metrics:
        return self.report.metrics

    @property
    def page(self) -> Path:
        return self.run.page

    def to_json(self) -> dict[str, Any]:
        return self.report.to_json()

    def __repr__(self) -> str:
        return "\n".join([*self.report.summary, f"Run {self.run.number}. Its report: {self.page}"])


def train(
    data: FilePath,
    output: FilePath,
    *,
    tags: Tags | None = None,
    teacher: FilePath | None = None,
    backbone: str | None = None,
    keep_aspect: bool | None = None,
    fine_tune: bool | TrainingConfig = False,
    seed: int = 0,
    device: Device | None = None,
    report: FilePath | None = None,
    progress: Progress = no_progress,
    **options: Unpack[DataOptions],
) -> Result:
    """Write a checkpoint that has learned from labels or, with `tags` or a `teacher`, from that teacher's scores."""
    path, page = check_output(as_path(output), CHECKPOINT_SUFFIXES), _page_path(report)
    settings, source = Settings.read(device=device), source_options(data, **options)
    if seed < 0:
        raise TagwellError("A seed cannot be negative.")
    tuning = fine_tune if isinstance(fine_tune, TrainingConfig) else TrainingConfig() if fine_tune else None
    choices: dict[str, Any] = {"backbone": backbone, "keep_aspect": keep_aspect, "seed": seed}
    again = None
    shared: dict[str, Any] = choices | {
        "only": source["only"],
        "single_label": source["single_label"],
        "track": progress,
    }
    if tags is None and teacher is None:
        dataset = read_dataset(**source, settings=settings, track=progress)
        hint = " If those are albums, and not classes, stop and give --tags." * dataset.from_folders
        log.info("Read %s as %s.%s", data, dataset.layout, hint)
        from tagwell.train import trainer

        checkpoint, figures = trainer.train(dataset, settings, tuning=tuning, output=path, **shared)
    else:
        if tuning or backbone == SMALL_CNN:
            raise TagwellError("Training by epochs needs labels. Leave it out, or leave out the tags and the teacher.")
        if teacher and path.exists() and as_path(teacher).exists() and path.samefile(as_path(teacher)):
            raise TagwellError("Writing over the teacher would lose it. Give the new model another name.")
        specs = None if tags is None else read_tags(tags, source.get("encoding"))
        dataset = read_with_unlabelled(**source, settings=settings, track=progress)
        log.info("Read %s as %s.", data, dataset.layout)
        from tagwell.train.distillation.student import distill
        from tagwell.train.distillation.teacher import load_teacher

        loaded = load_teacher(None if teacher is None else os.fspath(teacher), specs, settings)
        checkpoint, figures = distill(dataset, loaded, settings, **shared)
        checkpoint.save(path)
        given = {**source, **choices, "teacher": teacher and loaded.name, "output": path}
        again, choices["teacher"] = partial(next_command, choices=given, tags=tags), loaded.name
    from tagwell.model.compile.compiler import cache_head

    cache_head(checkpoint, content_hash(path), settings)  # so that its first use need not wait for PyTorch
    choices |= {"backbone": checkpoint.backbone.name, **(figures.tuning or {}), "before": None}
    return _saved("train", figures, settings, page, {**source, "model": path, **choices}, again)


def evaluate(
    data: FilePath,
    model: FilePath | None = None,
    *,
    device: Device | None = None,
    report: FilePath | None = None,
    progress: Progress = no_progress,
    **options: Unpack[DataOptions],
) -> Result:
    """Score a checkpoint on labelled photos: by default TAGWELL_MODEL, or else the built-in tagger."""
    settings, page = Settings.read(model=model and os.fspath(model), device=device), _page_path(report)
    source = source_options(data, **options)
    dataset = read_dataset(**source, settings=settings, track=progress)
    tagger, wanted = (
        Tagger.from_settings(settings, many=True),
        {name: source[name] for name in ("only", "single_label")},
    )
    figures = evaluation.evaluate(tagger, dataset, settings.cache, track=progress, **wanted)
    return _saved("evaluate", figures, settings, page, source | {"model": settings.model_name})


def _page_path(report: FilePath | None) -> Path | None:
    return None if report is None else check_output(as_path(report), PAGE_SUFFIXES)


def _saved(
    command: str,
    report: Report,
    settings: Settings,
    copy: Path | None,
    choices: dict[str, Any],
    again: Callable[[Path], str] | None = None,
) -> Result:
    run = start_run(settings.home)
    if again and (taught := report.distillation) and taught.to_label:
        write_text(run.to_label, taught.sheet())
        line = again(run.to_label) if taught.sheet_has_all_labels else ""
        taught = replace(taught, sheet_path=str(run.to_label), next_command=line)
        report = replace(report, distillation=taught)
    page = report_page(report, f"{Path(choices['model']).name} on {choices['data'].absolute().name}", settings)
    given = {name: value for name, value in choices.items() if value not in (None, [], ())}
    given |= {name: str(value) for name, value in given.items() if isinstance(value, Path)}
    if copy:
        write_text(copy, page)
    return Result(report, save_run(run, command, given, report.to_json(), page))
