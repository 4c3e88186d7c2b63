"""The elements of a page that can show an image. The page is read as a stream: a tree of 10 MB would take 300."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from lxml import etree

CHUNK = 64 * 1024
MOST_SOURCES = 8
UNSEEN_TEXT = ("script", "style", "noscript", "title", "template")
BACKGROUND_ATTRIBUTES = ("data-bg", "data-bgset", "data-background", "data-background-image", "data-bg-src", "data-src")
BACKGROUND_STYLE = re.compile(r"(?:^|;)\s*background(?:-image)?\s*:", re.IGNORECASE)
PREVIEW_NAMES = ("og:image", "og:image:url", "twitter:image", "twitter:image:src")


@dataclass(frozen=True)
class Element:
    kind: str  # "img", "video", "background" or "preview"
    attributes: Mapping[str, str]
    sources: tuple[Mapping[str, str], ...] = ()  # of the <picture> around it
    in_noscript: bool = False
    text_before: int = 0  # characters of visible text. Two elements with the same count stand side by side.


class Markup:
    """lxml calls `start`, `data`, `end` and `close` as it reads."""

    def __init__(self) -> None:
        self.base: str | None = None
        self.canonical: str | None = None
        self.has_scripts = False
        self.text_length = 0
        self._inside = dict.fromkeys((*UNSEEN_TEXT, "picture"), 0)
        self._sources: list[Mapping[str, str]] = []
        self._found: list[Element] = []

    def elements(self, html: str) -> Iterator[Element]:
        parser = etree.HTMLParser(target=self, huge_tree=True, encoding="utf-8")
        for start in range(0, len(html), CHUNK):
            parser.feed(html[start : start + CHUNK].encode(errors="replace"))
            yield from self._found
            self._found.clear()
        if html:
            parser.close()
        yield from self._found

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in self._inside:
            self._inside[tag] += 1
        self.has_scripts |= tag == "script" and "json" not in attributes.get("type", "")
        if tag == "picture":
            self._sources = []
        if not attributes or self._inside["template"]:
            return
        if tag == "base" and self.base is None:
            self.base = attributes.get("href")
        elif tag == "link" and attributes.get("rel") == "canonical":
            self.canonical = attributes.get("href")
        elif tag == "source" and len(self._sources) < MOST_SOURCES:
            self._sources.append(attributes)
        elif kind := _kind(tag, attributes):
            sources = tuple(self._sources) if self._inside["picture"] else ()
            self._sources = []
            self._found.append(Element(kind, attributes, sources, bool(self._inside["noscript"]), self.text_length))

    def data(self, text: str) -> None:
        if not any(self._inside[tag] for tag in UNSEEN_TEXT):
            self.text_length += len(text.strip())

    def end(self, tag: str) -> None:
        if self._inside.get(tag):
            self._inside[tag] -= 1

    def close(self) -> None:
        """Everything has been handed on already."""


def _kind(tag: str, attributes: Mapping[str, str]) -> str | None:
    if tag in ("img", "amp-img"):
        return "img"
    if tag in ("video", "amp-video"):
        return "video"
    if tag == "meta":
        return (
            "preview" if (attributes.get("property") or attributes.get("name", "")).lower() in PREVIEW_NAMES else None
        )
    if tag in ("script", "iframe", "audio", "source", "link"):
        return None
    has_background = BACKGROUND_STYLE.search(attributes.get("style", ""))
    return "background" if has_background or any(name in attributes for name in BACKGROUND_ATTRIBUTES) else None
