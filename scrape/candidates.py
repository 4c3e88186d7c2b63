"""The links that one element offers for its image, and which of them is worth fetching."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tagwell.model.folders import has_photo_suffix
from tagwell.scrape.markup import BACKGROUND_ATTRIBUTES, BACKGROUND_STYLE, Element

ENOUGH = 224  # pixels on the shorter side, which is what the network sees
USUAL_SHAPE = 3 / 2
MOST_CANDIDATES = 24

# Where lazy-loading scripts keep the real image.
LAZY_LINKS = (
    "data-src",
    "data-lazy-src",
    "data-lazy",
    "data-lazyload",
    "data-original",
    "data-original-src",
    "data-actualsrc",
    "data-delayed-url",
    "data-echo",
    "data-flickity-lazyload",
    "data-cfsrc",
    "data-img-src",
    "data-image-src",
    "lazy-src",
    "nitro-lazy-src",
)
LAZY_SETS = ("data-srcset", "data-lazy-srcset", "data-original-set", "nitro-lazy-srcset")
UNREADABLE_TYPES = ("image/jxl", "image/jp2", "image/svg+xml")

# A link may hold commas, but not end in one. What follows it, up to the next comma, describes it.
SRCSET_ENTRY = re.compile(r"([^\s,]\S*+)(?:(?<=,)|([^,]*+))")
CSS_URL = re.compile(r"""url\(\s*+(?:"([^"]*+)"|'([^']*+)'|([^()\s]*+))""", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    link: str
    width: float | None = None  # in pixels, where the page says


def shown_size(element: Element) -> tuple[float | None, float | None]:
    """The width and height that the page gives the element, where it gives them in pixels."""

    def side(name: str) -> float | None:
        match = re.fullmatch(r"\s*(\d{1,6}(?:\.\d*)?)(?:px)?\s*", element.attributes.get(name, ""))
        return float(match[1]) if match else None

    return side("width"), side("height")


def lazy_candidates(element: Element) -> list[Candidate]:
    attributes = element.attributes
    if element.kind == "img":
        return _offered(element, LAZY_SETS, LAZY_LINKS)
    if element.kind == "video":
        return [Candidate(attributes[name]) for name in ("data-poster", "data-postersrc") if attributes.get(name)]
    # Such attributes also hold colours, and the addresses of other things.
    values = [attributes[name].strip() for name in BACKGROUND_ATTRIBUTES if name in attributes]
    links = [next(_css_links(value), None) or next(_srcset(value, None), Candidate("")).link for value in values]
    return [
        Candidate(link)
        for link in links
        if has_photo_suffix(link.partition("?")[0]) or ("/" in link and "data-src" not in attributes)
    ]


def plain_candidates(element: Element) -> list[Candidate]:
    attributes = element.attributes
    if element.kind == "img":
        return _offered(element, ("srcset",), ("src",))
    if element.kind == "background":
        style = attributes.get("style", "")
        start = BACKGROUND_STYLE.search(style)
        links = list(_css_links(style[start.end() :])) if start else []
        return [Candidate(link) for link in links[:MOST_CANDIDATES]]
    link = attributes.get("poster" if element.kind == "video" else "content", "")
    return [Candidate(link)] if link.strip() else []


def best(candidates: list[Candidate], element: Element) -> Candidate:
    """The smallest that is large enough. Failing that, the largest, or the first where no size is known."""
    width, height = shown_size(element)
    needed = ENOUGH * (max(1, width / height) if width and height else USUAL_SHAPE)
    if large_enough := [candidate for candidate in candidates if (candidate.width or 0) >= needed]:
        return min(large_enough, key=lambda candidate: candidate.width or 0)
    return max(candidates, key=lambda candidate: candidate.width or 0)


def _offered(element: Element, set_names: tuple[str, ...], link_names: tuple[str, ...]) -> list[Candidate]:
    width, _ = shown_size(element)

    def from_sets(attributes: Mapping[str, str]) -> list[Candidate]:
        return [candidate for name in set_names for candidate in _srcset(attributes.get(name, ""), width)]

    links = [element.attributes[name] for name in link_names if element.attributes.get(name, "").strip()]
    states_widths = any(re.search(r"\dw\b", element.attributes.get(name, "")) for name in set_names)
    own = [Candidate(link, None if states_widths else width) for link in links] + from_sets(element.attributes)
    readable = [source for source in element.sources if source.get("type") not in UNREADABLE_TYPES]
    return [*own, *(candidate for source in readable for candidate in from_sets(source))][:MOST_CANDIDATES]


def _srcset(text: str, shown_width: float | None) -> Iterator[Candidate]:
    for entry, _ in zip(SRCSET_ENTRY.finditer(text), range(MOST_CANDIDATES), strict=False):
        size = re.match(r"\s*(\d{1,6}(?:\.\d*)?)([wx])", entry[2] or "")
        number, unit = (float(size[1]), size[2]) if size else (1, "x")
        yield Candidate(entry[1].rstrip(","), number if unit == "w" else shown_width and number * shown_width)


def _css_links(text: str) -> Iterator[str]:
    return (link for match in CSS_URL.finditer(text) if (link := match[1] or match[2] or match[3]))
