"""Scoring what a model generated, in every process of its training."""

from collections.abc import Mapping, Sequence
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError
from speechgauge.core.options import Options
from speechgauge.engine.job import Task
from speechgauge.metrics.registry import parse_options
from speechgauge.modules.computing import result_of
from speechgauge.modules.loading import twin_labels
from speechgauge.runs.request import Request
from speechgauge.runs.scoring import score_request
from speechgauge.trainer.evaluation import (
    merged,
    modules_of,
    our_modules,
    scorer_of,
    without_partial_scores,
)
from speechgauge.trainer.processes import TrainingRank, on_every_process, rank_and_processes

# A checkpoint's audio never comes again, so caching its outputs would only fill the disk.
_DEFAULTS = {"on_error": "skip", "cache": False}


def score_everywhere(
    evaluation: Any, corpus: Corpus, own: Sequence[int], options: Options
) -> dict[str, Any]:
    """``own`` are the positions that this process measures."""
    rank, modules = rank_and_processes()[0], our_modules(evaluation)
    given = {m: {**parse_options(m.options, [scorer_of(m)]), **options} for m in modules}
    tasks = {
        module: Task(
            scorer_of(module),
            {**_DEFAULTS, **given[module], **getattr(module, "pinned_options", {})},
            label,
        )
        for module, label in zip(modules, twin_labels(evaluation, modules), strict=True)
    }
    ranks = TrainingRank(corpus, set(own))
    [run] = score_request(Request(corpus, [*tasks.values()], rank=ranks, stop_at_failure=True))
    results = {}
    for module, task in tasks.items():
        scores = result_of(run.metrics[task.name], corpus, task.options, warns=rank == 0)
        is_asked = "on_error" in given[module]
        results[module] = scores if is_asked else without_partial_scores(module, scores)
    ordered = [
        results.get(module) or _score_foreign(module, corpus, own, rank)
        for module in modules_of(evaluation)
    ]
    return merged(evaluation, ordered)


def _score_foreign(module: Any, corpus: Corpus, own: Sequence[int], rank: int) -> Mapping[str, Any]:
    """A module from elsewhere has no rows to add up, so process 0 gives it every item."""
    names = module._feature_names()
    if missing := [name for name in names if name not in corpus.columns]:
        raise InputError(f"{module.name} needs the column {missing[0]}.")
    parts = on_every_process(lambda: {at: [corpus.columns[n][at] for n in names] for at in own})
    rows = [row for _, row in sorted(entry for part in parts for entry in part.items())]
    columns = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
    return on_every_process(lambda: {} if rank else module.compute(**columns))[0]
