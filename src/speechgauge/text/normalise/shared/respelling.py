"""Giving the prediction the reference's spelling, wherever both spell the same speech.

A kind of spelling only proposes matches. A match is whole or nothing, and is taken only if it
leaves fewer edits. The reference never changes, so every system is counted against the same one.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from speechgauge.text.alignment import edit_blocks

# A list of words, or a string of characters.
Units = Sequence[str]

# Work is done in windows round the differences, so that it grows with the length and no faster.
_LONGEST_WINDOW = 120
_NEIGHBOURS = 24
_PLACES = 3
_PASSES = 4


class Match(NamedTuple):
    """``one[start:end]`` and ``other[other_start:other_end]`` are the same speech."""

    start: int
    end: int
    other_start: int
    other_end: int
    kind: str


class Stretch(NamedTuple):
    """One side of a window.

    The other side does not match the units at ``differing``, and has more before those at ``gaps``.
    """

    units: Units
    differing: Sequence[int]
    gaps: Sequence[int]
    is_whole_text: bool


class Respelled(NamedTuple):
    """Units ``start`` to ``end`` of the reference, and what the prediction had for them."""

    start: int
    end: int
    written: Units
    kind: str


Kind = Callable[[Stretch, Stretch], Iterable[Match]]
_Span = tuple[int, int, int, int]


def both_ways(kind: Kind) -> Kind:
    """For a kind that looks for the first side's other spellings in the second."""

    def matches(one: Stretch, other: Stretch) -> Iterator[Match]:
        yield from kind(one, other)
        for match in kind(other, one):
            yield Match(match.other_start, match.other_end, match.start, match.end, match.kind)

    return matches


def respell(
    reference: Units, prediction: Units, kinds: Sequence[Kind], context: int
) -> tuple[Units, list[Respelled]]:
    """``context`` is the number of units that a kind sees on each side of a difference."""
    respelled: list[Respelled] = []
    for _ in range(_PASSES):
        groups = _groups(_differences(reference, prediction), context)
        parts: list[Units] = []
        done = other_done = 0
        for group in groups:
            for match in _matches(reference, prediction, group, kinds, context):
                if match.start >= done and match.other_start >= other_done:
                    parts.append(prediction[other_done : match.other_start])
                    parts.append(reference[match.start : match.end])
                    written = prediction[match.other_start : match.other_end]
                    respelled.append(Respelled(match.start, match.end, written, match.kind))
                    done, other_done = match.end, match.other_end
        if not parts:
            break
        units = itertools.chain(*parts, prediction[other_done:])
        prediction = "".join(units) if isinstance(prediction, str) else list(units)
        # Only where a window was cut short can another pass find more.
        if max(len(reference), len(prediction)) <= _LONGEST_WINDOW // 2:
            break
    return prediction, sorted(respelled, key=lambda span: span.start)


def _differences(one: Units, other: Units) -> Iterator[_Span]:
    for is_equal, run in itertools.groupby(edit_blocks(one, other), lambda b: b[0] == "equal"):
        if is_equal:
            continue
        blocks = list(run)
        (_, start, _, other_start, _), (_, _, end, _, other_end) = blocks[0], blocks[-1]
        cuts = 1 + max(end - start, other_end - other_start) // _LONGEST_WINDOW
        ours = [start + (end - start) * n // cuts for n in range(cuts + 1)]
        theirs = [other_start + (other_end - other_start) * n // cuts for n in range(cuts + 1)]
        yield from zip(ours, ours[1:], theirs, theirs[1:], strict=False)


def _groups(differences: Iterable[_Span], context: int) -> list[list[_Span]]:
    groups: list[list[_Span]] = []
    for span in differences:
        if groups and span[0] - groups[-1][-1][1] <= context:
            first = groups[-1][0]
            if max(span[1] - first[0], span[3] - first[2]) <= _LONGEST_WINDOW:
                groups[-1].append(span)
                continue
        groups.append([span])
    return groups


def _stretch(units: Units, spans: Sequence[Sequence[int]], context: int) -> tuple[int, Stretch]:
    first = max(0, spans[0][0] - context)
    window = units[first : spans[-1][1] + context]
    differing = [at - first for start, end in spans for at in range(start, end)]
    gaps = [start - first for start, end in spans if start == end]
    return first, Stretch(window, differing, gaps, len(window) == len(units))


def _matches(
    reference: Units, prediction: Units, group: list[_Span], kinds: Sequence[Kind], context: int
) -> list[Match]:
    first, one = _stretch(reference, [span[:2] for span in group], context)
    other_first, other = _stretch(prediction, [span[2:] for span in group], context)
    found = {
        match[:4]: match
        for kind in reversed(kinds)
        for match in kind(one, other)
        if one.units[match.start : match.end] != other.units[match.other_start : match.other_end]
    }
    if not found:
        return []
    return [
        Match(start + first, end + first, at + other_first, until + other_first, kind)
        for start, end, at, until, kind in _best_chain(one.units, other.units, found.values())
    ]


def _nearest(matches: Iterable[Match], scale: float) -> Iterator[Match]:
    """A word that is repeated matches in many places, of which only the nearest can count."""
    for _, same in itertools.groupby(sorted(matches), lambda match: match[:2]):
        yield from sorted(same, key=lambda m: abs(m.other_start - m.start * scale))[:_PLACES]


def _best_chain(one: Units, other: Units, matches: Iterable[Match]) -> tuple[Match, ...]:
    """The matches, in order, that leave the fewest edits between them; of equals, the fewest."""
    origin = Match(0, 0, 0, 0, "")
    goal = Match(len(one), len(one), len(other), len(other), "")
    reached: list[tuple[int, int, tuple[Match, ...]]] = [(0, 0, (origin,))]
    for match in (*_nearest(matches, len(other) / len(one)), goal):
        ways = []
        for edits, length, chain in (reached[0], *reached[1:][-_NEIGHBOURS:]):
            last = chain[-1]
            if last.end <= match.start and last.other_end <= match.other_start:
                between = Levenshtein.distance(
                    one[last.end : match.start], other[last.other_end : match.other_start]
                )
                ways.append((edits + between, length + 1, chain))
        edits, length, chain = min(ways)
        reached.append((edits, length, (*chain, match)))
    return reached[-1][2][1:-1]
