"""The teach page and answering in the large view, in a real browser."""

import pytest
from playwright.sync_api import expect

from tagwell.app import create_app
from tagwell.library.teach import tags

from pictures import speckled
from processes import serving, wait_until


@pytest.fixture
def address(library, monkeypatch):
    monkeypatch.setattr("tagwell.media.duplicates.NEAR_DUPLICATE_COSINE", 1.1)  # three numbers are never far apart
    for level in range(100, 220, 4):
        library.add(f"{level}.png", speckled((level, 7 * level % 200 + 30, 200), level))
    library.index()
    with serving(create_app(library.settings, library.tagger, folder=library.photos)) as address:
        yield address


def teach(page, address, tag="Red"):
    page.goto(f"{address}/teach?tag={tag}")
    return asked(page)


def asked(page):
    expect(page.locator("#round:not([inert]) .dozen input").first).to_be_visible()
    return page.locator(".dozen input").evaluate_all("all => all.map((one) => [one.ariaLabel, one.checked])")


def save_round(page):
    said = page.locator("#change").text_content()
    page.locator("#save").click()
    expect(page.locator("#change")).not_to_have_text(said)
    return asked(page)


def undo(page):
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_contain_text("Undone")


def test_rows_stay_where_they_are_so_a_second_click_takes_the_answer_back(page, address, library):
    page.goto(f"{address}/library?q=name:216")
    page.get_by_role("button", name="216.png").click()
    expect(page.locator(".verdicts li").first).to_be_visible()
    names, first = page.locator(".verdicts a").all_text_contents(), page.locator(".verdicts .no").first
    first.click()
    expect(page.locator(".verdicts .rejected a")).to_have_text(names[0])
    assert page.locator(".verdicts a").all_text_contents() == names
    first.click()
    expect(page.locator("#toast")).to_contain_text(f"no answer for {names[0]}")
    assert library.said() == {}
    first.dblclick()
    page.locator(".verdicts .yes").last.click()
    wait_until(lambda: library.said() == {"216.png": {names[-1]: True}}, 30)


def test_undoing_a_round_brings_back_its_photos_with_their_marks_and_a_rename_keeps_them(page, address, library):
    teach(page, address)
    page.locator(".dozen input").nth(0).check()
    page.locator(".dozen input").nth(2).press("s")
    before = asked(page)
    page.get_by_text("Rename, merge").click()
    page.get_by_label("Name", exact=True).fill("Rouge")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Rouge")
    assert asked(page) == before
    assert save_round(page) != before
    undo(page)
    wait_until(lambda: asked(page) == before, 30)
    expect(page.locator("#save")).to_have_text("Save 1 yes and 10 no")
    assert library.said() == {}


def test_undo_in_the_large_view_takes_the_mark_away(page, address):
    teach(page, address)
    page.locator(".dozen input").last.press("v")
    page.get_by_role("button", name="Is Red").click()
    expect(page.locator(".dozen input").last).to_be_checked()
    undo(page)
    expect(page.locator(".dozen input").last).not_to_be_checked()


@pytest.mark.parametrize("action", ["Remove", "Merge"])
def test_undo_is_for_the_last_thing_done(page, address, library, action):
    teach(page, address)
    save_round(page)
    said, reds = library.said(), library.find("red")
    tags.set_state(library, tags.require_tag(library, "Green"), "hidden")
    page.get_by_text("Rename, merge").click()
    page.get_by_label("Same as").fill("Green")
    page.get_by_role("button", name=action, exact=True).click()
    expect(page.locator("#toast")).to_contain_text(
        {"Remove": "Removed Red", "Merge": "part of Green, which is hidden"}[action]
    )
    undo(page)
    expect(page.get_by_role("heading", level=1)).to_contain_text("Red")
    assert (library.said(), library.find("red")) == (said, reds)


def test_a_round_for_a_removed_tag_does_not_bring_it_back_but_its_list_does(page, address, library):
    teach(page, address)
    tags.set_state(library, tags.require_tag(library, "Red"), "removed")
    page.locator("#save").click()
    expect(page.locator("#failure")).to_contain_text("Red has been removed")
    page.goto(f"{address}/teach?tag=Blue")
    page.get_by_text("Removed tags").click()
    page.get_by_label("Restore Red").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Red")
    assert (library.said(), bool(library.find("tag:red"))) == ({}, True)


