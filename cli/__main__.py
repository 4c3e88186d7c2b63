"""`python -m tagwell.cli` is the `tagwell` command."""

from tagwell.cli import main

main(prog_name="tagwell")
