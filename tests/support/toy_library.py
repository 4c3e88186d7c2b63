"""A folder of drawn photos with its library, under the tagger that knows three colours."""

import re
import sqlite3
from contextlib import closing, contextmanager

import pytest
from PIL import ExifTags, Image

from tagwell.core.files import content_hash
from tagwell.library import Library
from tagwell.library.db.connection import set_aside
from tagwell.library.index.indexer import index
from tagwell.library.search.engine import search
from tagwell.library.search.grid import grid_of
from tagwell.library.search.snapshot import SnapshotCache
from tagwell.library.teach import answers
from tagwell.model import Settings

from pictures import speckled
from toy import colour_tagger

YELLOW, GREY = (220, 200, 20), (90, 90, 90)


def sidecar(body="", attributes=""):
    return f"""<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="Another tool">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
    xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:digiKam="http://www.digikam.org/ns/1.0/"
    xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:darktable="http://darktable.sf.net/" {attributes}>{body}
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>"""


def bag(field, *words, kind="Bag"):
    return f"<{field}><rdf:{kind}>{''.join(f'<rdf:li>{word}</rdf:li>' for word in words)}</rdf:{kind}></{field}>"


def exif_of(**values):
    """By the tags' names, each in the directory where a camera puts it."""
    exif = Image.Exif()
    for name, value in values.items():
        if name.startswith("GPS"):
            exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS[name]] = value
        else:
            (exif.get_ifd(ExifTags.IFD.Exif) if ExifTags.Base[name] > 0x8300 else exif)[ExifTags.Base[name]] = value
    return exif


class ToyLibrary(Library):
    def __init__(self, photos):
        super().__init__(Settings.read(), create=True)
        self.photos, self.tagger, self.snapshots = photos, colour_tagger(self.settings), SnapshotCache(self)
        self.drawn = 0
        photos.mkdir(exist_ok=True)

    def add(self, name, colour, taken=None, camera=None, **options):
        """`colour` may be a picture."""
        (path := self.photos / name).parent.mkdir(parents=True, exist_ok=True)
        if taken:
            options.setdefault("exif", Image.Exif()).get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        if taken or camera:
            options.setdefault("exif", Image.Exif())[ExifTags.Base.Model] = camera or ""
        self.drawn += 1
        picture = colour if isinstance(colour, Image.Image) else speckled(colour, self.drawn)
        picture.save(path, "PNG" if path.suffix != ".jpg" else "JPEG", **options)
        return path

    def index(self, **options):
        return index(self, self.tagger, [self.photos], **options)

    def search(self, query="", **options):
        return list(search(self.snapshots.current(), query, **options))

    def find(self, query="", **options):
        return [photo.file.path.relative_to(self.photos).as_posix() for photo in self.search(query, **options)]

    def stacks(self, query=""):
        """The names of each tile's photos, by its top's."""
        result = search(self.snapshots.current(), query)
        grid, name = grid_of(result), {photo.number: photo.file.path.name for photo in result}
        return {
            name[top]: sorted(name[number] for number in [top, *grid.stacks.get(top, {}).get("numbers", [])])
            for top in grid.numbers
        }

    def answer(self, tag, yes, *names):
        return answers.answer(self, tag, {content_hash(self.photos / name): yes for name in names}).before

    def said(self):
        """The answers on each photo that has any, by its first file."""
        said = {
            photo.file.path.relative_to(self.photos).as_posix(): {
                **{tag.name: True for tag in photo.tags if tag.source == "answer"},
                **dict.fromkeys(photo.rejected, False),
            }
            for photo in self.search()
        }
        return {name: answers for name, answers in said.items() if answers}

    def rebuild(self):
        set_aside(self.settings)
        return index(self, self.tagger)

    def dump(self):
        """All but what differs between two libraries that were made alike: their ids, and times."""
        with closing(sqlite3.connect(self.path)) as database:
            lines = [line for line in database.iterdump() if not re.search("VALUES..(changes|backup|library)", line)]
        return [re.sub(r",\d{19}\b", "", line) for line in lines]


@contextmanager
def library_with_own_home(folder):
    """For a fixture that outlives one test, and so cannot use `home`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TAGWELL_HOME", str(folder / "home"))
        with ToyLibrary(folder / "Pictures") as library:
            yield library
