"""Average token delay (Kano et al. 2023): from the end of a source token to its target's."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from speechgauge.streaming.trace import Trace

TOKEN_MS = 300.0


class Tokens(NamedTuple):
    """The pieces of an output: the source read when each was written, and its start and end.

    ``starts`` are for CustomATD. Without word times they are the ends of tokens of no length.
    """

    delays: list[float]
    starts: list[float]
    ends: list[float]


def token_delays(trace: Trace, tokens: Tokens) -> dict[str, float]:
    """ATD, and CustomATD, which leaves out each target token's own length."""
    count = len(tokens.delays)
    if not count:
        return {"atd": math.nan, "custom_atd": math.nan}
    paired = sum(_paired_source_ends(tokens.delays, 1.0 if trace.text_input else TOKEN_MS))
    return {
        "atd": (sum(tokens.ends) - paired) / count,
        "custom_atd": (sum(tokens.starts) - paired) / count,
    }


def target_tokens(trace: Trace, times: Sequence[float]) -> Tokens:
    """``times`` is the trace's delays or, to count computation, its elapsed times."""
    tokens = Tokens([], [], [])
    start = end = computed = 0.0
    for delay, computed_by_now, lengths in _writes(trace, times):
        if not lengths:
            continue
        computation = (computed_by_now - computed) / len(lengths)
        computed = computed_by_now
        for length in lengths:
            start = max(delay, start) + computation
            end = max(delay, end) + computation + length
            tokens.delays.append(delay)
            tokens.starts.append(start)
            tokens.ends.append(end)
    return tokens


def _writes(trace: Trace, times: Sequence[float]) -> Iterator[tuple[float, float, list[float]]]:
    """The delay, the computation so far and the tokens' lengths, for each unit or speech chunk."""
    if trace.durations is None or trace.text_input:
        for delay, time in zip(trace.delays, times, strict=True):
            yield delay, time - delay, [1.0 if trace.text_input else 0.0]
        return
    writes = zip(trace.delays, times, trace.durations, strict=True)
    for delay, chunk in groupby(writes, key=lambda write: write[0]):
        _, chunk_times, durations = zip(*chunk, strict=True)
        yield delay, chunk_times[-1] - delay, _cut(sum(durations), TOKEN_MS)


def _paired_source_ends(delays: Sequence[float], token_length: float) -> Iterator[float]:
    # By the number of the source token, from 1.
    ends = [0.0]
    written = 0
    read = 0.0
    for delay, chunk in groupby(delays):
        position = min(written, len(ends) - 1)
        for length in _cut(delay - read, token_length):
            ends.append(ends[-1] + length)
        read = delay
        for _ in chunk:
            position += 1
            written += 1
            yield ends[min(position, len(ends) - 1)]


def _cut(length: float, size: float) -> list[float]:
    whole, rest = divmod(length, size)
    return [size] * int(whole) + ([rest] if rest else [])
