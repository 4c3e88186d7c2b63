import csv
import io
import json
import uuid
import zipfile
from types import SimpleNamespace

import pytest
import requests
from werkzeug import Request, Response

from tagwell.library.export.originals import zip_originals

from pictures import BLUE, GREEN, RED
from processes import run, serving
from toy_library import YELLOW


@pytest.fixture
def filled(library):
    library.add("one/a.jpg", RED, taken="2018:07:14 09:30:00")
    library.add("one/a.ARW", RED, taken="2018:07:14 09:30:00")
    for name, colour in [("two/a.jpg", YELLOW), ('two/=b "<i>".jpg', GREEN), ("c.jpg", BLUE)]:
        library.add(name, colour)
    library.index()
    library.answer("=Crème", True, "c.jpg")
    library.answer("Green", False, "two/a.jpg")
    return library


def test_csv_and_json_hold_the_search_and_no_formula(filled, tmp_path):
    run("export", "csv", "-green", "-o", tmp_path / "tags.csv")
    rows = list(csv.reader(io.StringIO((tmp_path / "tags.csv").read_text("utf-8-sig"))))
    assert rows[0] == ["path", "taken", "tags", "place"]
    assert rows[1] == [str(filled.photos / "one/a.jpg"), "2018-07-14 09:30:00", "Red", ""]
    assert sorted(tags for _, _, tags, _ in rows[2:]) == ["'=Crème; Blue", "Red"]
    (photo,) = map(json.loads, run("export", "json", "red", "folder:two").stdout.splitlines())
    assert ([tag["name"] for tag in photo["tags"]], photo["rejected"]) == (["Red"], ["Green"])


def test_an_album_writes_over_nothing_keeps_pairs_together_and_can_be_repeated(filled, tmp_path):
    (album := tmp_path / "album").mkdir()
    (album / "a.ARW").write_text("someone else's")
    for _ in range(2):
        assert run("export", "album", "red", "--sort", "newest", "-o", album).exit_code == 0
    copies = {"a (2).jpg": "one/a.jpg", "a (2).ARW": "one/a.ARW", "a.jpg": "two/a.jpg"}
    assert {path.name for path in album.iterdir()} == {*copies, "a.ARW"}
    for copy, original in copies.items():
        assert (album / copy).read_bytes() == (filled.photos / original).read_bytes()
        assert (album / copy).stat().st_mtime_ns == (filled.photos / original).stat().st_mtime_ns


def test_a_zip_has_the_originals_and_names_those_that_are_missing(filled):
    (filled.photos / "c.jpg").unlink()
    archive = zipfile.ZipFile(io.BytesIO(b"".join(zip_originals(filled.search()))))
    assert sorted(archive.namelist()) == ["=b __i__.jpg", "a (2).jpg", "a.ARW", "a.jpg", "missing photos.txt"]
    assert archive.read("a (2).jpg") == (filled.photos / "two/a.jpg").read_bytes()
    assert b"c.jpg" in archive.read("missing photos.txt")


def test_opensearch_finds_the_same_photos_and_a_second_export_removes_what_is_gone(filled, opensearch):
    index = f"test-{uuid.uuid4().hex}"

    def found(**clauses):
        query = {kind: [{"term": {"tags": tag}} for tag in tags] for kind, tags in clauses.items()}
        hits = requests.post(f"{opensearch}/{index}/_search", json={"query": {"bool": query}}).json()["hits"]["hits"]
        return {hit["_source"]["path"] for hit in hits}

    def ours(query):
        return {str(photo.file.path) for photo in filled.search(query)}

    assert "Loaded 4 photos" in run("export", "opensearch", opensearch, "--index", index).stderr
    assert found(filter=["blue", "=creme"]) == ours("blue =creme") != set()
    assert found(should=["GREEN", "blue"]) == ours("GREEN OR blue") != set()
    assert found(filter=["red"], must_not=["green"]) == ours("red -green") != set()
    (filled.photos / "c.jpg").unlink()
    filled.index()
    assert "removed 1" in run("export", "opensearch", opensearch, "--index", index).stderr
    assert found() == ours("")


def test_opensearch_takes_the_bulk_file_and_an_index_of_another_program_is_left_alone(filled, opensearch, tmp_path):
    ours, theirs = (f"test-{uuid.uuid4().hex}" for _ in range(2))
    run("export", "opensearch", "-o", tmp_path / "photos.ndjson", "--index", ours)
    assert requests.put(f"{opensearch}/{ours}", json=json.loads((tmp_path / "photos.mapping.json").read_text())).ok
    body, kind = (tmp_path / "photos.ndjson").read_bytes(), {"Content-Type": "application/x-ndjson"}
    items = requests.post(f"{opensearch}/_bulk", body, headers=kind).json()["items"]
    assert [item["index"]["status"] for item in items] == [201] * 4
    requests.put(f"{opensearch}/{theirs}/_doc/1", json={"id": "theirs"})
    assert "not made by tagwell" in run("export", "opensearch", opensearch, "--index", theirs).stderr
    assert requests.get(f"{opensearch}/{theirs}/_doc/1").ok


@pytest.mark.parametrize(
    ("variable", "value", "header"),
    [("API_KEY", "a2V5", "ApiKey a2V5"), ("LOGIN", "admin:pässword", "Basic YWRtaW46cMOkc3N3b3Jk")],
)
def test_a_busy_server_is_asked_again_and_each_failed_item_is_named(filled, monkeypatch, variable, value, header):
    bulks, waits = [], []
    monkeypatch.setattr("tagwell.core.http.time", SimpleNamespace(sleep=waits.append))

    @Request.application
    def server(request):
        if request.headers.get("Authorization") != header:
            return Response(status=401)
        if request.path != "/_bulk":
            return Response(json.dumps({"hits": {"hits": []}}), 404 if request.method == "GET" else 200)
        bulks.append([json.loads(line)["path"] for line in request.data.splitlines()[1::2]])
        statuses = {2: [201, 429, 400, 201], 3: [201]}.get(len(bulks), [])
        items = [{"index": {"status": s} | ({"error": {"reason": "no room"}} if s > 201 else {})} for s in statuses]
        return Response(json.dumps({"errors": True, "items": items}), 200 if items else 429)

    with serving(server) as url:
        assert "TAGWELL_OPENSEARCH_API_KEY" in run("export", "opensearch", url).stderr
        monkeypatch.setenv(f"TAGWELL_OPENSEARCH_{variable}", value)
        result = run("export", "opensearch", url)
    assert (result.exit_code, len(waits), bulks[2]) == (1, 2, [bulks[1][1]])
    assert f"{bulks[1][2]}: no room" in result.stderr
    assert "Loaded 3 photos" in result.stderr
