"""The library page in a real browser, on a desktop and on a phone."""

import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tagwell.app import create_app
from tagwell.model import Settings

from pictures import BLUE, GREEN, RED, speckled, versions_of
from processes import TAGWELL, free_port, server_process, serving, wait_until
from toy_library import library_with_own_home

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True},
}
COUNT = 400
IN_SIGHT = """() => [...document.querySelectorAll(".tile[data-id]")]
    .map((tile) => [tile.firstElementChild.ariaLabel, tile.getBoundingClientRect()])
    .filter(([, box]) => box.top > 60 && box.bottom < innerHeight)
    .map(([name, box]) => [name, Math.round(box.top)])"""


@pytest.fixture(params=SCREENS)
def page(browser, request):
    errors = []
    with browser.new_context(**SCREENS[request.param]) as context:
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.on("dialog", lambda _: errors.append("a name ran as a script"))
        page.is_phone = request.param == "phone"
        yield page
    assert not errors


def app_of(library):
    return create_app(library.settings, library.tagger, folder=library.photos)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """The address of a library of red photos. 0.jpg is the newest, and each year has a trip of 100."""
    with library_with_own_home(tmp_path_factory.mktemp("many")) as library:
        for number in range(COUNT):
            year, rest = divmod(number, 100)
            picture = speckled(RED, number, [(96, 64), (48, 64), (160, 64)][number % 3])
            library.add(
                f"Trip {year}/{number}.jpg", picture, f"{2020 - year}:07:{20 - rest // 20} {23 - rest % 20:02}:00:00"
            )
        library.index()
        with serving(app_of(library)) as address:
            yield f"{address}/library"


@pytest.fixture
def few(library):
    for number, colour in enumerate([RED, RED, RED, GREEN, BLUE]):
        library.add(f"{number}.jpg", colour, f"{2020 - number}:01:01 12:00:00")
    library.index()
    with serving(app_of(library)) as address:
        yield f"{address}/library"


def photo(page, name):
    return page.locator("#grid").get_by_role("button", name=name, exact=True)


def tile(page, name):
    return page.locator(".tile").filter(has=page.get_by_role("button", name=name, exact=True))


def shows(page, *names):
    page.wait_for_function(
        "names => `${[...document.querySelectorAll('.tile .open')].map((one) => one.ariaLabel)}` === `${names}`",
        arg=list(names),
    )


def settled(page):
    page.wait_for_function("() => document.querySelector('.tile') && !document.querySelector('.tile:not([data-id])')")
    return page.evaluate(IN_SIGHT)


def scroll_deep(page):
    expect(page.locator("#total")).to_have_text(f"{COUNT} photos")
    page.evaluate("scrollTo(0, 0.7 * document.body.scrollHeight); new Promise(requestAnimationFrame)")
    wait_until(lambda: settled(page))
    seen = settled(page)
    assert int(seen[0][0].removesuffix(".jpg")) > 200
    return seen


def download(page, control):
    with page.expect_download() as started:
        control.click()
    return zipfile.ZipFile(started.value.path())


def test_rows_keep_each_shape_fill_the_width_and_only_those_near_the_screen_exist(page, many):
    page.goto(many)
    settled(page)
    boxes = [tile(page, f"{number}.jpg").bounding_box() for number in range(6)]
    assert [box["width"] / box["height"] for box in boxes] == pytest.approx([1.5, 0.75, 2.5] * 2, rel=0.03)
    grid = page.locator("#grid").bounding_box()
    right = max(box["x"] + box["width"] for box in boxes if box["y"] == boxes[0]["y"])
    assert right == pytest.approx(grid["x"] + grid["width"], abs=1)
    expect(page.locator(".divider").first).to_have_text("Jul 20, 2020")
    page.get_by_label("Go to a year or a trip").select_option(label="\u2003Trip 2, July 2018")
    expect(photo(page, "200.jpg")).to_be_in_viewport()
    expect(photo(page, "199.jpg")).not_to_be_in_viewport()
    assert page.locator(".tile").count() < 80


