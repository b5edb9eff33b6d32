"""Taking a plan's items through its metrics: all are checked, and then measured in chunks."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from speechgauge.core.errors import InputError
from speechgauge.core.measurements import Measurements, in_order
from speechgauge.core.progress import Advance
from speechgauge.core.scorer import labelled
from speechgauge.engine.job import Job
from speechgauge.engine.measured import Measured
from speechgauge.engine.plan import Part, Plan

# Shows one stage of the work, given its name, its number of items and whether it is slow.
Progress = Callable[[str, int, bool], AbstractContextManager[Advance]]


class Store(Protocol):
    """Where rows are kept as they are measured, so that a later call can go on from there."""

    def open(self, plan: Plan) -> Mapping[Job, Measurements]:
        """The rows that it already holds. The items have been checked."""

    def add(self, job: Job, chunk: Measurements) -> Measurements:
        """Keep a chunk, and return as much of it as must stay in memory."""


def unseen(stage: str, items: int, is_slow: bool) -> AbstractContextManager[Advance]:
    return nullcontext(lambda done: None)


def check_plan(plan: Plan, part: Part, progress: Progress) -> None:
    with progress("Checking", len(plan.ids_in(part)), False) as advance:
        plan.check(part, advance)


def measure_plan(plan: Plan, part: Part, store: Store, progress: Progress) -> dict[str, Measured]:
    """By name, the rows of each metric that is not among the plan's ``errors`` afterwards."""
    check_plan(plan, part, progress)
    keys, ids, headers = _Keys(plan), plan.ids_in(part), plan.headers()
    stored = store.open(plan) if headers else {}
    parts = {job: [stored.get(job, header)] for job, header in headers.items()}
    for table in stored.values():
        plan.details.add(table)
    done = {job: set(table.ids) for job, table in stored.items()}
    is_slow = any(job.scorer.uses_model or job.scorer.is_slow for job in parts)
    with progress("Scoring", len(ids), is_slow) as advance:
        for job, chunk in plan.measure(part, done, advance):
            own = job.scorer.keys_of(chunk.fields)
            keys.claim(chunk.metric, [labelled(chunk.label, key.name) for key in own])
            parts[job].append(store.add(job, chunk))
    return {
        task.name: Measured(
            task.scorer, {job.name: in_order(parts.pop(job), ids) for job in jobs}, task.label
        )
        for task, jobs in plan.jobs.items()
        if task.name not in plan.errors
    }


class _Keys:
    """Results are flat, and a user's own metric may show its keys only once it has measured."""

    def __init__(self, plan: Plan) -> None:
        self._owners: dict[str, tuple[str, str]] = {}
        declared = {metric.name: [key.name for key in metric.keys] for metric in plan.known}
        for task in plan.tasks:
            declared[task.name] = [labelled(task.label, key.name) for key in task.scorer.keys]
        for metric, keys in declared.items():
            for ending in ("_signature", "_skipped", "_skipped_reasons"):
                self._owners[metric + ending] = (metric, "")
            self.claim(metric, keys)

    def claim(self, metric: str, keys: Sequence[str]) -> None:
        for key in keys:
            for name in (key, f"{key}_low", f"{key}_high", f"{key}_per_item"):
                if (owner := self._owners.setdefault(name, (metric, key))) != (metric, key):
                    raise InputError(
                        f"{owner[0]} and {metric} both give the key {name}. Rename yours."
                    )
