"""The library's API and pages, under the tagger that knows three colours."""

import io
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from playwright.sync_api import expect

from tagwell.app import create_app
from tagwell.library.db.connection import Library, set_aside
from tagwell.library.model_change import adopt_if_empty
from tagwell.model import Settings, TagwellError

from pictures import BLUE, GREEN, RED, saved, speckled
from processes import serving, wait_until
from toy import colour_tagger

ODD_FILE, ODD_TAG = '<img src=x onerror=alert(1)> "a".jpg', '=<b>"Oma"</b>'


@pytest.fixture
def make_app(library):
    library.add(ODD_FILE, GREEN, taken="2020:01:01 12:00:00")
    library.add("blue.jpg", BLUE, taken="2019:01:01 12:00:00")
    library.add("red.jpg", RED, taken="2018:01:01 12:00:00")
    library.index()
    return lambda **overrides: create_app(Settings.read(**overrides), library.tagger, folder=library.photos)


def first(client, query):
    return client.get("/api/photos", query_string={"q": query}).json["photos"][0]


def test_with_no_folder_there_is_no_library_and_none_of_its_code():
    script = """
import sys
from unittest.mock import Mock
from tagwell.app import create_app
client = create_app(tagger=Mock()).test_client()
assert {client.get(path).status_code for path in ("/library", "/teach", "/api/photos")} == {404}
assert not [name for name in sys.modules if name.startswith(("tagwell.library", "sqlite3", "scipy"))]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_photos_come_in_pages_and_by_id_alone(client, library):
    page = client.get("/api/photos?limit=2").json
    assert (page["total"], page["next"], len(page["counts"])) == (3, 2, 3)
    (photo,) = client.get("/api/photos?offset=2").json["photos"]
    assert client.get(f"/api/photos/{photo['id']}/original").data == (library.photos / "red.jpg").read_bytes()
    for size in ("thumbnail", "large"):
        assert Image.open(io.BytesIO(client.get(f"/api/photos/{photo['id']}/{size}").data)).size == (96, 64)
        assert client.get(f"/api/photos/red.jpg/{size}").status_code == 404
    (library.photos / "red.jpg").unlink()
    assert client.get(f"/api/photos/{photo['id']}/original").status_code == 404
    library.index()
    assert client.get(f"/api/photos/{photo['id']}/thumbnail").status_code == 404


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "/api/photos?q=tag:gren", None, 400),
        ("GET", "/api/photos?limit=0", None, 400),
        ("GET", "/api/tags/1/border?threshold=nan", None, 400),
        ("POST", "/api/album.zip", None, 400),
        ("POST", "/api/answers", {"tag": "New", "yes": ["\ud800"]}, 404),
        ("POST", "/api/answers", {"tag": "Red", "yes": [1]}, 400),
        ("POST", "/api/answers", [], 400),
        ("POST", "/api/tags", {"name": " \x00"}, 400),
        ("POST", "/api/tags", {"name": "red"}, 400),
        ("POST", "/api/tags", {"name": "Needs words"}, 400),
        ("POST", "/api/tags/1/merge", {"into": "Red"}, 400),
        ("POST", "/api/learn", {"tags": ["\ud800"]}, 404),
        ("POST", "/api/learn/undo", None, 400),
        ("PATCH", f"/api/tags/{10**30}", {}, 404),
        ("DELETE", "/api/tags/99", None, 404),
        ("GET", "/api/tiles?numbers=1,x", None, 400),
        ("POST", "/api/albums", {"name": "\ud800"}, 400),
        ("POST", "/api/albums", {"name": "New", "add": ["0"]}, 404),
        ("POST", "/api/albums", {"name": "New", "restore": [{"id": "0", "picked_from": "\ud800"}]}, 400),
        ("PATCH", f"/api/albums/{10**30}", {"name": "New"}, 404),
        ("PATCH", "/api/albums/1", {"add": [], "remove": []}, 400),
        ("DELETE", "/api/albums/1", None, 404),
        ("POST", "/api/pick", {"n": 1001}, 400),
        ("POST", "/api/pick", {"album": ""}, 400),
        ("POST", "/api/favourites", {"add": ["0"]}, 404),
    ],
)
def test_a_wrong_request_gets_a_message_and_changes_nothing(client, library, method, path, body, status):
    before = library.dump()
    response = client.open(path, method=method, json=body)
    assert (response.status_code, bool(response.json["message"]), library.dump()) == (status, True, before)


@pytest.mark.parametrize(
    ("body", "kind", "status"), [("[" * 100_000, "application/json", 400), ("{}", "text/plain", 415)]
)
def test_a_body_that_is_not_json_is_refused(client, body, kind, status):
    assert client.post("/api/learn", data=body, content_type=kind).status_code == status


def test_undoing_a_new_tags_first_answer_removes_the_tag(client):
    undo = client.post("/api/answers", json={"tag": "Oma: a lady", "yes": [first(client, "red")["id"]]}).json["undo"]
    assert first(client, "oma")["tags"][0]["name"] == "Oma"
    client.post("/api/answers", json=undo)
    assert client.get("/api/photos?q=tag:oma").status_code == 400


def test_a_deleted_album_comes_back_whole_and_downloads_under_its_name(client, library):
    name, ids = 'Été/"2018"\r\nX: y', [first(client, query)["id"] for query in ("red", "green", "blue")]
    album = client.post("/api/albums", json={"name": name, "add": ids}).json["album"]
    (library.photos / ODD_FILE).unlink()
    library.index()
    album = client.post("/api/albums", json=client.delete(f"/api/albums/{album['id']}").json["undo"]).json["album"]
    assert (album["photos"], album["missing"], album["cover"]) == (2, 1, ids[0])
    response = client.get("/api/album.zip", query_string={"q": album["query"]})
    assert response.headers["Content-Disposition"] == "attachment; filename*=UTF-8''%C3%89t%C3%A9__2018_%20X_%20y.zip"
    archive = zipfile.ZipFile(io.BytesIO(response.data))
    assert archive.namelist() == ["001 red.jpg", "002 blue.jpg", "missing photos.txt"]
    assert ODD_FILE in archive.read("missing photos.txt").decode()


def test_the_status_says_what_the_last_run_changed(client, library):
    before = client.get("/api/index").json["revision"]
    library.add("new.jpg", RED)
    library.add("blue.jpg", BLUE)
    (library.photos / "red.jpg").unlink()
    (library.photos / ODD_FILE).rename(library.photos / "moved.jpg")
    library.index()
    status = client.get("/api/index").json
    assert [status["changes"][kind] for kind in ("added", "edited", "removed")] == [1, 1, 1]
    assert status["revision"] != before


def test_a_library_is_private(make_app):
    client = make_app(cors_origins="*").test_client()
    for request in [
        {"headers": {"Host": "evil.example"}},
        {"headers": {"X-Forwarded-For": "203.0.113.9"}},
        {"headers": {"Sec-Fetch-Site": "cross-site"}},
        {"headers": {"Origin": "http://evil.example"}},
        {"environ_base": {"REMOTE_ADDR": "192.168.1.9"}},
    ]:
        assert client.get("/api/photos", **request).status_code == 403
        assert client.get("/api/albums", **request).status_code == 403
        assert client.delete("/api/tags/1", **request).status_code == 403
    with pytest.raises(TagwellError, match="set TAGWELL_API_KEY"):
        make_app(public=True)
    client = make_app(public=True, api_key="secret").test_client()
    assert [client.get(path).status_code for path in ("/library", "/api/photos")] == [401, 401]
    assert client.get("/api/photos", auth=("", "secret"), headers={"Host": "nas.local"}).status_code == 200


def test_predict_tags_as_the_library_does(client):
    client.patch("/api/tags/1", json={"name": "Rouge"})
    assert client.post("/predict", data=saved(speckled(RED))).json["tags"][0]["name"] == "Rouge"


@pytest.fixture
def address(make_app):
    with serving(make_app()) as address:
        yield address


def test_a_browser_searches_opens_a_photo_answers_and_downloads_a_zip(page, address, library):
    page.on("dialog", lambda dialog: pytest.fail("a name ran as a script"))
    page.goto(f"{address}/library")
    page.get_by_role("combobox", name="Search").press_sequentially("red OR gr")
    page.get_by_role("option", name="Green").click()
    expect(page).to_have_url(f"{address}/library?q=red+OR+Green")
    expect(page.locator("#total")).to_have_text("2 photos")

    page.locator("#search [name=sort]").select_option("oldest")
    page.get_by_role("button", name="red.jpg").click()
    expect(page.locator("#viewer")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#viewer h2")).to_have_text(ODD_FILE)
    expect(page.locator("#viewer .large")).to_be_visible()
    page.get_by_label("Add a tag").fill(ODD_TAG)
    page.keyboard.press("Enter")
    page.get_by_role("dialog").get_by_role("button", name="Is not Green").click()
    expect(page.locator(".verdicts .rejected a")).to_have_text("Green")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".verdicts .rejected")).to_have_count(0)
    page.reload()
    page.locator(".verdicts").get_by_role("link", name=ODD_TAG).click()
    expect(page.locator("#total")).to_have_text("1 photo")

    page.goto(f"{address}/library?q=-blue")
    page.get_by_role("button", name="Select all").click()
    expect(page.locator("#selection strong")).to_have_text("2 photos")
    page.get_by_label("Select red.jpg").click()
    for link, count in [(page.locator("#selection").get_by_text("Download"), 1), (page.get_by_text("Download all"), 2)]:
        with page.expect_download() as download:
            link.click()
        archive = zipfile.ZipFile(download.value.path())
        assert len(archive.namelist()) == count
        assert archive.read("_img src=x onerror=alert(1)_ _a_.jpg") == (library.photos / ODD_FILE).read_bytes()


def test_a_yes_in_the_large_view_is_not_undone_by_the_round_and_a_skipped_photo_does_not_come_back(
    page, address, library
):
    page.goto(f"{address}/teach?tag=red")
    expect(page.get_by_label("red.jpg")).to_be_focused()
    page.keyboard.press("v")
    page.get_by_role("button", name="Is Red").click()
    expect(page.get_by_role("checkbox", name="red.jpg")).to_be_checked()
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    page.get_by_role("checkbox", name="blue.jpg").press("s")
    page.get_by_role("button", name="Save 1 yes and 1 no").click()
    expect(page.locator("#how")).to_have_text("There is no photo to ask about.")
    assert [(photo.tags[0].source, photo.rejected) for photo in library.search()] == [
        ("model", ["Red"]),
        ("model", []),
        ("answer", []),
    ]


def test_a_slip_offers_its_mend(page, address):
    page.goto(f"{address}/library?q=tag:redd")
    page.locator("#empty").get_by_role("link", name="Red", exact=True).click()
    expect(page.locator("#grid .tile")).to_have_count(1)
    page.go_back()
    expect(page.locator("#empty")).to_contain_text("Did you mean Red?")


def test_the_page_shows_how_it_read_a_search_and_a_chip_can_be_removed(page, address):
    page.goto(f"{address}/library?q=bleu+in+2018")
    expect(page.locator("#reading li")).to_have_text(['Blue✕for "bleu"Try instead:looks like "bleu"', "2018✕"])
    expect(page.locator("#empty")).to_contain_text("No photo matches")
    page.get_by_role("link", name="Remove 2018").click()
    expect(page.locator("#total")).to_have_text("1 photo")
    page.get_by_role("link", name="Remove Blue").click()
    page.locator("#counts").get_by_role("link", name="2018").click()
    expect(page.get_by_role("button", name="red.jpg")).to_be_visible()
    expect(page.locator("#total")).to_have_text("1 photo")
    page.go_back()
    expect(page.locator("#total")).to_have_text("3 photos")


def test_a_page_that_is_open_during_a_rebuild_is_told_to_try_again(client, library):
    def refusal(key):
        return client.post("/api/answers", json={"tag": "Opa", "yes": [key]}).json["message"]

    answered, other = (first(client, query)["id"] for query in ("red", "blue"))
    client.post("/api/answers", json={"tag": "Oma", "yes": [answered]})
    set_aside(library.settings)
    Library(library.settings).close()
    assert "Try again in a moment" in refusal(answered)
    assert "when indexing has finished" in refusal(other)
    adopt_if_empty(library, library.tagger, None)
    with library.lock("indexing"):
        assert "when indexing has finished" in refusal(other)
        assert "when indexing has finished" in client.get(f"/api/photos/{answered}").json["message"]
    assert "No photo in the library" in refusal(other)
    assert "any more" in client.get(f"/api/photos/{answered}").json["message"]


def test_an_open_page_says_that_the_model_is_changing_and_then_shows_its_tags(make_app, library, page):
    app, released = make_app(), threading.Event()
    library.tagger = colour_tagger(library.settings, ("Fire", "Grass", "Sky"))
    library.tagger.encoder.space = "another"
    with serving(app) as address, ThreadPoolExecutor(1) as pool:
        pool.submit(library.index, track=lambda reads, *_: released.wait(60) and reads)
        wait_until(lambda: app.test_client().get("/api/index").json["new_model"])
        page.goto(f"{address}/library")
        expect(page.locator("#indexing")).to_contain_text("A new tagger")
        expect(page.locator("#counts")).to_contain_text("Green")
        released.set()
        expect(page.locator("#counts")).to_contain_text("Grass")
