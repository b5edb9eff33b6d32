"""Scoring from Python, which does what the command does."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from speechgauge.api.arguments import flags_and_options, slurm_in, sources_of, with_padding_cut
from speechgauge.core.errors import ModelError, OptionError, warn
from speechgauge.core.progress import progress_bar, say
from speechgauge.core.wording import printable
from speechgauge.engine.measuring import unseen
from speechgauge.report.error_report import asked_report, write_errors
from speechgauge.runs.adding import run_or_sources
from speechgauge.runs.folder.layout import WHOLE, Shard
from speechgauge.runs.opening import named_runs
from speechgauge.runs.request import Request, as_list, as_metrics
from speechgauge.runs.run import Run
from speechgauge.runs.scoring import score_request
from speechgauge.runs.workers import read_devices

AnyPath = str | os.PathLike[str]
Names = str | Sequence[str] | None


def score(
    data: Any = None,
    metrics: Any = None,
    *,
    by: Names = None,
    resample_by: Names = None,
    output: AnyPath | None = None,
    overwrite: bool = False,
    shard: str | None = None,
    progress: bool = True,
    **arguments: Any,
) -> Any:
    """Score a system, and return its Run. A ``system`` column gives a dict of runs by system.

    ``data`` is a manifest's path, a DataFrame, a Dataset, a dict of columns or a list of dicts.
    Given a run or its folder, the result is that run with ``metrics`` added.
    ``metrics`` are names, ``"column:NAME"``, functions or Scorer classes; else they follow from
    the columns. ``{"large": ("cer_consistency", {"asr_model": ...})}`` gives one a label and
    options of its own.
    ``arguments`` are options, such as ``lang`` and ``asr_model``, and the command's other flags,
    such as ``references="ref.txt"``, ``takes="seed"`` and ``devices="0,1"``.
    """
    if isinstance(data, Mapping) and data and all(isinstance(run, Run) for run in data.values()):
        if output is not None:
            raise OptionError("output is for one run. Save each of these with its save method.")
        how = {"by": by, "resample_by": resample_by, "progress": progress, **arguments}
        return {name: score(run, metrics, **how) for name, run in data.items()}
    data, arguments = with_padding_cut(data, arguments)
    flags, options = flags_and_options(arguments)
    request = Request(
        run_or_sources(sources_of(data, flags)),
        as_metrics(metrics),
        options,
        by=as_list(by),
        resample_by=as_list(resample_by),
        folder=None if output is None else Path(output).expanduser(),
        overwrite=overwrite,
        in_memory=True,
        error_report=asked_report(flags.get("error_report"), flags.get("error_report_rate")),
        shard=Shard.parse(str(shard)) if shard else WHOLE,
        devices=read_devices(flags.get("devices")),
        slurm=slurm_in(flags),
        progress=progress_bar if progress else unseen,
        say=say if progress else lambda message: None,
    )
    runs = {run.system: _told_of(run, request) for run in score_request(request)}
    if request.error_report:
        write_errors(runs[""], request.error_report, sys.stdout)
    if "" in runs and hasattr(data, "iloc") and len(data) == len(runs[""]):
        runs[""].given = data.filter(["id"]).copy()
    return runs.get("", runs)


def open_run(folder: AnyPath | Run) -> Run:
    """The run in this folder. It needs no model, and none of the functions that scored it."""
    name = folder.name if isinstance(folder, Run) else str(folder)
    return named_runs([folder], [name])[0].in_memory()


def _told_of(run: Run, request: Request) -> Run:
    """What the command says beside the scores is warned of, or raised."""
    about = f"{printable(run.system)}: " if run.system else ""
    failures = [f"{about}{name} was not scored. {cause}" for name, cause in run.errors.items()]
    if not run.metrics:
        raise ModelError("\n".join(failures))
    for message in [*(f"{about}{note}" for note in run.notes), *failures]:
        warn(message)
    if run.unsaved:
        raise run.unsaved
    if request.earlier is None:
        run.name = run.system or str(run.folder or "run")
    return run
