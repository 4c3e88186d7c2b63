"""The owner's tags: adding, renaming, merging, hiding and removing them, and making them stricter or looser."""

import sqlite3

import numpy as np

from tagwell.core.errors import NotFoundError, RefusalError
from tagwell.core.tag_names import MAX_TAG_LENGTH, clean, fold, forms, nearest, tag_key
from tagwell.library.db import tags
from tagwell.library.db.answers import clear_spot_checks, tags_with_a_yes
from tagwell.library.db.connection import Library
from tagwell.library.db.files import photos_by_keyword
from tagwell.library.db.models import Heads, Model, active_model, log_odds, mark_changed_basis, read_heads, write_start
from tagwell.library.db.scores import TagLogits, compute_logits, drop_logits, read_logits, write_logits
from tagwell.library.db.tags import Basis, State, StoredTag, all_tags, read_names, read_tag, update_tag
from tagwell.library.db.taxonomy import read_taxonomy
from tagwell.library.teach.first_pass import first_logits, set_unfinished
from tagwell.library.teach.starts import idle_row, zero_shot_row
from tagwell.model.backbones.registry import zero_shot_spec
from tagwell.model.head import MAX_TAGS
from tagwell.model.zeroshot.tag_file import RELATION


def find_tag(database: sqlite3.Connection, name: str) -> StoredTag | None:
    """By its name, or by one that it had. It may be a removed one, or an earlier model's."""
    return read_tag(database, tags.tag_named(database, clean(name)))


def active_tag(database: sqlite3.Connection, name: str) -> StoredTag | None:
    return tag if (tag := find_tag(database, name)) and tag.is_active else None


def aliased_tag(database: sqlite3.Connection, name: str) -> StoredTag | None:
    """The tag that the model also calls so, unless that is the name of a tag or a keyword of the owner's."""
    if not (tag := _by_alias(database).get(tag_key(clean(name)))) or find_tag(database, name):
        return None
    return None if is_keyword(database, name) else tag


def is_keyword(database: sqlite3.Connection, name: str) -> bool:
    return tag_key(clean(name)) in map(tag_key, photos_by_keyword(database))


def tag_by_id(database: sqlite3.Connection, tag: int) -> StoredTag:
    if not (stored := read_tag(database, tag)) or not stored.is_active:
        raise NotFoundError("There is no such tag. It may have been removed or merged.")
    return stored


def require_tag(library: Library, name: str, *, any_form: bool = False) -> int:
    """`any_form` also finds it as a search would. That is not for anything that stores what the owner says."""
    with library.reading() as database:
        if tag := active_tag(database, name):
            return tag.id
        known = _by_folded_name(database)
        by_alias, is_a_keyword = _by_alias(database), is_keyword(database, name)
    for by_name in (known, by_alias) if any_form else ():
        if tag := next(filter(None, map(by_name.get, forms(fold(clean(name))))), None):
            return tag.id
    near = nearest(name, {key: tag.name for key, tag in known.items()})
    hint = f"Did you mean {near}?" if near else "Give it a first answer to add it."
    hint = "It is a keyword. To teach it: tagwell learn --from-examples TAG" if is_a_keyword else hint
    raise NotFoundError(f'No tag is called "{name}". {hint}')


def names_by_folded(database: sqlite3.Connection) -> dict[str, str]:
    return {key: tag.name for key, tag in _by_folded_name(database).items()}


def add_tags(
    library: Library,
    wanted: dict[str, str],
    basis: Basis | None = None,
    *,
    has_answers: bool = False,
    may_defer: bool = False,
) -> list[int]:
    """Takes a description for each name. A tag that has one goes by it, whatever the `basis`.

    A tag that was removed comes back as it was, unless it gets new words or had nothing to go by.
    With `may_defer`, the caller runs the indexer afterwards if there are `unfinished_tags`.
    """
    wanted = {_valid_name(name, description): clean(description) for name, description in wanted.items()}
    with library.lock("learning"):
        with library.reading() as database:
            model, known = active_model(database), {name: find_tag(database, name) for name in wanted}
            _refuse_new_tags(
                database,
                model,
                list(known.values()),
                has_answers or bool(basis) or all(tag and tag.has_head for tag in known.values()),
            )
            with_a_yes = tags_with_a_yes(database)
            back = {
                name: tag
                for name, tag in known.items()
                if tag
                and tag.has_head
                and wanted[name] in ("", tag.description)
                and _can_come_back(tag, basis, with_a_yes)
            }
            logits = (
                read_logits(database, read_heads(database, model, [tag.id for tag in back.values()])) if back else None
            )
            words = {name: wanted[name] or (tag and tag.own_description) or "" for name, tag in known.items()}
            bases = {name: back[name].basis if name in back else None if words[name] else basis for name in wanted}
            fresh = [] if model.single_label else [name for name in wanted if name not in back]
            rows = [
                idle_row(model) if bases[name] else zero_shot_row(library, model, words[name] or name) for name in fresh
            ]
            initial = _initial_logits(database, model, rows, may_defer) if rows else None
        with library.writing("model") as database:
            added = {name: tag.id if tag else tags.insert_tag(database, name) for name, tag in known.items()}
            for name, tag in added.items():
                if (stored := known[name]) and stored.name != name:
                    tags.rename(database, tag, name)
                own = bases[name] != "answers" or bool(stored and stored.own)
                update_tag(database, tag, description=words[name] or None, own=own, state="shown", basis=bases[name])
            if logits:
                write_logits(database, logits)
            if initial:
                starts = [(added[name], words[name], row) for name, row in zip(fresh, rows, strict=True)]
                _write_starts(database, starts, *initial)
    return list(added.values())


