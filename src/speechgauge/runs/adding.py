"""Adding metrics to a finished run, from the inputs that it stores."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.audio.cells import stretch_of
from speechgauge.core.corpus import Corpus, FileName
from speechgauge.core.errors import BadItem, InputError, OptionError, some
from speechgauge.core.measurements import Measurements
from speechgauge.core.options import Options
from speechgauge.core.progress import Say
from speechgauge.core.signature import protocol_of
from speechgauge.engine.job import Task
from speechgauge.inputs.columns.cells import typed
from speechgauge.inputs.columns.stretches import require_times_used
from speechgauge.inputs.headers import meaning
from speechgauge.inputs.sources import Reading, Sources, is_path
from speechgauge.metrics.protocols import protocol_for
from speechgauge.metrics.registry import is_offered
from speechgauge.runs.folder.identity import digest
from speechgauge.runs.folder.layout import (
    DESCRIPTION,
    WHOLE,
    Description,
    for_entries,
    is_audio_cell,
    samples_of,
)
from speechgauge.runs.opening import open_folder
from speechgauge.runs.request import Request
from speechgauge.runs.run import Run
from speechgauge.text.languages import UNKNOWN


def run_or_sources(sources: Sources) -> Run | Sources:
    """A run, or its folder, may stand in the place of a manifest."""
    given = sources.manifest
    if not (isinstance(given, Run) or _is_run_folder(given)):
        return sources
    unset = vars(Sources(given))
    if any(value and value != unset[name] for name, value in vars(sources).items()):
        raise OptionError(
            "A run is scored from its own inputs. Others cannot be given with it. To add one, "
            "score all the files again."
        )
    return (given if isinstance(given, Run) else open_folder(given)).in_memory()


def tasks_to_add(run: Run, tasks: Sequence[Task], options: Options, request: Request) -> list[Task]:
    """Those still to score, each with the run's options where the request has no others."""
    if run.shard != WHOLE:
        raise InputError(f"{run.name} is one shard of a run. Merge the shards first.")
    # The user's own are scored again, as they may have changed.
    missing = [task for task in tasks if task.name not in run.metrics or task.scorer.is_own]
    if (
        not missing
        and request.folder
        and run.folder
        and request.folder.resolve() == run.folder.resolve()
    ):
        # The same command may have been stopped at its very end. It finds its rows there.
        missing = list(tasks)
    for task in tasks:
        _require_as_stored(run, task, {**options, **task.options})
    if not missing:
        shown = f" To see its scores: speechgauge merge {run.folder} --full" if run.folder else ""
        raise OptionError(
            f"Name a metric to add to {run.name}, which has {', '.join(run.metrics)}.{shown}"
        )
    _require_the_rest_can_stay(run, {task.name for task in missing})
    say = functools.cache(request.say)
    return [
        replace(
            task,
            options={**_inherited(run, task, {**options, **task.options}, say), **task.options},
        )
        for task in missing
    ]


def reading_again(run: Run, tasks: Sequence[Task]) -> Reading:
    """The stored inputs, and the run's way of reporting."""
    assert run.description is not None
    scored = run.description.scored_columns
    columns = {
        name: [for_entries(_given, cell) for cell in cells]
        for name, cells in run.corpus.columns.items()
    }
    inputs = [wanted for task in tasks for wanted in task.scorer.inputs]
    # A sheet's numbers are stored as text until a metric reads them.
    for name in {name for own in inputs for name in (own.name, *own.fallbacks)} & columns.keys():
        if name not in scored and not meaning(name):
            columns[name] = typed(columns[name])
    if "audio" not in scored and any(wanted.name == "audio" for wanted in inputs):
        require_times_used(columns, columns.get("audio", ()), f"{run.name}'s data")
    return Reading(run.corpus.with_columns(columns), options=vars(run.reporting))


def described_beside(run: Run, new: Description, read: Corpus) -> tuple[Description, Corpus]:
    """What is stored of the run with the new metrics, which have ``read`` these inputs."""
    old, stored = run.description, run.corpus
    assert old is not None
    _require_same_audio(stored, read, run.name)
    first_read = set(new.scored_columns) - set(old.scored_columns)
    corpus = stored.with_columns({**stored.columns, **{n: read.columns[n] for n in first_read}})
    added = {table.metric for table in new.tables.values()}
    kept = {name: table for name, table in old.tables.items() if table.metric not in added}
    scored_columns = sorted({*old.scored_columns, *new.scored_columns})
    description = replace(
        new,
        metrics=list(dict.fromkeys([*old.metrics, *new.metrics])),
        tables={**kept, **new.tables},
        scored_columns=scored_columns,
        inputs=digest(corpus, scored_columns),
        counted_as=old.counted_as,
        read_from=[*old.read_from, *new.read_from],
    )
    return description, corpus


