import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from PIL.PngImagePlugin import PngInfo

from tagwell.library import Library
from tagwell.library.db import migrations
from tagwell.library.index.analysers import ANALYSERS
from tagwell.library.index.indexer import index
from tagwell.library.index.problems import problems
from tagwell.library.index.roots import forget
from tagwell.model import TagwellError

from formats import png_chunk, png_with, psd
from pictures import BLUE, GREEN, RED, saved, speckled
from processes import ROOT, environment, run
from toy_library import ToyLibrary, bag, sidecar


def encoded(library):
    return library.tagger.encoder.photos_seen


def test_a_second_run_reads_only_what_changed(library):
    for name in "abc":
        library.add(f"{name}.jpg", RED)
    assert (library.index().read, library.index().read) == (3, 0)
    library.add("a.jpg", BLUE)
    (library.photos / "b.jpg").unlink()
    (library.photos / "c.jpg.xmp").write_text(sidecar(bag("dc:subject", "Oma")))
    outcome = library.index()
    assert (outcome.read, outcome.gone, outcome.photos, encoded(library)) == (2, 1, 2, 4)
    assert (library.find("blue"), library.find("red oma")) == (["a.jpg"], ["c.jpg"])


def test_scores_are_those_of_tagging(library):
    path = library.add("a.jpg", (200, 170, 30))
    library.index()
    assert [(tag.name, tag.score) for tag in library.search()[0].tags] == [
        (t.name, t.score) for t in library.tagger.tag(path)
    ]


def test_a_moved_photo_keeps_its_answers_and_copies_show_once(library):
    path = library.add("old/a.jpg", RED)
    library.add("other.jpg", BLUE)
    library.index()
    library.answer("Oma", True, "old/a.jpg")
    shutil.copy(path, library.photos / "copy.jpg")
    path.parent.rename(library.photos / "new")
    library.index()
    (photo,) = library.search("oma")
    assert [file.path.name for file in photo.files] == ["a.jpg", "copy.jpg"]
    assert (library.find("folder:new"), library.find("folder:old"), encoded(library)) == (["new/a.jpg"], [], 2)


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_an_unplugged_drive_loses_nothing(library, tmp_path, leaves_mount_point):
    library.add("top.jpg", RED)
    library.add("trip/a.jpg", RED)
    library.index()
    library.photos.rename(tmp_path / "away")
    if leaves_mount_point:
        library.photos.mkdir()
    assert "unplugged" in library.index().warnings[0]
    assert len(library.find("red")) == 2
    (tmp_path / "away").replace(library.photos)
    assert library.index().read == 0


def test_a_drive_inside_the_folder_comes_back_without_being_read(library, tmp_path):
    library.add("a.jpg", RED)
    library.add("drive/b.jpg", RED)
    library.index()
    (library.photos / "drive").rename(tmp_path / "away")
    assert library.index().photos == 1
    (tmp_path / "away").rename(library.photos / "drive")
    outcome = library.index()
    assert (outcome.photos, outcome.read) == (2, 0)


def test_it_passes_over_what_is_no_ones_photo(library):
    wanted = ["Photos.photoslibrary/originals/A/1.jpg", "real/a.jpg", "unnamed"]
    for name in [*wanted, ".hidden/a.jpg", "real/._a.jpg", "@eaDir/a.jpg/THUMB.jpg", "#recycle/a.jpg", "clip.mov"]:
        library.add(name, RED)
    library.add("Photos.photoslibrary/resources/derivatives/1.jpg", RED)
    library.add("Catalog Previews.lrdata/1.jpg", RED)
    (library.photos / "a-link").symlink_to(library.photos / "real")
    (library.photos / "real/loop").symlink_to(library.photos)
    (library.photos / "up").symlink_to("..")
    library.add("../beside.jpg", RED)
    (library.photos / "self.jpg").symlink_to("self.jpg")
    os.mkfifo(library.photos / "pipe.jpg")
    assert library.index().failed == 0
    assert (
        sorted(file.path.relative_to(library.photos).as_posix() for p in library.search() for file in p.files) == wanted
    )


def test_cloud_placeholders_are_reported_and_one_that_was_indexed_stays(library):
    evicted = library.add("evicted.jpg", RED)
    library.index()
    evicted.rename(library.photos / ".evicted.jpg.icloud")
    with (library.photos / "hollow.jpg").open("wb") as file:
        file.truncate(3_000_000)
    outcome = library.index()
    assert "and 1 more are only in the cloud" in outcome.warnings[0]
    assert (outcome.read, outcome.failed, library.find()) == (0, 0, ["evicted.jpg"])
    assert library.index(download=True).read == 1


def test_a_hidden_folder_that_was_asked_for_stays(library):
    library.add("a.jpg", RED)
    library.index()
    index(library, library.tagger, [library.add(".private/b.jpg", RED).parent])
    assert library.index().photos == index(library, library.tagger).photos == 2


