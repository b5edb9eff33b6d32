"""Comparing, tabulating and reporting from Python. Each function does what its command does."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from speechgauge.api.scoring import AnyPath, Names
from speechgauge.comparing.comparison import compare_runs
from speechgauge.comparing.differences import Comparison, Design
from speechgauge.comparing.tabulating import systems_table
from speechgauge.core.errors import InputError, warn
from speechgauge.core.files import write_output
from speechgauge.report.page import AUDIO_MB, TITLE, write_page
from speechgauge.runs.guarding import guard_output
from speechgauge.runs.opening import named_runs
from speechgauge.runs.request import as_list
from speechgauge.runs.run import Run
from speechgauge.tables.formats import chosen_format, written_as

Runs = Run | AnyPath | Sequence[Run | AnyPath] | Mapping[Any, Run | AnyPath]


def compare(
    runs: Runs,
    *,
    keys: Names = None,
    names: Names = None,
    by: Names = None,
    resample_by: str | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    all_pairs: bool = False,
    common_items: bool = False,
    own_text: bool = False,
) -> Comparison:
    """Test each run against the first. ``runs`` is a dict by name or a list, of runs or folders."""
    named = _named(runs, names)
    design = Design.of(named[0], keys, by, resample_by, own_text, resamples=resamples, seed=seed)
    comparison = compare_runs(named, design, all_pairs=all_pairs, common_items=common_items)
    for note in comparison.notes:
        warn(note)
    return comparison


def write_report(
    runs: Runs,
    output: AnyPath = "report.html",
    *,
    title: str = TITLE,
    audio_mb: float = AUDIO_MB,
    keys: Names = None,
    names: Names = None,
    by: Names = None,
    resample_by: str | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    own_text: bool = False,
) -> Path:
    """Write one HTML page about one run or several, and return its path."""
    named, path = _named(runs, names), Path(output).expanduser()
    design = Design.of(named[0], keys, by, resample_by, own_text, resamples=resamples, seed=seed)
    write_page(named, design, path, title, audio_mb)
    return path


def table(
    runs: Runs,
    *,
    format: str | None = None,
    output: AnyPath | None = None,
    keys: Names = None,
    names: Names = None,
    by: Names = None,
    resample_by: str | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    common_items: bool = False,
    own_text: bool = False,
    unranked: Names = None,
) -> str:
    """The table for a paper: a row a system, of which the first is the baseline.

    ``format`` is "latex", "markdown", "csv", "json" or "table", which is plain text. Without it,
    the name of the ``output`` file decides. ``by="lang"`` gives columns for each language.
    ``unranked`` names rows, such as the ground truth, that are neither tested nor in bold.
    """
    path = None if output is None else Path(output).expanduser()
    chosen, named = chosen_format(format, path), _named(runs, names)
    guard_output(path, named)
    design = Design.of(named[0], keys, by, resample_by, own_text, resamples=resamples, seed=seed)
    made = systems_table(
        named, design, as_list(names), common_items=common_items, unranked=as_list(unranked)
    )
    for note in made.notes:
        warn(note)
    text = written_as(made, chosen)
    if path:
        write_output(path, text)
    return text


def _named(runs: Runs, names: Names) -> list[Run]:
    if isinstance(runs, Mapping):
        runs, names = list(runs.values()), names or [*map(str, runs)]
    listed = [runs] if isinstance(runs, Run | str) or not isinstance(runs, Iterable) else list(runs)
    if not listed:
        raise InputError("No run was given.")
    return named_runs(listed, as_list(names) or None)
