"""Scoring across the processes of a training run: each measures its own items, and all see all."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, SpeechgaugeError, warn
from speechgauge.core.measurements import Measurements, concatenate
from speechgauge.core.options.spec import Options
from speechgauge.metrics.registry import scorer_class
from speechgauge.modules.combined import is_ours
from speechgauge.runner.job import Job
from speechgauge.runner.measuring import check_all, measure_all
from speechgauge.runner.summary import summarise

T = TypeVar("T")


def on_every_process(work: Callable[[], T]) -> list[T]:
    """Each process's result, by rank. If one fails all do, so that none waits for ever."""
    import torch.distributed as group

    if not (group.is_available() and group.is_initialized()):
        return [work()]
    outcomes: list[Any] = [None] * group.get_world_size()
    try:
        own = (work(), None)
    except Exception as error:
        group.all_gather_object(outcomes, (None, f"{type(error).__name__}: {error}"))
        raise
    group.all_gather_object(outcomes, own)
    for rank, (_, failure) in enumerate(outcomes):
        if failure:
            raise SpeechgaugeError(f"The evaluation failed in process {rank}. {failure}")
    return [result for result, _ in outcomes]


def score_everywhere(
    evaluation: Any, corpus: Corpus, own: Sequence[int], options: Options, rank: int
) -> dict[str, Any]:
    """``own`` are the positions that this process measures."""
    modules = getattr(evaluation, "evaluation_modules", [evaluation])
    # By name, as a module from the Hub has its own copies of our classes.
    jobs = {
        module: Job(scorer_class(module.name), corpus, {**module.options, **options})
        for module in modules
        if is_ours(module)
    }

    def measure() -> list[Measurements]:
        check_all(list(jobs.values()), own)
        return list(measure_all(list(jobs.values()), own).values())

    results = {}
    for (module, job), *tables in zip(jobs.items(), *on_every_process(measure), strict=True):
        summary = summarise(job.scorer, concatenate(tables), job.scorer.options)
        results[module] = summary.scores
        for note in summary.notes if rank == 0 else ():
            warn(note)
    ordered = [
        results.get(module) or _score_foreign(module, corpus, own, rank) for module in modules
    ]
    return dict(ordered[0]) if modules[0] is evaluation else evaluation._merge_results(ordered)


def _score_foreign(module: Any, corpus: Corpus, own: Sequence[int], rank: int) -> Mapping[str, Any]:
    """A module from elsewhere has no rows to add up, so process 0 gives it every item."""
    names = module._feature_names()
    if missing := [name for name in names if name not in corpus.columns]:
        raise InputError(f"{module.name} needs the column {missing[0]}.")
    parts = on_every_process(lambda: {at: [corpus.columns[n][at] for n in names] for at in own})
    rows = [row for _, row in sorted(entry for part in parts for entry in part.items())]
    columns = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
    return on_every_process(lambda: {} if rank else module.compute(**columns))[0]
