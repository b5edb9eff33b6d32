"""Running a model on batches of like length, which are halved if memory runs out."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from speechgauge.core.progress import part_of_step
from speechgauge.core.threads import side_by_side
from speechgauge.models.devices import free_memory, is_out_of_memory
from speechgauge.models.runtime import FITTING, free_gpu_memory, too_large

T = TypeVar("T")
R = TypeVar("R")

# A batch that already keeps its device busy ends before an input with less of its length than this.
_LEAST_FILL = 0.9
# The working memory of a batch of audio that keeps a device busy, and of the largest. A processor
# gains from a batch only while it is small. The figures for GPUs are estimates.
_MEGABYTES = {"cpu": (120, 240), "mps": (500, 2000), "cuda": (3000, 16_000)}
_MOST_WINDOWS = 256


@dataclass(frozen=True)
class Batching:
    """How a ``model`` takes its inputs. A batch's size is its number of them times the longest.

    ``most`` limits the number, and ``room`` the size. From the size ``busy``, a larger batch is
    no quicker. A model that pads every input to one length gives it as ``padded_to``.
    ``workers`` batches run at once.
    """

    model: str
    device: str
    most: int = 1
    room: float = math.inf
    busy: float = math.inf
    padded_to: int = 0
    workers: int = 1

    def as_asked(self, batch_size: int | None) -> "Batching":
        """A number that the user gave is the only limit."""
        if not batch_size:
            return self
        return replace(self, most=batch_size, room=math.inf, busy=math.inf)


def by_memory(batching: Batching, rate: int, megabytes_a_second: float) -> Batching:
    """For audio. Ask once the model is loaded: a batch gets at most half of what is then free."""
    busy, largest = _MEGABYTES[batching.device.partition(":")[0]]
    # The largest leaves room for windows of like length. Padded ones are all alike.
    room = min(busy if batching.padded_to else largest, free_memory(batching.device) / 2e6)
    samples = rate / megabytes_a_second
    return replace(batching, most=_MOST_WINDOWS, room=room * samples, busy=busy * samples)


def in_batches(
    run: Callable[[Sequence[T]], Sequence[R]],
    inputs: Sequence[T],
    lengths: Sequence[int],
    batching: Batching,
) -> list[R]:
    """``run``'s result for each input, in their order, which they also keep within a batch."""
    results: dict[int, R] = {}
    key = batching.model, batching.device

    def finish(batch: list[int]) -> None:
        while batch:
            width = max(lengths[batch[0]], batching.padded_to, 1)
            fitting = int(min(len(batch), FITTING.get(key, math.inf) / width))
            tried = sorted(batch[: max(1, fitting)])
            try:
                with part_of_step(len(tried) / len(inputs)):
                    results.update(zip(tried, run([inputs[at] for at in tried]), strict=True))
                batch = batch[len(tried) :]
                continue
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if len(tried) == 1:
                    raise too_large("The work on one item", batching.device) from error
            # Only out here is the error gone, and with it the tensors that its frames hold.
            FITTING[key] = len(tried) // 2 * width
            free_gpu_memory()

    side_by_side(finish, _batches(lengths, batching), batching.workers)
    return [results[at] for at in range(len(inputs))]


def _batches(lengths: Sequence[int], batching: Batching) -> Iterator[list[int]]:
    """Positions, the longest first."""
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if batch:
            width, own = (max(lengths[one], batching.padded_to) for one in (batch[0], at))
            is_busy = width * len(batch) >= batching.busy and own < _LEAST_FILL * width
            if is_busy or len(batch) == batching.most or width * (len(batch) + 1) > batching.room:
                yield batch
                batch = []
        batch.append(at)
    if batch:
        yield batch
