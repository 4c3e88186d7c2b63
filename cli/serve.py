"""`tagwell serve`."""

from pathlib import Path

import click

from tagwell.cli import options
from tagwell.cli.terminal import say


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port.")
@options.model
@options.device
def serve(host: str, port: int, model: Path | None, device: str | None) -> None:
    """Run the web app."""
    from tagwell.app.server import run
    from tagwell.model import Settings

    settings = Settings.read(model=model, device=device)
    run(settings, host, port, on_ready=lambda address: say(f"tagwell is ready. Open {address}"))
