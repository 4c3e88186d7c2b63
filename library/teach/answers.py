"""A person's answers: saved at once, by the photo's content, and above whatever the model says."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tagwell.core.errors import NotFoundError, SimilarTagError
from tagwell.core.tag_names import clean
from tagwell.library.db.answers import tags_with_a_yes, write_answers
from tagwell.library.db.connection import Library
from tagwell.library.db.models import find_model
from tagwell.library.db.photos import any_replaced, photo_numbers
from tagwell.library.db.tags import Basis, StoredTag
from tagwell.library.teach.tags import (
    active_tag,
    add_tags,
    aliased_tag,
    is_keyword,
    require_tag,
    similar_tag,
    start_again,
    tag_by_id,
)
from tagwell.model.zeroshot.tag_file import name_and_description

Answers = Mapping[str, bool | None]  # by the photo's id. None takes an answer back.


# What to do with a new name that is nearly a tag's, as Dogs is Dog's: refuse it, so that the owner is asked, or add it.
IfSimilar = Literal["ask", "add"]


@dataclass(frozen=True)
class Answered:
    tag: StoredTag
    is_new: bool
    before: Answers  # giving these undoes it


def answer(
    library: Library, name: str, given: Answers, *, may_add: bool = True, if_similar: IfSimilar | None = None
) -> Answered:
    """A tag that is new is added. By default, one of a tag's other names means that tag."""
    is_new = False
    if not (tag := _existing(library, name, given, by_alias=not if_similar)):
        if not may_add:
            raise NotFoundError(f"The tag {name} has been removed. Restore it on the teach page first.")
        name, description = name_and_description(name)
        with library.lock("adding"):  # two browsers may give a new tag its first answers at once
            if not (tag := _existing(library, name, given, by_alias=not if_similar and not description)):
                _check_similar(library, name, if_similar)
                with library.reading() as database:
                    basis = basis_for(database, name, any(given.values()))
                (tag,), is_new = add_tags(library, {name: description}, basis, has_answers=bool(given)), True
    before = record(library, {tag: given})[tag]
    with library.reading() as database:
        return Answered(tag_by_id(database, tag), is_new, before)


def basis_for(database: sqlite3.Connection, name: str, has_examples: bool) -> Basis | None:
    """For a tag that an answer brings about. A keyword stays on its own photos until the owner asks to teach it."""
    return "answers" if is_keyword(database, name) else "examples" if has_examples else None


def add_tag(
    library: Library,
    name: str,
    description: str = "",
    examples: Sequence[str] = (),
    if_similar: IfSimilar | None = None,
    *,
    may_defer: bool = False,
) -> int:
    """The name may be followed by its description, as in "Shrek: a ginger cat". A keyword's photos are examples."""
    name, description = (name, description) if description else name_and_description(name)
    _existing(library, name, examples)
    with library.reading() as database:
        stored = active_tag(database, name)
        has_examples = examples or is_keyword(database, name) or (stored and stored.id in tags_with_a_yes(database))
    basis: Basis | None = "examples" if has_examples and not description else None
    if stored and stored.basis == "answers":  # the owner now asks to teach it
        record(library, {(tag := stored.id): dict.fromkeys(examples, True)})
        start_again(library, tag, basis, description or None, may_defer=may_defer)
    else:
        _check_similar(library, name, if_similar or ("add" if examples or description else "ask"))
        (tag,) = add_tags(library, {name: description}, basis, has_answers=bool(has_examples), may_defer=may_defer)
    record(library, {tag: dict.fromkeys(examples, True)})
    return tag


def teach_from_examples(library: Library, name: str) -> None:
    with library.reading() as database:
        is_only_keyword = not active_tag(database, name) and is_keyword(database, name)
    start_again(library, add_tag(library, name) if is_only_keyword else require_tag(library, name), "examples")


def record(library: Library, answers: Mapping[int, Answers]) -> dict[int, Answers]:
    """Takes the answers for each tag, and gives those that they replace. Recording those undoes this."""
    before: dict[int, Answers] = {}
    with library.writing() as database:
        for tag, given in answers.items():
            tag_by_id(database, tag)
            numbers = photo_numbers(database, given)
            old = write_answers(database, tag, dict(zip(numbers, given.values(), strict=True)))
            before[tag] = dict(zip(given, map(old.get, numbers), strict=True))
    return before


def _check_similar(library: Library, name: str, if_similar: IfSimilar | None) -> None:
    if if_similar == "ask" and (similar := similar_tag(library, name)):
        raise SimilarTagError(clean(name), similar.name)


def _existing(library: Library, name: str, photos: Iterable[str], by_alias: bool = True) -> int | None:
    """It checks the photos too, so that a request that is refused adds no tag."""
    with library.reading() as database:
        try:
            numbers = photo_numbers(database, photos)
        except NotFoundError as error:
            if find_model(database) and not library.is_busy("indexing"):
                raise
            raise NotFoundError("That photo is not indexed yet. Answer again when indexing has finished.") from error
        if any_replaced(database, numbers):  # the answer would never show
            raise NotFoundError("A photo has been edited or replaced since it was shown. Reload, and answer again.")
        return (
            tag.id
            if (tag := active_tag(database, name) or (aliased_tag(database, name) if by_alias else None))
            else None
        )
