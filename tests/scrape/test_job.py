import base64
import threading
import time

from PIL import Image, ImageOps
from werkzeug import Response

from tagwell.model import Settings
from tagwell.scrape import clutter
from tagwell.scrape.connections import PER_HOST
from tagwell.scrape.job import Scrape

from pictures import BLUE, GREEN, REAL, RED, quarters, saved
from toy import colour_tagger

YELLOW, DULL = (240, 200, 20), (60, 60, 60)


def scrape(url, top=3, tagger=None, **overrides):
    settings = Settings.read(**overrides)
    with Scrape(url, tagger or colour_tagger(settings), settings, top) as job:
        list(job.steps())
    return job.result()


def test_the_tally_counts_each_images_best_tags_that_pass(site):
    url = site.page(RED, YELLOW, BLUE, DULL, YELLOW)
    assert scrape(url).tally == [("Red", 3), ("Green", 2), ("Blue", 1)]
    assert scrape(url, top=1).tally == [("Red", 3), ("Blue", 1)]
    assert [image.url for image in scrape(url).images] == [f"{url}{number}.png" for number in range(5)]


def test_what_turns_out_not_to_be_a_photo_is_skipped_with_its_reason(site):
    site.files |= {"/dot": saved(quarters((1, 1))), "/small": saved(quarters((32, 32))), "/cut": saved(quarters())[:60]}
    site.files["/drawing"] = Response("<svg/>", content_type="image/svg+xml")
    result = scrape(
        site.page(RED, extra="".join(f"<img src={name}>" for name in ("dot", "small", "cut", "drawing", "gone")))
    )
    assert [skipped.reason for skipped in result.skipped] == [
        clutter.PIXEL,
        clutter.ICON,
        "The image is cut off or damaged.",
        clutter.SVG,
        "127.0.0.1 answered 404: there is nothing at that address.",
    ]
    assert (result.tally, result.left) == ([("Red", 1)], 0)


def test_an_image_is_tagged_at_its_own_url_or_inside_the_page(site):
    site.page(GREEN)
    assert scrape(f" {site.address}/0.png ").tally == [("Green", 1)]
    assert len(site.requests) == 1
    site.files["/inline"] = f'<img src="data:image/png;base64,{base64.b64encode(site.files["/0.png"]).decode()}">'
    assert scrape(f"{site.address}/inline").tally == [("Green", 1)]


def test_one_picture_counts_once_at_any_size_and_the_first_in_the_page_is_kept(site, everyday):
    cat, other = Image.open(REAL["cat"]), Image.open(REAL["motorcycle"])
    site.files = {
        "/first": lambda request: time.sleep(1) or Response(saved(cat)),
        "/smaller": saved(cat.resize((225, 150)), "JPEG", quality=60),
        "/square": saved(ImageOps.fit(cat, (250, 250)), "WEBP"),
        "/other": saved(other),
        "/mirrored": saved(ImageOps.mirror(other)),
    }
    result = scrape(site.page(extra="".join(f"<img src={path}>" for path in site.files)), tagger=everyday)
    assert [image.url.removeprefix(site.address) for image in result.images] == ["/first", "/other", "/mirrored"]
    assert {skipped.reason for skipped in result.skipped} == {"It is the same picture as an earlier one."}


def test_images_are_fetched_in_parallel_up_to_the_limit_for_a_host(site):
    url, together, busy, counts = site.page(*[RED] * 3 * PER_HOST), threading.Barrier(PER_HOST, timeout=15), [], []

    def in_company(content):
        def answer(request):
            busy.append(request)
            together.wait()
            time.sleep(0.05)
            counts.append(len(busy))
            busy.pop()
            return Response(content)

        return answer

    site.files |= {path: in_company(content) for path, content in site.files.items() if path != "/"}
    assert scrape(url).tally == [("Red", 3 * PER_HOST)]
    assert max(counts) == PER_HOST


def test_the_deadline_and_the_limit_show_what_is_done_and_say_what_is_left(site):
    url = site.page(RED, GREEN, BLUE, BLUE)
    site.files["/1.png"] = site.hang
    result = scrape(url, deadline_seconds=2, max_images=3)
    assert (result.tally, result.left) == ([("Blue", 1), ("Red", 1)], 2)
    assert "Stopped after 2 s (TAGWELL_DEADLINE_SECONDS), with 1 left" in result.message
    assert "first 3 images are taken (TAGWELL_MAX_IMAGES), with 1 left" in result.message