@pytest.mark.parametrize("failing", ["answers", "learn", "tags", "tags/*/questions"])
def test_a_failed_request_can_be_tried_again(page, address, library, failing):
    before = teach(page, address)
    page.route(f"**/api/{failing}", lambda route: route.abort(), times=1)
    page.locator("#save").click()
    page.get_by_role("button", name="Try again").click()
    wait_until(lambda: asked(page) != before, 30)
    expect(page.locator("#failure")).to_be_hidden()
    assert len(library.said()) == 12


def test_bringing_back_the_last_model_is_for_the_tag_on_the_page(page, address, library):
    reds = library.find("red")
    for tag in ("Red", "Green"):
        teach(page, address, tag)
        save_round(page)
    greens, noes = library.find("green"), {name for name, said in library.said().items() if "Red" in said}
    teach(page, address, "Red")
    page.get_by_role("button", name="Bring back the last model").click()
    expect(page.locator("#toast")).to_contain_text("Red is as it was")
    assert (library.find("red"), library.find("green")) == ([name for name in reds if name not in noes], greens)
    teach(page, address, "Blue")
    expect(page.get_by_role("button", name="Bring back the last model")).to_be_hidden()


def test_a_plural_beside_a_tag_asks_first_and_a_hidden_tag_says_so(page, address, library):
    tags.set_state(library, tags.require_tag(library, "Green"), "hidden")
    page.goto(f"{address}/library?q=name:100")
    page.get_by_role("button", name="100.png").click()
    for name, choice, said in [
        ("Greens", "Use Green", "Green. That tag is hidden"),
        ("Reds", "Add Reds as another tag", "Reds, which is a new tag"),
    ]:
        page.get_by_label("Add a tag").fill(name)
        page.keyboard.press("Enter")
        page.get_by_role("button", name=choice).click()
        expect(page.locator("#toast")).to_contain_text(said)
    teach(page, address)
    page.get_by_label("New tag").fill("Blues")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Use Blue").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Blue")


def test_a_pet_with_a_tags_name_can_go_by_its_examples_and_that_can_be_undone(page, address, library):
    reds = library.find("red")
    page.goto(f"{address}/library")
    for level in (100, 104, 108):
        page.get_by_label(f"Select {level}.png").click()
    expect(page.locator("#tag-names option")).to_have_count(3)
    page.locator("#selection").get_by_role("button", name="Tag").click()
    page.get_by_role("combobox", name="Tag", exact=True).fill("red")
    expect(page.locator("#has-tag")).to_contain_text("Red is a tag already")
    page.get_by_label("Make it go by my examples alone").check()
    page.get_by_role("button", name="They show it").click()
    wait_until(lambda: "216.png" not in library.find("red"), 30)
    undo(page)
    wait_until(lambda: library.find("red") == reds, 30)


def test_a_dozen_checks_tell_what_is_right_and_what_is_missed(page, address):
    teach(page, address)
    page.get_by_role("button", name="Check a dozen by chance").click()
    expect(page.locator("#how")).to_contain_text("drawn by chance")
    page.get_by_role("button", name="All of them").click()
    save_round(page)
    expect(page.locator("#sureness")).to_contain_text("6 of 6 spot checks were")
    expect(page.locator("#missed")).to_contain_text("It probably misses")


def test_a_slow_second_click_on_save_answers_nothing(page, address, library):
    page.clock.install()
    before = teach(page, address)
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 1)
    page.locator(".dozen input").first.check()
    assert save_round(page) != before
    page.locator("#save").click(force=True)
    page.keyboard.press("Enter")
    expect(page.locator("#save")).to_be_disabled()
    page.clock.run_for(2000)
    expect(page.locator("#save")).to_be_enabled()
    assert len(library.said()) == 12


def test_marks_that_are_not_saved_outlast_a_reload_and_back(page, address):
    teach(page, address)
    page.locator(".dozen input").nth(1).check()
    page.locator(".dozen input").nth(2).press("s")
    before = asked(page)
    page.reload()
    assert asked(page) == before
    page.goto(f"{address}/library")
    page.go_back()
    assert asked(page) == before
    expect(page.locator("#save")).to_have_text("Save 1 yes and 10 no")


def test_the_tags_keep_their_order_and_adding_one_of_them_opens_it(page, address):
    def listed():
        return page.locator("#tags a").evaluate_all("all => all.map((one) => one.firstChild.textContent)")

    page.goto(f"{address}/teach")
    asked(page)
    before = listed()
    save_round(page)
    assert listed() == before
    page.locator("#new-tag input").fill(before[-1].lower())
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text(before[-1])