def test_dates_and_keywords_come_from_the_photo_its_sidecars_and_its_name(library):
    library.add("exif.jpg", RED, taken="2018:07:14 09:30:00", xmp=sidecar(bag("dc:subject", "Inside")).encode())
    (library.photos / "exif.jpg.xmp").write_text(sidecar("", 'xmp:CreateDate="2023-01-01"'))
    library.add("corrected.jpg", RED, taken="2000:01:01 00:00:00")
    body = bag("lr:hierarchicalSubject", "Places|Roma", "darktable|format|jpg") + bag("dc:subject", "roma", "jpg")
    (library.photos / "CORRECTED.XMP").write_text(sidecar(body, 'exif:DateTimeOriginal="2019-05-01T10:00+02:00"'))
    library.add("IMG-20170203-WA0001.jpg", RED, taken="0000:00:00 00:00:00")
    library.add("12345678.jpg", RED)
    library.index()
    found = [(photo.taken, [tag.name for tag in photo.tags if tag.source == "keyword"]) for photo in library.search()]
    assert found == [
        ("2019-05-01T10:00:00", ["roma", "Places"]),
        ("2018-07-14T09:30:00", ["Inside"]),
        ("2017-02-03T00:00:00", []),
        (None, []),
    ]


def test_a_broken_file_is_reported_once_and_stops_nothing(library):
    library.add("a.jpg", RED)
    (library.photos / "a.jpg.xmp").write_text("<x")
    (library.photos / "cut.jpg").write_bytes(saved(speckled(RED), "JPEG")[:900])
    assert (library.index().failed, library.index().failed, library.find()) == (2, 0, ["a.jpg"])
    with library.reading() as database:
        assert ["sidecar" in problem for _, problem in problems(database)] == [True, False]


def test_every_image_in_a_folder_is_indexed_or_named_as_a_problem(library):
    library.add("a.jpg_large", RED)
    library.add("b.jpg_original", GREEN)
    (library.photos / "c.psd").write_bytes(psd(speckled(BLUE)))
    (library.photos / "d.xcf").write_bytes(b"gimp xcf v011\0")
    speckled(RED).save(library.photos / "e.tga")
    (library.photos / "BMW.txt").write_text("BMW, Audi and other cars that we saw")
    assert (library.index().failed, sorted(library.find())) == (3, ["a.jpg_large", "c.psd"])
    with library.reading() as database:
        assert [path.name for path, _ in problems(database)] == ["b.jpg_original", "d.xcf", "e.tga"]


def test_an_editors_document_does_not_take_the_sidecar_of_the_photo_beside_it(library):
    library.add("a.jpg", RED)
    (library.photos / "a.psd").write_bytes(psd(speckled(BLUE)))
    (library.photos / "a.xmp").write_text(sidecar(bag("dc:subject", "Oma")))
    library.index()
    assert library.find("oma") == ["a.jpg"]


def test_a_png_with_large_text_keeps_its_keywords(library):
    chunks = PngInfo()
    chunks.add_text("History", " " * 3_000_000, zip=True)
    chunks.add_itxt("XML:com.adobe.xmp", sidecar(bag("dc:subject", "Oma")))
    library.add("a.png", RED, pnginfo=chunks)
    library.index()
    assert library.find("oma") == ["a.png"]


def test_failures_are_tried_again_once_when_the_decoder_has_changed(library, monkeypatch):
    library.add("a.jpg", RED)
    library.add("b.jpg", GREEN, taken="2018:07:14 09:30:00")
    library.add("b.dng", BLUE, taken="2018:07:14 09:30:00")
    library.add("c.png", BLUE)
    with monkeypatch.context() as earlier:
        earlier.setattr("tagwell.media.decode.decoder.REVISION", 0)
        earlier.setattr("tagwell.media.decode.pillow._load_jpeg", None)
        assert (library.index().failed, library.index().read) == (2, 0)
    library.answer("Picnic", True, "b.dng")
    assert (library.index().read, library.index().read) == (2, 0)
    assert (library.find("red"), library.find("green"), library.find("picnic")) == (["a.jpg"], ["b.jpg"], ["b.jpg"])


def test_hdr_photos_that_the_first_release_misread_are_encoded_again(library, monkeypatch):
    library.add("plain.png", BLUE)
    (library.photos / "hdr.png").write_bytes(
        png_with(speckled((135, 100, 90)), png_chunk(b"cICP", bytes([9, 16, 0, 1])))
    )
    with monkeypatch.context() as earlier:
        earlier.setattr("tagwell.media.decode.pillow.hdr_encoding", lambda *_: None)
        earlier.setattr("tagwell.library.index.indexer.retry_after_decoder_change", lambda _: None)
        library.index()
    assert library.find("red") == []
    assert (library.index().read, library.find("red"), library.index().read) == (1, ["hdr.png"], 0)


