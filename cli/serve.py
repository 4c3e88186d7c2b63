"""`tagwell serve`, which runs the web app."""

import sys
from ipaddress import ip_address
from pathlib import Path

import click

from tagwell.app.server import runners
from tagwell.cli import options
from tagwell.cli.terminal import say


@click.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port.")
@options.model
@options.device
def serve(folder: Path | None, host: str, port: int, model: str | None, device: str | None) -> None:
    """Run the web app.

    With a FOLDER of photos, it serves your library too, and indexes that folder meanwhile. With no FOLDER and no
    model, it serves the library that you have, on this machine alone.
    """
    listener, address = runners.listen(host, port)  # first, so that a port that is taken shows before any download
    public = None if ip_address(listener.getsockname()[0]).is_loopback else True

    def load() -> object:
        from tagwell.app import create_app
        from tagwell.model import Settings

        app = create_app(Settings.read(model=model, device=device, public=public), folder=folder, finds_library=True)
        say(f"tagwell is ready. Open {address}{'/library' if 'photos' in app.blueprints else ''}")
        return app

    (runners.run_waitress if sys.platform == "win32" else runners.run_gunicorn)(load, listener)
