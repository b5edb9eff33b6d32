"""When a listener hears each chunk of speech output."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

# Sums of durations carry rounding error, which is no break in the sound.
_SHORTEST_GAP = 1e-6


class Span(NamedTuple):
    start: float
    end: float


def playback(times: Sequence[float], durations: Sequence[float]) -> list[Span]:
    """A chunk plays from its time, or from the end of the one before if that is later."""
    spans = []
    end = 0.0
    for time, duration in zip(times, durations, strict=True):
        start = max(time, end)
        end = start + duration
        spans.append(Span(start, end))
    return spans


def gaps(spans: Sequence[Span]) -> list[float]:
    """The length of each silence between two chunks."""
    silences = (after.start - before.end for before, after in pairwise(spans))
    return [silence for silence in silences if silence > _SHORTEST_GAP]
