"""Recognising what a few typed words name: a date, a place, a folder, a file or a tag of this library."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from tagwell.core.tag_names import fold
from tagwell.library.search import date_phrases
from tagwell.library.search.date_phrases import MONTHS, NUMBER_NAMES, NUMBERS, label_of, read_date
from tagwell.library.search.english import ASKING_WORDS, JOINING_WORDS, NEGATIONS, PREPOSITIONS
from tagwell.library.search.fields import ByCamera, HasName, InFolder, InPlace, InRange
from tagwell.library.search.photo_index import place_key
from tagwell.library.search.pieces import Piece, quoted
from tagwell.library.search.snapshot import Snapshot
from tagwell.library.search.terms import AnyOf, HasTag
from tagwell.model.zeroshot.onnx_text_encoder import text_encoder

MAX_NAME_WORDS = 12
MIN_SLIP_LENGTH = 4
MIN_FOREIGN_PLACE_LENGTH = 6  # from here on, a real word may be a place's name in another language, as "Venise" is
NOT_NAMES = JOINING_WORDS | ASKING_WORDS | NEGATIONS
POSSESSIVE = re.compile("(.+)['\N{RIGHT SINGLE QUOTATION MARK}]s")
STARS = re.compile(rf"([1-5]|{'|'.join(NUMBER_NAMES[:5])}) ?stars?")
FILE_NAME = re.compile(r"[a-z]+[ _-]?\d{3,}\S*|\d{3,}\S*|\S+\.[a-z]\w{2,3}")


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int

    @property
    def key(self) -> str:
        return fold(self.text).strip(".!?;:'#")


@dataclass(frozen=True)
class Names:
    snapshot: Snapshot
    today: date

    def longest(self, words: Sequence[Word], before: str) -> tuple[Piece, int] | None:
        """What the first of these words name, and how many of them. `before` is the word before them."""
        for count in range(min(len(words), MAX_NAME_WORDS), 0, -1):
            if piece := self._named(words[:count], before) or self._owner(words[:count]):
                return piece, count
        return None

    def _owner(self, words: Sequence[Word]) -> Piece | None:
        """A person or a keyword, as in "Oma's birthday"."""
        name = POSSESSIVE.fullmatch(" ".join(word.text for word in words))
        tags = self.snapshot.tags.meanings(name[1]) if name else []
        return self._tag(
            [tag for tag in tags if tag < 0 or tag in self.snapshot.tags.own], words[0].start, words[-1].end
        )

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
        if key in ("or", "and", "not") or (not tags and key in NOT_NAMES):
            return None
        tag = self._tag(tags, start, end)
        others = list(self._not_tags(words, text, key, is_pointed_at))
        if not others:
            return tag
        first, spelled = others[0], others[0].alternatives[0]
        if (
            tag
            and (first.kind == "folder" or not is_pointed_at)
            and (tags[0] > 0 or first.kind == "folder" or (first.kind == "date" and key.isalpha()))
        ):
            return replace(tag, alternatives=tuple(other.alternatives[0] for other in others))
        alternatives = first.alternatives[1:]
        if first.kind not in ("date", "name") or key.isalpha():
            alternatives += ((f'looks like "{text}"', quoted(text)),)
        if tag and (tags[0] > 0 or key in MONTHS):
            return replace(first, alternatives=((tag.label, f"tag:{quoted(text)}"), *first.alternatives[1:]))
        # A keyword, a place and a folder of one name say the same thing.
        same = [
            one.term for one in (*others, tag) if one and one.term and (first.kind != "date" or one.kind != "folder")
        ]
        return replace(
            first, term=AnyOf(tuple(same)) if same[1:] else first.term, label=spelled[0], alternatives=alternatives
        )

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
        if (name := place_key(key)) in photos.places_by_name or (
            is_pointed_at and name in photos.world_places and not self._is_ordinary(key)
        ):
            parts = (part for place in photos.places_by_name.get(name, ()) for part in photos.places[place])
            label = f"Place: {next((part for part in parts if place_key(part) == name), text)}"
            yield Piece(start, end, "place", InPlace(name, is_whole=True), label, ((label, f"place:{quoted(text)}"),))
        is_all_known = all(
            word.key in NOT_NAMES or (len(words) > 1 and self.snapshot.tags.meanings(word.text)) for word in words
        )
        if (folder := photos.folders_by_name.get(key)) and not is_all_known:
            yield Piece(
                start,
                end,
                "folder",
                InFolder(key),
                f"Folder: {text}",
                ((f"Folder: {folder}", f"folder:{quoted(text)}"),),
            )
        if (
            len(words) <= 2
            and words[0].key not in NOT_NAMES
            and FILE_NAME.fullmatch(key)
            and not read_date([words[-1].key], self.today)
        ):
            is_clearly_one = len(words) == 1 and not key.isdigit()
            if is_clearly_one or HasName(text).match(self.snapshot)[0].any():
                yield Piece(
                    start, end, "name", HasName(text), f"File: {text}", ((f"File: {text}", f"name:{quoted(text)}"),)
                )

        if stars := STARS.fullmatch(key):
            value = str(NUMBERS.get(stars[1], stars[1]))
            label = f"Rating: {value}"
            yield Piece(start, end, "field", InRange.parse("rating", value), label, ((label, f"rating:{value}"),))
        if key in photos.camera_names and not self._is_ordinary(key):
            label = f"Camera: {text}"
            yield Piece(start, end, "field", ByCamera(text), label, ((label, f"camera:{quoted(text)}"),))

    def _is_ordinary(self, key: str) -> bool:
        return bool(self.snapshot.tags.meanings(key))


def _is_one_slip(typed: str, name: str) -> bool:
    """A letter is missing, added or wrong, or two have changed places."""
    if abs(len(typed) - len(name)) > 1 or typed == name:
        return False
    if len(typed) == len(name):
        wrong = [index for index, (one, other) in enumerate(zip(typed, name, strict=True)) if one != other]
        return len(wrong) == 1 or (len(wrong) == 2 and wrong[1] - wrong[0] < 3 and sorted(typed) == sorted(name))
    short, long = sorted((typed, name), key=len)
    return any(long[:index] + long[index + 1 :] == short for index in range(len(long)))
