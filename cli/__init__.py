"""The `tagwell` command."""

from tagwell.cli.root import main

__all__ = ["main"]
