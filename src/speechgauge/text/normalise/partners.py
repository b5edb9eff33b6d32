"""Keeping an unusual reading only where the other side says it.

The reading with the fewest edits is not always the fair one: with nothing to match, it is merely
the shortest, and $5 becomes five bucks.
"""

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence

import regex

from speechgauge.text.alignment import Block, edit_blocks
from speechgauge.text.normalise.matching import (
    Pieces,
    Side,
    has_no_choice,
    pick_closest,
    spaced_alike,
    usual_reading,
)

_LATIN = regex.compile(r"[a-z]+")
# An alignment of letters places a word only roughly.
_SLACK = 3


class Choice(tuple[str, ...]):
    """The readings of ``written``, the usual one first."""

    written: str

    @classmethod
    def of(cls, written: str, readings: Sequence[str]) -> "Choice":
        choice = cls(readings)
        choice.written = written
        return choice


def partnered_readings(
    first: Pieces, second: Pieces, units: Callable[[str], Sequence[str]]
) -> tuple[str, str]:
    """``units`` cuts a reading into the words or characters that can find a partner."""
    if has_no_choice(first, second):
        return usual_reading(first), usual_reading(second)
    one, other = Side(first), Side(second)
    pick_closest(one, other)
    if any(one.picks) or any(other.picks):
        ours, theirs = _Chosen(one, units), _Chosen(other, units)
        blocks = edit_blocks(ours.letters, theirs.letters)
        turned = [(block[0], *block[3:], *block[1:3]) for block in blocks]
        lonely = [
            (one, list(ours.lonely(theirs, blocks))),
            (other, list(theirs.lonely(ours, turned))),
        ]
        for side, indices in lonely:
            for index in indices:
                side.picks[index] = 0
    return spaced_alike(one, other)


class _Chosen:
    def __init__(self, side: Side, units: Callable[[str], Sequence[str]]) -> None:
        self._side, self._units = side, units
        picked = zip(side.pieces, side.picks, strict=True)
        self._texts = [piece if isinstance(piece, str) else piece[pick] for piece, pick in picked]
        self._all_units = [unit for text in self._texts for unit in units(text)]
        self._unit_starts = list(itertools.accumulate(map(len, self._all_units), initial=0))
        lengths = (len(own[pick]) for own, pick in zip(side.options, side.picks, strict=True))
        self._starts = list(itertools.accumulate(lengths, initial=0))
        self.letters = "".join(self._all_units)

    def lonely(self, other: "_Chosen", blocks: Sequence[Block]) -> Iterator[int]:
        """The pieces that took an unusual reading, which the other side does not bear out."""
        blocks = [block for block in blocks if block[1] < block[2]]
        firsts = [block[1] for block in blocks]
        for index, pick in enumerate(self._side.picks):
            start, end = self._starts[index : index + 2]
            if not pick or start == end:
                continue
            first, last = (blocks[bisect_right(firsts, at) - 1] for at in (start, end - 1))
            since = min(first[3] + start - first[1], first[4])
            until = min(last[3] + end - last[1], last[4])
            if first is last and first[0] == "equal":
                is_said = not _other_unit(self._unusual(start), other._unusual(since))
            else:
                is_said = self._is_partly_said(
                    index, other._between(since - _SLACK, until + _SLACK)
                )
            if not is_said:
                yield index

    def _between(self, start: int, end: int) -> set[str]:
        first = max(0, bisect_right(self._unit_starts, start) - 1)
        return set(self._all_units[first : bisect_left(self._unit_starts, end)])

    def _unusual(self, position: int) -> str:
        """What was written at this place, if it took an unusual reading."""
        index = bisect_right(self._starts, position) - 1
        piece = self._side.pieces[index]
        return piece.written if self._side.picks[index] and isinstance(piece, Choice) else ""

    def _is_partly_said(self, index: int, heard: set[str]) -> bool:
        """A wrong number keeps the other side's manner: 1985 beside 一九八四 is 一九八五."""
        chosen = self._units(self._texts[index])
        if own := set(chosen) - set(self._units(self._side.pieces[index][0])):
            return bool(own & heard)
        return 2 * sum(unit in heard for unit in chosen) > len(chosen)


def _other_unit(one: str, other: str) -> bool:
    """5°C and 5°F can both be read as five degrees, yet each says that the other is wrong."""
    ours, theirs = (set(_LATIN.findall(written)) for written in (one, other))
    has_digits = all(any(map(str.isdigit, written)) for written in (one, other))
    return has_digits and bool(ours - theirs) and bool(theirs - ours)
