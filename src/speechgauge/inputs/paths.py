"""Paths inside users' files, and the files inside users' folders."""

# os.path is several times as fast as pathlib, which counts over a million rows, and its tests
# answer False where pathlib's raise, as for a sentence too long to be a file's name.
# ruff: noqa: PTH110, PTH111, PTH113, PTH118

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import AUDIO_SUFFIXES
from speechgauge.core.errors import BadItem, InputError, warn
from speechgauge.core.file_names import as_on_disk
from speechgauge.core.wording import natural_key
from speechgauge.inputs.upload import current_upload

_CELLS_TO_JUDGE_BY = 50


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


def list_folder(folder: Path, suffixes: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The folder's own files, or those of its subfolders if it has none; and those left unread."""
    found = walk(folder, suffixes)
    own = [name for name in found if "/" not in name]
    below = dict.fromkeys(name.partition("/")[0] for name in found if "/" in name)
    return (own, list(below)) if own else (found, [])


def holds_audio_paths(cells: Sequence[Any], *bases: Path) -> bool:
    """Whether ``predictions`` or ``references`` name audio files, rather than being text.

    A sentence can end in .mp3, so some of the files must be there.
    """
    sample = [cell for cell in cells[:_CELLS_TO_JUDGE_BY] if isinstance(cell, dict | str) and cell]
    paths = [cell for cell in sample if isinstance(cell, dict) or is_audio_name(cell)]
    are_there = (isinstance(c, dict) or exists(c, base) for c in paths for base in bases)
    return 2 * len(paths) >= len(sample) and any(are_there)


def any_found(cells: Sequence[Any], base: Path) -> bool:
    return any(exists(name, base) for name in _names(cells))


def _names(cells: Sequence[Any]) -> list[str]:
    """In the first cells, of which one may list several."""
    firsts = (cell[:2] if isinstance(cell, list) else [cell] for cell in cells[:_CELLS_TO_JUDGE_BY])
    return [name for own in firsts for name in own if isinstance(name, str)]


def find_base(cells: Sequence[Any], listing: Path) -> Path:
    """The folder that a list's paths start from: its own, if they are found there.

    Kaldi's lists, and those made by ls or find, start from the working folder. A test set's often
    start from the root of its repository, and then lead back into the list's own folder.
    """
    folder = listing.parent
    if current_upload() or any_found(cells, folder):
        return folder
    if any_found(cells, Path()):
        warn(f"The paths in {listing} were read as relative to the working folder.")
        return Path()
    first = next(iter(_names(cells)), "").partition("/")[0]
    for above in (folder.absolute(), *folder.absolute().parents):
        if above.name == first and any_found(cells, above.parent):
            warn(f"The paths in {listing} were read as relative to {above.parent}.")
            return above.parent
    return folder


def exists(name: str, base: Path) -> bool:
    if upload := current_upload():
        return upload.has(_unquoted(name), base)
    return os.path.isfile(_join(str(base), name))


def resolve_paths(cells: Sequence[Any], base: Path) -> list[Any]:
    """The cells, with each path taken as relative to ``base``."""
    folder = str(base.absolute())
    return [_resolve(cell, folder) for cell in cells]


def _resolve(cell: Any, folder: str) -> Any:
    if isinstance(cell, list) and any(isinstance(entry, str | dict) for entry in cell[:2]):
        return [_resolve(entry, folder) for entry in cell]
    if isinstance(cell, str):
        return _join(folder, cell) if cell.strip() else BadItem("is empty, and names no file")
    if isinstance(cell, dict) and isinstance(cell.get("path"), str) and _is_only_a_path(cell):
        path = _resolve(cell["path"], folder)
        has_times = cell.keys() & {"start", "end", "offset"}
        return {**cell, "path": path} if has_times and isinstance(path, str) else path
    return cell


def _is_only_a_path(cell: dict[str, Any]) -> bool:
    return not isinstance(cell.get("bytes"), bytes) and cell.get("array") is None


def _unquoted(name: str) -> str:
    """Windows' "Copy as path" puts quote marks around it."""
    name = name.strip()
    return name[1:-1] if name[:1] == '"' == name[-1:] else name


def _join(folder: str, name: str) -> str:
    name = _unquoted(name)
    if upload := current_upload():
        return upload.find(name, Path(folder))
    if "\\" in name and not os.path.exists(os.path.join(folder, name)):
        name = name.replace("\\", "/")
    return as_on_disk(os.path.join(folder, _expanded(name)))


def _expanded(name: str) -> str:
    return os.path.expanduser(name) if name[:1] == "~" and name.isprintable() else name


def require_inside(path: str | Path, folder: Path) -> None:
    try:
        inside = Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
    except ValueError:
        inside = False
    if not inside:
        raise InputError(f"{str(path)[:200]!r} is outside the folder that may be read.")
