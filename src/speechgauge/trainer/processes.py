"""Scoring across the processes of a training run: each measures its own items, and all see all."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, SpeechgaugeError, warn
from speechgauge.core.measurements import in_order
from speechgauge.core.options import Options
from speechgauge.engine.measured import Measured
from speechgauge.engine.measuring import score_corpus
from speechgauge.engine.plan import Task
from speechgauge.engine.summary import Reporting, summarise
from speechgauge.metrics.registry import parse_options
from speechgauge.trainer.evaluation import (
    merged,
    modules_of,
    our_modules,
    scorer_of,
    without_partial_scores,
)

T = TypeVar("T")


def rank_and_processes() -> tuple[int, int]:
    import torch.distributed as group

    if not (group.is_available() and group.is_initialized()):
        return 0, 1
    return group.get_rank(), group.get_world_size()


def ranks_share_items() -> bool:
    """Whether the training has tensor, context or sequence parallelism."""
    from accelerate.state import AcceleratorState, is_initialized

    if not is_initialized():
        return False
    state = AcceleratorState()
    layout = getattr(state, "parallelism_config", None)
    deepspeed = state.deepspeed_plugin.deepspeed_config if state.deepspeed_plugin else {}
    tensor_ranks = deepspeed.get("tensor_parallel", {}).get("autotp_size", 1)
    return tensor_ranks > 1 or (layout is not None and layout.non_data_parallel_size > 1)


def is_sharded(trainer: Any) -> bool:
    """Whether no process can run the model without the others."""
    if rank_and_processes()[1] == 1:
        return False
    from torch.distributed.fsdp import FSDPModule, FullyShardedDataParallel
    from torch.distributed.tensor import DTensor

    model, wrappers = trainer.model, (FSDPModule, FullyShardedDataParallel)
    return (
        trainer.is_fsdp_enabled
        or ranks_share_items()
        or (getattr(model, "tp_size", None) or 1) > 1
        or any(isinstance(module, wrappers) for module in model.modules())
        # ZeRO-3 numbers each parameter that it partitions.
        or any(isinstance(p, DTensor) or hasattr(p, "ds_id") for p in model.parameters())
    )


def on_every_process(work: Callable[[], T]) -> list[T]:
    """Each process's result, by rank. If one fails all do, so that none waits for ever."""
    import torch.distributed as group

    if (processes := rank_and_processes()[1]) == 1:
        return [work()]
    outcomes: list[Any] = [None] * processes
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
    evaluation: Any, corpus: Corpus, own: Sequence[int], options: Options
) -> dict[str, Any]:
    """``own`` are the positions that this process measures."""
    rank = rank_and_processes()[0]
    given = {m: {**parse_options(m.options), **options} for m in our_modules(evaluation)}
    # A checkpoint's audio never comes again, so caching its outputs would only fill the disk.
    defaults = {"on_error": "skip", "cache": False}
    tasks = {module: Task(scorer_of(module), {**defaults, **given[module]}) for module in given}

    def measure() -> list[Any]:
        scored = score_corpus(corpus, list(tasks.values()), part=set(own), stop_at_failure=True)
        return [metric.tables for metric in scored.metrics]

    results = {}
    for (module, task), *parts in zip(tasks.items(), *on_every_process(measure), strict=True):
        tables = {name: in_order([part[name] for part in parts], corpus.ids) for name in parts[0]}
        summary = summarise(Measured(task.scorer, tables), corpus, Reporting.of(task.options))
        results[module] = summary.scores()
        for note in summary.notes if rank == 0 else ():
            warn(str(note))
        if "on_error" not in given[module]:
            results[module] = without_partial_scores(module, results[module])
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
