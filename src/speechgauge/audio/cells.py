"""Recognising the forms in which users give audio, and finding the files that a corpus names."""

import os
import stat
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from speechgauge.audio.clip import Clip, Clips, is_clip
from speechgauge.audio.decoding import Block, Header, Stretch, array_block
from speechgauge.audio.recordings import Recording
from speechgauge.core.corpus import AUDIO_COLUMNS, EITHER_KIND, Corpus, FileName, has_audio_suffix
from speechgauge.core.errors import BadItem
from speechgauge.core.file_names import as_on_disk, does_not_exist
from speechgauge.core.memory import Recent, process_wide
from speechgauge.core.options import Options
from speechgauge.core.scorer import Kind

CELLS_TO_JUDGE_BY = 20
_MOST_CLIPS = 100
# The cells that name one unchanged file share its headers, and its decoding for stretches.
_RECORDINGS = process_wide("recordings", lambda: Recent(50_000))
# Likewise for the stretches of a file's bytes, for as long as there are any.
_WHOLES: "weakref.WeakValueDictionary[bytes, Clip]" = weakref.WeakValueDictionary()


class TextForAudio(BadItem):
    """A sentence stands where a clip should."""


def read_clip(cell: Any, options: Options) -> Clip:
    """Nothing is decoded yet."""
    if is_clip(cell):
        return cell
    if _is_path(cell):
        return _from_path(os.fspath(cell))
    if isinstance(cell, bytes | bytearray | memoryview):
        return _from_recording(Recording(bytes(cell)))
    if hasattr(cell, "get_all_samples"):
        return _from_torchcodec(cell)
    if isinstance(cell, Mapping):
        return _from_mapping(cell, options)
    if isinstance(cell, tuple | list) and cell and all(map(_is_path, cell)):
        raise BadItem("is a list of paths, not one clip")
    if isinstance(cell, tuple | list) and any(isinstance(own, Mapping) for own in cell[:1]):
        raise BadItem("is a list of clips, as a dialogue's prompts are, and not one clip")
    if isinstance(cell, tuple | list) and len(cell) == 2:
        first, second = cell
        if _is_array(first) != _is_array(second):
            array, rate = (first, second) if _is_array(first) else (second, first)
            return _from_array(array, rate)
    if _is_array(cell):
        return _from_array(cell, options.get("sampling_rate"))
    raise BadItem(f"is of type {type(cell).__name__}, not audio")


def lists_clips(cell: Any) -> bool:
    """Of a cell of audio: whether it lists several, unlike a list of samples or (rate, array)."""
    if not isinstance(cell, list | tuple):
        return False
    return not any(hasattr(own, "__float__") and not getattr(own, "ndim", 0) for own in cell[:2])


def resembles_audio(cell: Any) -> bool:
    if isinstance(cell, str):
        return isinstance(cell, FileName) or has_audio_suffix(cell)
    if isinstance(cell, list | tuple):
        return any(entry is not None and not isinstance(entry, str) for entry in cell)
    if isinstance(cell, np.ndarray):
        return cell.dtype.kind in "fiu"
    return cell is not None and not isinstance(cell, BadItem)


def resembles_clip(cell: Any) -> bool:
    """Stricter than ``resembles_audio``, for a column that could hold anything."""
    if isinstance(cell, Mapping):
        forms = ({"array", "sampling_rate"}, {"bytes", "path"}, {"path", "start", "end"})
        return any(keys <= cell.keys() for keys in forms)
    if isinstance(cell, str | os.PathLike):
        is_named = isinstance(cell, FileName | os.PathLike)
        return is_named and has_audio_suffix(os.fspath(cell))
    if isinstance(cell, tuple) and len(cell) == 2:
        return _is_array(cell[0]) != _is_array(cell[1]) and any(isinstance(c, int) for c in cell)
    return is_clip(cell) or hasattr(cell, "get_all_samples")


def with_files_found(corpus: Corpus) -> Corpus:
    """The corpus with each cell that names a file marked. Only this asks the disk which those are.

    It is for a user's own data. An app's visitor may not learn what the server holds.
    """
    return corpus.with_columns(
        {name: _found(name, cells) for name, cells in corpus.columns.items()}
    )