def joined_to(earlier: Run, run: Run) -> Run:
    """Where both have a metric, the new one counts."""
    added = {*run.errors, *run.metrics}
    kept = {name: metric for name, metric in earlier.metrics.items() if name not in added}
    failed = {name: cause for name, cause in earlier.errors.items() if name not in added}
    metrics, errors = {**kept, **run.metrics}, {**failed, **run.errors}
    return replace(run, metrics=metrics, errors=errors, name=earlier.name)


def _is_run_folder(data: Any) -> bool:
    return is_path(data) and Path(data, DESCRIPTION).expanduser().is_file()


def _as_given(table: Measurements) -> Options:
    """Without a language that the user did not name, so that an added metric looks for itself."""
    settings = table.settings
    is_named = settings["lang"] != UNKNOWN and not settings.get("lang_found")
    protocol = None if "own" in settings else protocol_of(table.signature)
    return {**settings, "lang": settings["lang"] if is_named else None, "protocol": protocol}


def _require_the_rest_can_stay(run: Run, again: set[str]) -> None:
    for table in (table for table in run.tables.values() if table.metric not in again):
        if sources := sorted(again.intersection(table.settings.get("reads", ()))):
            raise OptionError(
                f"{table.metric} reads the details of {sources[0]}, which would be scored again. "
                "Name both."
            )
        # Without a user's class this raises, as it else would once all is measured.
        _ = run.metrics[table.metric].values


def _require_as_stored(run: Run, task: Task, given: Options) -> None:
    """A metric that the run has cannot be asked for differently."""
    if task.name not in run.metrics:
        return
    stored = _as_given(next(iter(run.metrics[task.name].tables.values())))
    if task.scorer.is_own != ("own" in stored):
        raise OptionError(f"{run.name} has another metric called {task.name}. Rename yours.")
    read = [*task.scorer.own_options, *(["protocol"] if protocol_for(task.scorer, given) else [])]
    for name in (name for name in read if name in given):
        if str(given[name]) != str(stored.get(name)):
            raise OptionError(
                f"{run.name} has {task.name} with {name}={stored.get(name)!s:.200}. To have both, "
                f"give the new one a label, as in --metrics other={task.scorer.name}."
            )


def _inherited(run: Run, task: Task, given: Options, say: Say) -> dict[str, Any]:
    """The options that are not ``given``, and that the run's metrics agree on."""
    tables = list(run.tables.values())
    # The options of a metric with a label are its own, unless all have labels.
    settings = [_as_given(table) for table in [own for own in tables if not own.label] or tables]
    for_own = [_as_given(table) for table in tables if table.metric == task.name] or settings
    if protocol_for(task.scorer, given):
        # What was scored outside the protocol that is asked for must not displace its options.
        for_own = [own for own in for_own if own["protocol"] == given["protocol"]]
    wanted = dict.fromkeys(task.scorer.own_options, for_own) | {"protocol": settings}
    if "lang" not in run.corpus.columns:
        wanted["lang"] = [*map(_as_given, tables)]
    found = {}
    for name in wanted.keys() - given.keys():
        values = [own[name] for own in wanted[name] if _is_set(name, own.get(name))]
        if values and all(value == values[0] for value in values):
            if str(values[0]).startswith("function:"):
                raise OptionError(f"{run.name} was scored with {name}={values[0]}. Give {name}.")
            if is_offered(name, values[0], task.scorer):
                found[name] = values[0]
            else:
                say(
                    f"{run.name} was scored with {name}={values[0]}, which this release does not "
                    f"have. What is added has the default {name}."
                )
    return found


def _is_set(option: str, value: Any) -> bool:
    # A run stores ignore_case as false where it was unset, which a folding normaliser would refuse.
    return value is not None and (option, value) != ("ignore_case", False)


def _given(cell: Any) -> Any:
    if not is_audio_cell(cell):
        return cell
    if "start" in cell:
        return stretch_of(
            FileName(cell["path"]), cell["start"], cell.get("end"), cell.get("channel")
        )
    if "path" in cell:
        return FileName(cell["path"])
    if (audio := getattr(cell, "audio", None)) is not None:
        return audio
    return BadItem(cell.get("problem", "was no file, so the run does not hold it: give the data"))


def _require_same_audio(old: Corpus, new: Corpus, run: str) -> None:
    changed = [
        old.name(item)
        for name, cells in old.columns.items()
        for item, before, now in zip(old.ids, cells, new.columns[name], strict=True)
        if len({samples_of(before), samples_of(now)} - {None}) > 1
    ]
    if changed:
        raise InputError(f"The audio of {some(changed)} has changed since {run} was scored.")
