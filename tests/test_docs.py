"""The manual names what the code has, and its links lead somewhere."""

import re

from tagwell.cli import main
from tagwell.model import Settings

from processes import ROOT

PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
MANUAL = "\n".join(PAGES.values())


def test_the_settings_page_has_exactly_the_settings():
    named = set(re.findall(r"TAGWELL_(\w+)", PAGES[ROOT / "docs" / "settings.md"]))
    assert named == {name.upper() for name in Settings.model_fields}


def commands(group, prefix):
    for name, command in group.commands.items():
        yield from (
            commands(command, f"{prefix} {name}") if hasattr(command, "commands") else [(f"{prefix} {name}", command)]
        )


def test_every_command_and_option_is_in_the_manual():
    for name, command in commands(main, "tagwell"):
        assert name in MANUAL
        for parameter in command.params:
            assert parameter.param_type_name == "argument" or any(option in MANUAL for option in parameter.opts)


def test_links_between_pages_lead_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", text):
            assert (page.parent / target).exists(), target
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in (page.parent / target).read_text("utf-8").lower()
