"""The library as one file for a Space: which files go in, and what they need from PyPI."""

import ast
import functools
import hashlib
import importlib.metadata
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TypeGuard

from speechgauge.core.errors import SpeechgaugeError
from speechgauge.core.version import __version__

PACKAGE = Path(__file__).parents[1]

# Where a package is not imported by the name that pip knows.
_IMPORT_NAMES = {
    "markdown-it-py": "markdown_it",
    "mecab-python3": "MeCab",
    "openai-whisper": "whisper",
    "pillow": "PIL",
    "protobuf": "google.protobuf",
    "pyannote.metrics": "pyannote",
    "pyyaml": "yaml",
    "scikit-learn": "sklearn",
    "unbabel-comet": "comet",
}
_NAME = re.compile(r"([\w.-]+)(\[[^]]*\])?")
_OWN_NAME = re.compile(r"\bspeechgauge(?=\.)")


@dataclass(frozen=True)
class Source:
    """A Python file, and what it imports.

    ``library`` holds the dotted names of the library's files, and ``imported`` the top-level
    names of other packages, less those under ``needs``. Of them, ``at_once`` are imported with
    the file. ``optional`` are the distributions that it names to ``needs``. ``naming_lines`` are
    the lines whose imports spell out the library's name. ``templates`` are the folders that it
    gives to Jinja's PackageLoader.
    """

    text: str
    library: frozenset[str]
    imported: frozenset[str]
    at_once: frozenset[str]
    optional: frozenset[str]
    naming_lines: frozenset[int]
    templates: frozenset[str]

    def importing(self, package: str) -> str:
        """The text, importing the library as ``package``. Every line keeps its number."""
        return "\n".join(
            _OWN_NAME.sub(package, line) if number in self.naming_lines else line
            for number, line in enumerate(self.text.split("\n"), 1)
        )


def bundle(sources: Mapping[str, Source]) -> tuple[str, str]:
    """The name that the copy is imported by, and the text of the file that holds it."""
    paths = {_path(module): source for module, source in sorted(sources.items())}
    templates = {
        f"{folder}/{file.name}": file.read_text(encoding="utf-8")
        for source in paths.values()
        for folder in sorted(source.templates)
        for file in sorted((PACKAGE / folder).glob("[!.]*.*"))
    }
    texts = {**{path: source.text for path, source in paths.items()}, **templates}
    content = "".join(f"{path}\0{text}\0" for path, text in texts.items())
    digest = hashlib.sha256(content.encode()).hexdigest()
    package = re.sub(r"\W", "_", f"speechgauge_{__version__}_{digest[:10]}")
    folders = sorted({folder for path in paths for folder in PurePosixPath(path).parents})
    entries = [f'"{folder / "__init__.py"}": "",\n' for folder in folders]
    texts.update({path: source.importing(package) for path, source in paths.items()})
    for path, text in texts.items():
        escaped = text.replace("\\", "\\\\").replace("'''", r"\'\'\'")
        entries.append(f"\n\"{path}\": '''\\\n{escaped}''',\n")
    unpacking = (PACKAGE / "hub" / "unpacking.py").read_text(encoding="utf-8")
    return package, f'{unpacking}\n\nPACKAGE = "{package}"\nFILES = {{\n{"".join(entries)}}}\n'


def reachable(modules: Iterable[str]) -> dict[str, Source]:
    """These files of the library, and all that they can come to import, by their dotted names."""
    found: dict[str, Source] = {}
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) not in found:
            text = (PACKAGE / _path(module)).read_text(encoding="utf-8")
            found[module] = read_source(text, module)
            waiting += found[module].library
    return found


@functools.cache
def read_source(text: str, origin: str) -> Source:
    """``origin`` names the file in errors."""
    tree = ast.parse(text)
    statements = _imports(ast.walk(tree))
    own = [node for node in statements if "speechgauge" in _packages(node) or _is_relative(node)]
    # The registry imports metrics by their names.
    by_name = [node.args[0] for node in ast.walk(tree) if _is_call(node, "import_module")]
    loaders = [node.args for node in ast.walk(tree) if _is_call(node, "PackageLoader")]
    by_name += [arguments[0] for arguments in loaders]
    templates = (".".join(map(ast.literal_eval, arguments)) for arguments in loaders)
    guarded = {node for block in _needs_blocks(tree) for node in ast.walk(block)}
    return Source(
        text,
        frozenset(module for node in own for module in _files_imported(node, origin)),
        _third_party(node for node in statements if node not in guarded),
        _third_party(_imports(tree.body)),
        frozenset(_named_to_needs(tree)),
        frozenset([node.lineno for node in own] + [node.lineno for node in by_name]),
        frozenset(_path(folder).removesuffix(".py") for folder in templates),
    )


