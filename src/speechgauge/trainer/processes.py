"""The processes of a training run: each measures its own items, and all see all."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import SpeechgaugeError
from speechgauge.core.measurements import Measurements, in_order
from speechgauge.runs.run import Run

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


@dataclass(frozen=True)
class TrainingRank:
    """Every process has the whole ``corpus``, and measures the items at the positions ``part``."""

    corpus: Corpus
    part: Container[int]

    def gather(self, measure: Callable[[], Run]) -> Run:
        own: list[Run] = []

        def tables() -> Mapping[str, Measurements]:
            own.append(measure())
            return own[0].tables

        parts = on_every_process(tables)
        joined = {name: in_order([p[name] for p in parts], self.corpus.ids) for name in parts[0]}
        metrics = {
            name: replace(metric, tables={table: joined[table] for table in metric.tables})
            for name, metric in own[0].metrics.items()
        }
        return Run(self.corpus, metrics, own[0].reporting)
