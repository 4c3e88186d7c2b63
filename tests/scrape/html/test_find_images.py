import base64
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagwell.scrape.html.clutter import SkipReason
from tagwell.scrape.html.diagnosis import diagnose
from tagwell.scrape.html.find_images import find_images
from tagwell.scrape.net.urls import decode_data_url

from memory import peak_memory
from pictures import quarters, saved

SITE = "https://example.com/blog/"
DOT = "data:image/gif;base64," + base64.b64encode(saved(quarters((1, 1)), "GIF")).decode()
INLINE = "data:image/png;base64," + base64.b64encode(saved(quarters((200, 200)))).decode()


def find(html):
    return find_images(html.encode(), f"{SITE}post")


def listed(html):
    return find(html).listing()[0]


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
    "preview that is only named as a shown image": (
        '<meta property="og:image" content="/1200/venice-2018.jpg"><img src="600/venice-2018.jpg">',
        ["600/venice-2018.jpg", "https://example.com/1200/venice-2018.jpg"],
    ),
    "preview that is a size of a shown image": (
        '<meta property="og:image" content="l.jpg"><img srcset="m.jpg 400w, l.jpg 1200w">',
        ["m.jpg"],
    ),
    "one name in a folder and beside it": (
        '<img src="2018/IMG_0001.JPG"><img src="IMG_0001.JPG">',
        ["2018/IMG_0001.JPG", "IMG_0001.JPG"],
    ),
    "one name in two folders": (
        '<img src="a/IMG_0001.jpg"><img src="b/IMG_0001.jpg">',
        ["a/IMG_0001.jpg", "b/IMG_0001.jpg"],
    ),
    "folders named as sizes": ('<img src="80x60/a.jpg"><img src="64x48/a.jpg">', ["80x60/a.jpg", "64x48/a.jpg"]),
    "two slashes": (
        '<img src="fit/http://b.example//a.jpg"><img src="./x//../y//b.jpg">',
        [f"{SITE}fit/http://b.example//a.jpg", "x/y//b.jpg"],
    ),
    "two slashes in the base": (
        '<base href="//cdn.example//v1//"><img src="a.jpg">',
        ["https://cdn.example//v1//a.jpg"],
    ),
    "linked thumbnails": (
        '<a href="a.jpg"><img src="t/a.jpg" width=96 height=96><img src="zoom.png" width=16 height=16></a>'
        '<a href="b.JPG?v=1"><img src="t/b.jpg" width=32 height=32></a><img src="c.jpg">',
        ["a.jpg", "b.JPG?v=1", "c.jpg"],
    ),
    "thumbnails that link to pages": (
        '<a href="view/1"><img src="a.jpg" width=96 height=96></a><a href="/wiki/File:B.jpg"><img src="b.jpg"></a>',
        ["a.jpg", "b.jpg"],
    ),
    "linked and large enough": ('<a href="huge.jpg"><img src="a.jpg" width=640 height=480></a>', ["a.jpg"]),
    "two thumbnails in one link": ('<a href="x.jpg"><img src="a.jpg"><img src="b.jpg"></a>', ["a.jpg", "b.jpg"]),
    "one icon that links to each picture": (
        "".join(f'<a href="{name}.jpg"><img src="/icons/image.gif"></a>' for name in "ab"),
        ["a.jpg", "b.jpg"],
    ),
    "linked placeholder": (f'<a href="a.jpg"><img src="{DOT}"></a>', ["a.jpg"]),
    "unlisted lazy attributes": (
        f'<img src="{DOT}" alt="x.jpg" data-hover="x.jpg" data-backup="a.jpg"><img data-u="/blog/b?id=1" data-id="7">'
        '<img src="c-blur.jpg" hires="c.jpg"><img class="lazy" src="wait.jpg" data-set="s.jpg 99w, d.jpg 400w">'
        '<div data-lazy-background="e.jpg"></div>',
        ["a.jpg", "b?id=1", "c.jpg", "d.jpg", "e.jpg"],
    ),
    "a src that stands for several": (
        '<img src="wait.jpg" data-x="a.jpg"><img src="wait.jpg" data-x="b.jpg"><img src="wait.jpg" srcset="c.jpg">',
        ["a.jpg", "b.jpg", "c.jpg"],
    ),
    "other attributes beside a good src": ('<img src="a.jpg" data-hover="x.jpg" data-zoom="y.jpg">', ["a.jpg"]),
    "width templates": (
        '<img src="a_1x1.jpg" data-src="a_{width}x.jpg" data-widths="[180, 360, 540]">'
        '<img src="b.jpg" data-src="b_{width}x.jpg"><img data-src="c.jpg?w=%7Bwidth%7D">'
        '<img src="d.jpg" data-src="d_{size}.jpg">',
        ["a_360x.jpg", "b.jpg", "c.jpg?w=540", "d.jpg"],
    ),
    "image-set": (
        """<p style="background-image: url(a1.jpg); background-image: image-set('a1.jpg' 1x, 'a2.jpg' 2x)"></p>
        <p style='background: -webkit-image-set(url(b.jpg) type("image/jpeg"))'></p>""",
        ["a2.jpg", "b.jpg"],
    ),
    "escaped url": (
        r"""<p style="background: url(a\ \(1\).jpg)"></p><p style="background: url('\2f blog\2f b.jpg')"></p>
        <p style="background: url(&quot;c.jpg&quot;)"></p><p data-bg="url(d\.jpg)"></p>""",
        ["a%20(1).jpg", "b.jpg", "c.jpg", "d.jpg"],
    ),
    "layers": (
        '<p style="background: url(a.jpg), linear-gradient(red, blue), url(b.jpg); --hero: url(c.jpg)"></p>',
        ["a.jpg", "b.jpg", "c.jpg"],
    ),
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
    "data in CSS": (f'<p style="background: url({INLINE})"></p>', [INLINE]),
    "unseen": ('<template><img src="a.jpg"></template><script>"<img src=b.jpg>"</script><!-- <img src=c.jpg> -->', []),
    "innocent names": ('<img src="iconic-beach.png"><img src="pixel-7.png">', ["iconic-beach.png", "pixel-7.png"]),
    "deep": ("<div>" * 3000 + '<img src="a.jpg">', ["a.jpg"]),
}


