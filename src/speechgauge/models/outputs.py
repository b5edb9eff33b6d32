"""The cache of model outputs: recent ones in memory, and one file each on disk.

A file is written under another name and renamed, and starts with a checksum. So a kill, a second
process or a network file system can cause a miss, but never a wrong output.
"""

import base64
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from speechgauge.audio.clip import Clip
from speechgauge.core.errors import BadItem, warn
from speechgauge.core.files import cache_root, write_atomically
from speechgauge.core.memory import Recent, process_wide

# What JSON can hold, and float32 arrays.
Output = Mapping[str, Any]
T = TypeVar("T")
R = TypeVar("R", bound=Output | BadItem)

_RECENT = process_wide("outputs", lambda: Recent(64 << 20))
_UNWRITABLE: set[Path] = process_wide("unwritable", set)
_CHECKSUM_BYTES = 64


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


def read_output(key: str, *, disk: bool) -> Output | None:
    path = _path(key)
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


def write_output(key: str, output: Output, *, disk: bool) -> None:
    path = _path(key)
    body = json.dumps(output, default=_encode_array).encode()
    if disk:
        try:
            write_atomically(path, _checksum(key, body) + body, durable=False)
            return
        except OSError as error:
            if cache_root() not in _UNWRITABLE:
                _UNWRITABLE.add(cache_root())
                warn(f"The cache cannot be written ({error}). SPEECHGAUGE_CACHE moves it.")
    _RECENT.put((path, disk), body, len(body))


def forget_outputs() -> None:
    """Empty the cache in memory. The one on disk stays."""
    _RECENT.clear()


def _path(key: str) -> Path:
    name = hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()
    return cache_root() / "outputs" / name[:2] / name[2:]


def _checksum(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogateescape") + body).hexdigest().encode()


def _encode_array(array: Any) -> dict[str, Any]:
    data = np.asarray(array, dtype="<f4")
    return {"float32": base64.b64encode(data.tobytes()).decode(), "shape": data.shape}


def _decode_array(stored: dict[str, Any]) -> Any:
    if "float32" not in stored:
        return stored
    return np.frombuffer(base64.b64decode(stored["float32"]), dtype="<f4").reshape(stored["shape"])
