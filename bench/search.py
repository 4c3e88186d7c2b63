"""Searches as people type them, against the photos that each should find."""

import os
from pathlib import Path

import click

from bench.search_library import LAST_YEAR, KnownPhoto, known_photos, write_folder
from bench.servers import run_tagwell
from tagwell.core.errors import QueryError
from tagwell.library import Library
from tagwell.library.search.engine import search
from tagwell.library.search.snapshot import Snapshot, SnapshotCache
from tagwell.model import Settings

SEARCHES = Path(__file__).with_name("searches.txt")
MIN_F1 = 0.7
MAX_FOR_NOTHING = 10
# Each of voc's classes by its name in quotes, which is then no tag, in another language, and in other English words.
WORDINGS = {
    "aeroplane": ('"aeroplane"', "Flugzeug", "airliner"),
    "bicycle": ('"bicycle"', "bicicleta", "pushbike"),
    "bird": ('"bird"', "oiseau", "songbird"),
    "boat": ('"boat"', "bateau", "watercraft"),
    "bottle": ('"bottle"', "Flasche", "drink bottles"),
    "bus": ('"bus"', "autobús", "omnibus"),
    "car": ('"car"', "voiture", "motorcar"),
    "cat": ('"cat"', "Katze", "feline"),
    "chair": ('"chair"', "silla", "seat"),
    "cow": ('"cow"', "vache", "bovine"),
    "diningtable": ('"diningtable"', "Esstisch", "dinner table"),
    "dog": ('"dog"', "perro", "canine"),
    "horse": ('"horse"', "cheval", "steed"),
    "motorbike": ('"motorbike"', "Motorrad", "motor cycle"),
    "person": ('"person"', "personas", "human beings"),
    "pottedplant": ('"pottedplant"', "Topfpflanze", "plant in a pot"),
    "sheep": ('"sheep"', "oveja", "ewe"),
    "sofa": ('"sofa"', "canapé", "loveseat"),
    "train": ('"train"', "Zug", "railway engine"),
    "tvmonitor": ('"tv monitor"', "Fernseher", "television set"),
}
ABSENT = ("submarine", "a rocket launch", "pineapple pizza", "an igloo at night", "wombat", "MRI scanner", "qwrtp zxc")


def _holds(photo: KnownPhoto, condition: str) -> bool:
    if condition.startswith("-"):
        return not _holds(photo, condition[1:])
    kind, _, value = condition.rpartition("=")
    if kind == "on":
        first, *_, last = [*value.replace("last", str(LAST_YEAR)).split("..")] * 2
        return first <= (day := photo.taken.isoformat())[: len(first)] and day[: len(last)] <= last
    known = {"": photo.labels, "at": photo.where.split(), "month": [str(photo.taken.month)]}
    return any(one in (known[kind] if kind in known else getattr(photo, kind)) for one in value.split("/"))


def _found(snapshot: Snapshot, query: str) -> set[str]:
    return {file.path.name for photo in search(snapshot, query) for file in photo.files}


def _outcome(snapshot: Snapshot, photos: list[KnownPhoto], query: str, expected: str) -> tuple[bool, str]:
    try:
        found = _found(snapshot, query)
    except QueryError as error:
        return False, f"refused: {error}"
    if expected == "nothing":
        return len(found) <= MAX_FOR_NOTHING, f"{len(found)} found"
    part, _, conditions = expected.rpartition(":")
    scored = [photo for photo in photos if part in ("", photo.part)]
    wanted = {photo.name for photo in scored if all(_holds(photo, one) for one in conditions.split())}
    found &= {photo.name for photo in scored}
    f1 = 2 * len(found & wanted) / (len(found) + len(wanted))
    return f1 >= MIN_F1, f"F1 {f1:.2f}: {len(found)} found, {len(wanted)} wanted"


def _micro_f1(snapshot: Snapshot, photos: list[KnownPhoto], wording: int) -> float:
    voc = [photo for photo in photos if photo.part == "voc"]
    wanted, names = {(photo.name, label) for photo in voc for label in photo.labels}, {photo.name for photo in voc}
    found = {(name, label) for label, words in WORDINGS.items() for name in _found(snapshot, words[wording]) & names}
    return 200 * len(found & wanted) / (len(found) + len(wanted))


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--half", type=click.Choice(["tuning", "held-out"]), default="tuning", show_default=True)
def main(data: Path, work: Path, half: str) -> None:
    """DATA holds voc and corel. WORK keeps the library."""
    os.environ.update(TAGWELL_HOME=str(work / "home"), TAGWELL_DEVICE="cpu")
    photos = known_photos(data)
    if not (work / "photos").exists():
        write_folder(photos, work / "photos")
    run_tagwell("index", work / "photos")
    lines = [line.split(" | ") for line in SEARCHES.read_text("utf-8").splitlines() if not line.startswith("#")]
    with Library(Settings.read()) as library:
        snapshot = SnapshotCache(library).current()
        outcomes = {query: _outcome(snapshot, photos, query, wanted) for query, wanted in lines[half != "tuning" :: 2]}
        if half == "held-out":
            for wording, name in enumerate(["in quotes", "in other languages", "in other English words"]):
                print(f"voc's classes {name}: micro-F1 {_micro_f1(snapshot, photos, wording):.1f}")
            print("Found for what is absent:", {query: len(_found(snapshot, query)) for query in ABSENT})
    for query, (is_good, text) in outcomes.items():
        print("ok    " if is_good else "FAILED", query, f"({text})")
    refused = sum(text.startswith("refused") for _, text in outcomes.values())
    print(f"{sum(is_good for is_good, _ in outcomes.values())} of {len(outcomes)} are good, and {refused} are refused")


if __name__ == "__main__":
    main()
