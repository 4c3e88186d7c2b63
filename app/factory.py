"""Putting the app together."""

from pathlib import Path

from flask import Flask

from tagwell.app import api, errors, upload
from tagwell.app.service import Service
from tagwell.model import Settings, Tagger
from tagwell.model.machine import give_back_freed_memory
from tagwell.model.settings import MB

ROOT = Path(__file__).parent.parent


def create_app(settings: Settings | None = None, tagger: Tagger | None = None) -> Flask:
    """Settings come from the environment, and the model is loaded from them, unless they are given."""
    settings = settings or Settings.read()
    give_back_freed_memory()
    app = Flask(
        __name__,
        template_folder=ROOT / "templates",
        static_folder=ROOT / "static",
        instance_path=str(ROOT / "instance"),  # never used, but Flask cannot work it out for a namespace package
    )
    app.config["MAX_CONTENT_LENGTH"] = settings.max_request_mb * MB
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.extensions["tagwell"] = Service(settings, tagger or Tagger.from_settings(settings))
    app.register_blueprint(upload.blueprint)
    app.register_blueprint(api.blueprint)
    app.register_blueprint(errors.blueprint)
    return app
