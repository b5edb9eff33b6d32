"""Tasks that reach no file but a visitor's own.

The engine opens no text as a file unless it is marked as one, and a visitor's never is: even
whether a file exists is the server's secret. Here, the names of uploads become their clips.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.app.limits import CHARACTERS, MEETING_CHARACTERS, SPEAKERS, TURNS
from speechgauge.app.uploads import visitors_clip
from speechgauge.audio.cells import AUDIO, cut_from, stretch_in
from speechgauge.audio.clip import Clip
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItem
from speechgauge.core.options import Options
from speechgauge.core.scorer import Kind, Scorer
from speechgauge.engine.columns import bind_columns, read_cell
from speechgauge.engine.job import Task


def confined_tasks(
    scorers: Sequence[type[Scorer]], corpus: Corpus, options: Options, folder: Path | None
) -> list[Task]:
    """Cells may name the files under ``folder``, and no others."""
    # Shared, so that each clip is decoded once.
    safe: dict[tuple[str, str], list[Any]] = {}
    clips: dict[Path, Clip] = {}
    tasks = []
    for scorer in scorers:
        bound, own = bind_columns(scorer, corpus.columns), {}
        for wanted in (wanted for wanted in scorer.inputs if wanted.name in bound):
            column, kind = bound[wanted.name], wanted.kind
            if (column, kind.name) not in safe:
                cells = corpus.columns[column]
                safe[column, kind.name] = [
                    _safe(cell, kind, options, folder, clips) for cell in cells
                ]
            # An optional input would pass over another column whose clips are all missing.
            own[column if wanted.required else wanted.name] = safe[column, kind.name]
        tasks.append(Task(scorer, options, corpus=corpus.with_columns(own)))
    return tasks


def without_folder(message: str, folder: Path | None) -> str:
    if folder is None:
        return message
    return message.replace(f"{folder}{os.sep}", "").replace(str(folder), "the upload")


def _safe(
    cell: Any, kind: Kind, options: Options, folder: Path | None, clips: dict[Path, Clip]
) -> Any:
    try:
        if isinstance(cell, BadItem):
            return BadItem(without_folder(str(cell), folder))
        if kind.name == "clips" and cell is not None:
            entries = cell if isinstance(cell, list) else [cell]
            return [_safe(entry, AUDIO, options, folder, clips) for entry in entries]
        if kind.name == "audio" and cell is not None and not isinstance(cell, Clip):
            stretch = stretch_in(cell) if isinstance(cell, dict) else None
            path = _uploaded(cell.get("path") if stretch else cell, folder)
            whole = clips.setdefault(path, visitors_clip(path, str(path.relative_to(folder or ""))))
            return cut_from(whole, stretch) if stretch else whole
        if kind.name == "trace" and options.get("word_times"):
            return _with_uploaded_speech(read_cell(cell, kind, options), folder)
        if kind.name in ("text", "texts", "script", "prompt script"):
            texts = cell if isinstance(cell, list | tuple) else [cell]
            _check_length(texts)
            _require_no_upload(texts, folder)
        if kind.name == "keywords":
            _check_length([str(cell)])
        if kind.name == "turns":
            _check_meeting(cell)
    except BadItem as problem:
        return problem.with_traceback(None)
    return cell


def _uploaded(name: Any, folder: Path | None) -> Path:
    if folder is None or not isinstance(name, str | os.PathLike):
        raise BadItem("is not the name of an uploaded audio file")
    # Decided without asking the disk. The folder holds no links: they are refused in archives.
    path = Path(os.path.normpath(folder / name))
    if not path.is_relative_to(folder):
        raise BadItem("names a file that is not part of the upload")
    if not os.path.isfile(path):  # noqa: PTH113
        raise BadItem(f"{str(path.relative_to(folder))[:200]} is not in the upload")
    return path


def _with_uploaded_speech(trace: Any, folder: Path | None) -> Any:
    """Only ``word_times`` opens the file that a trace names."""
    if isinstance(trace, BadItem) or not trace.speech_output:
        return trace
    if not trace.delays:
        return replace(trace, prediction="")
    try:
        path = _uploaded(trace.prediction, folder)
    except BadItem:
        # One answer for all: the manifest's reader rewrites only the paths that exist.
        raise BadItem("names speech that is not in the upload") from None
    visitors_clip(path, path.name).facts()
    return replace(trace, prediction=str(path))


def _check_length(texts: Sequence[Any]) -> None:
    for text in texts:
        if isinstance(text, str) and len(text) > CHARACTERS:
            raise BadItem(f"has {len(text):,} characters, over this demo's {CHARACTERS:,}")


def _require_no_upload(texts: Sequence[Any], folder: Path | None) -> None:
    """As a text, the place where the server keeps a file would be scored and shown."""
    for text in texts:
        if folder and isinstance(text, str) and text.startswith(str(folder)):
            raise BadItem(f"is the audio file {without_folder(text, folder)[:200]}, not text")


def _check_meeting(cell: Any) -> None:
    """Each speaker's words are aligned with those of every speaker on the other side."""
    if not (isinstance(cell, list) and all(isinstance(turn, dict) for turn in cell)):
        _check_length([str(cell)])
        return
    sizes = {
        "turns": (len(cell), TURNS),
        "speakers": (len({str(turn.get("speaker")) for turn in cell}), SPEAKERS),
        "characters": (sum(len(str(turn.get("words", ""))) for turn in cell), MEETING_CHARACTERS),
    }
    for things, (size, most) in sizes.items():
        if size > most:
            raise BadItem(f"has {size:,} {things}, over this demo's {most:,}")