def test_a_name_that_is_not_text_is_indexed(library):
    library.add(name := os.fsdecode(b"caf\xe9/\xff.jpg"), RED)
    library.index()
    assert (library.find("red"), library.index().read) == ([name], 0)
    assert json.loads(run("search", "--json").stdout)["path"].endswith(name)


def test_forgetting_a_folder_drops_its_pictures_and_keeps_its_answers(library):
    library.add("a.jpg", RED)
    library.index()
    library.answer("Oma", True, "a.jpg")
    assert forget(library, [library.photos]) == 1
    assert library.find() == []
    assert not any(re.match('INSERT INTO "(thumbnails|miniatures|last_seen)', line) for line in library.dump())
    assert '"jpeg"' not in library.backup_path.read_text()
    library.index()
    assert library.find("oma red") == ["a.jpg"]


INDEX = f"""
import sys
from pathlib import Path
sys.path.append({str(ROOT / "tests/support")!r})
from tagwell.library import Library
from tagwell.library.index import indexer
from tagwell.model import Settings
from toy import colour_tagger
indexer.COMMIT_SECONDS = 0.01
print(flush=True)
indexer.index(Library(Settings.read(), create=True), colour_tagger(Settings.read()), [Path(sys.argv[1])])
"""


def test_killed_at_random_moments_it_ends_as_an_unbroken_run_and_changes_no_photo(library, tmp_path, monkeypatch):
    for number in range(150):
        library.add(f"{number % 7}/{number}.jpg", [RED, GREEN, BLUE][number % 3])
    shutil.copytree(library.photos / "1", library.photos / "1 again")

    def files():
        return {
            path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in library.photos.rglob("*")
        }

    before, chance, started = files(), random.Random(0), time.monotonic()
    library.index()
    seconds, kills = time.monotonic() - started, 0
    monkeypatch.setenv("TAGWELL_HOME", str(tmp_path / "killed"))
    for _ in range(6):
        with subprocess.Popen(
            [sys.executable, "-c", INDEX, library.photos], stdout=subprocess.PIPE, env=environment()
        ) as child:
            child.stdout.readline()
            time.sleep(chance.uniform(0, seconds / 3))
            child.kill()
        kills += child.returncode < 0
    with ToyLibrary(library.photos) as killed:
        killed.index()
        assert kills
        assert killed.dump() == library.dump()
    assert files() == before


def test_a_newer_library_is_refused_and_an_older_one_is_migrated(library, monkeypatch):
    library.add("a.jpg", RED)
    library.index()
    with monkeypatch.context() as later:
        later.setattr(
            migrations,
            "MIGRATIONS",
            [*migrations.MIGRATIONS, lambda file: file.execute("ALTER TABLE tags ADD COLUMN colour TEXT")],
        )
        with ToyLibrary(library.photos) as migrated:
            assert migrated.find("red") == ["a.jpg"]
            assert "colour TEXT" in "".join(migrated.dump())
    with pytest.raises(TagwellError, match="newer tagwell"):
        Library(library.settings)


def test_raising_one_analysers_version_runs_that_analyser_alone_and_once_for_copies(library, monkeypatch):
    shutil.copy(library.add("a.jpg", RED), library.photos / "copy.jpg")
    library.add("b.jpg", BLUE)
    library.index()
    ran, seen = [], encoded(library)
    for name, one in ANALYSERS.items():
        spy = replace(one, run=lambda given, name=name, one=one: ran.append(name) or one.run(given))
        monkeypatch.setitem(ANALYSERS, name, spy)
    for name, one in ANALYSERS.items():
        monkeypatch.setitem(ANALYSERS, name, replace(one, version=one.version + 1))
        library.index()
        assert (ran, encoded(library), library.index().read) == ([name] * 2, seen, 0)
        ran.clear()
    monkeypatch.setattr("tagwell.library.index.analysers.FEATURES_VERSION", 2)
    library.index()
    assert (ran, encoded(library), library.find("blue")) == ([], seen + 2, ["b.jpg"])


def test_an_analysers_failure_is_recorded_and_keeps_the_photo(library, monkeypatch):
    library.add("a.jpg", RED)
    library.index()
    monkeypatch.setitem(ANALYSERS, "thumbnail", replace(ANALYSERS["thumbnail"], version=9))
    monkeypatch.setattr("tagwell.media.decode.pillow._load_jpeg", None)
    assert (library.index().failed, library.index().read, library.find("red")) == (1, 0, ["a.jpg"])
    assert "a.jpg: " in run("index", "--problems").stdout


def test_all_sql_is_in_the_db_package():
    sources = [path for top in ("app", "bench", "cli", "library") for path in (ROOT / top).rglob("*.py")]
    with_sql = {path.parent for path in sources if re.search(r"\.execute|\bSELECT\b", path.read_text())}
    assert with_sql == {ROOT / "library" / "db"}
