"""From multimetriceval's input forms to a corpus, and from there to our scores."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, warn
from speechgauge.core.options.table import parse_options
from speechgauge.io.columns import AUDIO_COLUMNS, read_audio_column, read_text_column
from speechgauge.io.pairing import Column, pair_columns
from speechgauge.metrics.registry import scorer_class
from speechgauge.runner.job import Job, ReadColumns
from speechgauge.runner.measuring import check_all, measure_all
from speechgauge.runner.summary import summarise


class _NoSuchFile(InputError, FileNotFoundError):
    """Programs written for multimetriceval catch FileNotFoundError."""


def read_column(name: str, given: Any, lang: str | None = None) -> Column:
    """From a list, or the path of a file or a folder."""
    if isinstance(given, str | os.PathLike):
        if not os.path.exists(given):  # noqa: PTH110
            raise _NoSuchFile(f"{given} does not exist. Give {name} as a list, or as a path.")
        read = read_audio_column if name in AUDIO_COLUMNS else read_text_column
        return read(given, name, lang)
    if not isinstance(given, Iterable) or isinstance(given, Mapping):
        raise InputError(f"{name} must be a list or a path, not {type(given).__name__}.")
    return Column(name, list(given))


def read_corpus(lang: str | None = None, **inputs: Any) -> Corpus:
    corpus = pair_columns(
        read_column(name, given, lang) for name, given in inputs.items() if given is not None
    )
    if not len(corpus):
        raise InputError("There are no items to score.")
    return corpus


def score(metrics: Mapping[str, bool], corpus: Corpus, **options: Any) -> dict[str, Any]:
    """The results of the metrics that are switched on."""
    parsed = parse_options(options)
    read: ReadColumns = {}
    jobs = [Job(scorer_class(name), corpus, parsed, read) for name, on in metrics.items() if on]
    check_all(jobs, range(len(corpus)))
    scores: dict[str, Any] = {}
    for job, table in measure_all(jobs, range(len(corpus))).items():
        summary = summarise(job.scorer, table, job.scorer.options)
        scores.update(summary.scores)
        for note in summary.notes:
            warn(note)
    return scores


def renamed(scores: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, float]:
    """Under the old keys, with the old four decimals."""
    return {old: round(scores[ours], 4) for old, ours in names.items() if ours in scores}


def load_text_from_file_or_list(input_data: Any, name: str = "text") -> list[str]:
    """A list as it is, or the texts in a file. An empty line keeps its place."""
    return list(read_column("text", input_data).cells)


def load_audio_from_folder(
    folder_path: Any, extensions: tuple[str, ...] = (".wav", ".mp3", ".flac")
) -> list[str]:
    """The folder's audio files in natural order: 2.wav before 10.wav."""
    wanted = tuple(extension.lower() for extension in extensions)
    files = [f for f in read_column("audio", folder_path).cells if f.lower().endswith(wanted)]
    if not files:
        raise InputError(f"{folder_path} holds no {', '.join(extensions)} files.")
    return files
