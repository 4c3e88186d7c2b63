"""The entry point for `gunicorn wsgi:app` and `flask run`."""

import sys

from tagwell.app import create_app
from tagwell.model import TagwellError

try:
    app = create_app()
except TagwellError as error:
    sys.exit(f"Error: {error}")
