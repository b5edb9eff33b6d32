"""The cache's checksums, each model's pinned revision, and folders that are made once.

A pin or a folder is written under another name and renamed, and is checked when it is read: a pin
by its checksum, a folder by its files' sizes.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from speechgauge.core.errors import warn
from speechgauge.core.files import cache_root, temporary_sibling, write_atomically
from speechgauge.core.memory import process_wide

_UNWRITABLE: set[Path] = process_wide("unwritable", set)
# Those that could not be written hold for this process.
_PINS: dict[Path, Mapping[str, Any]] = process_wide("pins", dict)
_CHECKSUM_BYTES = 64
# In a folder that ``building`` made: the size of each of its files.
_SIZES_FILE = ".speechgauge-sizes"


def entry_name(key: str) -> str:
    return hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()


def sealed(key: str, body: bytes) -> bytes:
    """With a checksum in front, which also binds it to its key."""
    checksum = hashlib.sha256(key.encode(errors="surrogateescape") + body)
    return checksum.hexdigest().encode() + body


def unsealed(key: str, entry: bytes) -> bytes | None:
    body = entry[_CHECKSUM_BYTES:]
    return body if sealed(key, body) == entry else None


def warn_unwritable(error: Exception) -> None:
    if cache_root() not in _UNWRITABLE:
        _UNWRITABLE.add(cache_root())
        warn(
            f"The cache cannot be written ({error}). SPEECHGAUGE_CACHE moves it, and "
            "`speechgauge cache clear` starts it afresh."
        )


def read_pin(key: str) -> Mapping[str, Any] | None:
    if (path := _pin_path(key)) in _PINS:
        return _PINS[path]
    try:
        body = unsealed(key, path.read_bytes())
    except OSError:
        return None
    return json.loads(body) if body else None


def write_pin(key: str, pin: Mapping[str, Any]) -> None:
    try:
        write_atomically(_pin_path(key), sealed(key, json.dumps(pin).encode()))
    except OSError as error:
        warn_unwritable(error)
        _PINS[_pin_path(key)] = pin


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """Where to make what then replaces ``folder``. Anything left beside it is removed."""
    scratch = temporary_sibling(folder)
    scratch.mkdir(parents=True)
    try:
        yield (new := scratch / "new")
        files = (file for file in new.rglob("*") if file.is_file() and file != new / _SIZES_FILE)
        sizes = {file.relative_to(new).as_posix(): file.stat().st_size for file in files}
        write_atomically(new / _SIZES_FILE, json.dumps(sizes).encode())
        try:
            if not is_whole(folder):
                with suppress(FileNotFoundError):
                    folder.rename(scratch / "old")
                new.rename(folder)
        except OSError:
            # Another process may have finished first, with the same result.
            if not is_whole(folder):
                raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def was_built(folder: Path) -> bool:
    return (folder / _SIZES_FILE).is_file()


def is_whole(folder: Path) -> bool:
    """Whether ``building`` made it, and no file has since been lost or cut."""
    try:
        return not damaged(folder, json.loads((folder / _SIZES_FILE).read_bytes()))
    except (OSError, ValueError):
        return False


def damaged(folder: Path, sizes: Mapping[str, int]) -> list[str]:
    """The files that are missing, or not of their size."""
    return [
        name
        for name, size in sizes.items()
        if not (folder / name).is_file() or (folder / name).stat().st_size != size
    ]


def _pin_path(key: str) -> Path:
    name = entry_name(key)
    return cache_root() / "pins" / name[:2] / name[2:]