def restore_tag(library: Library, tag: int) -> None:
    """A removed one, as it was."""
    with library.reading() as database:
        if not (stored := read_tag(database, tag)) or stored.state != "removed":
            raise NotFoundError("There is no such removed tag.")
    add_tags(library, {stored.name: ""}, stored.basis, has_answers=True)


def start_again(
    library: Library, tag: int, basis: Basis | None, description: str | None = None, *, may_defer: bool = False
) -> None:
    """From its examples, from nothing, or with no `basis` from its words, which may be new. It must then learn.

    Its answers stay, and so does a start from words, for when it goes by those again.
    """
    with library.lock("learning"):
        with library.reading() as database:
            model, kept = active_model(database), tag_by_id(database, tag)
            words = kept.description if description is None else clean(description)
            if (basis, words) == (kept.basis, kept.description):
                return
            name, start = _valid_name(kept.name, words), read_heads(database, model, [tag], "start").head
            needs_words = not basis and (
                words != kept.description or not (start.prior_weight.any() or start.weights.any())
            )
            if model.single_label or (needs_words and not zero_shot_spec(model.backbone)):
                raise RefusalError(f"This library's model does not go by {basis or 'descriptions'}.")
            if basis == "examples" and tag not in tags_with_a_yes(database) and not is_keyword(database, name):
                raise RefusalError(f"{name} has no examples yet. Say yes to a few of its photos first.")
            rows = [zero_shot_row(library, model, words or name)] if needs_words else []
            initial = _initial_logits(database, model, rows, may_defer) if rows else None
        with library.writing("model") as database:
            update_tag(database, tag, own=True, basis=basis)
            if initial:
                update_tag(database, tag, description=words, shift=0)
                _write_starts(database, [(tag, words, rows[0])], *initial)
            else:
                mark_changed_basis(database, model, tag)
                clear_spot_checks(database, tag)


def rename_tag(library: Library, tag: int, name: str) -> None:
    """It finds the same photos. Its old name still leads to it, as do keywords of that name."""
    name = _valid_name(name)
    with library.writing("model") as database:
        tag_by_id(database, tag)
        if (other := find_tag(database, name)) and other.id != tag and tag_key(other.name) == tag_key(name):
            if other.is_active:
                raise RefusalError(f"There is a tag called {other.name} already. Merge this one into it instead.")
            if other.is_listed:  # only an earlier model had it
                tags.merge(database, other.id, tag)
            else:
                tags.rename(database, other.id, f"{other.name} (removed)")
        tags.rename(database, tag, name)


def set_state(library: Library, tag: int, state: State) -> None:
    """A removed tag's answers and head are kept, so adding it again loses nothing."""
    with library.lock("learning"), library.writing("model") as database:
        stored = tag_by_id(database, tag)
        if state == "removed":
            _refuse_for_class(database, stored, "removed")
            drop_logits(database, tag)
        update_tag(database, tag, state=state)


def merge_tags(library: Library, tag: int, into: int) -> None:
    """The two are one tag, with the names, the answers and the photos of both. Where answers differ, the yes stands."""
    with library.lock("learning"), library.writing("model") as database:
        if (stored := tag_by_id(database, tag)) == (other := tag_by_id(database, into)):
            raise RefusalError("Choose another tag to merge it into.")
        _refuse_for_class(database, stored, "merged")
        tags.link(database, stored, other)
        update_tag(database, into, own=True)
        clear_spot_checks(database, into)


def unmerge_tag(library: Library, tag: int) -> None:
    """It is a tag of its own again, with the answers that it had."""
    with library.lock("learning"), library.writing("model") as database:
        known = all_tags(database)
        if tag not in known or not known[tag].merged_into:
            raise NotFoundError("There is no such merged tag.")
        root = tags.root_of(known, tag)
        if tag_key(root.name) == tag_key(known[tag].name):
            raise RefusalError(f"The tag that it went into is now called {root.name} too. Rename that first.")
        tags.unlink(database, known[tag], root)
        clear_spot_checks(database, root.id)