@pytest.mark.parametrize("case", FOUND)
def test_the_images_that_a_visitor_would_see_are_found(case):
    html, links = FOUND[case]
    assert listed(html) == [link if ":" in link else SITE + link for link in links]


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ('<img src="track?id=1" width="1" height="1">', SkipReason.PIXEL),
        ('<img src="a.png" width="32px" height="32px">', SkipReason.SHOWN_SMALL),
        ('<img src="/icons/mail.png">', SkipReason.ICON),
        ('<img src="logo.SVG?v=2">', SkipReason.SVG),
        ('<img src="data:image/svg+xml,<svg/>">', SkipReason.SVG),
        (f'<img src="{DOT}">', SkipReason.PLACEHOLDER),
        ('<img src="data:image/png;base64">', SkipReason.DAMAGED),
        ('<img src="img/spacer.gif" width="600">', SkipReason.PLACEHOLDER),
        ('<img src="a.jpg" style="display: none">', SkipReason.HIDDEN),
        ('<img src="file:///etc/passwd">', SkipReason.NOT_WEB),
        ('<img src="{{ item.photo }}">', SkipReason.TEMPLATE),
        ('<img src="/avatar/ann.jpg" width=90 height=90>', SkipReason.ICON),
        ('<i style="background: url(all.png); width: 16px; height: 16px"></i>', SkipReason.SHOWN_SMALL),
    ],
)
def test_clutter_is_skipped_with_its_reason(html, reason):
    urls, skipped = find(html).listing()
    assert (urls, [image.reason for image in skipped]) == ([], [reason])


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
    assert find_images(page, SITE, content_type).listing()[0] == [f"{SITE}%E5%86%99%E7%9C%9F.jpg"]


SCRIPT, WORDS = '<script src="app.js"></script>', f"<p>{'Words. ' * 100}</p>"


@pytest.mark.parametrize(
    "html",
    [
        '<meta property="og:image" content="logo.png"><div id="root"></div>',
        '<img src="logo.png"><div id="app"></div>',
        '<img src="8f3a.png"><app-root>Loading...</app-root>',
        f'<header><img src="a.png"></header><main id="gallery"></main><footer>{WORDS}</footer>',
        '<img src="a.png"><noscript>You need to enable JavaScript.</noscript>',
        f'<a href="/"><img src="a.png"></a>{WORDS}<img src="{{{{ photo.url }}}}">',
    ],
)
def test_a_page_that_javascript_builds_says_so_even_with_a_logo(html):
    assert "its images with JavaScript" in diagnose(find(html + SCRIPT))


@pytest.mark.parametrize(
    ("html", "message"),
    [
        ("<p>Only words.</p>", "This page has no images to tag."),
        (f'<img src="logo.png"><div></div>{SCRIPT}', "This page has only a logo, a header or a preview to tag."),
        ('<img src="logo.png"><input type="password">', "This page has a login form"),
        (f'<img src="a.jpg">{SCRIPT}', ""),
        (f'<img src="a.jpg"><noscript>Enable JavaScript to see the comments.</noscript>{SCRIPT}', ""),
        (f'<div id="root"><img src="a.jpg"></div>{SCRIPT}', ""),
        (f'<img src="a.jpg">{WORDS}<div id="modal-root"></div><input type="password">{SCRIPT}', ""),
        ('<img src="logo.png"><div id="root"></div>', ""),
        ('<meta http-equiv="refresh" content="0; url=/new">', "This page only redirects to https://example.com/new."),
    ],
)
def test_other_pages_get_a_message_only_where_one_is_true(html, message):
    said = diagnose(find(html))
    assert said.startswith(message) if message else not said


@pytest.mark.parametrize("element", ['<img src="{}.jpg">', '<p style="background: url({}.jpg)' + "," * 3000 + '">'])
def test_a_page_with_too_many_images_or_too_much_css_says_how_far_it_was_read(element):
    page = find("".join(map(element.format, range(3001))))
    assert 0 < len(page.images) <= 3000
    assert diagnose(page) == f"Only the first {len(page.images):,} images of this page were looked at."


@pytest.mark.parametrize("element", ['<p style="background: url({})">', '<img src="{}">'])
def test_a_large_data_url_takes_memory_in_proportion(element):
    html = element.format(INLINE[:62] + "A" * 2_000_000)
    assert len(find(html).images[0].urls[0]) > 2_000_000
    assert peak_memory(lambda: find(html)) < 20 * len(html)


@given(st.binary(max_size=40))
def test_a_data_url_gives_its_bytes_however_it_is_encoded(content):
    encoded = base64.b64encode(content).decode()
    for rest in (
        f";base64,{encoded}",
        f";base64,{encoded.rstrip('=')}",
        f";BASE64,{quote(encoded)}",
        f",{quote(content, '=')}",
    ):
        assert decode_data_url(f"data:image/png{rest}") == content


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
    *["<a href=", "image-set(", "\\", "{width}", " data-x=", "<meta http-equiv=refresh content=0;url=", "a.jpg"],
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25))
def test_any_markup_gives_only_web_or_data_urls(pieces):
    assert all(url.startswith(("http://", "https://", "data:")) for url in listed("".join(pieces)))