def _found(column: str, cells: Sequence[Any]) -> Sequence[Any]:
    if column == "keywords":
        return cells
    # Asking for every sentence would take longer than to score it.
    of_files = column in EITHER_KIND and any(map(_is_file, cells[:CELLS_TO_JUDGE_BY]))

    def found(cell: Any) -> Any:
        # As Parquet and pandas hold a list of paths.
        if column in AUDIO_COLUMNS and isinstance(cell, np.ndarray) and cell.dtype.kind in "OU":
            cell = cell.tolist()
        if isinstance(cell, str):
            if column in AUDIO_COLUMNS:
                return FileName(cell)
            is_file = (of_files or has_audio_suffix(cell)) and _is_file(cell)
            return FileName(cell) if is_file else cell
        if (
            isinstance(cell, list | tuple)
            and cell
            and (isinstance(cell[0], str) or (column in AUDIO_COLUMNS and lists_clips(cell)))
        ):
            return [found(entry) for entry in cell]
        if isinstance(cell, Mapping) and isinstance(cell.get("path"), str):
            return {**cell, "path": FileName(cell["path"])}
        if isinstance(cell, Mapping) and "clip" in cell:
            return {**cell, "clip": found(cell["clip"])}
        return cell

    return [found(cell) for cell in cells]


def _is_file(cell: Any) -> bool:
    """Also true where that may not be known, so that opening it gives the cause."""
    if not isinstance(cell, str):
        return False
    try:
        return stat.S_ISREG(os.stat(as_on_disk(os.path.expanduser(cell))).st_mode)  # noqa: PTH111, PTH116
    except (OSError, ValueError) as error:
        return isinstance(error, PermissionError)


def _read_cell(cell: Any, options: Options) -> Clip:
    """In a corpus, a string that is not marked as a file's name is never opened."""
    name = cell.get("path", cell.get("clip")) if isinstance(cell, Mapping) else cell
    name = name.get("path") if isinstance(name, Mapping) else name
    if isinstance(name, str) and not isinstance(name, FileName):
        raise _not_a_file(name)
    return read_clip(cell, options)


def _read_several(cell: Any, options: Options) -> Clips:
    """None stands in the place of one that is not needed."""
    entries = cell if lists_clips(cell) else [cell]
    if len(entries) > _MOST_CLIPS:
        raise BadItem(f"lists {len(entries):,} clips, over the limit of {_MOST_CLIPS}")
    for problem in (entry for entry in entries if isinstance(entry, BadItem)):
        raise problem
    return Clips(None if entry is None else _read_cell(entry, options) for entry in entries)


def _not_a_file(name: str) -> BadItem:
    if not name:
        return BadItem("is an empty string, not the path of an audio file")
    if has_audio_suffix(name) or os.sep in name:
        return BadItem(f"{name[:500]} does not exist")
    return TextForAudio(f"{name[:80]!r} is not a file (beside text, give audio in a named column)")