def test_back_closes_the_large_view_and_forward_opens_it(page, many):
    page.goto(f"{many}?q=2020")
    photo(page, "1.jpg").click()
    expect(page.locator(".facts")).to_contain_text("July 20, 2020")
    expect(page.locator(".facts")).to_contain_text("48 \N{MULTIPLICATION SIGN} 64")
    expect(page.locator(".facts")).to_contain_text("Trip 0")
    page.get_by_label("Next photo").click()
    expect(page.locator("#viewer h2")).to_have_text("2.jpg")
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    expect(page).to_have_url(f"{many}?q=2020")
    expect(photo(page, "2.jpg")).to_be_focused()
    page.go_forward()
    expect(page.locator("#viewer h2")).to_be_visible()
    page.get_by_label("Close").click()
    expect(page).to_have_url(f"{many}?q=2020")
    page.go_back()  # closing has left no entry behind
    expect(page).to_have_url("about:blank")


def test_reload_and_back_return_to_the_same_place_and_the_arrow_keys_work_there(page, many):
    page.goto(many)
    seen = scroll_deep(page)
    page.reload()
    wait_until(lambda: settled(page) == seen, 30)
    page.goto(many.replace("library", "teach"))
    page.go_back()
    wait_until(lambda: settled(page) == seen, 30)

    number = int(seen[0][0].removesuffix(".jpg"))
    photo(page, f"{number}.jpg").click()
    expect(page.locator("#viewer")).to_be_visible()
    page.reload()
    expect(page.locator("#viewer")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#viewer h2")).to_have_text(f"{number + 1}.jpg")
    page.get_by_role("link", name="More like this").click()
    expect(page.locator("#reading")).to_contain_text(f"Like {number + 1}.jpg")
    expect(page.get_by_role("combobox", name="Search")).to_have_value("")
    page.go_back()
    expect(page.locator("#viewer h2")).to_be_visible()
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    wait_until(lambda: settled(page) == seen, 30)
    page.keyboard.press("ArrowRight")
    expect(photo(page, f"{number + 2}.jpg")).to_be_focused()


def test_the_keyboard_reaches_the_first_photo_at_once_and_goes_anywhere(page, many):
    page.goto(many)
    settled(page)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(photo(page, "0.jpg")).to_be_focused()
    page.keyboard.press("ArrowDown")
    assert page.locator(":focus").bounding_box()["y"] > photo(page, "0.jpg").bounding_box()["y"]
    page.keyboard.press("End")
    expect(photo(page, "399.jpg")).to_be_focused()
    expect(photo(page, "399.jpg")).to_be_in_viewport(ratio=0.99)
    page.reload()
    page.keyboard.press("Home")
    settled(page)
    presses = next(
        count for count in range(1, 200) if page.keyboard.press("Tab") or page.locator(".open:focus").count()
    )
    assert presses < 20


def test_ticks_outlast_a_reload_and_teaching_and_a_photo_opens_while_some_are_ticked(page, many):
    page.goto(many)
    page.get_by_label("Select 0.jpg").click()
    page.get_by_label("Select 2.jpg").click(modifiers=["Shift"])
    photo(page, "3.jpg").click()
    page.get_by_role("dialog").get_by_label("Select").check()
    page.go_back()
    page.reload()
    page.get_by_role("link", name="Teach", exact=True).click()
    page.get_by_role("link", name="Library").click()
    expect(page.locator("#selection strong")).to_have_text("4 photos")
    expect(page.locator("#grid :checked")).to_have_count(4)

    page.evaluate("scrollTo(0, 1e9)")
    last = photo(page, "399.jpg")
    expect(last).to_be_in_viewport()
    assert last.bounding_box()["y"] + last.bounding_box()["height"] <= page.locator("#selection").bounding_box()["y"]


def test_the_only_tick_on_a_tile_selects_and_a_phone_gives_no_answer_from_one(page, few, library):
    page.goto(f"{few}?q=red")
    expect(tile(page, "0.jpg").get_by_role("button", name="Is Red")).to_have_count(0 if page.is_phone else 1)
    expect(page.locator("#grid")).not_to_contain_text("✓")
    box = tile(page, "0.jpg").bounding_box()
    (page.touchscreen.tap if page.is_phone else page.mouse.click)(box["x"] + 16, box["y"] + 16)
    expect(page.locator("#selection strong")).to_have_text("1 photo")
    assert library.said() == {}
    page.locator("#selection").get_by_role("button", name="Tag").click()
    page.get_by_role("button", name="They do not").click()
    expect(page.locator("#selection")).to_be_hidden()
    assert library.said() == {"0.jpg": {"Red": False}}


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_a_swipe_goes_to_the_next_photo_and_back(page, many):
    page.goto(many)
    photo(page, "0.jpg").tap()
    expect(page.locator("#viewer")).to_be_visible()
    touch = page.context.new_cdp_session(page)
    for path, name in [((280, 200, 90), "1.jpg"), ((90, 200, 280), "0.jpg")]:
        for kind, x in zip(["touchStart", "touchMove", "touchMove", "touchEnd"], [*path, None], strict=True):
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": 180}] if x else []})
        expect(page.locator("#viewer h2")).to_have_text(name)


def test_a_zip_names_a_ticked_photo_that_has_been_deleted(page, few, library):
    page.goto(few)
    page.get_by_role("button", name="Select all").click()
    expect(page.locator("#selection strong")).to_have_text("5 photos")
    (library.photos / "1.jpg").unlink()
    library.index()
    archive = download(page, page.get_by_role("button", name="Download zip"))
    assert archive.namelist() == ["0.jpg", "2.jpg", "3.jpg", "4.jpg", "missing photos.txt"]
    assert b"1.jpg" in archive.read("missing photos.txt")
    expect(page.locator("#toast")).to_contain_text("lacks 1 photo that cannot be found: 1.jpg")
    (library.photos / "2.jpg").unlink()
    assert "2.jpg" not in download(page, page.get_by_role("link", name="Download all as zip")).namelist()
    expect(page.locator("#toast")).to_contain_text("cannot be found: 2.jpg")


def test_an_album_is_made_reordered_and_downloaded_across_a_restart(page, few, library):
    name = '<img src=x onerror=alert(1)> "Book"'
    page.goto(few)
    for number in (0, 1, 4):
        page.get_by_label(f"Select {number}.jpg").click()
    page.get_by_role("button", name="Add to album").click()
    page.get_by_label("A new album's name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#selection")).to_be_hidden()
    page.locator("#albums").get_by_role("link", name=name).click()
    shows(page, "0.jpg", "1.jpg", "4.jpg")
    tile(page, "0.jpg").get_by_label("Move later").click()
    shows(page, "1.jpg", "0.jpg", "4.jpg")
    if page.is_phone:
        for order in [("1.jpg", "4.jpg", "0.jpg"), ("4.jpg", "1.jpg", "0.jpg")]:
            tile(page, "4.jpg").get_by_label("Move earlier").tap()
            shows(page, *order)
    else:
        tile(page, "4.jpg").drag_to(tile(page, "1.jpg"), target_position={"x": 50, "y": 80})
    shows(page, "4.jpg", "1.jpg", "0.jpg")
    if page.is_phone:
        photo(page, "1.jpg").tap()
        page.get_by_role("dialog").get_by_role("button", name="Take out").tap()
        expect(page.locator("#viewer h2")).to_have_text("0.jpg")
        page.go_back()
    else:
        tile(page, "1.jpg").get_by_label("Take out of the album").click()
    shows(page, "4.jpg", "0.jpg")
    page.get_by_role("button", name="Undo").click()
    shows(page, "4.jpg", "1.jpg", "0.jpg")
    photo(page, "1.jpg").click()
    page.get_by_role("dialog").get_by_label("Favourite").click()
    wait_until(lambda: library.find("is:favourite") == ["1.jpg"])

    with serving(create_app(Settings.read(), library.tagger, folder=library.photos)) as address:
        page.goto(f"{address}/library")
        page.locator("#albums").get_by_role("link", name=name).click()
        shows(page, "4.jpg", "1.jpg", "0.jpg")
        archive = download(page, page.get_by_role("link", name="Download all as zip"))
        assert archive.namelist() == ["001 4.jpg", "002 1.jpg", "003 0.jpg"]
        page.get_by_role("button", name="Delete the album").click()
        expect(page.locator("#total")).to_have_text("5 photos")
        page.get_by_role("button", name="Undo").click()
        shows(page, "4.jpg", "1.jpg", "0.jpg")
        page.get_by_role("link", name="Favourites").first.click()
        shows(page, "1.jpg")


