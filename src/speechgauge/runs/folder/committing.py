"""Changing several files of a run as one, so that a kill or a full disk leaves the old or the new.

Each new file waits beside the one that it replaces. An empty file, the mark, then makes them all
count at once, and stays until each is in its place. A reader that finds the mark reads the files
that wait, and the next writer moves them.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from speechgauge.core.files import write_bytes
from speechgauge.runs.folder.layout import ITEMS, OUR_PREFIX, ROWS

_MARK = f"{OUR_PREFIX}commit"
# Before a file's name: its next content, and an empty file that says that it is to go.
_NEW, _GONE = f"{OUR_PREFIX}new.", f"{OUR_PREFIX}gone."


def commit(folder: Path, files: Mapping[str, Iterable[bytes]], removed: Iterable[str]) -> None:
    """Files go by their paths from the folder, which is locked."""
    _discard(folder)
    try:
        for name, content in files.items():
            write_bytes(_beside(folder / name, _NEW), content)
        for name in removed:
            _beside(folder / name, _GONE).touch()
    except BaseException:
        with suppress(OSError):
            _discard(folder)
        raise
    (folder / _MARK).touch()
    settle(folder)


def settle(folder: Path) -> None:
    """Complete the change that was committed, if there is one. The folder is locked."""
    if not (folder / _MARK).exists():
        return
    for waiting, path in _waiting(folder, _NEW):
        waiting.replace(path)
    for waiting, path in _waiting(folder, _GONE):
        path.unlink(missing_ok=True)
        waiting.unlink()
    (folder / _MARK).unlink()


def current(folder: Path, name: str) -> Path:
    """Where a file of the run is to be read."""
    waiting = _beside(folder / name, _NEW)
    return waiting if (folder / _MARK).exists() and waiting.exists() else folder / name


def is_removed(folder: Path, name: str) -> bool:
    """Whether a committed change has yet to remove the file."""
    return (folder / _MARK).exists() and _beside(folder / name, _GONE).exists()


def _discard(folder: Path) -> None:
    for waiting, _ in [*_waiting(folder, _NEW), *_waiting(folder, _GONE)]:
        waiting.unlink()


def _beside(path: Path, prefix: str) -> Path:
    return path.with_name(prefix + path.name)


def _waiting(folder: Path, prefix: str) -> list[tuple[Path, Path]]:
    """Each file with that prefix, and the file that it is about."""
    return [
        (waiting, waiting.with_name(waiting.name.removeprefix(prefix)))
        for place in (folder / ITEMS, folder / ROWS, folder)
        for waiting in sorted(place.glob(f"{prefix}*"))
    ]
