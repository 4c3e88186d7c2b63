"""The web app."""

from tagwell.app.factory import create_app

__all__ = ["create_app"]
