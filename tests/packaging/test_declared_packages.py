"""pyproject.toml names each package that the source imports, with its oldest allowed release."""

import ast
import re
import sys
from pathlib import Path

from speechgauge.hub.library import distribution, import_name, listed
from support.samples import ROOT

# tomllib came with Python 3.11.
_PROJECT = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
_LISTS = _PROJECT[_PROJECT.index("\ndependencies = ") : _PROJECT.index("\ndev = ")]
_REQUIRED, _, _EXTRAS = _LISTS.partition("[project.optional-dependencies]")
REQUIRED = re.findall(r'"([^"]+)"', _REQUIRED)
OPTIONAL = [line for line in re.findall(r'"([^"]+)"', _EXTRAS) if "speechgauge" not in line]


def imports_of(file: Path) -> set[str]:
    names = set()
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names.add(node.module)
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"speechgauge"}


def test_every_imported_package_is_declared():
    imported = set().union(*map(imports_of, ROOT.glob("src/**/*.py")))
    # Resemblyzer asks for it, and `make demo` installs the same module under another name.
    assert imported - set(map(import_name, REQUIRED + OPTIONAL)) == {"webrtcvad"}


def test_every_package_has_a_lower_bound():
    # setuptools is only held back, for unbabel-comet.
    assert [line for line in REQUIRED + OPTIONAL if ">=" not in line] == ["setuptools<81"]


def test_the_modules_ask_only_for_declared_packages():
    """A Space takes its bounds from them."""
    files = ROOT.glob("metrics/*/requirements.txt")
    asked = {distribution(line) for file in files for line in listed(file.read_text())}
    assert asked - set(map(distribution, REQUIRED + OPTIONAL)) == set()
