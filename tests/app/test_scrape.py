"""The scrape page, in a real Chromium."""

import json

import pytest
from playwright.sync_api import expect
from werkzeug import Response

from tagwell.app.admission import PLACES

from pictures import BLUE, GREEN, RED
from processes import serving


@pytest.fixture
def address(site, make_app):
    with serving(make_app(names=("Red", '="<b>Green', "Blue"))) as address:
        yield address


@pytest.fixture(params=[True, False], ids=["with JavaScript", "without JavaScript"])
def either_page(request, browser):
    with browser.new_context(java_script_enabled=request.param) as context:
        yield context.new_page()


def submit(page, address, url):
    page.goto(f"{address}/scrape")
    page.get_by_label("address").fill(url)
    page.get_by_role("button", name="Tag it").click()


def test_images_show_with_a_tally_that_downloads_and_the_browser_contacts_nobody_else(either_page, address, site):
    page, asked = either_page, []
    page.on("request", lambda request: asked.append(request.url))
    url = site.page(RED, GREEN, RED, (100, 90, 80), extra='<img src="<i>.svg">')
    submit(page, address, url)
    expect(page.get_by_text("1 skipped")).to_be_visible()
    expect(page.locator(".card h2")).to_have_text(["0.png", "1.png", "2.png", "3.png"])
    expect(page.locator(".card.unsure")).to_have_count(1)
    expect(page.locator(".tally tbody th :visible")).to_have_text(["Red", '="<b>Green'])
    expect(page.locator(".tally td")).to_have_text(["2", "1"])
    expect(page.locator(".photo").first).to_have_js_property("naturalWidth", 160)

    def downloaded(name):
        with page.expect_download() as download:
            page.get_by_role("link", name=name).click()
        return download.value.path().read_text("utf-8-sig")

    assert downloaded("CSV") == 'tag,count\nRed,2\n"\'=""<b>Green",1\n'
    assert json.loads(downloaded("JSON")) == page.request.post(f"{address}/api/scrape", data={"url": url}).json()
    assert all(url.startswith((address, "data:")) for url in asked)


def test_a_page_that_cannot_be_fetched_says_why_and_keeps_the_address(either_page, address, site):
    submit(either_page, address, f"{site.address}/gone")
    expect(either_page.get_by_role("alert")).to_contain_text("answered 404")
    expect(either_page.get_by_label("address")).to_have_value(f"{site.address}/gone")


def test_images_appear_as_they_finish_and_a_row_filters_them(page, address, site):
    url = site.page(BLUE, RED, BLUE)
    held = site.files["/0.png"]
    site.files["/0.png"] = lambda request: site.ending.wait(20) and Response(held)
    submit(page, address, url)
    expect(page.locator(".card h2")).to_have_text(["1.png", "2.png"])
    page.get_by_role("button", name="Blue").click()
    site.ending.set()
    expect(page.locator(".card:visible h2")).to_have_text(["0.png", "2.png"])
    expect(page.get_by_role("status")).to_have_text("Done")
    page.get_by_role("button", name="Blue").press("Enter")
    expect(page.locator(".card:visible")).to_have_count(3)


def test_a_stream_that_is_dropped_gives_its_place_back(site, make_app):
    client, url = make_app().test_client(), site.page(RED)
    for _ in range(PLACES["scrape"] + 1):
        with client.post("/scrape?stream", data={"url": url}) as response:
            assert response.status_code == 200
