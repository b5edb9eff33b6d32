"""Opening stored runs, and naming several."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.core.errors import InputError, SpeechgaugeError
from speechgauge.engine.measured import Measured, by_metric
from speechgauge.metrics.own.finding import scorer_of_table
from speechgauge.runs.folder.reading import Folder
from speechgauge.runs.run import Run


def open_folder(given: Any) -> Run:
    """Its details stay on disk."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(
            f"A run or its folder is needed here, not {type(given).__name__}. "
            "speechgauge.score gives a run."
        )
    folder = Folder(Path(given).expanduser())
    stored, description = folder.result, folder.description
    run = Run(folder.corpus, by_metric(folder.tables), description.reporting, stored["errors"])
    return replace(
        run,
        metrics={name: _with_its_formula(run, name, stored["scores"]) for name in run.metrics},
        name=str(given),
        description=description,
        folder=folder.path,
        stored_in=[folder],
        stored=stored,
    )


def named_runs(
    runs: Sequence[Any], names: Sequence[str] | None = None, sets: Sequence[str] = ()
) -> list[Run]:
    """From runs and folders. Unless named, each has as much of its path as tells it apart."""
    opened = [copy(run) if isinstance(run, Run) else open_folder(run) for run in runs]
    names = _shortest_names(opened) if names is None else names
    if len(names) != len(runs):
        raise InputError(f"--names gives {len(names)} names for {len(runs)} runs.")
    if len(sets) == len(runs):
        names = [f"{name} on {test_set}" for name, test_set in zip(names, sets, strict=True)]
    for at, (run, name) in enumerate(zip(opened, names, strict=True)):
        run.name = f"{name} ({names[: at + 1].count(name)})" if names.count(name) > 1 else name
    return opened


def _shortest_names(runs: Sequence[Run]) -> list[str]:
    parts = [
        Path(os.path.abspath(run.folder)).parts if run.folder else (run.name,)  # noqa: PTH100
        for run in runs
    ]
    for depth in range(1, max(map(len, parts)) + 1):
        names = ["/".join(own[-depth:]) for own in parts]
        if len(set(names)) == len(set(parts)):
            break
    return names


def _with_its_formula(run: Run, name: str, stored: Mapping[str, Any]) -> Measured:
    """A user's class is found by its name, and counts only if it gives the stored scores."""
    metric = run.metrics[name]
    table = next(iter(metric.tables.values()))
    if "class" not in table.settings.get("own", ()):
        return metric
    with suppress(SpeechgaugeError):
        values = run.takes_of(name).values
        if all(_is_same(value, stored.get(key, math.inf)) for key, value in values.items()):
            return metric
    return replace(metric, scorer_class=scorer_of_table(table, with_class=False))


def _is_same(value: float, stored: float | None) -> bool:
    return math.isnan(value) if stored is None else math.isclose(value, stored, abs_tol=1e-12)