def set_threshold(library: Library, tag: int, threshold: float) -> None:
    """It is kept as a shift from the model's own, so that it goes along when the tag learns or the model changes."""
    with library.lock("learning"):
        with library.reading() as database:
            stored, model = tag_by_id(database, tag), active_model(database)
            if model.single_label:
                raise RefusalError("A single-label model gives each photo its best class, and has no thresholds.")
            logits = read_logits(database, heads := head_for(database, model, stored))
        step = float(log_odds(threshold) - log_odds(heads.head.thresholds[heads.tags.index(tag)]))
        with library.writing("model") as database:
            for one in tags.family_of(database, tag):
                update_tag(database, one.id, shift=one.shift + step)
            clear_spot_checks(database, tag)  # they were of other photos
            write_logits(database, logits.under(read_heads(database, model, heads.tags)))


def similar_tag(library: Library, name: str) -> StoredTag | None:
    """For a new name: the tag that has it in another form, such as the plural, or as one of its other names."""
    with library.reading() as database:
        if find_tag(database, name):
            return None
        known, by_alias = _by_folded_name(database), _by_alias(database)
    return next(
        filter(None, (by_name.get(form) for by_name in (known, by_alias) for form in forms(fold(clean(name))))), None
    )


def head_for(database: sqlite3.Connection, model: Model, tag: StoredTag) -> Heads:
    """With the rows of the tags that were merged into it."""
    if not tag.has_head and model.single_label:
        raise RefusalError(f"{tag.name} is no class of this library's single-label model, so it cannot be taught.")
    if not tag.has_head:
        raise RefusalError(f"{tag.name} has just come back from the backup. Run `tagwell index` first.")
    return read_heads(database, model, [one.id for one in tags.family_of(database, tag.id)])


def _can_come_back(tag: StoredTag, basis: Basis | None, with_a_yes: set[int]) -> bool:
    """One that found nothing, or that was undone before it had an answer, starts as a new one would."""
    has_start = tag.id in with_a_yes if tag.basis == "examples" else not tag.basis and (tag.has_answers or not tag.own)
    return has_start or tag.basis == basis


def _by_alias(database: sqlite3.Connection) -> dict[str, StoredTag]:
    aliases = read_taxonomy(database, known := all_tags(database), read_names(database)).aliases
    return {tag_key(alias): known[tag] for tag, names in aliases.items() for alias in names}


def _by_folded_name(database: sqlite3.Connection) -> dict[str, StoredTag]:
    known = all_tags(database)
    return {fold(key): known[tag] for key, tag in read_names(database).tags.items() if known[tag].is_active}


def _valid_name(name: str, description: str = "") -> str:
    if not fold(name := clean(name)):
        raise RefusalError("A tag needs a name.")
    if note := RELATION.search(f"{name} {description}"):
        raise RefusalError(f"{note[0]} belongs in a tag file. Here, give a name and perhaps a description.")
    if len(name) + len(description) > MAX_TAG_LENGTH:
        raise RefusalError(f"A tag and its description may have {MAX_TAG_LENGTH} characters at most.")
    return name


def _refuse_new_tags(
    database: sqlite3.Connection, model: Model, known: list[StoredTag | None], has_answers: bool
) -> None:
    if taken := next((tag for tag in known if tag and tag.is_active), None):
        raise RefusalError(
            f"The tag {taken.name} has that name already{', and is hidden' * (taken.state == 'hidden')}."
        )
    if sum(tag.is_active for tag in all_tags(database).values()) + len(known) > MAX_TAGS:
        raise RefusalError(f"A model holds {MAX_TAGS:,} tags at most.")
    if model.single_label and not has_answers:
        raise RefusalError("This library's model is single-label, so a new class would change all the others.")
    if not zero_shot_spec(model.backbone) and not has_answers:
        raise RefusalError(
            "This library's backbone has no text encoder. Select a few photos, and give them the new tag."
        )


def _refuse_for_class(database: sqlite3.Connection, tag: StoredTag, verb: str) -> None:
    if tag.has_head and active_model(database).single_label:
        raise RefusalError(f"A class of a single-label model cannot be {verb}, since the others would change. Hide it.")


def _initial_logits(
    database: sqlite3.Connection, model: Model, rows: list[np.ndarray], may_defer: bool
) -> tuple[TagLogits, bool]:
    """And whether they are only a first pass."""
    heads = Heads(model, list(range(len(rows))), model.head_of(np.stack(rows)))
    first = first_logits(database, heads) if may_defer and len(rows) == 1 else None
    return first or compute_logits(database, heads), bool(first)


def _write_starts(
    database: sqlite3.Connection, starts: list[tuple[int, str, np.ndarray]], initial: TagLogits, is_first_pass: bool
) -> None:
    """Takes each tag's number, description and row."""
    model, numbers = initial.heads.model, [tag for tag, *_ in starts]
    for tag, description, row in starts:
        write_start(database, model, tag, description, row)
        update_tag(database, tag, taught=False)
        set_unfinished(database, tag, is_first_pass)
        clear_spot_checks(database, tag)
    order = np.argsort(numbers)  # as `read_heads` has them
    heads = read_heads(database, model, numbers)
    write_logits(database, TagLogits(heads, initial.priors[:, order], initial.logits[:, order], initial.through))
