"""Telling placeholders, tracking pixels, icons and SVG from images worth tagging."""

import re

from w3lib.url import parse_data_uri

from tagwell.model.decode import stated_size

PLACEHOLDER = "It is a placeholder."
PIXEL = "It is a tracking pixel."
ICON = "It is an icon."
SVG = "It is an SVG drawing."
HIDDEN = "It is hidden on the page."
DAMAGED = "Its address is damaged."

PLACEHOLDER_NAME = re.compile(
    r"placeholder[^/]*$|(^|/)(blank|spacer|transparent|clear|cleardot|empty|pixel|1x1|lazy|lazy-?load|loading|loader"
    r"|spinner|gr[ae]y)\.(gif|png)$"
)
ICON_NAME = re.compile(
    r"/(icons?|avatars?|emojis?)/|(^|[/_-])(favicon|icon|sprites?)([_-][^/]{0,60})?\.(gif|png)$|\.ico$"
)


def by_size(width: float | None, height: float | None) -> str | None:
    """The reason to skip an image of this size, if there is one."""
    sides = [side for side in (width, height) if side is not None]
    if sides and max(sides) < 10:
        return PIXEL
    if sides and (min(sides) < 50 or (width is not None and max(sides) < 100)):
        return ICON
    return None


def by_link(link: str) -> str | None:
    """The reason why a link holds no picture, if it shows that."""
    link = link.strip()
    if link[:5].lower() == "data:":
        return _by_data(link)
    path = _path(link)
    if path.endswith((".svg", ".svgz")):
        return SVG
    return PLACEHOLDER if not path or path == "about:blank" or PLACEHOLDER_NAME.search(path) else None


def is_named_as_icon(link: str) -> bool:
    return not link.startswith("data:") and bool(ICON_NAME.search(_path(link)))


def _path(link: str) -> str:
    return (re.split(r"[?#]", link, maxsplit=1)[0] or link.partition("#")[0]).lower()[-300:]


def _by_data(link: str) -> str | None:
    if link[5:14].lower() == "image/svg":
        return SVG
    try:
        size = stated_size(parse_data_uri(link).data)
    except ValueError:
        return DAMAGED
    return PLACEHOLDER if size and by_size(*size) else None
