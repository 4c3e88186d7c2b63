"""gunicorn reads this by itself when it starts in this folder."""

from tagwell.cli.server import GUNICORN_OPTIONS

globals().update(GUNICORN_OPTIONS)
bind = "127.0.0.1:8000"  # gunicorn's own default opens to every network as soon as PORT is set