def _files_imported(node: ast.Import | ast.ImportFrom, origin: str) -> list[str]:
    if isinstance(node, ast.ImportFrom) and not node.level:
        for modules in ([f"{node.module}"], [f"{node.module}.{n.name}" for n in node.names]):
            if all(map(_is_file, modules)) and node.module != "speechgauge":
                return modules
    raise SpeechgaugeError(
        f"{origin}, line {node.lineno}: `{ast.unparse(node)}` cannot be copied into a Space. "
        "Write it as `from speechgauge.package.module import name`."
    )


def _path(module: str) -> str:
    return module.removeprefix("speechgauge.").replace(".", "/") + ".py"


def _is_file(module: str) -> bool:
    return (PACKAGE / _path(module)).is_file()


def _imports(nodes: Iterable[ast.AST]) -> list[ast.Import | ast.ImportFrom]:
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def _is_relative(node: ast.AST) -> bool:
    return isinstance(node, ast.ImportFrom) and node.level > 0


def _packages(node: ast.Import | ast.ImportFrom) -> set[str]:
    names = [node.module] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
    return {name.partition(".")[0] for name in names if name}


def _third_party(nodes: Iterable[ast.Import | ast.ImportFrom]) -> frozenset[str]:
    packages = {package for node in nodes for package in _packages(node)}
    return frozenset(packages - sys.stdlib_module_names - {"speechgauge"})


def _is_call(node: ast.AST, function: str) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == function


def _needs_blocks(tree: ast.AST) -> Iterator[ast.With]:
    for node in ast.walk(tree):
        if isinstance(node, ast.With) and any(
            _is_call(item.context_expr, "needs") for item in node.items
        ):
            yield node


def _named_to_needs(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if _is_call(node, "needs"):
            yield from (str(name.value) for name in node.args[1:] if isinstance(name, ast.Constant))


def distribution(line: str) -> str:
    """The normalised name in a line of a requirements file."""
    return re.split(r"[^\w.-]", line, maxsplit=1)[0].lower().replace("_", "-")


def import_name(line: str) -> str:
    name = distribution(line)
    return _IMPORT_NAMES.get(name, name.replace("-", "_"))


def listed(text: str) -> list[str]:
    return [line for raw in text.splitlines() if (line := raw.partition("#")[0].strip())]


def requirements_of(declared: Iterable[str], packages: Iterable[str]) -> list[str]:
    """The ``declared`` lines, and one for each of the ``packages``, given by their import names."""
    lines = {distribution(line): line for line in declared}
    pip_names = {imported: name for name, imported in _IMPORT_NAMES.items()}
    for package in packages:
        name = distribution(pip_names.get(package, package))
        lines.setdefault(name, name)
    # A Space installs the release that its card names, and the module does without.
    lines.pop("gradio", None)
    bounds = _version_bounds()
    return [
        line + bounds.get(name, "") if _NAME.fullmatch(line) else line
        for name, line in sorted(lines.items())
    ]


def checked_at_load(lines: Iterable[str], sources: Iterable[Source]) -> dict[str, str]:
    """Back ends are left out: a user needs only one, and each asks for itself when it is used."""
    optional = {distribution(name) for source in sources for name in source.optional}
    return {import_name(line): line for line in lines if distribution(line) not in optional}


def _version_bounds() -> dict[str, str]:
    """Those of this project's own dependencies, so that they are written in one place."""
    try:
        lines = importlib.metadata.requires("speechgauge") or []
    except importlib.metadata.PackageNotFoundError:
        return {}
    bounds: dict[str, str] = {}
    # That extra holds packages back for unbabel-comet, which no Space installs.
    for line in (line for line in lines if not re.search(r"extra == .comet\b", line)):
        if bound := _NAME.sub("", line.partition(";")[0], count=1).strip():
            bounds.setdefault(distribution(line), bound)
    return bounds
