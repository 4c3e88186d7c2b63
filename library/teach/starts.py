"""Where each tag's head starts: from a model's own row, zero-shot from the owner's words, or from nothing."""

import sqlite3
from typing import NamedTuple

import numpy as np

from tagwell.core.tag_names import clean, tag_key
from tagwell.library.db import backup, models, tags
from tagwell.library.db.answers import tags_with_a_yes
from tagwell.library.db.connection import Library
from tagwell.library.db.models import THRESHOLD, WEIGHTS, Model
from tagwell.library.db.tags import StoredTag
from tagwell.model import Tagger
from tagwell.model.taxonomy import Taxonomy
from tagwell.model.zeroshot.onnx_text_encoder import text_encoder
from tagwell.model.zeroshot.tag_spec import TagSpec
from tagwell.model.zeroshot.zero_shot_head import zero_shot_head

UNTRAINED_BIAS = -6.0  # of a tag that has neither words nor examples

Start = tuple[str, np.ndarray]  # a description, and a row of the head


class Adoption(NamedTuple):
    """What a library takes from a new model, by the library's tags."""

    starts: dict[int, Start]
    spellings: dict[int, str]  # the names, as the model spells them
    taxonomy: Taxonomy[int]


def idle_row(model: Model) -> np.ndarray:
    """It finds no photo. A tag that goes by its examples starts so."""
    return np.array([0, UNTRAINED_BIAS, 0.5, 1, *np.zeros(model.row_length - WEIGHTS)], np.float32)


def zero_shot_row(library: Library, model: Model, words: str) -> np.ndarray:
    if not model.vocabulary:
        return idle_row(model)
    embed = text_encoder(model.backbone, library.settings).embed
    (row,) = models.rows_of(zero_shot_head([TagSpec(words)], model.backbone, model.width, model.vocabulary, embed))
    return row


def starts_under(library: Library, model: Model, tagger: Tagger) -> Adoption:
    """For the model's tags, which are added where the library lacks them, and for the owner's."""
    head, starts, spellings = tagger.head, dict[int, Start](), {}
    with library.writing() as database:
        origin = tagger.training.get("library", {})  # see `checkpoint.provenance`
        origin = origin if origin.get("id") == backup.library_id(database) else {}
        matches = _matches(database, head.names, origin.get("tags"), every=head.single_label)
        known, former, with_a_yes = tags.all_tags(database), tags.read_names(database), tags_with_a_yes(database)
        old_starts, old_thresholds = _of_active_model(database, model)
    for index, (tag, row) in enumerate(zip(map(known.get, matches), models.rows_of(head), strict=True)):
        description = head.descriptions[index]
        is_from_words = head.prior and not head.single_label and not head.weights[index].any()
        if not tag or (tag.basis and origin) or (is_from_words and tag.own_description not in (None, description)):
            continue
        # The owner's shift is applied when a head is read, so it must come out of a head that has it built in.
        is_shifted = tagger.training.get("method") == "taught" and row[THRESHOLD] == old_thresholds.get(tag.id)
        if shift := origin["shifts"][index] if origin else tag.shift * is_shifted:
            row[THRESHOLD] = models.shifted(row[THRESHOLD], -shift)
        starts[tag.id] = description, row
        if not tag.own and not tag.renamed and tag_key(tag.name) == tag_key(head.names[index]):
            spellings[tag.id] = clean(head.names[index])
    for tag in known.values():
        is_kept = tag.merged_into or (tag.is_listed and (tag.own or tag.has_answers))
        if is_kept and not model.single_label and (tag.id not in starts or (tag.basis == "examples" and tag.own)):
            description, row = old_starts.get(tag.id, (tag.own_description or "", None))
            if tag.basis or not (row is not None or tag.own or tag.merged_into or tag.id in with_a_yes):
                row = idle_row(model)
            elif row is None or tag.own_description not in (None, description):
                description = tag.own_description or ""
                row = zero_shot_row(library, model, description or tag.first_name)
            starts[tag.id] = description, row
    matched = {name: tag for name, tag in zip(head.names, matches, strict=True) if tag}
    by_former_name = {name: found for name in head.names if (found := former.find(name))}
    return Adoption(starts, spellings, head.taxonomy.rekeyed(by_former_name | matched))


def _matches(database: sqlite3.Connection, names: tuple[str, ...], uids: list[str] | None, every: bool) -> list[int]:
    """The library's tag for each of a model's. It is 0 where the owner has made that name part of another tag.

    A tag's first name counts before its present one, or two tags whose names were swapped would swap their heads.
    """
    known, former = tags.all_tags(database), tags.read_names(database)
    whole: list[StoredTag] = [tag for tag in known.values() if tag.state != "merged" or tag.merged_into]
    by_uid, by_name = (
        {tag.uid: tag.id for tag in whole},
        {tag_key(tag.name): tag.id for tag in whole if not tag.merged_into},
    )
    keys = [tag_key(clean(name)) for name in names]
    by_former = {key: former.find(key) for key in keys if former.key_of(key) not in former.merged}
    matches, taken = [0] * len(names), set[int]()
    for found in (map(by_uid.get, uids or keys), map(by_name.get, keys), map(by_former.get, keys)):
        for index, tag in enumerate(found):
            if tag and not matches[index] and tag not in taken:
                matches[index] = tag
                taken.add(tag)
    return [
        tag or (tags.insert_tag(database, clean(name)) if every or not former.find(name) else 0)
        for tag, name in zip(matches, names, strict=True)
    ]


def _of_active_model(database: sqlite3.Connection, new: Model) -> tuple[dict[int, Start], dict[int, float]]:
    """Its starts, if they serve the new model too, and its thresholds as the owner has moved them."""
    if not (old := models.find_model(database)) or old.single_label:
        return {}, {}
    first, now = models.read_heads(database, old, which="start"), models.read_heads(database, old)
    starts = zip(first.tags, zip(first.head.descriptions, models.rows_of(first.head), strict=True), strict=True)
    is_compatible = (old.space, old.row_length) == (new.space, new.row_length)
    return dict(starts) if is_compatible else {}, dict(zip(now.tags, now.head.thresholds, strict=True))
