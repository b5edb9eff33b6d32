"""From metrics and options as a user gives them to tasks, with their scorers and parsed options."""

import re
from collections.abc import Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any

from speechgauge.core.errors import OptionError, did_you_mean
from speechgauge.core.options import Options
from speechgauge.core.scorer import Scorer, labelled
from speechgauge.engine.job import Task
from speechgauge.metrics.own.finding import loaded_if_named, scorer_for
from speechgauge.metrics.registry import known_options, parse_options
from speechgauge.runs.request import Metric
from speechgauge.text.languages import language_code

# Of the options that every metric takes, those that can differ within one run.
_FOR_ONE_METRIC = ("protocol", "device", "batch_size", "cache")


def resolve(
    metrics: Sequence[Metric | Task], options: Options
) -> tuple[list[Task], dict[str, Any]]:
    """The tasks, each with only its own options, and the options for all.

    ``file.py:name`` stands for that function or class. ``LABEL.OPTION`` is one metric's option.
    """
    imported: dict[str, ModuleType] = {}

    def parsed(given: Options, scorers: Sequence[type[Scorer]]) -> dict[str, Any]:
        takers = {name for name, own in known_options(given, scorers).items() if own.or_function}
        found = {n: loaded_if_named(v, imported) if n in takers else v for n, v in given.items()}
        return parse_options(found, scorers)

    def task_of(metric: Metric) -> Task:
        scorer = scorer_for(metric.given, imported)
        if metric.label and not re.fullmatch(r"[^\W_]\w*", metric.label):
            raise OptionError(f"A label has only letters, digits and _, unlike {metric.label!r}.")
        prefix = f"{metric.label or scorer.name}."
        own = {n.removeprefix(prefix): v for n, v in options.items() if n.startswith(prefix)}
        own.update(metric.options)
        require_its_own(scorer, own)
        return Task(scorer, parsed(own, [scorer]), metric.label)

    distinct = [metric for at, metric in enumerate(metrics) if metric not in metrics[:at]]
    tasks = [metric if isinstance(metric, Task) else task_of(metric) for metric in distinct]
    _require_named_apart(tasks, options)
    for_all = {name: value for name, value in options.items() if "." not in name}
    shared = parsed(for_all, [task.scorer for task in tasks])
    if "lang" in shared:
        language_code(shared["lang"])
    return tasks, shared


def with_options(task: Task, shared: Options) -> Task:
    """Its own win."""
    return replace(task, options={**shared, **task.options})


def require_its_own(scorer: type[Scorer], given: Options) -> None:
    allowed = [*scorer.own_options, *_FOR_ONE_METRIC]
    if others := [name for name in given if name not in allowed]:
        raise OptionError(
            f"{others[0]} cannot be set for {scorer.name} alone, which takes {', '.join(allowed)}."
        )


def _require_named_apart(tasks: Sequence[Task], options: Options) -> None:
    # Labels also name files, in which case may not count.
    names = [labelled(task.label.casefold(), task.scorer.name) for task in tasks]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise OptionError(
            f"Two metrics are called {repeated[0]}. Give one a label, as in "
            '--metrics LABEL=NAME or metrics={"LABEL": ...}.'
        )
    labels = [task.label or task.name for task in tasks]
    for label in (name.partition(".")[0] for name in options if "." in name):
        if label not in labels:
            raise OptionError(
                f"An option is set for {label!r}, which is the label or the name of none of the "
                f"metrics that are named. {did_you_mean(label, labels)}"
            )
