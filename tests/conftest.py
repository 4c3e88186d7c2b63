"""Fixtures for all tests. What a machine lacks is left out with a reason, except in CI, where that is a failure."""

import json
import os
import shutil
import subprocess
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings as hypothesis_settings

from tagwell.model import Settings, Tagger, TagwellError
from tagwell.model.backbones.hub import download
from tagwell.model.backbones.registry import BACKBONES, BackboneSpec, Preprocessing

import toy
from processes import serving
from toy_library import ToyLibrary
from web import Site, StubNetwork
from wellcome import Wellcome

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("seeded")


def leave_out(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """One cache for the whole run, and none of the user's own settings."""
    is_shared = "PYTEST_XDIST_WORKER" in os.environ  # by the run's processes, so that each model is compiled once
    folder = tmp_path_factory.getbasetemp().parent / "cache" if is_shared else tmp_path_factory.mktemp("cache")
    folder.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("TAGWELL_")]:
            patch.delenv(name)
        patch.setenv("TAGWELL_CACHE", str(folder))
        patch.setenv("TAGWELL_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("TAGWELL_DEVICE", "cpu")
        patch.setenv("TAGWELL_WELLCOME_URL", "http://127.0.0.1:9/")  # so that no slip can reach the real one
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        yield folder
    if not is_shared:
        shutil.rmtree(folder)


@pytest.fixture
def settings():
    return Settings.read()


@pytest.fixture(scope="session")
def real_weights():
    try:
        for spec in (spec for spec in BACKBONES.values() if spec.repository):
            for file in [spec.weights_file, *["tokenizer.json"] * bool(spec.zero_shot)]:
                download(spec, file)
        for_a_recipe = BackboneSpec(repository="timm/vit_small_patch16_224.augreg_in21k_ft_in1k")
        download(for_a_recipe, for_a_recipe.weights_file)
    except TagwellError:
        leave_out("the real weights: run the tests once while huggingface.co can be reached (2 GB)")


@pytest.fixture(scope="session")
def everyday(real_weights):
    return Tagger.load()


@pytest.fixture(scope="session")
def random_checkpoint(tmp_path_factory):
    """An untrained ResNet-50 on 64 pixels, which needs no download. It always says Yes, and never No."""
    import timm
    import torch

    from tagwell.model.backbones.network import Backbone
    from tagwell.model.checkpoint import Checkpoint

    torch.manual_seed(0)
    weights = timm.create_model("resnet50", num_classes=0).half().state_dict()
    backbone = Backbone("resnet50", Preprocessing(64, (0.5,) * 3, (0.25,) * 3), weights)
    head = toy.plain_head(["Yes", "No"], np.outer([0.1, -0.1], np.ones(2048)))
    path = tmp_path_factory.mktemp("models") / "random.pth"
    Checkpoint(backbone, head, {}).save(path)
    return path


@pytest.fixture(scope="session")
def launch_browser():
    from playwright.sync_api import expect, sync_playwright

    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        leave_out("the browser tests: install Chromium (apt install chromium), or set CHROMIUM to its path")
    expect.set_options(timeout=30_000)  # machines can be busy
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield partial(playwright.chromium.launch, executable_path=program, args=[only_loopback, "--disable-quic"])


@pytest.fixture(scope="session")
def browser(launch_browser):
    return launch_browser()


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", errors.append)
        yield page
    assert not errors


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TAGWELL_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def library(tmp_path, home):
    with ToyLibrary(tmp_path / "photos") as library:
        yield library


@pytest.fixture(scope="session")
def exiftool():
    if not shutil.which("exiftool"):
        leave_out("the sidecar tests: install ExifTool (apt install libimage-exiftool-perl)")

    def read(path):
        printed = subprocess.run(["exiftool", "-json", "-G1", "-a", "-XMP:all", "-Warning", path], capture_output=True)
        return json.loads(printed.stdout)[0]

    return read


@pytest.fixture(scope="session")
def opensearch():
    if not (url := os.environ.get("OPENSEARCH_URL")):
        leave_out("the tests with a real OpenSearch: run them through .ci/with-opensearch, as .ci/run does")
    return url


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("TAGWELL_ALLOW_HOSTS", "127.0.0.1")
    site = Site()
    with serving(site) as site.address:
        yield site
        site.ending.set()


@pytest.fixture
def network(monkeypatch):
    network = StubNetwork(monkeypatch)
    yield network
    for peer in network.peers:
        peer.close()


@pytest.fixture
def wellcome(monkeypatch):
    """It notes its `waits`, and does not wait."""
    mock = Wellcome()
    mock.waits = []
    monkeypatch.setattr("tagwell.core.http.time", SimpleNamespace(sleep=mock.waits.append))
    with serving(mock) as address:
        monkeypatch.setenv("TAGWELL_ALLOW_HOSTS", "127.0.0.1")
        monkeypatch.setenv("TAGWELL_WELLCOME_URL", f"{address}/images")
        yield mock
