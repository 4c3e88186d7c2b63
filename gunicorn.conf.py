"""gunicorn reads this by itself when it starts in this folder. It binds 127.0.0.1:8000, unless told otherwise."""

import sys

from tagwell.app.server import GUNICORN_OPTIONS
from tagwell.model import Settings, TagwellError
from tagwell.model.prepare import prepare

globals().update(GUNICORN_OPTIONS)
bind = "127.0.0.1:8000"  # gunicorn's own default opens to every network as soon as PORT is set


def on_starting(server: object) -> None:
    """A first start downloads and compiles for longer than gunicorn waits for a worker."""
    try:
        prepare(Settings.read())
    except TagwellError as error:
        sys.exit(f"Error: {error}")
