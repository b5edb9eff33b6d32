"""Keeping an unusual reading only where the other side says it.

The reading with the fewest edits is not always the fair one: with nothing to match, it is merely
the shortest, and $5 becomes five bucks.
"""

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from speechgauge.text.alignment import Block, Splitter, edit_blocks
from speechgauge.text.normalise.matching.closest import Side

# An alignment of letters places a word only roughly.
_SLACK = 3


def drop_lonely_readings(one: Side, other: Side, units: Splitter) -> None:
    """``units`` cuts a reading into the words or characters that can find a partner."""
    if not (any(one.picks) or any(other.picks)):
        return
    ours, theirs = _Chosen(one, units), _Chosen(other, units)
    blocks = edit_blocks(ours.letters, theirs.letters)
    turned = [(block[0], *block[3:], *block[1:3]) for block in blocks]
    lonely = [(one, [*ours.lonely(theirs, blocks)]), (other, [*theirs.lonely(ours, turned)])]
    for side, indices in lonely:
        for index in indices:
            side.picks[index] = 0


class _Chosen:
    def __init__(self, side: Side, units: Splitter) -> None:
        self._side, self._units = side, units
        self._texts = side.chosen()
        self._all_units = [unit for text in self._texts for unit in units(text)]
        self._unit_starts = list(itertools.accumulate(map(len, self._all_units), initial=0))
        self.letters = "".join(self._all_units)

    def lonely(self, other: "_Chosen", blocks: Sequence[Block]) -> Iterator[int]:
        """The pieces that took an unusual reading, which the other side does not bear out."""
        blocks = [block for block in blocks if block[1] < block[2]]
        firsts = [block[1] for block in blocks]
        for index, (start, end) in enumerate(self._side.spans()):
            if not self._side.picks[index] or start == end:
                continue
            first, last = (blocks[bisect_right(firsts, at) - 1] for at in (start, end - 1))
            if first is last and first[0] == "equal":
                continue
            since = min(first[3] + start - first[1], first[4])
            until = min(last[3] + end - last[1], last[4])
            if not self._is_partly_said(index, other._between(since - _SLACK, until + _SLACK)):
                yield index

    def _between(self, start: int, end: int) -> set[str]:
        first = max(0, bisect_right(self._unit_starts, start) - 1)
        return set(self._all_units[first : bisect_left(self._unit_starts, end)])

    def _is_partly_said(self, index: int, heard: set[str]) -> bool:
        """A wrong number keeps the other side's manner: 1985 beside 一九八四 is 一九八五."""
        chosen = self._units(self._texts[index])
        if own := set(chosen) - set(self._units(self._side.pieces[index][0])):
            return bool(own & heard)
        return 2 * sum(unit in heard for unit in chosen) > len(chosen)
