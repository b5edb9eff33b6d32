"""Jobs that reach no file but a visitor's own.

The library takes a string for the path of audio, and looks on disk to tell such a string from
text. Even whether a file exists is the server's secret, so each kind of cell is read more warily.
"""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from speechgauge.app.limits import CHARACTERS
from speechgauge.app.uploads import visitors_clip
from speechgauge.audio.clip import Clip
from speechgauge.core.corpus import AUDIO_SUFFIXES, Corpus
from speechgauge.core.errors import BadItem
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Kind, Scorer
from speechgauge.runner.job import Job, ReadColumns

Reader = Callable[[Any, Options], Any]


def confined_job(
    scorer: type[Scorer],
    corpus: Corpus,
    options: Options,
    read: ReadColumns,
    folder: Path | None = None,
) -> Job:
    """Cells may name the files under ``folder``, and no others."""
    inputs = tuple(replace(wanted, kind=_wary(wanted.kind, folder)) for wanted in scorer.inputs)
    job = Job(type(scorer.__name__, (scorer,), {"inputs": inputs}), corpus, options, read)
    # The cells are read by now, and the scorer itself may know its own kinds by identity.
    job.scorer = scorer(job.scorer.options, job.scorer.columns)
    return job


def without_text(cell: Any) -> Any:
    """A stand-in for the cell, from which audio is told from text without a look at the disk."""
    return "" if isinstance(cell, str) and not _ends_like_audio(cell) else cell


def _wary(kind: Kind, folder: Path | None) -> Kind:
    if kind.name == "audio":
        return replace(kind, read=partial(_read_audio, folder), resembles=_resembles_audio)
    if kind.name == "trace":
        return replace(kind, read=partial(_read_trace, kind.read, folder))
    if kind.name in ("text", "texts"):
        return replace(kind, read=partial(_read_text, kind.read))
    return kind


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


def _read_audio(folder: Path | None, cell: Any, options: Options) -> Clip:
    if isinstance(cell, Clip):
        return cell
    path = _uploaded(cell, folder)
    return visitors_clip(path, str(path.relative_to(folder or "")))


def _read_trace(read: Reader, folder: Path | None, cell: Any, options: Options) -> Any:
    """Only ``word_times`` opens the file that a trace names."""
    trace = read(cell, options)
    if not (options["word_times"] and trace.speech_output and trace.delays):
        return trace
    try:
        path = _uploaded(trace.prediction, folder)
    except BadItem:
        # One answer for all: the manifest's reader rewrites only the paths that exist.
        raise BadItem("names speech that is not in the upload") from None
    visitors_clip(path, path.name).facts()
    return replace(trace, prediction=str(path))


def _resembles_audio(cell: Any) -> bool:
    return isinstance(cell, Clip | os.PathLike) or _ends_like_audio(cell)


def _read_text(read: Reader, cell: Any, options: Options) -> Any:
    """With a space after it, no text is looked for on disk. The space is then taken off."""

    def padded(text: Any) -> Any:
        if not isinstance(text, str):
            return text
        if len(text) > CHARACTERS:
            raise BadItem(f"has {len(text):,} characters, over this demo's {CHARACTERS:,}")
        return f"{text} "

    texts = read([*map(padded, cell)] if isinstance(cell, list | tuple) else padded(cell), options)
    return [text[:-1] for text in texts] if isinstance(texts, list) else texts[:-1]


def _ends_like_audio(cell: Any) -> bool:
    return isinstance(cell, str) and cell.lower().endswith(AUDIO_SUFFIXES)
