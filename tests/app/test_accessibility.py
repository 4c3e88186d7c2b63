"""Every page, with photos in it, under axe."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tagwell.app import create_app
from tagwell.model import Settings

from pictures import BLUE, GREEN, RED
from processes import serving


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
def test_no_page_has_a_serious_fault_or_is_wider_than_the_screen(page, library, site, width, scheme):
    photos = [library.add(f"{number}.jpg", colour) for number, colour in enumerate([RED, RED, GREEN, BLUE])]
    library.index()
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")

    def check(ready):
        expect(page.locator(ready).first).to_be_visible()
        faults = Axe().run(page).response["violations"]
        serious = [(f["id"], f["nodes"][0]["html"]) for f in faults if f["impact"] in ("serious", "critical")]
        assert (serious, page.evaluate("document.documentElement.scrollWidth") > width) == ([], False), page.url

    with serving(create_app(Settings.read(), library.tagger, folder=library.photos)) as address:
        page.goto(address)
        page.set_input_files("input[name=file]", photos)
        check(".card .tags")
        page.goto(f"{address}/scrape")
        page.locator("[name=url]").fill(site.page(RED))
        page.keyboard.press("Enter")
        check(".tally")
        for path in ("/api", "/nowhere"):
            page.goto(address + path)
            check("h1")
        page.goto(f"{address}/library?q=red")
        page.get_by_label("Select 0.jpg").press("Space")
        page.get_by_role("combobox", name="Search").fill("gr")
        check("#completions li")
        page.get_by_role("button", name="Add to album").press("Enter")
        check("#add-to-album h2")
        page.keyboard.press("Escape")
        page.get_by_label("Clear the selection").press("Enter")
        page.get_by_role("button", name="Pick the best").press("Enter")
        check("#pick h2")
        page.keyboard.press("Enter")
        check("#album h2")
        page.goto(f"{address}/library")
        check(".divider")
        page.goto(f"{address}/library?q=red")
        page.get_by_role("button", name="1.jpg").press("Enter")
        page.get_by_role("dialog").get_by_role("button", name="Is not Red").press("Enter")
        check(".verdicts .rejected")
        page.goto(f"{address}/teach?tag=Red")
        expect(page.locator(".dozen input").first).to_be_focused()
        for summary in page.locator("#lesson summary").all():
            summary.press("Enter")
        check(".inside img")
