"""The quick checks. bench/rehearse.py runs the whole build."""

import importlib.metadata
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import requests
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from werkzeug import Response

from pictures import RED
from processes import ROOT, environment, free_port, server_process, tagwell, wait_until


def installed_with(names):
    found, waiting = set(), list(names)
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in found:
            found.add(name)
            needs = map(Requirement, importlib.metadata.requires(name) or [])
            waiting += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    return found


def test_what_the_build_installs_is_enough_to_serve_and_has_no_pytorch(tmp_path, site, random_checkpoint):
    shutil.copytree(ROOT / "bin", tmp_path / "bin")
    shutil.copy(ROOT / "requirements.txt", tmp_path)
    subprocess.run(["bash", "bin/pre_compile"], cwd=tmp_path, check=True)
    kept = installed_with(
        line for line in (tmp_path / "requirements.txt").read_text().split("\n") if line[:1].isalpha()
    )
    assert not kept & {"torch", "scipy"}

    owners = importlib.metadata.packages_distributions()
    absent = [module for module, names in owners.items() if not {*map(canonicalize_name, names)} & {*kept, "tagwell"}]
    script = f"""
import sys
sys.modules.update(dict.fromkeys({absent!r}))
from tagwell.app import create_app
client = create_app().test_client()
assert client.post("/api/scrape", json={{"url": "{site.page(RED)}"}}).json["images"]
assert all(client.get(path).status_code == 200 for path in ("/", "/scrape", "/api", "/openapi.json"))
"""
    assert tagwell("prepare", "--model", random_checkpoint).returncode == 0
    subprocess.run([sys.executable, "-c", script], check=True, env=environment(TAGWELL_MODEL=random_checkpoint))


def test_the_procfile_serves_on_port_and_sigterm_lets_a_request_finish(site, random_checkpoint):
    url, port = site.page(RED), free_port()
    held = site.files["/0.png"]
    site.files["/0.png"] = lambda request: site.ending.wait(20) and Response(held)
    line = (ROOT / "Procfile").read_text().removeprefix("web: python").replace("0.0.0.0", "127.0.0.1")
    command = ["sh", "-c", f'exec "{sys.executable}" {line}']
    with server_process(command, port, PORT=port, TAGWELL_MODEL=random_checkpoint, WEB_CONCURRENCY=2) as server:
        assert len(psutil.Process(server.pid).children()) == 1
        with ThreadPoolExecutor(1) as pool:
            answer = pool.submit(requests.post, f"http://127.0.0.1:{port}/api/scrape", json={"url": url})
            wait_until(lambda: len(site.requests) == 2)
            server.send_signal(signal.SIGTERM)
            assert any("Handling signal: term" in entry for entry in server.stderr)
            site.ending.set()
            assert len(answer.result().json()["images"]) == 1
        assert server.wait(30) == 0
