"""The library's import graph, and copies of its files that work side by side in one folder.

evaluate fetches no packages, so ``speechgauge/core/errors.py`` is copied as ``core_errors.py``.
"""

import ast
import functools
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeGuard

from speechgauge.core.errors import SpeechgaugeError

PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Source:
    """A Python file, with its imports of the library made relative.

    ``library`` holds the dotted names of the library files that it imports, and ``imported``
    the top-level names of other packages, less those under ``needs``. Of them, ``at_once`` are
    imported with the file. ``optional`` are the distributions that it names to ``needs``.
    """

    text: str
    library: frozenset[str]
    imported: frozenset[str]
    at_once: frozenset[str]
    optional: frozenset[str]


def flat_name(module: str) -> str:
    return module.removeprefix("speechgauge.").replace(".", "_")


def reachable(*roots: Source) -> dict[str, Source]:
    """Every library file that ``roots`` can come to import, by its flat name, in order."""
    found: dict[str, Source] = {}
    waiting = [module for root in roots for module in root.library]
    while waiting:
        if (module := waiting.pop()) not in found:
            found[module] = flatten(_path(module).read_text(encoding="utf-8"), module)
            waiting += found[module].library
    flat = {flat_name(module): source for module, source in found.items()}
    if len(flat) < len(found):
        raise SpeechgaugeError("Two library files would be copied under one name.")
    return dict(sorted(flat.items()))


@functools.cache
def flatten(text: str, origin: str) -> Source:
    """Only import statements change. ``origin`` names the file in errors."""
    tree = ast.parse(text)
    # The parser counts columns in bytes.
    lines = text.encode().splitlines(keepends=True)
    library: set[str] = set()
    statements = sorted(_imports(ast.walk(tree)), key=lambda at: (at.lineno, at.col_offset))
    for node in reversed(statements):
        if isinstance(node, ast.ImportFrom) and _is_file(node.module or "") and not node.level:
            assert node.module is not None
            library.add(node.module)
            relative = f".{flat_name(node.module)}".encode()
            line, start = lines[node.lineno - 1], node.col_offset
            rest = line[start:].replace(node.module.encode(), relative, 1)
            lines[node.lineno - 1] = line[:start] + rest
        elif "speechgauge" in _packages(node) or (isinstance(node, ast.ImportFrom) and node.level):
            modules = _modules_of_package(node, origin)
            library.update(modules.values())
            names = ", ".join(f"{flat_name(module)} as {name}" for name, module in modules.items())
            assert node.end_lineno is not None
            before = lines[node.lineno - 1][: node.col_offset]
            after = lines[node.end_lineno - 1][node.end_col_offset :]
            statement = f"from . import {names}".encode()
            lines[node.lineno - 1 : node.end_lineno] = [before + statement + after]
    guarded = {node for block in _needs_blocks(tree) for node in ast.walk(block)}
    return Source(
        b"".join(lines).decode(),
        frozenset(library),
        _third_party(node for node in statements if node not in guarded),
        _third_party(_imports(tree.body)),
        frozenset(_named_to_needs(tree)),
    )


def _modules_of_package(node: ast.Import | ast.ImportFrom, origin: str) -> dict[str, str]:
    """For ``from speechgauge.package import module``, the dotted name behind each local one."""
    if isinstance(node, ast.ImportFrom) and not node.level:
        modules = {name.asname or name.name: f"{node.module}.{name.name}" for name in node.names}
        if all(map(_is_file, modules.values())):
            return modules
    raise SpeechgaugeError(
        f"{origin}, line {node.lineno}: `{ast.unparse(node)}` cannot be copied into a Space. "
        "Write it as `from speechgauge.package.module import name`."
    )


def _path(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


def _is_file(module: str) -> bool:
    return module.startswith("speechgauge.") and _path(module).is_file()


def _imports(nodes: Iterable[ast.AST]) -> list[ast.Import | ast.ImportFrom]:
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def _packages(node: ast.Import | ast.ImportFrom) -> set[str]:
    names = [node.module] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
    return {name.partition(".")[0] for name in names if name}


def _third_party(nodes: Iterable[ast.Import | ast.ImportFrom]) -> frozenset[str]:
    packages = {package for node in nodes for package in _packages(node)}
    return frozenset(packages - sys.stdlib_module_names - {"speechgauge"})


def _is_needs(node: ast.AST) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "needs"


def _needs_blocks(tree: ast.AST) -> Iterator[ast.With]:
    for node in ast.walk(tree):
        if isinstance(node, ast.With) and any(_is_needs(at.context_expr) for at in node.items):
            yield node


def _named_to_needs(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if _is_needs(node):
            yield from (str(name.value) for name in node.args[1:] if isinstance(name, ast.Constant))
