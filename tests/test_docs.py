"""The manual names what the code has, and its links lead somewhere."""

import re

import pytest

from tagwell.app import create_app
from tagwell.cli import main
from tagwell.model import Settings

from processes import ROOT

PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
MANUAL = "\n".join(PAGES.values())
LABEL_FILES = "data#Stating what a file is"
DATA_SETS = ["data#", "data#Layouts", LABEL_FILES, "data#Finding the photos", "data#One class or many tags"]
DESCRIBED_IN = {
    **{name: [f"commands#tagwell {name}"] for name in ("serve", "tag", "prepare")},
    "new": ["commands#tagwell new", LABEL_FILES],
    "index": ["library#tagwell index", "speed#On many machines"],
    "search": ["library#Searching"],
    **{name: ["teaching#From a terminal"] for name in ("ask", "learn")},
    "answer": ["teaching#From a terminal", LABEL_FILES],
    "pick": ["albums#tagwell pick"],
    "favourite": ["albums#Albums and favourites"],
    **{
        f"album {name}": ["albums#Albums and favourites"]
        for name in ("list", "add", "remove", "move", "rename", "delete")
    },
    "scrape": ["scraping#"],
    "import": ["exchange#tagwell import", LABEL_FILES],
    **{f"export {name}": [f"exchange#tagwell export {name}"] for name in ("onnx", "torchvision")},
    **{f"export {name}": ["exports#"] for name in ("csv", "json", "answers", "album")},
    "export xmp": ["exports#", "exports#tagwell export xmp"],
    "export opensearch": ["exports#tagwell export opensearch"],
    "gather wellcome": ["data#tagwell gather wellcome"],
    "check": ["data#tagwell check", *DATA_SETS],
    "train": ["training", *DATA_SETS],
    "evaluate": ["training#tagwell evaluate", "training#The report", *DATA_SETS],
    "runs": ["training#tagwell runs"],
}


def test_the_settings_page_has_exactly_the_settings():
    named = set(re.findall(r"TAGWELL_(\w+)", PAGES[ROOT / "docs" / "settings.md"]))
    assert named == {name.upper() for name in Settings.model_fields}


def commands(group, prefix):
    for name, command in group.commands.items():
        yield from (
            commands(command, f"{prefix} {name}") if hasattr(command, "commands") else [(f"{prefix} {name}", command)]
        )


def part_of_manual(reference):
    """A reference is a page, or page#Heading for one section, or page# for the text above the first."""
    page, is_section, heading = reference.partition("#")
    text = PAGES[ROOT / "docs" / f"{page}.md"]
    opening, *rest = re.split(r"(?m)^## (.*)", text)
    sections = {"": opening, **dict(zip(rest[::2], rest[1::2], strict=True))}
    return f"{heading}\n{sections[heading]}" if is_section else text


def has_word(text, word):
    return re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text)


COMMANDS = dict(commands(main, "tagwell"))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_own_part_of_the_manual_has_all_its_options(name):
    text = "\n".join(map(part_of_manual, DESCRIBED_IN[name.removeprefix("tagwell ")]))
    assert has_word(text, name)
    options = [one.opts for one in COMMANDS[name].params if one.param_type_name == "option"]
    missing = [names[-1] for names in options if not any(has_word(text, one) for one in names)]
    assert set(missing) <= {"--model", "--device"}  # which the commands page describes once for all


def test_the_api_page_has_exactly_the_routes(library):
    app = create_app(library.settings, library.tagger, folder=library.photos)
    routes = {rule.rule.replace("int:", "") for rule in app.url_map.iter_rules()}
    pages = {"/", "/scrape", "/library", "/teach", "/own-tags", "/api/sample.jpg", "/static/<path:filename>"}
    assert set(re.findall(r"`(?:[A-Z]+ )?(/[^` ?]*)`", PAGES[ROOT / "docs" / "api.md"])) == routes - pages


def test_every_command_that_the_manual_shows_has_those_options():
    lines = re.findall(
        r"^tagwell .*|(?<=`)tagwell [a-z][^`]*(?=`)", "\n".join(re.findall("```sh.*?```|`.*?`", MANUAL, re.S)), re.M
    )
    assert len(lines) > 50
    for line in lines:
        name = max((name for name in COMMANDS if f"{line} ".startswith(f"{name} ")), key=len)
        options = {"--help", *(word for one in COMMANDS[name].params for word in [*one.opts, *one.secondary_opts])}
        assert set(re.findall(r"(?<= )--[a-z-]+", line.partition("#")[0])) <= options, line


def test_every_source_path_in_the_manual_exists():
    folders = "|".join([*(path.parent.name for path in ROOT.glob("*/__init__.py")), "bin|docs|static|templates|tests"])
    code = "\n".join(re.findall("```.*?```|`.*?`", MANUAL, re.S))
    paths = re.findall(rf"(?<![\w./-])(?:(?:{folders}|\.ci)/[\w./-]*|[\w./-]+\.py\b)", code)
    paths += [f"bench/{name}.py" for name in re.findall(r"\bbench\.(\w+)", code)]
    assert len(paths) > 50
    assert [path for path in paths if not (ROOT / path).exists() and not path.endswith(".jpg")] == []


def test_links_between_pages_lead_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", text):
            assert (page.parent / target).exists(), target
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text("utf-8"))
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], f"{target}#{anchor}"
