"""From a page's HTML to the images that a visitor would see, one URL for each."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import unquote, urljoin

from w3lib.encoding import html_to_unicode

from tagwell.scrape import clutter
from tagwell.scrape.candidates import best, lazy_candidates, plain_candidates, shown_size
from tagwell.scrape.errors import BadUrlError
from tagwell.scrape.markup import Element, Markup
from tagwell.scrape.urls import shortened, web_url

MOST_ELEMENTS = 3000  # with the limits on links, this bounds the time and memory that any page can take
LONGEST_BASE = 2000
LITTLE_TEXT = 500  # characters. A page with scripts and less text than this is a shell that they fill.
BY_JAVASCRIPT = "This page builds its images with JavaScript, which tagwell does not run. Try an image's own address."


@dataclass(frozen=True)
class Skipped:
    url: str
    reason: str


@dataclass(frozen=True)
class Found:
    urls: list[str]  # in the page's order
    skipped: list[Skipped]
    message: str = ""  # why there are none, or not all


@dataclass(frozen=True)
class _Image:
    element: Element
    link: str
    aliases: frozenset[str]  # its other sizes
    reason: str | None
    is_lazy: bool


def find_images(page: bytes, url: str | None, content_type: str = "") -> Found:
    """Without a `url`, as for a saved page, links are read against the page's own <base> or canonical address."""
    encoding, html = html_to_unicode(content_type, page, url=url)
    markup = Markup()
    elements = [element for element, _ in zip(markup.elements(html), range(MOST_ELEMENTS), strict=False)]
    images = _without_stand_ins([image for image in map(_read, elements) if image])
    resolve = _resolver(
        url or (markup.canonical or "")[:LONGEST_BASE], markup.base, "utf-8" if encoding.startswith("utf") else encoding
    )

    urls: dict[str, None] = {}
    skipped: dict[str, str] = {}
    known: set[str] = set()
    # The preview for social media goes last, because it is usually one of the page's images at another size.
    for image in sorted(images, key=lambda image: image.element.kind == "preview"):
        try:
            link = resolve(image.link)
        except BadUrlError:
            skipped[image.link[:200]] = "Its address is not a web address."
            continue
        if image.reason:
            skipped[link] = image.reason
        elif known.isdisjoint([_without_size(link), image.link]) and not (
            image.element.kind == "preview" and _distinct_name(link) in known
        ):
            urls[link] = None
            known.update([_without_size(link), _distinct_name(link) or link, *image.aliases])

    if len(elements) == MOST_ELEMENTS:
        message = f"Only the first {MOST_ELEMENTS:,} images of this page were looked at."
    else:
        message = _why_none(images, markup, bool(urls))
    unused = [Skipped(shortened(link), reason) for link, reason in skipped.items() if link not in urls]
    return Found(list(urls), unused, message)


def _why_none(images: list[_Image], markup: Markup, found_any: bool) -> str:
    """A page that JavaScript fills may still have a preview for social media, which is not what a visitor sees."""
    shows_images = any(not image.reason and image.element.kind != "preview" for image in images)
    has_empty_frames = any(image.reason == clutter.PLACEHOLDER for image in images)
    if markup.has_scripts and not shows_images and (markup.text_length < LITTLE_TEXT or has_empty_frames):
        return BY_JAVASCRIPT
    if found_any:
        return ""
    if markup.has_scripts:
        return "This page has no images to tag. Any that a browser shows are added by JavaScript."
    return "This page has no images to tag."


def _read(element: Element) -> _Image | None:
    lazy, plain = lazy_candidates(element), plain_candidates(element)
    if not lazy and not plain:
        return None
    real_lazy, real_plain = ([one for one in some if not clutter.by_link(one.link)] for some in (lazy, plain))
    if not (real := real_lazy or real_plain):
        link = (lazy or plain)[0].link
        is_pixel = not lazy and clutter.by_size(*shown_size(element)) == clutter.PIXEL
        return _Image(element, link, frozenset(), clutter.PIXEL if is_pixel else clutter.by_link(link), bool(lazy))

    link = best(real, element).link
    width, height = shown_size(element) if element.kind == "img" else (None, None)
    reason = clutter.by_size(width, None if not height and (width or 0) >= 200 else height)  # a script sets that
    if (real_lazy and reason == clutter.PIXEL) or max(one.width or 0 for one in real) >= 600:
        reason = None  # the size is a placeholder's, or only a shape such as 16 by 9
    is_small = not reason and (width or 0) < 200
    if is_small and (clutter.is_named_as_icon(link) or re.fullmatch(r"\d\dpx", element.attributes.get("sizes", ""))):
        reason = clutter.ICON
    is_hidden = "hidden" in element.attributes or re.search(r"display\s*:\s*none", element.attributes.get("style", ""))
    if is_hidden and element.kind == "img" and not real_lazy:
        reason = reason or clutter.HIDDEN
    return _Image(element, link, frozenset(one.link for one in real), reason, bool(real_lazy))


def _without_stand_ins(images: list[_Image]) -> list[_Image]:
    """Where a <noscript> holds the real image, the one beside it is a blurred or empty stand-in."""
    kept = list(images)
    for index, fallback in enumerate(images):
        if not fallback.element.in_noscript or fallback.reason == clutter.PIXEL:
            continue
        beside = [other for other in (index - 1, index + 1) if 0 <= other < len(images)]
        for other in beside:
            if _stands_in_for(images[other], fallback):
                kept[other] = replace(images[other], reason=clutter.PLACEHOLDER)
                break
    return kept


def _stands_in_for(image: _Image, fallback: _Image) -> bool:
    ours, theirs = image.element, fallback.element
    if ours.in_noscript or ours.kind == "preview" or ours.text_before != theirs.text_before:
        return False
    if image.reason or image.aliases & fallback.aliases:
        return image.reason == clutter.PLACEHOLDER or not image.reason
    name = _distinct_name(image.link)
    described_alike = all(ours.attributes.get(key) == theirs.attributes.get(key) for key in ("width", "height", "alt"))
    is_described = "width" in ours.attributes or bool(ours.attributes.get("alt"))
    return bool(name and name == _distinct_name(fallback.link)) or (
        not image.is_lazy and is_described and described_alike
    )


def _without_size(link: str) -> str:
    """Image servers put the size in the path, as in /376x251/name.jpg and /250px-name.jpg."""
    return re.sub(r"/\d+x\d+(?=/[^?]*\.\w+$)|(?<=/)\d+px-", "", link, count=1) if len(link) < 1000 else link


def _distinct_name(link: str) -> str | None:
    """A file name that is unlikely to be another picture's too."""
    name = unquote(link.partition("?")[0].rpartition("/")[2])[-200:]
    is_general = re.fullmatch(r"[a-z]*\.\w+|\d+x\d+\.\w+|.{0,9}", name, re.IGNORECASE)
    return None if is_general or link.startswith("data:") else name


def _resolver(url: str, base: str | None, encoding: str) -> Callable[[str], str]:
    with suppress(ValueError):  # a browser, too, ignores a <base> that it cannot read
        url = urljoin(url or "https:", (base or "").strip() if len(base or "") <= LONGEST_BASE else "")

    def resolve(link: str) -> str:
        link = link.strip()
        return "data:" + "".join(link[5:].split()) if link[:5].lower() == "data:" else web_url(link, url, encoding)

    return resolve
