"""Downloading a collection's images into a folder for each class, beside a table of their sources."""

import csv
import io
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, fields
from pathlib import Path, PurePosixPath

from tagwell.core.errors import PhotoError, TagwellError
from tagwell.core.files import atomic_write, safe_name
from tagwell.core.progress import Progress
from tagwell.core.settings import Settings
from tagwell.core.spreadsheet import from_text_cell, write_rows
from tagwell.core.text_files import read_text
from tagwell.media.decode import Decoder
from tagwell.scrape.net.client import ACCEPT_IMAGES, fetch_with_retries
from tagwell.scrape.net.errors import FetchError

log = logging.getLogger(__name__)

SOURCES_FILE = "sources.csv"
CONCURRENT_DOWNLOADS = 4
MAX_FAILURE_STREAK = 8  # images in a row that fail after every retry. The server is then taken to be down.


@dataclass(frozen=True)
class CatalogueImage:
    genre: str
    image: str  # its id
    title: str
    work: str  # the address of its page
    url: str
    licence: str
    licence_url: str
    credit: str

    @property
    def file(self) -> str:
        return str(PurePosixPath(safe_name(self.genre[:100]), f"{safe_name(self.image[:100])}.jpg"))


@dataclass(frozen=True)
class GenreListing:
    wanted: dict[str, list[CatalogueImage]]  # by genre
    ambiguous: list[CatalogueImage]


def earlier_genres(folder: Path) -> list[str]:
    return sorted({row["genre"] for row in _earlier_rows(folder / SOURCES_FILE).values() if row["genre"]})


def gather(listing: GenreListing, folder: Path, settings: Settings, progress: Progress) -> tuple[dict[str, int], int]:
    """Gives each genre's count of images, and how many could not be downloaded."""
    rows = _earlier_rows(folder / SOURCES_FILE)
    for source in listing.ambiguous:
        if rows.pop(source.file, None):  # an earlier run took it, when fewer genres were asked for
            (folder / source.file).unlink(missing_ok=True)
    sources = [source for of_genre in listing.wanted.values() for source in of_genre]
    rows |= {source.file: asdict(source) for source in sources}
    _write_table(folder / SOURCES_FILE, rows)  # first, so that no kill leaves an image without its licence

    decoder = Decoder(settings)

    def download(source: CatalogueImage) -> FetchError | PhotoError | None:
        try:
            decoder.decode(data := fetch_with_retries(source.url, ACCEPT_IMAGES, settings))
        except (FetchError, PhotoError) as error:
            return error
        with atomic_write(folder / source.file) as draft:
            draft.write_bytes(data)
        return None

    missing = [source for source in sources if not (folder / source.file).exists()]
    pool, failed, failure_streak = ThreadPoolExecutor(CONCURRENT_DOWNLOADS), 0, 0
    try:
        errors = progress(pool.map(download, missing), len(missing), "Downloading")
        for source, error in zip(missing, errors, strict=True):
            if error:
                log.warning("%s: %s", source.file, error)
            failed += bool(error)
            failure_streak = failure_streak + 1 if isinstance(error, FetchError) and error.is_transient else 0
            if failure_streak == MAX_FAILURE_STREAK:
                raise TagwellError("The images' server seems to be down. Run the same command later to resume.")
    finally:
        pool.shutdown(cancel_futures=True)
        rows = {file: row for file, row in rows.items() if (folder / file).exists()}
        _write_table(folder / SOURCES_FILE, rows)
    return {genre: sum(one.file in rows for one in of_genre) for genre, of_genre in listing.wanted.items()}, failed


COLUMNS = ["file", *(field.name for field in fields(CatalogueImage))]


def _earlier_rows(table: Path) -> dict[str, dict[str, str]]:
    if not table.exists():
        return {}
    reader = csv.DictReader(io.StringIO(read_text(table)), restval="")
    if reader.fieldnames != COLUMNS:
        raise TagwellError(f"{table} is not as `tagwell gather` wrote it, and would be lost. Move it elsewhere.")
    return {from_text_cell(row["file"]): {name: from_text_cell(row[name]) for name in COLUMNS[1:]} for row in reader}


def _write_table(table: Path, rows: dict[str, dict[str, str]]) -> None:
    with atomic_write(table) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        write_rows(file, [COLUMNS, *([name, *row.values()] for name, row in rows.items())])
