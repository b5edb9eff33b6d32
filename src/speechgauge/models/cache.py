"""The cache: model outputs, each model's pinned revision, and folders that are made once.

An entry is written under another name and renamed, and is checked when it is read: a file by its
checksum, a folder by its files' sizes. So a kill, a second process or a network file system can
cause a miss, but never a wrong output.
"""

import base64
import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from speechgauge.audio.clip import Clip
from speechgauge.core.errors import BadItem, warn
from speechgauge.core.files import cache_root, temporary_sibling, write_atomically
from speechgauge.core.memory import Recent, process_wide

# What JSON can hold, and float32 arrays.
Output = Mapping[str, Any]
T = TypeVar("T")
R = TypeVar("R", bound=Output | BadItem)

_RECENT = process_wide("outputs", lambda: Recent(64 << 20))
_UNWRITABLE: set[Path] = process_wide("unwritable", set)
_CHECKSUM_BYTES = 64
# In a folder that ``building`` made: the size of each of its files.
_SIZES_FILE = ".speechgauge-sizes"


def outputs_for(
    clips: Sequence[Clip],
    recipe: str,
    run: Callable[[Sequence[Clip]], Sequence[Output | BadItem]],
    *,
    disk: bool,
) -> list[Output | BadItem]:
    """Each clip's output. ``recipe`` names the model and all else that shapes an output."""
    keys = [f"{recipe}:{clip.facts().digest}" for clip in clips]
    return through_cache(clips, keys, run, disk=disk)


def through_cache(
    inputs: Sequence[T], keys: Sequence[str], run: Callable[[list[T]], Sequence[R]], *, disk: bool
) -> list[Output | R]:
    """``run`` gets the distinct inputs that are not cached, if there are any."""
    distinct = dict(zip(keys, inputs, strict=True))
    found: dict[str, Output | R] = {
        key: output for key in distinct if (output := read_output(key, disk=disk)) is not None
    }
    if missing := [key for key in distinct if key not in found]:
        for key, fresh in zip(missing, run([distinct[key] for key in missing]), strict=True):
            found[key] = fresh
            if not isinstance(fresh, BadItem):
                write_output(key, fresh, disk=disk)
    return [found[key] for key in keys]


def read_output(key: str, *, disk: bool, shelf: str = "outputs") -> Output | None:
    path = _path(key, shelf)
    body = _RECENT.get((path, disk))
    if body is None and disk:
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        body = stored[_CHECKSUM_BYTES:]
        if stored[:_CHECKSUM_BYTES] != _checksum(key, body):
            return None
    return None if body is None else json.loads(body, object_hook=_decode_array)


def write_output(key: str, output: Output, *, disk: bool, shelf: str = "outputs") -> None:
    path = _path(key, shelf)
    body = json.dumps(output, default=_encode_array).encode()
    if disk:
        try:
            write_atomically(path, _checksum(key, body) + body, durable=shelf != "outputs")
            return
        except OSError as error:
            if cache_root() not in _UNWRITABLE:
                _UNWRITABLE.add(cache_root())
                warn(f"The cache cannot be written ({error}). SPEECHGAUGE_CACHE moves it.")
    _RECENT.put((path, disk), body, len(body))


def forget_outputs() -> None:
    """Empty the cache in memory. The one on disk stays."""
    _RECENT.clear()


def read_pin(key: str) -> Output | None:
    return read_output(key, disk=True, shelf="pins")


def write_pin(key: str, pin: Output) -> None:
    write_output(key, pin, disk=True, shelf="pins")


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


def _path(key: str, shelf: str) -> Path:
    name = hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()
    return cache_root() / shelf / name[:2] / name[2:]


def _checksum(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogateescape") + body).hexdigest().encode()


def _encode_array(array: Any) -> dict[str, Any]:
    data = np.asarray(array, dtype="<f4")
    return {"float32": base64.b64encode(data.tobytes()).decode(), "shape": data.shape}


def _decode_array(stored: dict[str, Any]) -> Any:
    if "float32" not in stored:
        return stored
    return np.frombuffer(base64.b64decode(stored["float32"]), dtype="<f4").reshape(stored["shape"])
