"""The upload page, in a real Chromium."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from pictures import BLUE, GREEN, RED, quarters, saved, speckled
from processes import serving

PICKER = "input[name=file]"
SEND = """([kind, bytes, count]) => {
    const data = new DataTransfer();
    for (let n = 0; n < count; n++) data.items.add(new File([new Uint8Array(bytes)], `${n}.png`));
    document.body.dispatchEvent(kind === "drop"
        ? new DragEvent("drop", { dataTransfer: data, bubbles: true })
        : new ClipboardEvent("paste", { clipboardData: data, bubbles: true }));
}"""


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


@pytest.fixture
def address(make_app):
    with serving(make_app(names=("Red", "<i>Green</i>", "Blue"), max_photo_mb=1)) as address:
        yield address


def test_each_chosen_photo_shows_with_its_tags_or_its_error(page, address):
    page.goto(address)
    files = {
        "<b>a</b>.heic": saved(speckled(GREEN), "HEIF"),
        "dull.png": saved(speckled((110, 90, 20))),
        "notes.jpg": b"words",
        "huge.jpg": bytes(2**20 + 1),
    }
    page.set_input_files(PICKER, [file(*item) for item in files.items()])
    expect(page.get_by_role("status")).to_have_text("2 photos tagged, 2 failed")
    expect(page.locator(".card h2")).to_have_text(list(files))
    expect(page.locator(".card")).to_contain_text(
        ["<i>Green</i> 8", "Best guesses", "The file is not", "limit of 1 MB"]
    )
    expect(page.locator(".photo").first).to_have_js_property("naturalWidth", 96)


@pytest.mark.parametrize(("kind", "count"), [("paste", 1), ("drop", 300)])
def test_a_paste_or_a_large_drop_finishes(page, address, kind, count):
    page.goto(address)
    page.evaluate(SEND, [kind, list(saved(speckled(BLUE, size=(16, 16)))), count])
    expect(page.locator(".tags .name", has_text="Blue")).to_have_count(count, timeout=120_000)


def test_a_dropped_folder_gives_its_photos_whatever_they_are_called_and_reports_every_other_file(
    page, address, tmp_path
):
    folder, photo = tmp_path / "trip", saved(speckled(RED))
    others = {
        ".hidden.png": (photo, "hidden"),
        "<b>.xmp": (b"<x:xmpmeta/>", "not"),
        "day 2/cut.png": (photo[:60], "damaged"),
        "empty.jpg": (b"", "empty"),
        "film.mp4": (bytes(2**20 + 1), "limit of 1 MB"),
        "notes.txt": (b"words", "not"),
    }
    (folder / "day 2").mkdir(parents=True)
    for name in ("1.png", "day 2/2.png", "misnamed.pdf"):
        (folder / name).write_bytes(photo)
    for name, (content, _) in others.items():
        (folder / name).write_bytes(content)
    page.goto(address)
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 200, "data": data})
    expect(page.get_by_role("status")).to_have_text("3 photos tagged, 6 skipped")
    expect(page.locator(".card h2")).to_have_text(["1.png", "2.png", "misnamed.pdf"])
    for name, (_, reason) in others.items():
        line = page.locator(".untagged li:visible", has_text=f"trip/{name}")
        assert reason in line.inner_text().removeprefix(f"trip/{name}")


def test_the_picker_offers_every_file(page, address):
    page.goto(address)
    assert page.locator(PICKER).get_attribute("accept") is None


@pytest.mark.parametrize("point", ["hover", "focus"])
def test_pointing_at_a_tag_lights_up_where_it_was_seen(page, address, point):
    page.goto(address)
    page.set_input_files(PICKER, file("a.png", saved(quarters((400, 300)))))
    tag = page.locator(".tags li", has_text="Red")
    expect(tag.locator(".shade")).to_have_css("opacity", "0")
    getattr(tag, point)()
    expect(tag.locator(".shade")).to_have_css("opacity", "1")
    shown = (
        Image.open(io.BytesIO(page.screenshot(clip=page.locator(".photo").bounding_box())))
        .convert("RGB")
        .resize((8, 8))
    )
    assert shown.getpixel((1, 1))[0] > 200
    assert shown.getpixel((6, 1))[1] < 70


def test_a_phone_gets_a_camera_button_and_no_sideways_scroll(browser, address):
    with browser.new_context(viewport={"width": 360, "height": 700}, is_mobile=True, has_touch=True) as phone:
        page = phone.new_page()
        page.goto(address)
        with page.expect_file_chooser() as chooser:
            page.get_by_text("Take a photo").tap()
        chooser.value.set_files(file("x" * 200 + ".jpg", saved(speckled(RED), "JPEG")))
        expect(page.locator(".tags .name")).to_have_text("Red")
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_it_works_without_javascript(browser, address):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(address)
        page.set_input_files(PICKER, [file("a.png", saved(speckled(RED))), file("b.png", saved(speckled(BLUE)))])
        page.get_by_role("button", name="Tag them").click()
        expect(page.locator(".tags .name")).to_have_text(["Red", "Blue"])


def test_too_many_files_in_one_request_are_refused(make_app):
    files = [(io.BytesIO(b"x"), "a.png") for _ in range(3)]
    response = make_app(max_files=2).test_client().post("/", data={"file": files}, headers={"Accept": "text/html"})
    assert (response.status_code, "2 files at most" in response.text) == (413, True)


def test_a_busy_server_is_asked_again(page, address):
    page.route("**/?cards", lambda route: route.fulfill(status=503, headers={"Retry-After": "1"}), times=1)
    page.goto(address)
    page.set_input_files(PICKER, file("a.png", saved(speckled(RED))))
    expect(page.locator(".tags .name")).to_have_text("Red")


def test_the_cards_are_still_there_after_back(launch_browser, address):
    with launch_browser(ignore_default_args=["--disable-back-forward-cache"]) as browser:  # as a person's is
        page = browser.new_page()
        page.goto(address)
        page.set_input_files(PICKER, [file("a.png", saved(speckled(GREEN)))])
        expect(page.get_by_role("status")).to_have_text("1 photo tagged")
        page.get_by_role("link", name="Web page").click()
        page.wait_for_url("**/scrape")
        page.go_back(wait_until="commit")
        # Playwright loses its hold on a restored page, so this asks Chromium itself.
        session = page.context.new_cdp_session(page)
        text = session.send("Runtime.evaluate", {"expression": "document.body.innerText"})["result"]["value"]
        assert "a.png" in text
