"""Tags that a request names, with the real weights."""

import io

import pytest
from playwright.sync_api import expect

from tagwell.app import create_app
from tagwell.model import Settings
from tagwell.model.zeroshot import onnx_text_encoder

from pictures import REAL, RED, saved, speckled
from processes import serving

CAT, COFFEE = (REAL[name].read_bytes() for name in ("cat", "coffee"))
TAGS = "Katze, espresso, gondola ride"


@pytest.fixture
def app(everyday):
    return create_app(Settings.read(allow_hosts="127.0.0.1"), everyday)


@pytest.fixture
def gallery(site):
    site.files |= {"/cat.jpg": CAT, "/coffee.jpg": COFFEE, "/": '<img src="cat.jpg"><img src="coffee.jpg">'}
    return f"{site.address}/"


def names(result):
    return [tag["name"] for tag in result["tags"]]


def test_every_route_takes_them_wherever_they_are_put(app, gallery):
    client = app.test_client()

    def form(**fields):
        return {"data": {"file": (io.BytesIO(CAT), "cat.jpg"), **fields}}

    results = [
        client.post("/predict", query_string={"tags": TAGS}, data=CAT).json,
        client.post("/predict?tags=espresso&tags=Katze", data=CAT).json,
        client.post("/predict", **form(tags=TAGS)).json,
        client.post("/predict", **form(tags='["espresso", "Katze"]')).json,
        client.post("/predict?tags=Katze", **form(tags="")).json,
        client.post("/predict", json={"url": f"{gallery}cat.jpg", "tags": TAGS}).json,
        client.post("/predict/batch", query_string={"tags": TAGS}, **form()).json["results"][0],
        client.post("/predict/batch", **form(tags=TAGS)).json["results"][0],
        client.post("/api/scrape", query_string={"tags": TAGS}, json={"url": gallery}).json["images"][0],
        client.post("/api/scrape", json={"url": gallery, "tags": TAGS.split(", ")}).json["images"][0],
    ]
    assert [names(result) for result in results] == [["Katze"]] * len(results)
    assert "Cat" in names(client.post("/predict?tags=", data=CAT).json)


def test_a_name_that_the_model_knows_gets_the_models_score_and_needs_no_text_encoder(app, monkeypatch):
    monkeypatch.setattr(onnx_text_encoder, "text_encoder", None)
    every, own = (
        app.test_client().post(f"/predict?all=1&{query}", data=CAT).json for query in ("", "tags=cat,pets,ocean")
    )
    scores = {tag["name"]: tag["score"] for tag in every["tags"]}
    assert [tuple(tag.values()) for tag in own["tags"]] == [
        ("cat", scores["Cat"]),
        ("pets", scores["Pet"]),
        ("ocean", scores["Sea"]),
    ]


def test_a_translation_scores_as_the_english_word_and_a_narrower_word_does_not(app):
    def scores(photo, tags):
        reply = app.test_client().post("/predict", data={"file": (io.BytesIO(photo), "a"), "tags": tags, "all": "1"})
        return [tag["score"] for tag in reply.json["tags"]]

    english, *translations = scores(CAT, "A: cat, Katze, gato, 猫, кошка")
    assert translations == pytest.approx([english] * 4, abs=0.002)
    assert len(set(scores(CAT, "A: cat, ginger cat, tabby, gato negro"))) == 4
    assert min(scores(REAL["astronaut"].read_bytes(), "Mensch, personas, 人")) > 0.34


@pytest.mark.parametrize(
    ("tags", "message"),
    [(",".join(f"t{n}" for n in range(51)), "50 at most"), ("x" * 2001, "2,000 characters"), (",", "no tags")],
    ids=["many", "long", "none"],
)
def test_a_list_that_cannot_be_used_is_refused(app, tags, message):
    response = app.test_client().post("/predict", query_string={"tags": tags}, data=CAT)
    assert (response.status_code, message in response.json["message"]) == (400, True)


def test_a_file_of_tags_is_refused_and_not_ignored(client):
    parts = {name: (io.BytesIO(CAT), name) for name in ("file", "tags")}
    assert "as text" in client.post("/predict", data=parts).json["message"]


def test_a_deployment_without_the_text_encoder_has_no_field_and_says_why(everyday, tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_text_encoder, "has_pytorch", lambda: False)
    client = create_app(Settings.read(cache=tmp_path), everyday).test_client()
    assert not any('name="tags"' in client.get(path).text for path in ("/", "/scrape"))
    response = client.post("/predict?tags=cat", data=CAT)
    assert (response.status_code, "built without the text encoder" in response.json["message"]) == (400, True)
    assert client.get("/api/model").json["own_tags"] is False


def test_a_backbone_with_no_text_encoder_says_so_and_still_takes_a_threshold(client):
    photo = saved(speckled(RED))
    assert "has no text encoder" in client.post("/predict?tags=cat", data=photo).json["message"]
    assert [len(client.post(f"/predict?threshold={value}", data=photo).json["tags"]) for value in (0.001, 0.5, 1)] == [
        3,
        1,
        0,
    ]
    assert {client.post(f"/predict?threshold={value}", data=photo).status_code for value in (2, "nan", "x")} == {400}


def test_the_forms_work_without_javascript_and_keep_what_was_typed(app, gallery):
    client, typed = app.test_client(), '<b>"Katze'
    for path, fields in [("/", lambda: {"file": (io.BytesIO(CAT), "cat.jpg")}), ("/scrape", lambda: {"url": gallery})]:
        good, bad = (client.post(path, data={"tags": tags, **fields()}).text for tags in (TAGS, f"{typed} [1]"))
        assert ('<span class="name">Katze' in good, f'value="{TAGS}"' in good) == (True, True)
        assert ("has no sign" in bad, 'value="&lt;b&gt;&#34;Katze [1]"' in bad) == (True, True)


def test_changing_them_tags_the_uploaded_photos_again_and_a_mistake_is_shown_once(app, page):
    with serving(app) as address:
        page.goto(address)
        page.set_input_files("input[name=file]", [REAL["cat"], REAL["coffee"]])
        first_tags = page.locator(".tags li:first-child .name")
        expect(first_tags).to_have_text(["Cat", "Coffee"])
        (field := page.get_by_label("your own tags")).fill("Katze [1]")
        field.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("has no sign")
        field.fill(TAGS)
        field.press("Enter")
        expect(first_tags).to_have_text(["Katze", "espresso"], timeout=180_000)
        expect(page.get_by_role("status")).to_have_text("2 photos tagged")
        page.go_back()
        expect(first_tags).to_have_text(["Cat", "Coffee"])
        page.go_forward()
        expect(first_tags).to_have_text(["Katze", "espresso"])
        page.reload()
        page.set_input_files("input[name=file]", REAL["cat"])
        expect(first_tags).to_have_text(["Katze"])
        field.fill("")
        page.get_by_role("button", name="Apply").click()
        expect(first_tags).to_have_text(["Cat"])


def test_a_scrape_with_them_comes_back_after_back(app, gallery, page):
    with serving(app) as address:
        page.goto(f"{address}/scrape")
        page.get_by_label("The page's address").fill(gallery)
        rows, field = page.locator(".tally button"), page.get_by_label("your own tags")
        for tags, tally in [(TAGS, ["Katze", "espresso"]), ("猫", ["猫"])]:
            field.fill(tags)
            field.press("Enter")
            expect(rows).to_have_text(tally, timeout=180_000)
        page.go_back()
        expect(rows).to_have_text(["Katze", "espresso"])
        expect(field).to_have_value(TAGS)
