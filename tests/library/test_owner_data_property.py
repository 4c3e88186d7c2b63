"""Whatever happens to the files and the library, what the owner said is never lost, inverted, invented or moved."""

import itertools
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule
from photo_edits import EDITS, embed_xmp
from photo_managers import drop_marks

from tagwell.core.errors import NotFoundError
from tagwell.library.albums.albums import filling, set_favourites
from tagwell.library.db import connection, owner_data
from tagwell.library.index.indexer import index
from tagwell.library.teach.answers import answer
from tagwell.library.teach.learn import learn

from pictures import crop_of, text_page
from processes import run
from toy import colour_tagger
from toy_library import ToyLibrary

PICTURES = [crop_of("cat", 0, 160), crop_of("cat", 1, 160), crop_of("temple", 0, 160), text_page(0).reduce(2)]
OTHER_PAGE = text_page(1).reduce(2)
TAGS = ["Red", "Andrea", "Andreas"]
pictures = st.integers(0, len(PICTURES) - 1)
kills = st.none() | st.integers(1, 24)


class Killed(BaseException):
    pass


class Owner(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch, self.patch = Path(tempfile.mkdtemp()).resolve(), pytest.MonkeyPatch()
        self.patch.setenv("TAGWELL_HOME", str(self.scratch / "home"))
        self.library, self.names = ToyLibrary(self.scratch / "photos"), itertools.count()
        self.files = {number: [self.new_path()] for number in range(len(PICTURES))}
        for number, picture in enumerate(PICTURES):
            picture.save(self.files[number][0], quality=95)
        self.library.add("always.jpg", (9, 9, 200))  # or the folder would look unplugged
        self.said = {number: {} for number in self.files}
        self.chosen = []  # the album, in order. Its photos are the favourites too.
        self.bin, self.ids, self.edited, self.old_file = {}, {}, set(), None
        self.check()
        for picture in self.files:
            self.give_answer(picture=picture, tag=TAGS[picture % len(TAGS)], yes=picture % 2 == 0, kill=None)
        self.choose(picture=2, kill=None)
        self.copy_the_library_file(restores=False)

    def teardown(self):
        try:
            self.check()
            self.copy_the_library_file(restores=True)
            self.check()
            self.library.rebuild()
            self.check()
        finally:
            self.library.close()
            self.patch.undo()
            shutil.rmtree(self.scratch)

    def new_path(self):
        (folder := self.library.photos / str((name := next(self.names)) % 2)).mkdir(exist_ok=True)
        return folder / f"{name}.jpg"

    def interrupted(self, work, kill):
        """It dies in some transaction, just before or just after the backup is written."""
        calls = itertools.count(1)

        def dying(step):
            def wrapped(*arguments):
                if next(calls) == kill:
                    raise Killed
                return step(*arguments)

            return wrapped

        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            patch.setattr(connection, "mark_changed", dying(connection.mark_changed))
            patch.setattr(owner_data, "take_changes", dying(owner_data.take_changes))
            work()

    @rule(picture=pictures, tag=st.sampled_from(TAGS), yes=st.none() | st.booleans(), kill=kills)
    def give_answer(self, picture, tag, yes, kill):
        """From a page that was loaded at the last check. One that was not confirmed is sent again."""
        with suppress(NotFoundError):  # the owner is told that the page is out of date
            for attempt in (kill, None):
                self.interrupted(lambda: answer(self.library, tag, {self.ids[picture]: yes}), attempt)
            self.said[picture][tag] = yes

    @rule(picture=pictures, kill=kills)
    def choose(self, picture, kill):
        """Put it into the album and give it a heart, or take both back."""
        self.check()
        ids, is_chosen = [self.ids[picture]], picture in self.chosen

        def change():
            with filling(self.library, "Book") as edit:
                (edit.remove if is_chosen else edit.add)(ids)
            set_favourites(self.library, *([[], ids] if is_chosen else [ids]))

        if self.files[picture]:
            for attempt in (kill, None):
                self.interrupted(change, attempt)
            (self.chosen.remove if is_chosen else self.chosen.append)(picture)

    @rule(picture=pictures, edit=st.sampled_from(["rotation flag", "crop of 2%", "5% brighter", "stars"]))
    def edit(self, picture, edit):
        if picture not in self.edited or edit == "stars":
            for path in self.files[picture]:
                EDITS[edit](path)
            self.edited.add(picture)

    @rule(picture=pictures, copies=st.booleans())
    def move(self, picture, copies):
        for path in self.files[picture][:1]:
            self.files[picture].append(new := self.new_path())
            for source, target in [(path, new), (Path(f"{path}.xmp"), f"{new}.xmp")]:
                if source.exists():
                    (shutil.copy if copies else shutil.move)(source, target)
            self.files[picture] = self.files[picture][not copies :]

    @rule(first=pictures, second=pictures)
    def swap_names(self, first, second):
        if first != second and self.files[first] and self.files[second]:
            one, other = self.files[first][0], self.files[second][0]
            spare = one.rename(self.scratch / "spare")
            self.files[second][0], self.files[first][0] = other.rename(one), spare.rename(other)

    @rule(picture=pictures, is_saved_over=st.booleans())
    def delete_or_restore(self, picture, is_saved_over):
        if not self.files[picture]:
            self.files[picture] = [self.new_path()]
            self.files[picture][0].write_bytes(self.bin[picture])
            return
        for path in self.files[picture]:
            self.bin[picture] = path.read_bytes()
            OTHER_PAGE.save(path) if is_saved_over else path.unlink()
        self.files[picture] = []

    @rule(names=st.sampled_from([("Red", "Green", "Blue"), ("Andrea", "Sky", "Grass")]), space=st.sampled_from("ab"))
    def choose_model(self, names, space):
        self.library.tagger = colour_tagger(self.library.settings, names)
        self.library.tagger.encoder.space = space

    @rule(rebuilds=st.booleans(), kill=kills)
    def update(self, rebuilds, kill):
        self.interrupted(self.library.rebuild if rebuilds else self.library.index, kill)
        if rebuilds:  # a library with no model yet takes no new tag
            self.interrupted(self.library.index, None)

    @rule(kill=kills)
    def teach(self, kill):
        self.interrupted(lambda: learn(self.library.snapshots), kill)

    @rule(undo=st.booleans(), kill=kills)
    def export(self, undo, kill):
        self.interrupted(lambda: run("export", "xmp", *["--undo"] * undo), kill)

    @rule(picture=pictures, embeds=st.booleans())
    def use_another_program(self, picture, embeds):
        """It drops our marks from the sidecar, and may write what is left into the photo."""
        self.check()
        self.export(undo=False, kill=None)
        for path in self.files[picture] if Path(f"{next(iter(self.files[picture]), '')}.xmp").exists() else ():
            drop_marks(Path(f"{path}.xmp"))
            if embeds:
                embed_xmp(path, Path(f"{self.files[picture][0]}.xmp").read_bytes())

    @rule(picture=pictures, tag=st.sampled_from(TAGS), kill=kills)
    def delete_a_keyword(self, picture, tag, kill):
        self.give_answer(picture=picture, tag=tag, yes=True, kill=None)
        self.check()
        self.export(undo=False, kill=None)
        for sidecar in (Path(f"{path}.xmp") for path in self.files[picture][:1] if self.said[picture].get(tag)):
            sidecar.write_text(sidecar.read_text().replace(f"<rdf:li>{tag}</rdf:li>", "", 1))
            self.said[picture][tag] = False
            self.interrupted(self.library.index, kill)
            self.check()

    @rule(restores=st.booleans())
    def copy_the_library_file(self, restores):
        self.library.close()
        if restores and self.old_file:
            self.library.path.write_bytes(self.old_file)
            self.library = ToyLibrary(self.library.photos)
        else:
            self.old_file = self.library.path.read_bytes()

    @rule()
    def check(self):
        index(self.library, self.library.tagger, [self.library.photos])
        picture_at = {path: picture for picture, paths in self.files.items() for path in paths}
        for photo in self.library.search():
            found = {tag.name: True for tag in photo.tags if tag.source != "model"} | dict.fromkeys(
                photo.rejected, False
            )
            (picture,) = {picture_at.pop(file.path, None) for file in photo.files}
            assert found == {tag: yes for tag, yes in self.said.get(picture, {}).items() if yes is not None}
            self.ids[picture] = photo.id
            self.edited.discard(picture)
        assert not picture_at
        chosen = [self.ids[picture] for picture in self.chosen if self.files[picture]]
        assert {photo.id for photo in self.library.search("is:favourite")} == {*chosen}
        assert not chosen or [photo.id for photo in self.library.search("album:Book")] == chosen


TestOwner = Owner.TestCase
TestOwner.settings = settings(max_examples=25, stateful_step_count=30)
