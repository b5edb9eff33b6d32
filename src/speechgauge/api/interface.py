"""Scoring, comparing and reporting from Python. Each function does what its command does."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from speechgauge.api.arguments import (
    SHARING_FLAGS,
    as_list,
    flags_and_options,
    sources_of,
    workers_of,
)
from speechgauge.comparing.comparison import compare_runs
from speechgauge.comparing.differences import Comparison, Design
from speechgauge.core.errors import InputError, ModelError, OptionError, warn
from speechgauge.core.progress import Advance
from speechgauge.core.wording import escaped, printable
from speechgauge.engine.scoring import unseen
from speechgauge.inputs.columns.systems import SYSTEM
from speechgauge.inputs.keyword_column import with_keywords_read
from speechgauge.inputs.sources import is_path
from speechgauge.report.error_report import report_file, write_errors
from speechgauge.report.page import AUDIO_MB, TITLE, write_page
from speechgauge.runs.adding import add_metrics, is_run_folder
from speechgauge.runs.folder.keeping import Conclusion, Destination
from speechgauge.runs.folder.layout import WHOLE, Shard
from speechgauge.runs.guarding import files_named
from speechgauge.runs.request import Request, read_systems, resolve, score_systems
from speechgauge.runs.run import Run, named_runs

AnyPath = str | os.PathLike[str]
Names = str | Sequence[str] | None
Runs = Run | AnyPath | Sequence[Run | AnyPath] | Mapping[Any, Run | AnyPath]


def score(
    data: Any = None,
    metrics: Any = None,
    *,
    by: Names = None,
    resample_by: str | None = None,
    output: AnyPath | None = None,
    overwrite: bool = False,
    shard: str | None = None,
    progress: bool = True,
    **arguments: Any,
) -> Any:
    """Score a system, and return its Run. A ``system`` column gives a dict of runs by system.

    ``data`` is a manifest's path, a DataFrame, a Dataset, a dict of columns or a list of dicts.
    Given a run or its folder, the result is that run with ``metrics`` added.
    ``metrics`` are names, ``"column:NAME"`` or functions; else they follow from the columns.
    ``arguments`` are options, such as ``lang`` and ``asr_model``, and the command's other flags,
    such as ``references="ref.txt"``, ``column={"audio": "clip"}`` and ``devices="0,1"``.
    """
    if isinstance(data, Mapping) and data and all(isinstance(run, Run) for run in data.values()):
        if output is not None:
            raise OptionError("output is for one run. Save each of these with its save method.")
        how = {"by": by, "resample_by": resample_by, "progress": progress, **arguments}
        return {name: score(run, metrics, **how) for name, run in data.items()}
    flags, options = flags_and_options(arguments)
    metrics, folder = as_list(metrics), None if output is None else Path(output).expanduser()
    read, keywords = with_keywords_read(options, flags.get("encoding"))
    scorers, parsed = resolve(metrics, read)
    if "keywords" in options and not is_path(options["keywords"]):
        # As a plain list, which a worker's command can spell.
        options["keywords"] = parsed["keywords"]
    request = Request(
        scorers,
        parsed,
        as_list(by),
        resample_by,
        Destination(folder, overwrite, details=True),
        Shard.parse(str(shard)) if shard else WHOLE,
        progress=partial(_progress_bar, any(s.uses_model for s in scorers)) if progress else unseen,
        say=_say if progress else lambda message: None,
    )
    if isinstance(data, Run) or is_run_folder(data):
        if flags or keywords:
            name = next(iter(flags), "A list of keywords for each item")
            raise OptionError(f"{name} cannot be given with a run, only with its data.")
        earlier = data if isinstance(data, Run) else open_run(data)
        return _as_run("", add_metrics(earlier, request), earlier.name)
    sources = replace(sources_of(data, flags), keywords=keywords)
    report = report_file(flags.get("error_report"))
    inputs = files_named(sources, metrics, options)
    request = replace(request, to=replace(request.to, error_report=report, inputs=inputs))
    readings = read_systems(sources, request)
    if flags.keys() & set(SHARING_FLAGS):
        if "" not in readings:
            sources = replace(sources, split_by=sources.split_by or SYSTEM)
        request = replace(request, sharing=workers_of(sources, metrics, options, flags, request))
    wants_errors = "error_report" in flags or "error_report_rate" in flags
    if wants_errors and "" not in readings:
        raise OptionError("An error report is of one system. Pick it with system=.")
    runs = {name: _as_run(name, own) for name, own in score_systems(readings, request)}
    if wants_errors:
        write_errors(runs[""].scored, report, flags.get("error_report_rate"), sys.stdout)
    if "" in runs and hasattr(data, "iloc") and len(data) == len(runs[""].corpus):
        runs[""].given = data.filter(["id"]).copy()
    return runs.get("", runs)


def open_run(folder: AnyPath | Run) -> Run:
    """The run in this folder. It needs no model, and none of the functions that scored it."""
    name = folder.name if isinstance(folder, Run) else str(folder)
    return named_runs([folder], [name])[0].in_memory()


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
    design = Design.of(
        named[0], as_list(keys), as_list(by), resample_by, own_text, resamples=resamples, seed=seed
    )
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
    design = Design.of(
        named[0], as_list(keys), as_list(by), resample_by, own_text, resamples=resamples, seed=seed
    )
    write_page(named, design, path, title, audio_mb)
    return path


def _as_run(system: str, conclusion: Conclusion, name: str = "") -> Run:
    result, about = conclusion.result, f"{printable(system)}: " if system else ""
    failures = [f"{about}{one} was not scored. {cause}" for one, cause in result.errors.items()]
    if not conclusion.scored.metrics:
        raise ModelError("\n".join(failures))
    for message in [*(f"{about}{note}" for note in result.notes), *failures]:
        warn(message)
    if conclusion.unsaved:
        raise conclusion.unsaved
    name = name or system or str(conclusion.folder or "run")
    return Run(conclusion.contents(), name, conclusion.folder)


def _named(runs: Runs, names: Names) -> list[Run]:
    if isinstance(runs, Mapping):
        runs, names = list(runs.values()), names or [*map(str, runs)]
    listed = [runs] if isinstance(runs, Run | str) or not isinstance(runs, Iterable) else list(runs)
    if not listed:
        raise InputError("No run was given.")
    return named_runs(listed, as_list(names) or None)


def _say(message: str) -> None:
    sys.stderr.write(f"{escaped(message)}\n")


@contextmanager
def _progress_bar(is_slow: bool, stage: str, items: int) -> Iterator[Advance]:
    """A widget in Jupyter, and a line elsewhere. Work that ends at once shows none."""
    from tqdm.auto import tqdm

    shape = "{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total} [{elapsed}<{remaining}]"
    delay = 0 if is_slow and stage == "Scoring" else 1
    with tqdm(total=items, desc=stage, bar_format=shape, delay=delay, leave=False) as bar:
        yield lambda more: bar.update(min(more, items - bar.n))
