"""Stores each training and evaluation as a run: a numbered folder with its settings, metrics and report."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from tagwell.core.errors import TagwellError
from tagwell.core.files import atomic_write, private_folder

log = logging.getLogger(__name__)

FIGURES = ("map", "micro_f1", "macro_f1", "accuracy", "top5", "loss")


@dataclass(frozen=True)
class Run:
    number: int
    folder: Path
    record: dict[str, Any]  # what run.json holds

    @property
    def page(self) -> Path:
        return self.folder / "report.html"

    @property
    def to_label(self) -> Path:
        """Only a run with a teacher has it."""
        return self.folder / "to-label.csv"


def start_run(home: Path) -> Run:
    """Takes the next number. The run is listed once it has been saved."""
    number = max(_private_folders(home), default=0)
    while True:
        with suppress(FileExistsError):  # another run has just taken it
            (folder := home / "runs" / str(number := number + 1)).mkdir(0o700)
            return Run(number, folder, {})


def save_run(run: Run, command: str, settings: dict[str, Any], figures: dict[str, Any], page: str) -> Run:
    folder = run.folder
    kept = ("fingerprint", "scored_on", "headline", *FIGURES, "tags", "history")
    record = {
        "command": command,
        "finished": datetime.now().astimezone().isoformat(timespec="seconds"),
        "settings": settings,
        **{key: figures[key] for key in kept},
    }
    write_text(folder / "report.html", page)
    write_text(folder / "report.json", json.dumps(figures, indent=1))
    write_text(folder / "run.json", json.dumps(record, indent=1))  # last, because it marks the run as complete
    return replace(run, record=record)


def write_text(path: Path, text: str) -> None:
    """For its owner alone, since a report holds photos and their names."""
    with atomic_write(path, private=True) as draft:
        draft.write_text(text, "utf-8", errors="replace", newline="")


def read_runs(home: Path, numbers: tuple[int, ...] = ()) -> list[Run]:
    """Those with these numbers, or else all."""
    runs, folders = {}, _private_folders(home) if (home / "runs").is_dir() else {}
    for number, folder in sorted(folders.items()):
        try:
            runs[number] = Run(number, folder, json.loads((folder / "run.json").read_bytes()))
        except FileNotFoundError:
            continue  # it was interrupted, or is being written
        except ValueError:
            log.warning("%s is damaged, and is left out.", folder / "run.json")
    if missing := [number for number in numbers if number not in runs]:
        raise TagwellError(f"There is no run {missing[0]}. `tagwell runs` lists them.")
    return [runs[number] for number in numbers or runs]


def _private_folders(home: Path) -> dict[int, Path]:
    """Each run's folder by its number. All are made private to their owner, if they were not."""
    folders = private_folder(home / "runs", "comparison.html").iterdir()
    numbered = (folder for folder in folders if folder.name.isdecimal() and folder.is_dir())
    return {int(folder.name): private_folder(folder, "report.*", "run.json") for folder in numbered}
