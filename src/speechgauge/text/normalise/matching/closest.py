"""Choosing, for each number on either side, the reading that agrees best with the other side."""

import functools
import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from rapidfuzz.distance import Levenshtein

from speechgauge.text.alignment import characters, edit_blocks
from speechgauge.text.normalise.pieces import Pieces

# Long texts are cut where they agree, so that the work grows with their length and no faster.
_SEGMENT = 100
_LONGEST_SEGMENT = 1000
_ANCHOR = 8
_PASSES = 4


def pick_closest(one: "Side", other: "Side") -> None:
    """A cut can fall where the sides agree by chance, so a long text is cut again as it is read."""
    for _ in range(_PASSES):
        ours, theirs = _Layout(one), _Layout(other)
        cuts = list(_cuts(ours, theirs))
        for (start, other_start), (end, other_end) in itertools.pairwise(cuts):
            _improve(_Segment(ours, start, end), _Segment(theirs, other_start, other_end))
        if len(cuts) == 2 or (ours.text, theirs.text) == (one.letters(), other.letters()):
            return


class Side:
    """A text's pieces, and the reading that is picked for each. Positions count no spaces."""

    def __init__(self, pieces: Pieces) -> None:
        self.pieces = list(pieces)
        self.options = [
            (characters(p),) if isinstance(p, str) else _without_spaces(tuple(p)) for p in pieces
        ]
        self.picks = [0] * len(pieces)

    def letters(self, first: int = 0, last: int | None = None) -> str:
        """Of the chosen readings of these pieces."""
        picked = zip(self.options[first:last], self.picks[first:last], strict=True)
        return "".join([own[pick] for own, pick in picked])

    def chosen(self) -> list[str]:
        """Each piece as it is read now."""
        picked = zip(self.pieces, self.picks, strict=True)
        return [piece if isinstance(piece, str) else piece[pick] for piece, pick in picked]

    def spans(self) -> list[tuple[int, int]]:
        """Where each piece lies in the characters of the chosen readings."""
        lengths = (len(own[pick]) for own, pick in zip(self.options, self.picks, strict=True))
        return list(itertools.pairwise(itertools.accumulate(lengths, initial=0)))

    def fix(self, index: int, text: str) -> None:
        self.pieces[index], self.options[index], self.picks[index] = text, (characters(text),), 0


class _Layout:
    """A side as it is read at the start of a pass."""

    def __init__(self, side: Side) -> None:
        self.side, self.pieces, self.text = side, side.pieces, side.letters()
        self.starts = [0, *(end for _, end in side.spans())]

    def can_cut(self, position: int) -> bool:
        """Neither within a reading nor at an empty one, so that each has one segment."""
        index = bisect_right(self.starts, position) - 1
        if not self.text or position in (0, len(self.text)):
            return True
        if self.starts[index] < position:
            return isinstance(self.pieces[index], str)
        empty = self.pieces[bisect_left(self.starts, position) : index]
        return all(isinstance(piece, str) for piece in empty)


@functools.lru_cache(4096)
def _without_spaces(readings: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(characters, readings))


class _Segment:
    def __init__(self, layout: _Layout, start: int, end: int) -> None:
        self.side = side = layout.side
        first = max(0, bisect_left(layout.starts, start) - 1)
        self.parts: dict[int, str] = {}
        for index in range(first, min(bisect_right(layout.starts, end), len(side.pieces))):
            begins, read = layout.starts[index], side.options[index][side.picks[index]]
            if isinstance(side.pieces[index], str):
                self.parts[index] = read[max(0, start - begins) : end - begins]
            elif start < end and start <= begins and begins + len(read) <= end:
                self.parts[index] = read
        self.choices = [index for index in self.parts if len(side.options[index]) > 1]

    def text(self) -> str:
        return "".join(self.parts.values())

    def around(self, index: int) -> tuple[str, str]:
        parts, at = list(self.parts.values()), list(self.parts).index(index)
        return "".join(parts[:at]), "".join(parts[at + 1 :])

    def pick(self, index: int, reading: str) -> None:
        self.parts[index] = reading
        self.side.picks[index] = self.side.options[index].index(reading)


def _cuts(one: _Layout, other: _Layout) -> Iterator[tuple[int, int]]:
    last = (0, 0)
    yield last
    if len(one.text) + len(other.text) > 4 * _SEGMENT:
        for kind, start, end, other_start, other_end in edit_blocks(one.text, other.text):
            length = max(end - start, other_end - other_start)
            needed = _SEGMENT if kind == "equal" and length >= _ANCHOR else _LONGEST_SEGMENT
            for step in range(min(length, _ANCHOR) // 2, max(1, length - _ANCHOR // 2 + 1)):
                at = (
                    start + step * (end - start) // length,
                    other_start + step * (other_end - other_start) // length,
                )
                far = max(at[0] - last[0], at[1] - last[1])
                if far >= needed and one.can_cut(at[0]) and other.can_cut(at[1]):
                    yield (last := at)
    yield len(one.text), len(other.text)


def _improve(one: _Segment, other: _Segment) -> None:
    if not 0 < len(one.choices) + len(other.choices) <= _LONGEST_SEGMENT:
        return
    if _reads_as(one, other.text()) or _reads_as(other, one.text()):
        return
    distance = Levenshtein.distance(one.text(), other.text())
    for _ in range(_PASSES):
        before = distance
        for segment, target in ((one, other), (other, one)):
            for index in segment.choices if distance else ():
                distance = _best_alone(segment, index, target.text(), distance)
        if distance == before and distance:
            distance = _best_together(one, other, distance)
        if distance in (0, before):
            return


def _reads_as(segment: _Segment, target: str) -> bool:
    """Pick the readings that make the target exactly, which trying one at a time can miss."""
    ways: dict[int, tuple[str, ...]] = {0: ()}
    for index, part in segment.parts.items():
        readings = segment.side.options[index]
        is_choice = len(readings) > 1
        ways = {
            done + len(reading): (*way, reading) if is_choice else way
            for done, way in ways.items()
            for reading in (reversed(readings) if is_choice else [part])
            if target.startswith(reading, done)
        }
        if not ways:
            return False
    if len(target) not in ways:
        return False
    for index, reading in zip(segment.choices, ways[len(target)], strict=True):
        segment.pick(index, reading)
    return True


def _best_alone(segment: _Segment, index: int, target: str, distance: int) -> int:
    head, tail = segment.around(index)
    for reading in segment.side.options[index]:
        edits = Levenshtein.distance(head + reading + tail, target, score_cutoff=distance)
        if edits < distance:
            distance = edits
            segment.pick(index, reading)
    return distance


def _best_together(one: _Segment, other: _Segment, distance: int) -> int:
    """Two ways to write one number, as 1.5万 and 15000, may agree only if both readings change."""
    for rank, index in enumerate(one.choices):
        for other_index in other.choices[max(0, rank - 4) : rank + 5]:
            theirs = set(other.side.options[other_index])
            shared = next((r for r in one.side.options[index] if r in theirs), None)
            if shared is None or one.parts[index] == other.parts[other_index]:
                continue
            edits = Levenshtein.distance(
                shared.join(one.around(index)), shared.join(other.around(other_index))
            )
            if edits < distance:
                distance = edits
                one.pick(index, shared)
                other.pick(other_index, shared)
    return distance
