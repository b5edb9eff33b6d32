"""Grouping the stretches of two sides that overlap."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def overlapping(
    ours: Iterable[tuple[int, int, T]], theirs: Iterable[tuple[int, int, T]]
) -> Iterator[tuple[int, int, list[T], list[T]]]:
    """From each thing's start and end to each group's, with the things that each side has in it."""
    tagged = [(*own, side) for side, spans in enumerate((ours, theirs)) for own in spans]
    sides: tuple[list[T], list[T]] = ([], [])
    start = end = 0
    for since, until, thing, side in sorted(tagged, key=lambda own: own[:2]):
        if since >= end:
            if any(sides):
                yield start, end, *sides
            start, sides = since, ([], [])
        sides[side].append(thing)
        end = max(end, until)
    if any(sides):
        yield start, end, *sides
