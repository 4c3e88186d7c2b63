"""A new tag in a large library: its likeliest photos are scored at once, and the indexer scores the rest.

Scoring reads a photo's regions, which for 300,000 photos are gigabytes. Until then the others' logits are NaN.
"""

import sqlite3
from dataclasses import replace

import numpy as np

from tagwell.library.db import models
from tagwell.library.db.connection import Library
from tagwell.library.db.features import blocks_of, last_serial
from tagwell.library.db.models import Heads, Model, read_heads, rows_of
from tagwell.library.db.notes import note, set_note
from tagwell.library.db.photos import photo_count_bound
from tagwell.library.db.scores import TagLogits, compute_logits, rescored, with_blocks, write_logits
from tagwell.library.search.embeddings import Embeddings

FIRST_PHOTOS = 12_000
LARGE_LIBRARY = 40_000


def first_logits(database: sqlite3.Connection, heads: Heads) -> TagLogits | None:
    """For one tag. None where all photos can as well be scored now."""
    if (
        (size := photo_count_bound(database)) <= LARGE_LIBRARY
        or not (prior := heads.head.prior)
        or not prior.tags.any()
    ):
        return None
    (embeddings := Embeddings(heads.model)).read_new(database)
    likeliest = np.sort(np.argsort(-embeddings.cosines(prior.classifier[0][0], size))[:FIRST_PHOTOS])
    nothing = TagLogits(heads, *np.empty((2, 0, 1), np.float32))
    scored = with_blocks(database, nothing, blocks_of(database, heads.model, likeliest))
    return replace(scored, through=last_serial(database, heads.model))


def unfinished_tags(database: sqlite3.Connection) -> list[int]:
    return note(database, "unfinished_tags", [])


def set_unfinished(database: sqlite3.Connection, tag: int, is_unfinished: bool) -> None:
    others = [one for one in unfinished_tags(database) if one != tag]
    set_note(database, "unfinished_tags", others + [tag] * is_unfinished or None)


def finish_scoring(library: Library, model: Model) -> bool:
    """Teaching goes on meanwhile. Gives whether there was any such tag, which must then learn again."""
    has_any = False
    while True:
        with library.reading() as database:
            if not (tags := unfinished_tags(database)[:1]):
                return has_any
            start, has_any = read_heads(database, model, tags, "start"), True
            whole = compute_logits(database, start) if start.tags else None
        with library.lock("learning"):
            with library.reading() as database:
                if not np.array_equal(rows_of(read_heads(database, model, tags, "start").head), rows_of(start.head)):
                    continue  # it has been described anew
                whole = whole and rescored(database, whole, read_heads(database, model, tags))
            with library.writing("model") as database:
                if whole:
                    write_logits(database, whole)
                    models.mark_to_relearn(database, model, tags[0])
                set_unfinished(database, tags[0], False)
