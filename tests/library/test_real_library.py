"""The whole way with the real weights, from `tagwell serve FOLDER` to serving what it was taught."""

import json
import shutil
from pathlib import Path

import psutil
import pytest
import requests
from PIL import ImageOps
from playwright.sync_api import expect

from tagwell.app import create_app
from tagwell.library import Library
from tagwell.library.index.indexer import index
from tagwell.library.search import descriptions
from tagwell.library.teach.checkpoint import taught_head
from tagwell.library.teach.tags import add_tags
from tagwell.model import Settings
from tagwell.model.zeroshot.torch_text_encoder import TorchTextEncoder

from pictures import REAL, class_folders, text_page, versions_of
from processes import TAGWELL, free_port, run, server_process, serving, wait_until

KINDS = {"cat": 8, "coffee": 8, "motorcycle": 8, "temple": 8, "astronaut": 8, "flower": 8}


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, everyday):
    folder = tmp_path_factory.mktemp("real")
    with Library(Settings.read(home=folder / "home"), create=True) as library:
        index(library, everyday, [class_folders(folder / "photos", KINDS)])
    return folder


@pytest.fixture
def photos(indexed, home):
    shutil.copytree(indexed / "home", home)
    return indexed / "photos"


def kinds(*arguments):
    return [line.split("/")[-2] for line in run("search", *arguments).stdout.splitlines()]


def test_words_and_likeness_rank_the_right_photos_first(photos):
    assert kinds('"a red motorbike in a garage"', "--limit", 6) == ["motorcycle"] * 6
    assert kinds('"a hot drink" -cat', "--limit", 6) == ["coffee"] * 6
    assert kinds("--like", REAL["temple"], "--limit", 6) == ["temple"] * 6


@pytest.mark.parametrize("max_exact", [2500, 20])
def test_a_result_ends_where_the_matches_end(photos, monkeypatch, max_exact):
    monkeypatch.setattr(descriptions, "MAX_EXACT", max_exact)
    monkeypatch.setattr(descriptions, "SAMPLED", 8)
    assert kinds("a red motorbike in a garage", "--sort", "oldest") == ["motorcycle"] * 8
    assert kinds("eine Tasse Kaffee") == ["coffee"] * 8
    assert kinds('"motorcycles"') == kinds('"motorcycle"') == ["motorcycle"] * 8
    assert kinds("xqzzy blorf") == kinds("a giraffe drinking at a river") == []


def test_picks_are_good_versions_of_different_scenes_and_screenshots_stay_apart(library, everyday):
    library.tagger = everyday
    for name in REAL:
        for kind, picture in versions_of(name).items():
            library.add(f"{name} {kind}.jpg", picture, quality=92)
    for number in range(4):
        library.add(f"screenshot {number}.png", ImageOps.invert(text_page(0, changed_line=number)))
    library.index()
    assert sorted(map(len, library.stacks().values())) == [1] * 4 + [5] * 6
    picked = [Path(line).stem.split() for line in run("pick", "-n", 6).stdout.splitlines()]
    assert sorted(name for name, kind in picked if kind in ("original", "burst")) == sorted(REAL)


def test_weaker_matches_are_apart_from_the_good_ones(photos, everyday, page):
    words = "a siamese"
    good, weaker = (set(run("search", words, *more).stdout.splitlines()) for more in ([], ["--weaker"]))
    assert (good & weaker, {path.split("/")[-2] for path in weaker}) == (set(), {"cat"})
    with serving(create_app(Settings.read(), everyday, folder=photos)) as address:
        page.goto(f"{address}/library?q={words}")
        page.get_by_role("button", name="Show weaker matches").click()
        closed = page.locator(".divider ~ .tile .stack:visible[aria-expanded=false]")
        expect(closed.first).to_be_visible()  # these crops of one photo are stacked
        while closed.count():
            closed.first.click()
        expect(page.locator("#grid .divider ~ li")).to_have_count(len(weaker))
        expect(page.locator("#total")).to_contain_text(str(len(good)))


