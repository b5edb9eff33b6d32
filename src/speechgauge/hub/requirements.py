"""What a built module needs from PyPI."""

import importlib.metadata
import re
from collections.abc import Iterable

from speechgauge.hub.library import Source

# Where a package is not imported by the name that pip knows.
_IMPORT_NAMES = {
    "mecab-python3": "MeCab",
    "openai-whisper": "whisper",
    "protobuf": "google.protobuf",
    "pyyaml": "yaml",
    "scikit-learn": "sklearn",
    "unbabel-comet": "comet",
}
_NAME = re.compile(r"([\w.-]+)(\[[^]]*\])?")


def distribution(line: str) -> str:
    """The normalised name in a line of a requirements file."""
    return re.split(r"[^\w.-]", line, maxsplit=1)[0].lower().replace("_", "-")


def import_name(line: str) -> str:
    name = distribution(line)
    return _IMPORT_NAMES.get(name, name.replace("-", "_"))


def listed(text: str) -> list[str]:
    return [line for raw in text.splitlines() if (line := raw.partition("#")[0].strip())]


def requirements_of(declared: Iterable[str], sources: Iterable[Source]) -> list[str]:
    """The ``declared`` lines, and whatever else ``sources`` cannot be imported without."""
    lines = {distribution(line): line for line in declared}
    pip_names = {imported: name for name, imported in _IMPORT_NAMES.items()}
    for package in {package for source in sources for package in source.at_once}:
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
    for line in lines:
        if bound := _NAME.sub("", line.partition(";")[0], count=1).strip():
            bounds.setdefault(distribution(line), bound)
    return bounds
