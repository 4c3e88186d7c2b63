import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagwell.scrape import clutter
from tagwell.scrape.find import find_images

from pictures import quarters, saved

SITE = "https://example.com/blog/"
DOT = "data:image/gif;base64," + base64.b64encode(saved(quarters((1, 1)), "GIF")).decode()
INLINE = "data:image/png;base64," + base64.b64encode(saved(quarters((200, 200)))).decode()


def find(html):
    return find_images(html.encode(), f"{SITE}post")


FOUND = {
    "links": (
        '<img src=" a.jpg"><IMG SRC=/b><img src="//cdn.example/c?id=1&amp;s=2"><img src="a.jpg#x"><img src="?photo=4">',
        ["a.jpg", "https://example.com/b", "https://cdn.example/c?id=1&s=2", "post?photo=4"],
    ),
    "base": ('<base href="../img/"><img src="a b.jpg">', ["https://example.com/img/a%20b.jpg"]),
    "widths": ('<img src="xl.jpg" srcset="l.jpg 1200w,s.jpg 200w, w_400,h_300/m.jpg 400w">', ["w_400,h_300/m.jpg"]),
    "all too small": ('<img src="s.jpg" srcset="s.jpg 150w, m.jpg 300w">', ["m.jpg"]),
    "tall": ('<img width=400 height=600 srcset="s.jpg 240w, m.jpg 480w">', ["s.jpg"]),
    "densities": ('<img src="1.jpg" width=200 height=150 srcset="2.jpg 2x, 3.jpg 3x">', ["2.jpg"]),
    "picture": (
        '<picture><source type="image/jxl" srcset="a.jxl 400w"><source srcset="a.webp 500w, b.webp 900w">'
        '<img src="a.jpg"></picture><img src="next.jpg">',
        ["a.webp", "next.jpg"],
    ),
    "lazy": (
        f'<img src="blur.jpg" data-src="a.jpg"><img src="{DOT}" data-srcset="b.jpg 800w" width=1 height=1>',
        ["a.jpg", "b.jpg"],
    ),
    "noscript after": (
        '<div><img src="blur" width=800 height=600></div><noscript><img src="a" width=800 height=600></noscript>',
        ["a"],
    ),
    "noscript before": (
        "".join(f'<noscript><img src="{n}.jpg"></noscript><img src="{DOT}" data-src="{n}.jpg">' for n in "ab"),
        ["a.jpg", "b.jpg"],
    ),
    "noscript of another": ('<img src="a.jpg"><noscript><img src="b.jpg"></noscript>', ["a.jpg", "b.jpg"]),
    "preview": ('<meta property="og:image" content="/cover"><img src="a.jpg">', ["a.jpg", "https://example.com/cover"]),
    "preview of a shown image": (
        '<meta property="og:image" content="/1200/venice-2018.jpg"><img src="600/venice-2018.jpg">',
        ["600/venice-2018.jpg"],
    ),
    "one name in two folders": (
        '<img src="a/IMG_0001.jpg"><img src="b/IMG_0001.jpg">',
        ["a/IMG_0001.jpg", "b/IMG_0001.jpg"],
    ),
    "one picture at two sizes": ('<img src="300x300/a.jpg"><img src="600x400/a.jpg">', ["300x300/a.jpg"]),
    "huge base": (f'<base href="/{"x" * 150_000}/"><img src="a.jpg">', ["a.jpg"]),
    "sizes that a script sets": (
        '<img src="a.jpg" sizes="80px" width=800><img src="b.jpg" width=500 height=0>',
        ["a.jpg", "b.jpg"],
    ),
    "posters": (
        f'<video poster="a.jpg"></video><video poster="{DOT}" data-poster="b.jpg"></video>',
        ["a.jpg", "b.jpg"],
    ),
    "backgrounds": (
        """<p style="color: red; background: #fff URL( 'a (1).jpg' )"></p><p data-bg="b.jpg"></p><p data-bg="red"></p>
        <p style="cursor: url(c.png)"></p><div data-src="/comments"></div>""",
        ["a%20(1).jpg", "b.jpg"],
    ),
    "data": (f'<img src="{INLINE}">', [INLINE]),
    "unseen": ('<template><img src="a.jpg"></template><script>"<img src=b.jpg>"</script><!-- <img src=c.jpg> -->', []),
    "innocent names": ('<img src="iconic-beach.png"><img src="pixel-7.png">', ["iconic-beach.png", "pixel-7.png"]),
    "deep": ("<div>" * 3000 + '<img src="a.jpg">', ["a.jpg"]),
}


@pytest.mark.parametrize("case", FOUND)
def test_the_images_that_a_visitor_would_see_are_found(case):
    html, links = FOUND[case]
    assert find(html).urls == [link if ":" in link else SITE + link for link in links]


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ('<img src="track?id=1" width="1" height="1">', clutter.PIXEL),
        ('<img src="a.png" width="32px" height="32px">', clutter.ICON),
        ('<img src="/icons/mail.png">', clutter.ICON),
        ('<img src="logo.SVG?v=2">', clutter.SVG),
        ('<img src="data:image/svg+xml,<svg/>">', clutter.SVG),
        (f'<img src="{DOT}">', clutter.PLACEHOLDER),
        ('<img src="img/spacer.gif" width="600">', clutter.PLACEHOLDER),
        ('<img src="a.jpg" style="display: none">', clutter.HIDDEN),
        ('<img src="file:///etc/passwd">', "Its address is not a web address."),
    ],
)
def test_clutter_is_skipped_with_its_reason(html, reason):
    found = find(html)
    assert (found.urls, [skipped.reason for skipped in found.skipped]) == ([], [reason])


@pytest.mark.parametrize(
    ("encoding", "content_type", "head"),
    [
        ("shift_jis", "text/html; charset=Shift_JIS", ""),
        ("euc-jp", "", '<meta charset="euc-jp">'),
        ("utf-16", "", ""),
        ("utf-8", "", ""),
    ],
)
def test_a_page_may_be_in_any_encoding(encoding, content_type, head):
    page = f'{head}<img src="写真.jpg">'.encode(encoding)
    assert find_images(page, SITE, content_type).urls == [f"{SITE}%E5%86%99%E7%9C%9F.jpg"]


def test_a_page_that_needs_javascript_says_so_and_one_without_images_does_not():
    shell = '<meta property="og:image" content="logo.png"><div id="root"></div><script src="app.js"></script>'
    assert "builds its images with JavaScript" in find(shell).message
    assert find("<p>Only words.</p>").message == "This page has no images to tag."
    assert find('<script src="app.js"></script><img src="a.jpg">').message == ""


PIECES = ["<img ", "<noscript>", "<picture><source ", "<base href=", "<video poster=", "<p style='background:url(", ">"]
PIECES += [
    " src=",
    " srcset=",
    " data-src=",
    " width=",
    " height=0",
    '"',
    ",",
    " 2x",
    " 0w",
    "data:",
    "http://[",
    "//",
    "%",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25))
def test_any_markup_gives_only_web_or_data_urls(pieces):
    assert all(url.startswith(("http://", "https://", "data:")) for url in find("".join(pieces)).urls)