def test_scores_are_those_of_tag_also_for_a_tag_that_was_added_later(photos, everyday):
    before = [json.loads(line) for line in run("search", "--json").stdout.splitlines()]
    for photo in before[::8]:
        assert [(t["name"], t["score"]) for t in photo["tags"]] == [
            tuple(t.to_json().values()) for t in everyday.tag(photo["path"])
        ]
    with Library(Settings.read()) as library:
        add_tags(library, {"Shrek": "a tabby cat"})
        with library.reading() as database:
            head = taught_head(database).head
    (expected,) = TorchTextEncoder("siglip2").embed(["tabby cat"])
    assert head.prior.tags[-1].astype(float) @ expected == pytest.approx(1, abs=0.002)

    after = [json.loads(line) for line in run("search", "--json").stdout.splitlines()]
    assert [[tag for tag in photo["tags"] if tag["name"] != "Shrek"] for photo in after] == [p["tags"] for p in before]
    assert set(kinds("shrek")) == {"cat"}
    found = json.loads(run("search", "shrek", "--json", "--limit", 1).stdout)
    score = next(tag["score"] for tag in found["tags"] if tag["name"] == "Shrek")
    assert score == pytest.approx(head.scores(everyday.encode_photo(found["path"])[1])[-1], abs=1e-4)


def test_a_tag_with_a_meaningless_name_is_learned_from_examples(photos, tmp_path):
    rows = [f"{photos}/astronaut/{number}.jpg,Zorblax,yes" for number in range(4)]
    (tmp_path / "answers.csv").write_text("\n".join(["path,tag,answer", *rows]))
    assert run("answer", tmp_path / "answers.csv").exit_code == run("learn").exit_code == 0
    assert set(found := kinds("zorblax")) == {"astronaut"}
    assert len(found) > 4


def test_looking_for_new_photos_covers_every_folder_and_a_stopped_server_leaves_one_whole_file(photos, home, tmp_path):
    other, served = (
        class_folders(tmp_path / name, {"cat": 1}, first_seed=seed) for name, seed in [("a", 50), ("b", 51)]
    )
    run("index", other)
    with server_process([*TAGWELL, "serve", served, "--port", str(port := free_port())], port) as server:
        api = f"http://127.0.0.1:{port}/api"
        wait_until(lambda: not requests.get(f"{api}/index").json()["indexing"], 120)
        class_folders(other, {"flower": 2}, first_seed=52)
        requests.post(f"{api}/index")
        wait_until(lambda: not requests.get(f"{api}/index").json()["indexing"], 120)
        assert requests.get(f"{api}/photos").json()["total"] == sum(KINDS.values()) + 4
        server.terminate()
        server.wait()
    assert not (home / "library/library.sqlite-wal").exists()


def test_a_browser_adds_a_tag_teaches_it_and_downloads_a_model_that_serves(photos, page, tmp_path):
    extra, port = class_folders(tmp_path / "more", {"temple": 1}, first_seed=50), free_port()
    with server_process([*TAGWELL, "serve", extra, "--port", str(port)], port) as server:
        page.goto(f"{(address := f'http://127.0.0.1:{port}')}/library")
        expect(page.locator("#total")).to_have_text("49 photos")
        page.get_by_role("link", name="Teach", exact=True).click()
        page.get_by_label("New tag").fill("Trip: an old building")
        page.get_by_role("button", name="Add tag").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Which of these show Trip?", timeout=180_000)
        for _ in range(2):
            expect(page.locator("#round:not([inert]) .dozen input").first).to_be_focused()
            said = page.locator("#change").text_content()
            for tile in page.locator(".dozen li").all():
                path = requests.get(f"{address}/api/photos/{tile.get_attribute('data-id')}").json()["path"]
                for key in ["Space"] * ("temple" in path or "motorcycle" in path) + ["ArrowRight"]:
                    page.keyboard.press(key)
            page.keyboard.press("Enter")
            expect(page.locator("#change")).not_to_have_text(said)
        expect(page.locator("#sureness")).to_contain_text("It cannot tell yet")
        with page.expect_download(timeout=120_000) as download:
            page.get_by_role("button", name="Download the model").dblclick()  # the second click changes nothing
        download.value.save_as(model := tmp_path / "taught.pth")
        with page.expect_download(timeout=120_000) as again:
            page.get_by_role("button", name="Download the model").click()
        assert again.value.path().stat().st_size == model.stat().st_size
        page.locator("#see").click()
        expect(page.locator("#grid li").first).to_be_visible()
        assert set(kinds("trip")) == {"temple", "motorcycle"}
        processes = psutil.Process(server.pid).children(recursive=True)
        assert not any("torch" in part.path for process in processes[:1] for part in process.memory_maps())
    wait_until(lambda: not any(process.is_running() and process.status() != "zombie" for process in processes))

    with server_process([*TAGWELL, "serve", "--model", model, "--port", str(port := free_port())], port):
        answers = [
            requests.post(f"http://127.0.0.1:{port}/predict", REAL[name].read_bytes()) for name in ("motorcycle", "cat")
        ]
    assert ["Trip" in answer.text for answer in answers] == [True, False]
