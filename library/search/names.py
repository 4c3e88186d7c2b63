"""Recognising what a few typed words name: a date, a place, a folder, a file or a tag of this library."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from tagwell.core.tag_names import fold, forms
from tagwell.library.search import date_phrases
from tagwell.library.search.date_phrases import HOLIDAYS, MONTHS, NUMBER_NAMES, NUMBERS, label_of, read_date
from tagwell.library.search.english import (
    ARTICLES,
    ASKING_WORDS,
    FAVOURITES,
    JOINING_WORDS,
    NEGATIONS,
    OPERATORS,
    ORDINARY_NAMES,
    PREPOSITIONS,
    TRIP_WORDS,
)
from tagwell.library.search.fields import ByCamera, HasName, InAlbum, InCaption, InFolder, InPlace, InRange, IsFavourite
from tagwell.library.search.photo_index import words_of
from tagwell.library.search.pieces import Kind, Piece, field_query, looks_like, quoted
from tagwell.library.search.place_names import place_key
from tagwell.library.search.snapshot import Snapshot
from tagwell.library.search.terms import AllOf, AnyOf, HasTag, Not, Rejected, Term, leaves
from tagwell.model.zeroshot.onnx_text_encoder import text_encoder

MAX_NAME_WORDS = 12
MIN_SLIP_LENGTH = 4
MIN_FOREIGN_PLACE_LENGTH = 6  # from here on, a real word may be a place's name in another language, as "Venise" is
NOT_NAMES = JOINING_WORDS | ASKING_WORDS | NEGATIONS
POSSESSIVE = re.compile("(.+)['\N{RIGHT SINGLE QUOTATION MARK}]s")
SHORT_YEAR = re.compile(r"['\N{LEFT SINGLE QUOTATION MARK}]\d\d")
STARS = re.compile(rf"([1-5]|{'|'.join(NUMBER_NAMES[:5])}) ?stars?")
FILE_NAME = re.compile(r"[a-z]+[ _-]?\d{3,}\S*|\d{3,}\S*|\S+\.[a-z]\w{2,3}")


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int

    @cached_property
    def key(self) -> str:
        key = fold(self.text).rstrip(".!?;:'#")
        return date_phrases.full_year(key[1:]) if SHORT_YEAR.fullmatch(key) else key.lstrip(".!?;:'#")


@dataclass(frozen=True)
class Names:
    snapshot: Snapshot
    today: date
    is_lenient: bool = False  # for a second reading, where the first found nothing

    def longest(self, words: Sequence[Word], before: str) -> tuple[Piece, int] | None:
        """What the first of these words name, and how many of them. `before` is the word before them."""
        for count in range(min(len(words), MAX_NAME_WORDS), 0, -1):
            piece, album = self._named(words[:count], before) or self._owner(words[:count]), self._album(words[:count])
            if piece:  # or making an album called Beach would change what "beach" finds
                return replace(piece, alternatives=piece.alternatives + (album.alternatives if album else ())), count
            if album and (count > 1 or before not in ARTICLES):
                return replace(album, alternatives=(looks_like(" ".join(word.text for word in words[:count])),)), count
        return None

    def _album(self, words: Sequence[Word]) -> Piece | None:
        if not (album := self.snapshot.albums.find(" ".join(word.text for word in words))) or not album.is_word:
            return None
        if len(words) == 1 and words[0].key in (NOT_NAMES | OPERATORS) - TRIP_WORDS:
            return None
        label, spelled = f"Album: {album.name}", field_query("album", album.name)
        return _meaning(words[0].start, words[-1].end, "album", InAlbum(album.id), label, spelled)

    def _owner(self, words: Sequence[Word]) -> Piece | None:
        """A person or a keyword, as in "Oma's birthday"."""
        if not (name := POSSESSIVE.fullmatch(" ".join(word.text for word in words))):
            return None
        tags = [tag for tag in self.snapshot.tags.meanings(name[1]) if tag < 0 or tag in self.snapshot.tags.own]
        return self._tag(tags, words[0].start, words[-1].end) or self._person(name[1], words[0].start, words[-1].end)

    def _person(self, text: str, start: int, end: int) -> Piece | None:
        """Those with this first name. A surname, such as Brown, needs its capital letter."""
        parts = slice(None if text.istitle() else 1)
        names = sorted(name for name in self.snapshot.photos.people if fold(text) in fold(name).split()[parts])
        if not (tags := list(filter(None, map(self.snapshot.tags.find, names)))):
            return None
        label, spelled = " or ".join(names), " OR ".join(f"tag:{quoted(name)}" for name in names)
        return _meaning(start, end, "person", AnyOf(tuple(map(HasTag, tags))), label, f"({spelled})")

    def in_own_words(self, piece: Piece, text: str) -> Piece:
        """A tag's name may be in captions or in a folder's name too. A lenient reading takes those in."""
        photos, others = self.snapshot.photos, dict[str, tuple[str, Term]]()
        if InCaption(text).photos(photos):
            others[f"Caption: {text}"] = f"caption:{quoted(text)}", InCaption(text)
        for form in forms(fold(text)):
            if photos.folder_words.issuperset(words_of(form)) and InFolder(form).folders(photos):
                others.setdefault(f"Folder: {text}", (f"folder:{quoted(form)}", InFolder(form)))
        if self.is_lenient and piece.term and others:
            allowed = (Not(Rejected(leaf.tag)) for leaf in leaves(piece.term) if isinstance(leaf, HasTag))
            term = AnyOf((piece.term, AllOf((AnyOf(tuple(term for _, term in others.values())), *allowed))))
            return replace(piece, kind="words", term=term, label=" or ".join([piece.label, *others]))
        offered = [(label, spelled) for label, (spelled, _) in others.items()]
        return replace(piece, alternatives=(*piece.alternatives, *offered))

    def corrected(self, word: Word) -> str | None:
        """The one name that this word is a slip of, if that is clear."""
        if len(key := word.key) < MIN_SLIP_LENGTH or not key.isalpha() or key in self.snapshot.photos.caption_words:
            return None
        tags, places = self.snapshot.tags, self.snapshot.photos.places_by_name
        names = {*tags.names_by_key, *(f"{name}s" for name in tags.names_by_key), *places, *MONTHS}
        near = [name for name in names if len(name) >= MIN_SLIP_LENGTH and _is_one_slip(key, name)]
        if len({name.removesuffix("s") for name in near}) != 1:
            return None
        model, name = self.snapshot.model, min(near, key=len)
        if model and model.vocabulary and not (name in places and len(key) >= MIN_FOREIGN_PLACE_LENGTH):
            return None if text_encoder(model.backbone, self.snapshot.library.settings).is_word(key) else name
        return name

    def _named(self, words: Sequence[Word], before: str) -> Piece | None:
        """Where the words have several meanings, the likeliest, with the others as its alternatives."""
        text, key = " ".join(word.text for word in words), " ".join(word.key for word in words)
        start, end, is_pointed_at = words[0].start, words[-1].end, before in PREPOSITIONS
        tags = self.snapshot.tags.meanings(text) or self.snapshot.tags.meanings(key)
        if key in OPERATORS or (not tags and key in NOT_NAMES):
            return None
        tag, others = self._tag(tags, start, end), list(self._not_tags(words, text, key, is_pointed_at))
        if len(words) == 1 and (before in ARTICLES or self.is_lenient):  # as in "a home office"
            others = [other for other in others if other.kind != "folder"]
        first = next(iter(others), None)
        if tag and (not first or self._comes_before(tags[0], first, key, is_pointed_at)):
            offered = tuple(other.alternatives[0] for other in others if other.kind != "folder")
            return self.in_own_words(replace(tag, alternatives=offered), text)
        if not first:
            return None
        alternatives = first.alternatives[1:]
        if tag and key not in HOLIDAYS and (tags[0] > 0 or key in MONTHS):
            return replace(first, alternatives=((tag.label, f"tag:{quoted(text)}"), *alternatives))
        # A keyword, a place and a folder of one name say the same thing, and so do Christmas and its days.
        apart = [one for one in others[1:] if "person" in (one.kind, first.kind) or first.kind == "date"]
        same = [one.term for one in (*others, tag) if one and one.term and one not in apart]
        if first.kind == "place" and key not in ORDINARY_NAMES:
            same.append(InCaption(text))
        alternatives += tuple(one.alternatives[0] for one in apart)
        if first.kind not in ("date", "name") or key.isalpha():
            alternatives += (looks_like(text),)
        label = f"{tag.label}, or {first.label}" if tag and key in HOLIDAYS else first.label
        return replace(
            first, term=AnyOf(tuple(same)) if same[1:] else first.term, label=label, alternatives=alternatives
        )

    def _comes_before(self, tag: int, other: Piece, key: str, is_pointed_at: bool) -> bool:
        if other.kind in ("folder", "person"):
            return True
        is_word = other.kind == "date" and key.isalpha()
        return not is_pointed_at and key not in HOLIDAYS and (tag > 0 or is_word)

    def _tag(self, tags: list[int], start: int, end: int) -> Piece | None:
        if not tags:
            return None
        term = AnyOf(tuple(map(HasTag, tags))) if tags[1:] else HasTag(tags[0])
        return Piece(start, end, "tag", term, self.snapshot.tags.names[tags[0]])

    def _not_tags(self, words: Sequence[Word], text: str, key: str, is_pointed_at: bool) -> Iterator[Piece]:
        """The most trusted first. Each has itself as its first alternative."""
        photos, start, end = self.snapshot.photos, words[0].start, words[-1].end
        is_plain_word = key == "fall" or (key in MONTHS and len(key) == 3 and key != "may")
        if (
            len(words) <= date_phrases.MAX_WORDS
            and (is_pointed_at or not is_plain_word)
            and (spans := read_date(key.split(), self.today))
        ):
            each = [(label_of(span), f"in {label_of(span)}") for span in spans]
            yield Piece(start, end, "date", spans[0].term(), each[0][0], tuple(each))
        name, may_be_place = place_key(key), is_pointed_at or not (self.is_lenient and key in ORDINARY_NAMES)
        if (
            may_be_place
            and name in photos.places_by_name
            and (len(key) > 2 or is_pointed_at or key == "uk" or text.isupper())
        ) or (is_pointed_at and name in photos.world_places and len(key) > 2 and not self._is_ordinary(key)):
            yield self.place(text, start, end)
        if len(words) == 1 and (person := self._person(text, start, end)):
            yield person
        is_all_known = all(
            word.key in NOT_NAMES or (len(words) > 1 and self.snapshot.tags.meanings(word.text)) for word in words
        )
        if (folder := photos.folders_by_name.get(key.replace("'", ""))) and not is_all_known:
            yield _meaning(start, end, "folder", InFolder(folder), f"Folder: {text}", f"folder:{quoted(folder)}")
        if (
            len(words) <= 2
            and words[0].key not in NOT_NAMES
            and FILE_NAME.fullmatch(key)
            and not read_date([words[-1].key], self.today)
        ):
            is_clearly_one = len(words) == 1 and not key.isdigit()
            if is_clearly_one or HasName(text).match(self.snapshot)[0].any():
                yield _meaning(start, end, "name", HasName(text), f"File: {text}", f"name:{quoted(text)}")
        if key in FAVOURITES:
            yield _meaning(start, end, "field", IsFavourite(), "Favourites", "is:favourite")
        if stars := STARS.fullmatch(key):
            value = str(NUMBERS.get(stars[1], stars[1]))
            yield _meaning(start, end, "field", InRange.parse("rating", value), f"Rating: {value}", f"rating:{value}")
        if key in photos.camera_names and not self._is_ordinary(key):
            yield _meaning(start, end, "field", ByCamera(text), f"Camera: {text}", f"camera:{quoted(text)}")

    def place(self, text: str, start: int, end: int) -> Piece:
        photos, name = self.snapshot.photos, place_key(text)
        parts = (part for place in photos.places_by_name.get(name, ()) for part in photos.places[place])
        label = f"Place: {next((part for part in parts if place_key(part) == name), text)}"
        return _meaning(start, end, "place", InPlace(name, is_whole=True), label, f"place:{quoted(text)}")

    def _is_ordinary(self, key: str) -> bool:
        return bool(self.snapshot.tags.meanings(key))


def _meaning(start: int, end: int, kind: Kind, term: Term, label: str, spelled: str) -> Piece:
    """With itself as its first alternative, which is offered where another meaning wins."""
    return Piece(start, end, kind, term, label, ((label, spelled),))


def _is_one_slip(typed: str, name: str) -> bool:
    """A letter is missing, added or wrong, or two have changed places."""
    if abs(len(typed) - len(name)) > 1 or typed == name:
        return False
    if len(typed) == len(name):
        wrong = [index for index, (one, other) in enumerate(zip(typed, name, strict=True)) if one != other]
        return len(wrong) == 1 or (len(wrong) == 2 and wrong[1] - wrong[0] < 3 and sorted(typed) == sorted(name))
    short, long = sorted((typed, name), key=len)
    return any(long[:index] + long[index + 1 :] == short for index in range(len(long)))
