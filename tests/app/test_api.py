import io

import pytest
from werkzeug import Response
from werkzeug.test import EnvironBuilder

from memory import peak_memory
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


@pytest.mark.parametrize(
    ("name", "boundary", "message"), [(b"caf\xe9", "cut", "not UTF-8"), (b"a", "other", "boundary")]
)
def test_a_form_that_cannot_be_parsed_is_not_said_to_lack_a_photo(client, name, boundary, message):
    body = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="%s"\r\n\r\n%s\r\n--cut--\r\n' % (
        name,
        PHOTO,
    )
    response = client.post("/predict", data=body, content_type=f"multipart/form-data; boundary={boundary}")
    assert response.status_code == 400
    assert message in response.json["message"]


def test_a_wrong_method_is_json_for_a_program_and_a_page_for_a_browser(client):
    response = client.get("/predict")
    assert (response.status_code, "POST" in response.headers["Allow"], "message" in response.json) == (405, True, True)
    assert response.json["message"] == "/predict takes POST, and this request was a GET."
    assert "<h1>Not Found" in client.get("/nowhere", headers={"Accept": "text/html"}).text


def test_healthz_says_that_the_model_is_ready(client):
    assert client.get("/healthz").json["status"] == "ok"


def test_predict_fetches_a_url(site, make_app):
    site.page(RED)
    response = make_app().test_client().post("/predict?top=1", json={"url": f"{site.address}/0.png"})
    assert [tag["name"] for tag in response.json["tags"]] == ["Red"]


@pytest.mark.parametrize("route", ["/predict", "/api/scrape"])
def test_what_goes_wrong_with_a_url_gets_its_status(site, make_app, route):
    site.files = {"/slow": site.hang, "/cut": PHOTO[:200], "/pdf": Response("%PDF", content_type="application/pdf")}
    client = make_app(deadline_seconds=1).test_client()
    for path, status in [("/gone", 502), ("/slow", 504), ("/cut", 422), ("/pdf", 415)]:
        assert client.post(route, json={"url": site.address + path}).status_code == status, path
    for body in ["{", "{}", '{"url": 7}', '{"url": "ftp://example.com"}', '{"url": "\\ud800"}']:
        assert client.post(route, data=body).status_code == 400, body


@pytest.mark.parametrize("route", ["/predict", "/api/scrape"])
def test_a_private_url_is_forbidden(network, client, route):
    response = client.post(route, json={"url": "http://192.168.0.1/"})
    assert (response.status_code, "TAGWELL_ALLOW_HOSTS" in response.json["message"]) == (403, True)


def test_a_batch_has_a_result_for_each_file_in_order(client):
    results = client.post("/predict/batch?top=1", data={"file": [part(name="a"), part(b"", "b"), part(name="c")]}).json
    red = [{"name": "Red", "score": pytest.approx(0.93, abs=0.01)}]
    assert results["results"] == [
        {"filename": "a", "tags": red},
        {"filename": "b", "error": "The file is empty."},
        {"filename": "c", "tags": red},
    ]
    assert client.post("/predict/batch").status_code == 400


def test_a_batch_that_runs_out_of_time_names_the_files_to_send_again(make_app):
    response = make_app(deadline_seconds=1e-6).test_client().post("/predict/batch", data={"file": part()})
    assert "Send this file again" in response.json["results"][0]["error"]


def test_the_model_lists_its_tags_and_thresholds(client):
    assert client.get("/api/model").json["tags"][0] == {
        "name": "Red",
        "description": "",
        "threshold": 0.5,
        "kind_of": [],
        "other_names": [],
    }


def test_a_batch_waits_on_disk_and_not_in_memory(client):
    def batch():
        files = [part(bytes(400_000)) for _ in range(100)]
        return EnvironBuilder("/predict/batch", method="POST", data={"file": files})

    environs = [batch().get_environ() for _ in range(2)]

    def post():
        assert len(client.open(environs.pop()).json["results"]) == 100

    assert peak_memory(post) < 10_000_000


def test_a_scrape_takes_top_in_the_query_and_the_body_wins(make_app, site):
    client, url = make_app().test_client(), site.page((220, 220, 20))  # both Red and Green

    def counted(query, **body):
        return len(client.post(f"/api/scrape?{query}", json={"url": url, **body}).json["tally"])

    assert [counted(""), counted("top=1"), counted("top=1", top=2)] == [2, 1, 2]
