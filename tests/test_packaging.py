import tomllib
from fnmatch import fnmatch

from processes import ROOT


def test_every_source_file_gets_into_the_wheel():
    setuptools = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    patterns = ["*.py", *setuptools["package-data"]["*"]]
    for top in {package.split(".")[1] for package in setuptools["packages"]}:
        for path in (ROOT / top).rglob("[!.]*.*"):
            if "__pycache__" not in path.parts:
                assert ".".join(["tagwell", *path.relative_to(ROOT).parent.parts]) in setuptools["packages"]
                assert any(fnmatch(path.name, pattern) for pattern in patterns), path
