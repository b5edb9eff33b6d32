"""The columns of a table that say which part of its file each row's audio is."""

import math
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from speechgauge.audio.cells import CELLS_TO_JUDGE_BY, read_clip, stretch_of
from speechgauge.core.errors import Absent, BadItem, InputError, advice, warn
from speechgauge.inputs.formats.subtitles import seconds
from speechgauge.inputs.formats.table import Table
from speechgauge.inputs.headers import ColumnMap, fold, position_of, theirs
from speechgauge.inputs.paths import is_audio_name
from speechgauge.inputs.upload import current_upload

_COLUMNS = ("start", "end", "offset", "duration", "file_channel")
_TIME_NAME = r"(?:[a-z]+_)?(?:{})(?:_?(?:time|ts|s|secs?|seconds?|ms|msec))*"
_LIKE_A_START = re.compile(_TIME_NAME.format("start|begin|onset|offset|from|t0|tmin|xmin"))
_LIKE_AN_END = re.compile(_TIME_NAME.format("end|stop|finish|to|t1|tmax|xmax|offset"))
_LIKE_A_LENGTH = re.compile(_TIME_NAME.format("duration|dur|length"))
_ROWS_TO_JUDGE_BY = 5
# By this much, a clip may differ from the times that describe it.
_SLACK_SECONDS = 0.5


def stretch_columns(table: Table, column_map: ColumnMap) -> dict[str, Any]:
    names = {name: next(iter(theirs(column_map, name)), name) for name in _COLUMNS}
    places = {name: position_of(header, table.headers) for name, header in names.items()}
    return {name: table.columns[at] for name, at in places.items() if at is not None}


def starts_of(table: Table, column_map: ColumnMap) -> list[float]:
    """In seconds, to tell the stretches of one file apart. Empty if the table has no such times."""
    columns = stretch_columns(table, column_map)
    try:
        cells = columns.get("start", columns.get("offset", ()))
        return [_seconds(cell, "start") or 0.0 for cell in cells]
    except BadItem:
        return []


def with_stretches(
    cells: Sequence[Any], columns: Mapping[str, Any], origin: object, noun: str = "clip"
) -> list[Any]:
    """Each clip cut to its row's times. A ``duration`` alone only describes a whole file."""
    first, last = _time_columns(columns)
    if first is None or (first == "start" and last is None):
        return list(cells)
    times = " and ".join(filter(None, (first, last)))
    whole = advice(f" (--column {first}=none reads whole files)")
    warn(f"{origin}: each {noun} is the stretch of its file given by {times}{whole}.")

    def stretch(at: int, cell: Any) -> Any:
        try:
            start, end = (
                _seconds(columns[name][at], name) if name else None for name in (first, last)
            )
        except BadItem as problem:
            return problem
        if isinstance(cell, BadItem) or cell is None:
            return cell
        if start is None:
            return cell if end is None or last == "duration" else BadItem(f"has no {first}")
        if end is not None and last == "duration":
            end = round(start + end, 8)
        channel = columns["file_channel"][at] if "file_channel" in columns else None
        return stretch_of(cell, start, end, channel if isinstance(channel, int) else None)

    return [stretch(at, cell) for at, cell in enumerate(cells)]


def with_stretches_unless_cut(
    cells: Sequence[Any], columns: Mapping[str, Any], origin: object, noun: str = "clip"
) -> list[Any]:
    """For true recordings, which may have been cut to the times already."""
    if _are_cut_already(cells, columns):
        return list(cells)
    return with_stretches(cells, columns, origin, noun)


def _are_cut_already(cells: Sequence[Any], columns: Mapping[str, Sequence[Any]]) -> bool:
    """A cut file is as long as its stretch. One that the times only trim lasts to their end."""
    first, last = _time_columns(columns)
    if first is None:
        return False
    misfit_if_cut = misfit_if_whole = 0.0
    for at, cell in enumerate(cells):
        start, end = _span(columns, at, first, last, is_length=last == "duration") or (0, None)
        if end is None or not _is_whole_file(cell) or math.isnan(length := _duration(cell)):
            continue
        if length > end - start + _SLACK_SECONDS:
            return False
        misfit_if_cut += abs(length - (end - start))
        misfit_if_whole += abs(length - end)
    return misfit_if_cut < misfit_if_whole


def _time_columns(columns: Collection[str]) -> tuple[str | None, str | None]:
    first = next((name for name in ("start", "offset") if name in columns), None)
    return first, next((name for name in ("end", "duration") if name in columns), None)


