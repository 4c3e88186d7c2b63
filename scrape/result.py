"""The result of a scrape, with its JSON and CSV forms, for the page, the API and the command."""

import io
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from tagwell.core.spreadsheet import write_rows
from tagwell.model import Tag
from tagwell.scrape.html.find_images import SkippedImage

DEFAULT_TOP = 3


@dataclass(frozen=True)
class TaggedImage:
    url: str
    tags: list[Tag]  # those at or over their thresholds, best first
    specific: list[Tag]  # see `Head.specific`


@dataclass(frozen=True)
class ScrapeResult:
    url: str  # after redirects
    is_redirected: bool
    images: list[TaggedImage]  # in the page's order
    skipped: list[SkippedImage]
    top: int  # how many of each image's best specific tags the tally counts
    left: int  # of the skipped images, those that were not reached, by the deadline or the limit
    message: str

    @property
    def found(self) -> int:
        return len(self.images) + len(self.skipped)

    @property
    def tally(self) -> list[tuple[str, int]]:
        counts = Counter(tag.name for image in self.images for tag in image.specific[: self.top])
        return sorted(counts.items(), key=lambda row: (-row[1], row[0]))

    def to_json(self) -> dict[str, Any]:
        return {
            "url": self.url,
            "found": self.found,
            "images": [{"url": image.url, "tags": [tag.to_json() for tag in image.tags]} for image in self.images],
            "skipped": [asdict(skipped) for skipped in self.skipped],
            "tally": [{"name": name, "count": count} for name, count in self.tally],
            "left": self.left,
            "message": self.message,
        }

    def tally_csv(self) -> str:
        write_rows(text := io.StringIO(), [("tag", "count"), *((name, str(count)) for name, count in self.tally)])
        return text.getvalue()
