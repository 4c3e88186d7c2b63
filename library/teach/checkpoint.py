"""The library's model, with what it has learned, as an ordinary checkpoint. A child process writes it."""

import sqlite3
from dataclasses import replace
from pathlib import Path
from typing import Any

from tagwell.core.child_process import child_main, run_child
from tagwell.core.errors import RefusalError, TagwellError
from tagwell.core.settings import Settings
from tagwell.core.tag_names import tag_key
from tagwell.library.db.answers import count_answers
from tagwell.library.db.backup import library_id
from tagwell.library.db.connection import Library
from tagwell.library.db.models import Heads, active_model, read_heads
from tagwell.library.db.tags import all_tags, read_names, root_of
from tagwell.library.db.taxonomy import read_taxonomy
from tagwell.library.taggers import active_settings
from tagwell.model.runtime.loader import prepare_checkpoint


def write_checkpoint(library: Library, path: Path) -> None:
    with library.reading() as database:
        is_empty = not taught_head(database).tags
    if is_empty:
        raise RefusalError("Every tag is hidden or removed, so there is no model to write.")
    run_child(__name__, library.settings, str(path))


def taught_head(database: sqlite3.Connection) -> Heads:
    """Without the hidden tags, except where they are classes, which the others' scores depend on."""
    known = all_tags(database)
    roots = {tag: root_of(known, tag) for tag in known}
    heads = read_heads(database, active_model(database), [tag for tag in known if roots[tag].state == "shown"])
    names = dict(zip(heads.tags, heads.head.names, strict=True))
    merged = {tag: roots[tag].id for tag in names if known[tag].merged_into}
    for tag in merged:  # the tag that it went into may have taken its name
        names[tag] += f" (merged {tag})" * (tag_key(names[tag]) in (tag_key(names[one]) for one in names if one != tag))
    taxonomy = replace(read_taxonomy(database, known, read_names(database)), merged=merged).rekeyed(names)
    return replace(heads, head=replace(heads.head, names=tuple(names.values()), taxonomy=taxonomy))


def provenance(database: sqlite3.Connection, heads: Heads) -> dict[str, Any]:
    """By this a library that adopts its own checkpoint knows each tag, and the shift that its threshold has had."""
    known = all_tags(database)
    uids, shifts = [known[tag].uid for tag in heads.tags], [known[tag].shift for tag in heads.tags]
    origin = {"id": library_id(database), "tags": uids, "shifts": shifts}
    return {"method": "taught", "answers": count_answers(database), "library": origin}


def _write(settings: Settings, path: str) -> None:
    from tagwell.model.checkpoint import Checkpoint

    with Library(settings) as library:
        start = Checkpoint.load(prepare_checkpoint(active_settings(library)))
        with library.reading() as database:
            heads = taught_head(database)
            training = {**provenance(database, heads), "began_as": start.training.get("method")}
    if start.backbone.space != heads.model.space:
        raise TagwellError("The library is from another version of its model. Run `tagwell index` first.")
    try:
        Checkpoint(start.backbone, heads.head, training).save(Path(path))
    except OSError as error:
        raise TagwellError(f"Could not write {path}: {error.strerror}.") from error


if __name__ == "__main__":
    child_main(_write)
