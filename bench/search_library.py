"""A library for the search benchmark: the test parts of voc and corel, given made-up trips, names and captions."""

import random
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from pathlib import Path
from xml.sax.saxutils import escape

from tagwell.train.data.dataset import YES
from tagwell.train.data.read import read_dataset

LAST_YEAR = date.today().year - 1
# A folder, where that was, its latitude and longitude, the first day, and how many days.
TRIPS = [
    ("2015-05 holiday", "istanbul turkey", (41.0086, 28.9802), date(2015, 5, 3), 12),
    ("2016/Lake District", "keswick england", (54.6013, -3.1347), date(2016, 8, 6), 10),
    ("2017/Anna and Tom", "munich germany", (48.1374, 11.5755), date(2017, 5, 20), 2),
    ("2018/Trip 1", "venice italy", (45.434, 12.339), date(2018, 6, 10), 8),
    ("2018/Trip 2", "paris france", (48.8584, 2.2945), date(2018, 7, 13), 4),
    ("2019/Camp", "barcelona spain", (41.4036, 2.1744), date(2019, 7, 20), 25),
    ("2019/Trip 3", "rome italy", (41.8902, 12.4922), date(2019, 10, 4), 6),
    ("2020/Home", "london england", (51.5007, -0.1246), date(2020, 12, 24), 3),
    ("2021/Trip 4", "venice italy", (45.434, 12.339), date(2021, 2, 10), 5),
    ("Recent", "newyork usa", (40.758, -73.9855), date(LAST_YEAR, 4, 2), 9),
    ("Phone", "", None, date(2014, 1, 1), 3600),
]
SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" {attributes}>{body}</rdf:Description></rdf:RDF></x:xmpmeta>"""


@dataclass(frozen=True)
class KnownPhoto:
    source: Path
    part: str  # "voc" or "corel"
    labels: frozenset[str]
    folder: str
    name: str
    where: str
    position: tuple[float, float] | None
    taken: datetime
    keyword: str = ""
    person: str = ""
    caption: str = ""


def known_photos(data: Path) -> list[KnownPhoto]:
    chance, photos = random.Random(0), list[KnownPhoto]()
    for part in ("voc", "corel"):
        dataset = read_dataset(data / part / "test.csv")
        for example, row in zip(dataset.examples, dataset.labels, strict=True):
            labels = frozenset(tag for tag, value in zip(dataset.tags, row, strict=True) if value == YES)
            folder, where, position, first, days = chance.choice(TRIPS)
            taken = datetime(first.year, first.month, first.day, 12) + timedelta(days=chance.randrange(days))
            name = f"IMG_{1000 + len(photos)}.jpg"
            photo, luck = KnownPhoto(example.photo, part, labels, folder, name, where, position, taken), chance.random()
            if "person" in labels and luck < 0.17:
                photo = replace(photo, person="Oma") if luck < 0.16 else replace(photo, keyword="People")
            elif "dog" in labels and luck < 0.1:
                photo = replace(photo, folder="Dogs")
            elif luck > 0.994:
                photo = replace(
                    photo, caption="The day we got engaged" if luck > 0.997 else "Zermatt postcard for Grandad"
                )
            photos.append(photo)
    return photos


def write_folder(photos: list[KnownPhoto], root: Path) -> None:
    for photo in photos:
        (path := root / photo.folder / photo.name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(photo.source.read_bytes())
        attributes = f'exif:DateTimeOriginal="{photo.taken.isoformat()}"'
        if photo.position:
            attributes += ' exif:GPSLatitude="{}" exif:GPSLongitude="{}"'.format(*photo.position)
        lists = {"dc:subject": photo.keyword, "ext:PersonInImage": photo.person, "dc:description": photo.caption}
        body = "".join(
            f"<{name}><rdf:Bag><rdf:li>{escape(text)}</rdf:li></rdf:Bag></{name}>"
            for name, text in lists.items()
            if text
        )
        path.with_suffix(".jpg.xmp").write_text(SIDECAR.format(attributes=attributes, body=body), "utf-8")
