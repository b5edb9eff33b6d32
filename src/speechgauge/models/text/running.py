"""Running a text model no more than needed: on what is not cached, in batches of like length."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from speechgauge.models.outputs import Output, through_cache
from speechgauge.models.precision import full_precision
from speechgauge.models.torch_tools import in_batches

T = TypeVar("T")
R = TypeVar("R")

_BATCH_SIZE = 32
_BATCH_TOKENS = 4096
# A batch that already keeps the processor busy ends before a much shorter sequence.
_BUSY_TOKENS = 256
_LEAST_FILL = 0.9


def cached_outputs(
    inputs: Sequence[T], recipe: str, run: Callable[[list[T]], Sequence[Output]], *, disk: bool
) -> list[Output]:
    """An input is a text or a tuple of texts. ``recipe`` names all else that shapes an output."""
    keys = [f"{recipe}:{json.dumps(given)}" for given in inputs]
    return through_cache(inputs, keys, full_precision()(run), disk=disk)


def by_length(
    run: Callable[[Sequence[T]], Sequence[R]],
    inputs: Sequence[T],
    lengths: Sequence[int],
    batch_size: int | None,
    *,
    batch_tokens: int = _BATCH_TOKENS,
) -> list[R]:
    """``run`` over batches that need little padding. Results are in the order of ``inputs``."""
    results: dict[int, R] = {}
    for batch in _batches(lengths, batch_size, batch_tokens):
        outputs = in_batches(run, [inputs[at] for at in batch], len(batch))
        results.update(zip(batch, outputs, strict=True))
    return [results[at] for at in range(len(inputs))]


def padded(sequences: Sequence[Sequence[int]], filler: int, device: Any) -> tuple[Any, Any]:
    """A tensor of the sequences, padded on the right, and its attention mask."""
    import torch

    width = max(map(len, sequences))
    ids = [[*sequence, *[filler] * (width - len(sequence))] for sequence in sequences]
    lengths = torch.tensor([len(sequence) for sequence in sequences], device=device)
    mask = torch.arange(width, device=device) < lengths[:, None]
    return torch.tensor(ids, device=device), mask.long()


def _batches(lengths: Sequence[int], size: int | None, tokens: int) -> Iterator[list[int]]:
    """Positions, longest first. A size that the user gave is the only limit."""
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        width = lengths[batch[0]] if batch else 0
        busy = width * len(batch) >= _BUSY_TOKENS and lengths[at] < _LEAST_FILL * width
        full = len(batch) == _BATCH_SIZE or width * (len(batch) + 1) > tokens
        if len(batch) == size if size else busy or full:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch
