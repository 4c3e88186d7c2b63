import html
import json
import re
import subprocess

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from pictures import RED, saved, speckled
from processes import environment, serving
from web import reply


@pytest.fixture
def description(make_app, network, monkeypatch):
    """Whatever host is asked for, a stub answers with a photo."""
    monkeypatch.setattr(network, "names", Everywhere())
    network.replies = {"93.184.216.34": reply(saved(speckled(RED)))}
    return schemathesis.openapi.from_wsgi("/openapi.json", make_app(deadline_seconds=0.2))


class Everywhere(dict):
    def get(self, host, default):
        return [["93.184.216.34"]]


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_no_request_gets_a_500_or_an_answer_that_is_not_described(description, mode):
    operations = [description[path]["POST"] for path in ("/predict", "/predict/batch", "/api/scrape")]
    operations += [description[path]["GET"] for path in ("/api/model", "/healthz") if mode.is_positive]

    @settings(max_examples=200, suppress_health_check=list(HealthCheck))
    @given(st.one_of(operation.as_strategy(generation_mode=mode) for operation in operations))
    def ask(case):
        response = case.call()
        assert response.status_code != 500
        case.validate_response(response, checks=[status_code_conformance, response_schema_conformance])

    ask()


def test_the_description_has_each_route_and_each_way_to_send_a_photo(client):
    paths = client.get("/openapi.json").json["paths"]
    assert set(paths) == {"/predict", "/predict/batch", "/api/scrape", "/api/model", "/healthz"}
    assert set(paths["/predict"]["post"]["requestBody"]["content"]) == {
        "multipart/form-data",
        "application/octet-stream",
        "application/json",
    }


@pytest.mark.parametrize("key", [None, "s3cret"])
def test_the_curl_examples_work_as_pasted(site, make_app, tmp_path, key):
    app = make_app(api_key=key)
    with serving(app) as address:
        page = app.test_client().get("/api", base_url=address, auth=("", key or "")).text
        commands = [html.unescape(command) for command in re.findall("<pre><code>(.*)</code></pre>", page)]
        commands = [
            re.sub(r'https://[^"]+', site.page(RED), command) for command in commands
        ]  # the one outside address
        options = {"shell": True, "cwd": tmp_path, "env": environment(TAGWELL_API_KEY=key), "capture_output": True}
        _, *answers = (subprocess.run(command, check=True, **options).stdout for command in commands)
    assert [set(json.loads(answer)) & {"tags", "results", "tally"} for answer in answers] == [
        {"tags"}, {"tags"}, {"results"}, {"tally"}, {"tags"},
    ]  # fmt: skip