def test_a_stack_opens_and_the_best_are_picked_and_swapped(page, library):
    for name in ("cat", "coffee", "temple"):
        for kind, picture in versions_of(name).items():
            if kind != "burst":
                library.add(f"{name} {kind}.jpg", picture)
    library.index()
    with serving(app_of(library)) as address:
        page.goto(f"{address}/library")
        shows(page, *(tops := [f"{name} original.jpg" for name in ("cat", "coffee", "temple")]))
        tile(page, tops[0]).get_by_label("4 similar photos").click()
        shows(page, tops[0], "cat blurred.jpg", "cat dark.jpg", "cat small.jpg", *tops[1:])
        page.get_by_label("Select cat dark.jpg").click()
        tile(page, tops[0]).get_by_label("4 similar photos").click()
        expect(tile(page, tops[0]).locator(".stack")).to_have_text("✓ 1 of 4")
        assert len(download(page, page.get_by_role("link", name="Download all as zip")).namelist()) == 12

        page.get_by_role("button", name="Pick the best").click()
        page.get_by_label("How many").fill("2")
        page.keyboard.press("Enter")
        expect(page.locator("#album h2")).to_have_text("Best photos")
        first, second = library.find('album:"Best photos"')
        tile(page, first).get_by_label("Swap for the next best").click()
        shows(page, *({*tops} - {first, second}), second)
        page.get_by_role("button", name="Undo").click()
        shows(page, first, second)
        page.get_by_role("button", name="Pick more").click()
        page.keyboard.press("Enter")
        shows(page, first, second, *({*tops} - {first, second}))


