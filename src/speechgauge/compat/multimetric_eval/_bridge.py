"""From multimetriceval's input forms to a corpus, and from there to our scores."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from speechgauge.audio.cells import with_files_found
from speechgauge.core.corpus import AUDIO_COLUMNS, Corpus
from speechgauge.core.errors import InputError, messages_for, warn
from speechgauge.engine.job import Task
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.column_files import read_column_file
from speechgauge.inputs.pairing.joining import pair_columns
from speechgauge.metrics.registry import parse_options, scorer_class
from speechgauge.runs.request import Request
from speechgauge.runs.scoring import score_request

_FOLDER_SUFFIXES = (".wav", ".mp3", ".flac")
# The scores that multimetriceval does not have, whose notes would puzzle its users.
_UNASKED = re.compile(r"yaal(_ca)?|\w+_baseline|para_event_micro_f1")


class _NoSuchFile(InputError, FileNotFoundError):
    """Programs written for multimetriceval catch FileNotFoundError."""


def require_path(path: Any) -> None:
    if not os.path.exists(path):  # noqa: PTH110
        raise _NoSuchFile(f"There is no file or folder called {os.fspath(path)!r}.")


def is_absent(given: Any) -> bool:
    """For an optional input, an empty text or list also means none."""
    return given is None or (isinstance(given, str | list) and not given)


def read_column(name: str, given: Any, suffixes: tuple[str, ...] = _FOLDER_SUFFIXES) -> Column:
    """From a list, or the path of a file or a folder."""
    if not isinstance(given, str | os.PathLike):
        if not isinstance(given, Iterable) or isinstance(given, Mapping):
            raise InputError(f"{name} must be a list or a path, not {type(given).__name__}.")
        return Column(name, list(given))
    require_path(given)
    column = read_column_file(given, name)
    if column.ids_from == "folder":
        return _only(suffixes, column) if name in AUDIO_COLUMNS else column
    cells = [cell.strip() if isinstance(cell, str) else cell for cell in column.cells]
    # Lines pair by position, whatever their first words or their files' names.
    return Column(name, cells, column.ids if column.ids_from == "stated" else None, column.origin)


def _only(suffixes: tuple[str, ...], folder: Column) -> Column:
    pairs = zip(folder.ids or (), folder.cells, strict=True)
    files = {name: file for name, file in pairs if file.lower().endswith(suffixes)}
    if not files:
        raise InputError(f"{folder.label} holds no {', '.join(suffixes)} files.")
    return replace(folder, ids=list(files), cells=list(files.values()))


def read_corpus(**inputs: Any) -> Corpus:
    columns = [read_column(name, one) for name, one in inputs.items() if one is not None]
    fewest = min((len(column.cells) for column in columns), default=0)
    # multimetriceval's method is to pair in order.
    corpus = pair_columns((_without_spare_lines(c, fewest) for c in columns), order_is_enough=True)
    if not len(corpus):
        raise InputError("There are no items to score.")
    return corpus


def _without_spare_lines(column: Column, count: int) -> Column:
    """Empty lines at the end of a file, past the last item of another input, are not items."""
    if column.origin and column.ids is None and not any(column.cells[count:]):
        return replace(column, cells=column.cells[:count])
    return column


def score(metrics: Mapping[str, bool], corpus: Corpus, **options: Any) -> dict[str, Any]:
    """The results of the metrics that are switched on."""
    parsed = parse_options(options)
    tasks = [Task(scorer_class(name), parsed) for name, on in metrics.items() if on]
    if not tasks:
        return {}
    with messages_for("legacy"):
        [run] = score_request(Request(with_files_found(corpus), tasks, stop_at_failure=True))
    for note in run.remarks:
        if not (note.keys and all(map(_UNASKED.fullmatch, note.keys))):
            warn(str(note))
    return run.scores


def renamed(scores: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, float]:
    """Under the old keys, with the old four decimals."""
    return {old: round(scores[ours], 4) for old, ours in names.items() if ours in scores}


def load_text_from_file_or_list(input_data: Any, name: str = "text") -> list[str]:
    """A list as it is, or the texts in a file. An empty line keeps its place."""
    return list(read_column("text", input_data).cells)


def load_audio_from_folder(
    folder_path: Any, extensions: tuple[str, ...] = _FOLDER_SUFFIXES
) -> list[str]:
    """The folder's audio files in natural order: 2.wav before 10.wav."""
    wanted = tuple(extension.lower() for extension in extensions)
    return list(read_column("audio", folder_path, suffixes=wanted).cells)
