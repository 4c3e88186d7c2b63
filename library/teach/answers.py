"""A person's answers: saved at once, by the photo's content, and above whatever the model says."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from tagwell.core.errors import NotFoundError, RefusalError
from tagwell.library.db.answers import write_answers
from tagwell.library.db.connection import Library
from tagwell.library.db.models import find_model
from tagwell.library.db.photos import any_replaced, photo_numbers
from tagwell.library.teach.tags import active_tag, add_tags, aliased_tag, tag_by_id
from tagwell.model.zeroshot.tag_file import name_and_description

Answers = Mapping[str, bool | None]  # by the photo's id. None takes an answer back.


@dataclass(frozen=True)
class Answered:
    tag: str  # its own name
    is_new: bool
    before: Answers  # giving these undoes it


def answer(library: Library, name: str, given: Answers) -> Answered:
    """A tag that is new is added. With noes alone, as for a keyword that is wrong, it finds nothing by itself."""
    is_new = False
    if not (tag := _existing(library, name, given)):
        name, description = name_and_description(name)
        with library.lock("adding"):  # two browsers may give a new tag its first answers at once
            if not (tag := _existing(library, name, given)):
                (tag,) = add_tags(library, {name: description}, has_examples=bool(given), idle=not any(given.values()))
                is_new = True
    with library.reading() as database:
        name = tag_by_id(database, tag).name
    return Answered(name, is_new, record(library, {tag: given})[tag])


def add_tag(library: Library, name: str, description: str = "", examples: Sequence[str] = ()) -> int:
    """The name may be followed by its description, as in "Shrek: a ginger cat"."""
    name, description = (name, description) if description else name_and_description(name)
    _existing(library, name, examples)
    with library.reading() as database:
        if not description and (same := aliased_tag(database, name)):
            advice = f'For a tag of its own, describe it: "{name}: what to look for".'
            raise RefusalError(f'"{name}" is another name for {same.name}. {advice}')
    (tag,) = add_tags(library, {name: description}, has_examples=bool(examples))
    record(library, {tag: dict.fromkeys(examples, True)})
    return tag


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


def _existing(library: Library, name: str, photos: Iterable[str]) -> int | None:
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
        return tag.id if (tag := active_tag(database, name) or aliased_tag(database, name)) else None