def test_a_search_that_is_made_during_indexing_gains_its_matches(page, few, library):
    released = threading.Event()
    library.add("gondola.jpg", BLUE)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(library.index, track=lambda reads, *_: released.wait(60) and reads)
        wait_until(lambda: library.is_busy("indexing"))
        page.goto(f"{few}?q=gondola")
        expect(page.locator("#empty")).to_contain_text("Indexing is not finished")
        released.set()
    shows(page, "gondola.jpg")


def test_a_change_waits_while_the_photos_are_in_use(page, few, library):
    page.goto(few)
    photo(page, "0.jpg").click()
    library.add("new.jpg", RED, "2021:01:01 12:00:00")
    library.index()
    expect(page.locator("#more-photos")).to_have_text("This has changed: show 6 photos")
    expect(photo(page, "new.jpg")).to_have_count(0)
    page.go_back()
    page.mouse.move(0, 0)
    expect(photo(page, "new.jpg")).to_be_visible()


def test_the_page_follows_the_folders_by_itself_also_after_the_server_was_away(page, library, random_checkpoint):
    for name in ("kept", "deleted"):
        library.add(f"{name}.jpg", RED)
    command = [*TAGWELL, "serve", library.photos, "--port", str(port := free_port()), "--model", random_checkpoint]
    with server_process(command, port):
        page.goto(f"http://127.0.0.1:{port}/library?sort=newest")
        shows(page, "deleted.jpg", "kept.jpg")
        expect(page.locator("#indexing")).to_be_hidden()
        library.add("new.jpg", BLUE)
        (library.photos / "deleted.jpg").unlink()
        expect(page.locator("#toast")).to_contain_text("In your folders: 1 photo added, 1 photo removed")
        shows(page, "kept.jpg", "new.jpg")
    expect(page.locator("#indexing")).to_contain_text("The server does not answer")
    library.add("while away.jpg", GREEN)
    with server_process(command, port):
        shows(page, "kept.jpg", "new.jpg", "while away.jpg")
        expect(page.locator("#indexing")).to_be_hidden()


def test_a_link_in_the_large_view_opens_its_result_at_the_top(page, many):
    page.goto(many)
    expect(page.locator(".tile[data-id]").first).to_be_visible()
    page.evaluate("scrollTo(0, 3000)")
    wait_until(lambda: page.evaluate(IN_SIGHT), 30)
    page.get_by_role("button", name=page.evaluate(IN_SIGHT)[0][0], exact=True).first.click()
    page.locator("#viewer .like").click()
    expect(page.locator("#total")).to_contain_text("The best")
    assert page.evaluate("scrollY") == 0
