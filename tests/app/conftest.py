import pytest

from tagwell.app import create_app
from tagwell.model import Settings

from toy import colour_tagger


@pytest.fixture
def make_app():
    def make_app(names=("Red", "Green", "Blue"), **overrides):
        settings = Settings.read(**overrides)
        return create_app(settings, colour_tagger(settings, names))

    return make_app


@pytest.fixture
def client(make_app):
    return make_app().test_client()
