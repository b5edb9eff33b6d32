"""Recognising the forms in which users give audio."""

import os
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples, decode_array, decode_bytes, decode_file
from speechgauge.core.corpus import AUDIO_SUFFIXES
from speechgauge.core.errors import BadItem
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Kind


class TextForAudio(BadItem):
    """A sentence stands where a clip should."""


def read_clip(cell: Any, options: Options) -> Clip:
    """Nothing is decoded yet."""
    # Not isinstance: a module from the Hub has its own copy of the class.
    if hasattr(cell, "facts"):
        return cell
    if _is_path(cell):
        return _from_path(os.fspath(cell))
    if isinstance(cell, bytes | bytearray | memoryview):
        return Clip(partial(decode_bytes, bytes(cell)))
    if hasattr(cell, "get_all_samples"):
        return Clip(partial(_decode_torchcodec, cell))
    if isinstance(cell, Mapping):
        return _from_mapping(cell, options)
    if isinstance(cell, tuple | list) and cell and all(map(_is_path, cell)):
        raise BadItem("is a list of paths, not one clip")
    if isinstance(cell, tuple | list) and len(cell) == 2:
        first, second = cell
        if _is_array(first) != _is_array(second):
            array, rate = (first, second) if _is_array(first) else (second, first)
            return _from_array(array, rate)
    if _is_array(cell):
        return _from_array(cell, options.get("sampling_rate"))
    raise BadItem(f"is of type {type(cell).__name__}, not audio")


def resembles_audio(cell: Any) -> bool:
    if isinstance(cell, str):
        return cell.lower().endswith(AUDIO_SUFFIXES) or os.path.isfile(cell)  # noqa: PTH113
    if isinstance(cell, list | tuple):
        return any(entry is not None and not isinstance(entry, str) for entry in cell)
    if isinstance(cell, np.ndarray):
        return cell.dtype.kind in "fiu"
    return cell is not None and not isinstance(cell, BadItem)


def _from_path(name: str) -> Clip:
    if not name:
        raise BadItem("is an empty string, not the path of an audio file")
    path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        if isinstance(error, PermissionError):
            raise BadItem(f"{name} cannot be read: {error.strerror}") from None
        if resembles_audio(name) or os.sep in name:
            raise BadItem(f"{name[:500]} does not exist") from None
        raise TextForAudio(
            f"{name[:80]!r} is not a file (beside text, give audio in a named column)"
        ) from None
    if not path.is_file():
        raise BadItem(f"{name} is {'a folder, ' * path.is_dir()}not an audio file")
    # A file can be written twice within one tick of its clock, so a new one's times prove nothing.
    tick = 0.02 if status.st_ctime_ns % 10**9 else 2
    settled = time.time() - status.st_ctime > tick
    identity = (str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return Clip(partial(decode_file, path), name, identity if settled else None)


def _from_mapping(cell: Mapping[str, Any], options: Options) -> Clip:
    if cell.get("array") is not None:
        return _from_array(cell["array"], cell.get("sampling_rate", options.get("sampling_rate")))
    if isinstance(cell.get("bytes"), bytes | bytearray):
        return Clip(partial(decode_bytes, bytes(cell["bytes"])), str(cell.get("path") or ""))
    if _is_path(cell.get("path")):
        return _from_path(os.fspath(cell["path"]))
    raise BadItem('is a dict with none of "array", "bytes" and "path"')


def _from_array(array: Any, rate: Any) -> Clip:
    if rate is None:
        raise BadItem("is an array with no rate: give (rate, array), or set sampling_rate")
    return Clip(partial(decode_array, array, rate))


def _is_path(cell: Any) -> bool:
    return isinstance(cell, str | os.PathLike)


def _is_array(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0


def _decode_torchcodec(decoder: Any) -> tuple[Samples, int]:
    try:
        decoded = decoder.get_all_samples()
    except RuntimeError as error:
        raise BadItem(f"cannot be decoded: {error}") from None
    return decode_array(decoded.data, decoded.sample_rate)


AUDIO = Kind("audio", read_clip, verify=Clip.facts, resembles=resembles_audio)
