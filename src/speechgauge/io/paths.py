"""Paths inside users' files, and the files inside users' folders."""

# os.path is several times as fast as pathlib, which counts over a million rows, and its tests
# answer False where pathlib's raise, as for a sentence too long to be a file's name.
# ruff: noqa: PTH110, PTH111, PTH113, PTH118

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import AUDIO_SUFFIXES
from speechgauge.core.errors import BadItem, InputError, some, warn

_CELLS_TO_JUDGE_BY = 50


def natural_key(name: str) -> tuple[list[tuple[int, str]], str]:
    """Sorts 2.wav before 10.wav."""
    parts = re.split(r"([0-9]+)", unicodedata.normalize("NFKC", name).casefold())
    numbers = [(len(part.lstrip("0")), part.lstrip("0")) for part in parts]
    return [numbers[at] if at % 2 else (0, part) for at, part in enumerate(parts)], name


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def is_audio_name(cell: object) -> bool:
    return isinstance(cell, str) and cell.rstrip()[-5:].lower().endswith(AUDIO_SUFFIXES)


def without_audio_suffix(name: str) -> str:
    """macOS stores Hangul and kana in file names decomposed, so names are also composed."""
    bare = name.rpartition(".")[0] if is_audio_name(name) else name
    return unicodedata.normalize("NFC", bare.replace("\\", "/"))


def stem(name: str) -> str:
    return without_audio_suffix(name).rpartition("/")[2]


def walk(folder: Path, suffixes: tuple[str, ...]) -> list[str]:
    """Visible files at any depth, relative to ``folder`` and in natural order."""
    found = []
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        inside = Path(parent).relative_to(folder).as_posix()
        found += [
            name if inside == "." else f"{inside}/{name}"
            for name in files
            if name.lower().endswith(suffixes) and not is_hidden(name)
        ]
    return sorted(found, key=lambda name: natural_key(name.rpartition(".")[0]))


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename} cannot be read: {error.strerror}.")


def list_folder(folder: Path, suffixes: tuple[str, ...]) -> list[str]:
    """The folder's own files, or those of its subfolders if it has none."""
    found = walk(folder, suffixes)
    own = [name for name in found if "/" not in name]
    if own and len(own) < len(found):
        below = list(dict.fromkeys(name.partition("/")[0] for name in found if "/" in name))
        warn(f"Only the files directly in {folder} were read, not those in {some(below)}.")
    return own or found


def holds_audio_paths(cells: Sequence[Any], base: Path) -> bool:
    """Whether ``predictions`` or ``references`` name audio files, rather than being text."""
    sample = [cell for cell in cells[:_CELLS_TO_JUDGE_BY] if isinstance(cell, dict | str) and cell]
    paths = [
        cell
        for cell in sample
        if isinstance(cell, dict)
        or (is_audio_name(cell) and (" " not in cell.strip() or exists(cell, base)))
    ]
    return bool(paths) and 2 * len(paths) >= len(sample)


def exists(name: str, base: Path) -> bool:
    return os.path.isfile(_join(str(base), name))


def resolve_paths(cells: Sequence[Any], base: Path) -> list[Any]:
    """The cells, with each path taken as relative to ``base``."""
    folder = str(base.absolute())
    return [_resolve(cell, folder) for cell in cells]


def _resolve(cell: Any, folder: str) -> Any:
    if isinstance(cell, str):
        return _join(folder, cell) if cell.strip() else BadItem("is empty, and names no file")
    if isinstance(cell, dict) and isinstance(cell.get("path"), str) and _is_only_a_path(cell):
        return _resolve(cell["path"], folder)
    return cell


def _is_only_a_path(cell: dict[str, Any]) -> bool:
    return not isinstance(cell.get("bytes"), bytes) and cell.get("array") is None


def _join(folder: str, name: str) -> str:
    name = name.strip()
    if name[:1] == '"' == name[-1:]:  # As Windows' "Copy as path" gives it.
        name = name[1:-1]
    if "\\" in name and not os.path.exists(os.path.join(folder, name)):
        name = name.replace("\\", "/")
    return os.path.join(folder, _expanded(name))


def _expanded(name: str) -> str:
    return os.path.expanduser(name) if name[:1] == "~" and name.isprintable() else name


def require_inside(path: str | Path, folder: Path) -> None:
    try:
        inside = Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
    except ValueError:
        inside = False
    if not inside:
        raise InputError(f"{str(path)[:200]!r} is outside the folder that may be read.")
