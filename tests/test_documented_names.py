"""What the docs and cards show exists: names, keywords, flags, options and keys."""

import argparse
import ast
import inspect
import pkgutil
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pytest

from speechgauge.cli.main import _COMMANDS, _parser
from speechgauge.core.corpus import COLUMNS
from speechgauge.metrics.registry import known_options, parse_options, scorer_class
from support.samples import ROOT

CARDS = sorted(ROOT.glob("metrics/*/README.md"))
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("datasets_scripts/*/README.md")),
    *CARDS,
]
SIMULEVALS_FLAGS = {"--score-only"}
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def read(page: Path) -> str:
    return page.read_text(encoding="utf-8")


def code_in(page: Path) -> list[str]:
    """Each span of code in the prose, and each line of a block of commands."""
    text = read(page).replace("\\\n", " ")
    blocks = re.findall(r"(?s)```(\w*)\n(.*?)```", text)
    spans = re.findall(r"`([^`]+)`", re.sub(r"(?s)```.*?```", "", text))
    lines = [line for kind, block in blocks if kind in ("", "sh") for line in block.splitlines()]
    return [" ".join(code.split()) for code in spans + lines]


def python_in(page: Path) -> Iterator[ast.AST]:
    """Also of the blocks that are not run."""
    for block in re.findall(r"(?s)```python\n(.*?)```", read(page)):
        yield from ast.walk(ast.parse(block))


def first_cells(page: Path, heading: str) -> list[str]:
    """The names in the first column of each table that has this heading."""
    tables = re.findall(rf"(?m)^\| {heading} \|.*\n((?:\|.*\n)+)", read(page))
    cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    return [name for cell in cells for name in re.findall(r"`([a-z]\w*)`", cell)]


def exists(dotted_name: str) -> bool:
    try:
        pkgutil.resolve_name(dotted_name)
    except (ImportError, AttributeError):
        return False
    return True


def flags_of(parser: argparse.ArgumentParser) -> set[str]:
    flags = set(parser._option_string_actions)
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            flags.update(*map(flags_of, action.choices.values()))
    return flags


@cache
def command_flags(command: str) -> set[str]:
    return flags_of(_parser(command))


@every_page
def test_python_names_exist(page):
    names = set(re.findall(r"(?<![\w/.-])speechgauge(?:\.[A-Za-z_]\w*)+", read(page)))
    for node in python_in(page):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("speechgauge"):
            names.update(f"{node.module}.{alias.name}" for alias in node.names)
    names.discard("speechgauge.package.module")  # A placeholder.
    assert [name for name in sorted(names) if not exists(name)] == []


@every_page
def test_functions_take_their_keywords(page):
    """A function with ``**`` takes options, columns and the command's flags."""
    flags = {flag.lstrip("-").replace("-", "_") for flag in command_flags("score")}
    imported = {
        alias.name: f"{node.module}.{alias.name}"
        for node in python_in(page)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    for call in (node for node in python_in(page) if isinstance(node, ast.Call)):
        name = imported.get(ast.unparse(call.func), ast.unparse(call.func))
        if re.fullmatch(r"speechgauge(\.\w+)+", name):
            parameters = inspect.signature(pkgutil.resolve_name(name)).parameters
            taken = {*parameters}
            if any(own.kind is own.VAR_KEYWORD for own in parameters.values()):
                declared = re.findall(r'"(\w+)": Option\(', page.read_text(encoding="utf-8"))
                taken.update(known_options(), COLUMNS, flags, declared)
            assert {keyword.arg for keyword in call.keywords if keyword.arg} <= taken, name


@every_page
def test_commands_take_their_flags(page):
    for code in code_in(page):
        if call := re.match(r"(?:\S+=\S+ )*speechgauge ([a-z]+)([^|&;#]*)", code):
            assert call[1] in _COMMANDS, code
            assert set(re.findall(r"(?<= )--[a-z-]+", call[2])) <= command_flags(call[1]), code


@every_page
def test_flags_in_prose_belong_to_a_command(page):
    """The drop-in's command and the scripts have flags too, which their sources spell out."""
    scripts = ("src/speechgauge/compat/**/cli.py", "benchmarks/*.py", "examples/*.py")
    sources = "".join(read(file) for pattern in scripts for file in ROOT.glob(pattern))
    known = set(re.findall(r'"(--[a-z-]+)"', sources)).union(*map(command_flags, _COMMANDS))
    shown = {code.split()[0] for code in code_in(page) if re.match(r"--[a-z-]+( |$)", code)}
    assert shown - known - SIMULEVALS_FLAGS == set()


@every_page
def test_options_take_their_values(page):
    settings = [
        found for code in code_in(page) for found in re.findall(r"--set ([a-z_]+)=(\S+)", code)
    ]
    for code in code_in(page):
        found = re.fullmatch(r'(\w+)="?([\w.-]+)"?', code)
        if found and found[1] in known_options():
            settings.append(found.groups())
    assert {name for name, _ in settings} <= set(known_options())
    for name, value in settings:
        is_placeholder = value.isupper() or value == "None" or ".py:" in value
        if not is_placeholder:
            assert name in parse_options({name: value})


@pytest.mark.parametrize("card", CARDS, ids=lambda card: card.parent.name)
def test_a_module_has_its_cards_options_and_keys(card):
    scorer = scorer_class(card.parent.name)
    assert set(first_cells(card, "option")) <= set(scorer.with_defaults({}))
    shown = {key for key in first_cells(card, "key") if not key.endswith("_per_item")}
    assert shown
    # Some keys follow from the fields of a run's rows, such as an event's precision.
    keys = scorer.keys_of(["kept:laughter"])
    assert shown <= {f"{scorer.name}_signature", *(key.name for key in keys)}
