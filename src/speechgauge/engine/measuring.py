"""The one way through: every way in builds a corpus, and calls ``score_corpus``."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError
from speechgauge.core.measurements import Measurements, in_order
from speechgauge.core.progress import Advance
from speechgauge.engine.job import Job
from speechgauge.engine.measured import Measured
from speechgauge.engine.plan import Part, Plan, Task
from speechgauge.engine.result import Scored

# Shows one stage of the work, given its name and its number of items.
Progress = Callable[[str, int], AbstractContextManager[Advance]]


class Store(Protocol):
    """Where rows are kept as they are measured, so that a later call can go on from there."""

    def open(self, plan: Plan) -> Mapping[Job, Measurements]:
        """The rows that it already holds. The items have been checked."""

    def add(self, job: Job, chunk: Measurements) -> Measurements:
        """Keep a chunk, and return as much of it as must stay in memory."""


def unseen(stage: str, items: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda done: None)


def score_corpus(
    corpus: Corpus,
    tasks: Sequence[Task],
    *,
    part: Part = None,
    store: Store | None = None,
    progress: Progress = unseen,
    stop_at_failure: bool = False,
) -> Scored:
    """Check every item for every metric, then measure them a chunk at a time.

    A model that fails costs only its own metric, unless ``stop_at_failure`` has it raise.
    """
    plan = Plan(corpus, tasks, stop_at_failure=stop_at_failure)
    if part is not None:
        corpus = corpus.take([at for at in range(len(corpus)) if at in part])
    with progress("Checking", len(corpus)) as advance:
        plan.check(part, advance)
    stored = store.open(plan) if store and plan.headers() else {}
    parts = {job: [stored.get(job, header)] for job, header in plan.headers().items()}
    done = {job: set(table.ids) for job, table in stored.items()}
    keys = _Keys(tasks)
    with progress("Scoring", len(corpus)) as advance:
        for job, chunk in plan.measure(part, done, advance):
            keys.claim(job.scorer.name, [key.name for key in job.scorer.keys_of(chunk.fields)])
            parts[job].append(store.add(job, chunk) if store else chunk)
    metrics = [
        Measured(task.scorer, {job.name: in_order(parts.pop(job), corpus.ids) for job in jobs})
        for task, jobs in plan.jobs.items()
        if task.scorer.name not in plan.errors
    ]
    return Scored(corpus, metrics, plan.errors)


class _Keys:
    """Results are flat, and a user's own metric shows its keys only once it has measured."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._owners: dict[str, tuple[str, str]] = {}
        for scorer in (task.scorer for task in tasks):
            for ending in ("_signature", "_skipped", "_skipped_reasons"):
                self._owners[scorer.name + ending] = (scorer.name, "")
            self.claim(scorer.name, [key.name for key in scorer.keys])

    def claim(self, metric: str, keys: Sequence[str]) -> None:
        for key in keys:
            for name in (key, f"{key}_low", f"{key}_high", f"{key}_per_item"):
                if (owner := self._owners.setdefault(name, (metric, key))) != (metric, key):
                    raise InputError(
                        f"{owner[0]} and {metric} both give the key {name}. Rename yours."
                    )
