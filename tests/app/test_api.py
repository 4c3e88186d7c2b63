import io

import pytest

from pictures import RED, quarters, saved, speckled

PHOTO = saved(speckled(RED))


def part(content=PHOTO, name="photo.png"):
    return io.BytesIO(content), name


@pytest.mark.parametrize(
    "request_of",
    [
        lambda: {"data": {"file": part()}},
        lambda: {"data": {"image": part()}},
        lambda: {"data": {"file": part(name="")}},
        lambda: {"data": {"notes": part(b"text"), "file": part()}},
        lambda: {"data": PHOTO},
        lambda: {"data": PHOTO, "content_type": "image/jpeg"},
        lambda: {"data": PHOTO, "content_type": "application/x-www-form-urlencoded"},
        lambda: {"data": PHOTO, "content_type": "application/json"},
        lambda: {"data": PHOTO, "content_type": "multipart/form-data"},
    ],
)
def test_predict_takes_a_photo_however_it_is_sent(client, request_of):
    response = client.post("/predict", **request_of())
    assert response.json == {"tags": [{"name": "Red", "score": pytest.approx(0.93, abs=0.01)}]}


def test_top_and_all_ignore_thresholds(client):
    assert [len(client.post(f"/predict?{query}", data=PHOTO).json["tags"]) for query in ("top=2", "all=1")] == [2, 3]


@pytest.mark.parametrize(
    ("query", "data", "status", "message"),
    [
        ("", lambda: b"", 400, "no photo"),
        ("", lambda: {"file": [part(), part()]}, 400, "2 files"),
        ("top=0", lambda: PHOTO, 400, "top"),
        ("top=many", lambda: PHOTO, 400, "top"),
        ("all=perhaps", lambda: PHOTO, 400, "all"),
        ("", lambda: {"file": part(b"")}, 422, "empty"),
        ("", lambda: PHOTO[:500], 422, "cut off"),
        ("", lambda: b"<html>", 415, "not a JPEG"),
        ("", lambda: PHOTO + bytes(2**20), 413, "limit of 1 MB"),
        ("", lambda: {"file": part(PHOTO + bytes(2**20))}, 413, "limit of 1 MB"),
        ("", lambda: {"file": part(bytes(3 * 2**20))}, 413, "2 MB (TAGWELL_MAX_REQUEST_MB)"),
        ("", lambda: saved(quarters((1100, 1000))), 413, "1 megapixels"),
    ],
)
def test_bad_input_gets_its_status_and_a_message(make_app, query, data, status, message):
    client = make_app(max_photo_mb=1, max_request_mb=2, max_megapixels=1).test_client()
    response = client.post(f"/predict?{query}", data=data())
    assert response.status_code == status
    assert message in response.json["message"]


def test_a_wrong_method_is_json_for_a_program_and_a_page_for_a_browser(client):
    response = client.get("/predict")
    assert (response.status_code, "POST" in response.headers["Allow"], "message" in response.json) == (405, True, True)
    assert "<h1>Not Found" in client.get("/nowhere", headers={"Accept": "text/html"}).text


def test_healthz_says_that_the_model_is_ready(client):
    assert client.get("/healthz").json["status"] == "ok"