def _from_path(name: str, stretch: Stretch | None = None) -> Clip:
    name = str(name)
    if not name:
        raise _not_a_file(name)
    path = Path(as_on_disk(os.path.expanduser(name))).absolute()  # noqa: PTH111
    try:
        status = path.stat()
    except PermissionError as error:
        raise BadItem(f"{name} cannot be read: {error.strerror}") from None
    except (OSError, ValueError):
        if has_audio_suffix(name) or os.sep in name:
            raise BadItem(does_not_exist(name)) from None
        raise _not_a_file(name) from None
    if not path.is_file():
        what = "a folder, not an audio file" if path.is_dir() else "not an audio file"
        raise BadItem(f"{name} is {what}")
    # A file can be written twice within one tick of its clock, so a new one's times prove nothing.
    tick = 0.02 if status.st_ctime_ns % 10**9 else 2
    settled = time.time() - status.st_ctime > tick
    identity = (str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    recording = Recording(path)
    if settled or stretch:
        recording = _RECORDINGS.put(identity, recording)
    return _from_recording(recording, name, (identity, stretch) if settled else None, stretch)


def _from_recording(
    recording: Recording, name: str = "", identity: Any = None, stretch: Stretch | None = None
) -> Clip:
    decode, header = partial(recording.blocks, stretch), partial(recording.header, stretch)
    return Clip(decode, name, identity, stretch, header=header, recording=recording)


def stretch_of(cell: Any, start: float, end: float | None, channel: int | None = None) -> Any:
    """The cell for part of the audio in ``cell``."""
    times = {"start": start, "end": end, **({} if channel is None else {"channel": channel})}
    return {"path" if _is_path(cell) else "clip": cell, **times}


def stretch_in(cell: Mapping[str, Any]) -> Stretch | None:
    if all(cell.get(name) is None for name in Stretch._fields):
        return None
    try:
        end, channel = cell.get("end"), cell.get("channel")
        start, end = float(cell.get("start") or 0), None if end is None else float(end)
        return Stretch(start, end, None if channel is None else int(channel))
    except (TypeError, ValueError, OverflowError):
        raise BadItem("has a start, an end or a channel that is no number") from None


def cut_from(whole: Clip, stretch: Stretch) -> Clip:
    """For audio that is no file to seek in. Stretches of one clip share its samples."""

    def decode() -> Iterator[Block]:
        if stretch.channel is None:
            return stretch.cut(whole.samples(), whole.facts().rate)
        blocks, rates = zip(*whole.blocks(), strict=True)
        return stretch.cut(np.concatenate(blocks), rates[0])

    def header() -> Header:
        return stretch.of_header(whole.header())

    return Clip(decode, whole.name, stretch=stretch, header=header, recording=whole.recording)


def _from_mapping(cell: Mapping[str, Any], options: Options) -> Clip:
    is_file = _is_path(cell.get("path")) and cell.get("array") is None and not cell.get("bytes")
    times = {name for name in ("start", "end", "offset", "duration") if cell.get(name) is not None}
    if is_file and "end" not in times and (cell.get("offset") or times >= {"start", "duration"}):
        raise BadItem('has an offset or a duration: give a stretch as "start" and "end"')
    if stretch := stretch_in(cell):
        whole = {key: value for key, value in cell.items() if key not in Stretch._fields}
        if is_file:
            return _from_path(os.fspath(cell["path"]), stretch)
        source = whole.get("clip", whole)
        clip = read_clip(source, options)
        content = source.get("bytes") if isinstance(source, Mapping) else source
        if isinstance(content, bytes) and isinstance(clip.recording, Recording):
            clip = _WHOLES.setdefault(content, clip)
        return cut_from(clip, stretch)
    if cell.get("array") is not None:
        return _from_array(cell["array"], cell.get("sampling_rate", options.get("sampling_rate")))
    if isinstance(cell.get("bytes"), bytes | bytearray):
        return _from_recording(Recording(bytes(cell["bytes"])), str(cell.get("path") or ""))
    if _is_path(cell.get("path")):
        return _from_path(os.fspath(cell["path"]))
    raise BadItem('is a dict with none of "array", "bytes" and "path"')


def _from_array(array: Any, rate: Any) -> Clip:
    if rate is None:
        raise BadItem("is an array with no rate: give (rate, array), or set sampling_rate")
    return Clip(partial(array_block, array, rate), header=partial(_array_header, array, rate))


def _array_header(array: Any, rate: Any) -> Header:
    samples, rate = array_block(array, rate)
    return Header(rate, len(samples), samples.size // len(samples))


def _is_path(cell: Any) -> bool:
    return isinstance(cell, str | os.PathLike)


def _is_array(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0


def _from_torchcodec(decoder: Any) -> Clip:
    """A decoder has a place in its stream, so the cells that hold it are one recording."""
    names = ("sample_rate", "duration_seconds_from_header", "num_channels")
    stated: list[Any] = [getattr(getattr(decoder, "metadata", None), name, None) for name in names]
    rate, seconds, channels = stated
    header = partial(Header, rate, round(rate * seconds), channels) if all(stated) else None
    return Clip(partial(_decode_torchcodec, decoder), header=header, recording=id(decoder))


def _decode_torchcodec(decoder: Any) -> Block:
    try:
        decoded = decoder.get_all_samples()
    except RuntimeError as error:
        raise BadItem(f"cannot be decoded: {error}") from None
    return array_block(decoded.data, decoded.sample_rate)


AUDIO = Kind("audio", _read_cell, resembles_audio, options=("sampling_rate",))
CLIPS = Kind("clips", _read_several, resembles_audio, options=("sampling_rate",))