def names_files(cells: Sequence[Any]) -> bool:
    """Whether a column whose paths are resolved has whole audio files, not texts or stretches."""
    return any(map(_is_whole_file, cells[:CELLS_TO_JUDGE_BY]))


def _is_whole_file(cell: Any) -> bool:
    return isinstance(cell, os.PathLike) or (is_audio_name(cell) and Path(cell).is_absolute())


def require_times_used(
    columns: Mapping[str, Sequence[Any]], cells: Sequence[Any], origin: object, name: str = "audio"
) -> None:
    """Refuse whole files beside times that may be meant to cut them.

    The times only describe the files where those are too short to hold them, or just as long.
    """
    starts, ends, lengths = (
        [header for header in columns if pattern.fullmatch(fold(header))]
        for pattern in (_LIKE_A_START, _LIKE_AN_END, _LIKE_A_LENGTH)
    )
    if not starts or not names_files(cells):
        return
    first = starts[0]
    last = next((header for header in ends + lengths if header != first), None)
    rows = [at for at, cell in enumerate(cells) if _is_whole_file(cell)]
    spans = [
        (cells[at], span)
        for at in rows[:: 1 + len(rows) // _ROWS_TO_JUDGE_BY]
        if (span := _span(columns, at, first, last, is_length=last in lengths))
    ]
    fits = [(_duration(file), start, end) for file, (start, end) in spans]
    if not all((start if end is None else end - _SLACK_SECONDS) < s for s, start, end in fits):
        return
    if any(start if end is None else s > end - start + _SLACK_SECONDS for s, start, end in fits):
        until = f"{'duration' if last in lengths else 'end'}={last or 'NAME'}"
        cutting = f"give --column start={first} --column {until}, in seconds"
        if first in ("start", "offset") and last in ("end", "duration"):
            cutting = f"list them in the table's column {name}"
        raise InputError(
            f"{origin} has times in {first!r}, but files such as "
            f"{os.path.basename(spans[0][0])} would be read whole."  # noqa: PTH119
            + advice(f" To cut them, {cutting}. To read them whole, give --column start=none.")
        )


def require_parallel_audio_cut(columns: Mapping[str, Sequence[Any]], origin: object) -> None:
    """A prompt is read whole. A recording as long as the one that is cut is hardly a prompt."""
    cut, prompt = (next(iter(columns.get(name, ())), None) for name in ("audio", "reference_audio"))
    if not (
        isinstance(cut, Mapping) and _is_whole_file(cut.get("path")) and _is_whole_file(prompt)
    ):
        return
    whole = _duration(prompt)
    is_part = (cut.get("end") or whole) - (cut.get("start") or 0) < whole - _SLACK_SECONDS
    if is_part and abs(whole - _duration(cut["path"])) < _SLACK_SECONDS:
        raise InputError(
            f"The times in {origin} cut audio, but reference_audio is as long and would be read "
            'whole. Give each of its cells its own times, in JSON: {"path": ..., "start": ..., '
            '"end": ...}. If it is a prompt, give it with --reference-audio.'
        )


def _span(
    columns: Mapping[str, Sequence[Any]], row: int, first: str, last: str | None, *, is_length: bool
) -> tuple[float, float | None] | None:
    def time(name: str | None) -> float | None:
        if name is None or (value := _seconds(columns[name][row], name)) is None:
            return None
        return value / 1000 if fold(name).endswith(("ms", "msec")) else value

    try:
        start, end = time(first), time(last)
    except BadItem:
        return None
    if start is None:
        return None
    return start, start + end if is_length and end is not None else end


def _duration(file: Any) -> float:
    """NaN for a file that cannot be read, which is reported when it is checked."""
    upload = current_upload()
    if upload and not upload.holds(file):
        return math.nan
    try:
        clip = read_clip(Path(file), {})
        # A visitor's hours of silence fit in a small file, and are not to be decoded.
        return (clip.header() if upload else clip.facts()).duration
    except BadItem:
        return math.nan


def _seconds(cell: Any, name: str) -> float | None:
    """None for a cell that is empty."""
    if cell is None or cell != cell or isinstance(cell, Absent) or not str(cell).strip():
        return None
    if isinstance(cell, BadItem):
        raise BadItem(f"has no {name}, as its cell {cell}")
    try:
        time = seconds(cell) if isinstance(cell, str) else float(cell)
    except (ValueError, TypeError, OverflowError):
        time = math.nan
    if not math.isfinite(time):
        raise BadItem(f"has the {name} {str(cell)[:40]!r}, which is no time in seconds")
    return time
