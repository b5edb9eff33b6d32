"""The spaces within a reading and at its edges, which digits do not show."""

import itertools
from bisect import bisect_left, bisect_right

from speechgauge.text.alignment import edit_blocks
from speechgauge.text.normalise.matching.closest import Side


class _Spacing:
    """A side's chosen text: its characters, where spaces stand, and where they may move."""

    def __init__(self, side: Side) -> None:
        words = "".join(side.chosen()).split()
        self.characters = "".join(words)
        self._cuts = list(itertools.accumulate(map(len, words), initial=0))
        self.spaces = set(self._cuts)
        self.inside: set[int] = set()
        self.edges: set[int] = set()
        for piece, (start, end) in zip(side.pieces, side.spans(), strict=True):
            if not isinstance(piece, str):
                # A mark that is not said may part words or join them: 2~3명 is 두세 명.
                self.inside.update(range(start + 1, end) if start < end else [start])
                self.edges.update((start, end))

    def spaces_within(self, start: int, end: int) -> set[int]:
        return set(self._cuts[bisect_right(self._cuts, start) : bisect_left(self._cuts, end)])

    def has_word(self, position: int, start: int, end: int) -> bool:
        """Whether a word that touches ``position`` lies wholly between ``start`` and ``end``."""
        before = self._cuts[bisect_left(self._cuts, position) - 1] >= start
        after = self._cuts[bisect_right(self._cuts, position)] <= end
        return before or after if position in self.spaces else before and after

    def follow(self, position: int, spaced: bool) -> None:
        if spaced and (position in self.inside or position in self.edges):
            self.spaces.add(position)
        elif position in self.inside:
            self.spaces.discard(position)

    def text(self) -> str:
        cuts = sorted({0, *self.spaces, len(self.characters)})
        return " ".join(self.characters[start:end] for start, end in itertools.pairwise(cuts))


def spaced_alike(one: Side, other: Side) -> tuple[str, str]:
    """Each side's chosen text. The other side decides the spaces of a reading: 이천 십 팔 년."""
    ours, theirs = _Spacing(one), _Spacing(other)
    blocks = edit_blocks(ours.characters, theirs.characters)
    for kind, start, end, other_start, other_end in blocks:
        if kind != "equal":
            continue
        shift = other_start - start
        unshared = ours.spaces_within(start, end) ^ {
            at - shift for at in theirs.spaces_within(other_start, other_end)
        }
        for position in sorted(unshared):
            other_position = position + shift
            spaced = other_position in theirs.spaces
            # Letters that agree by chance must not break up a reading that is wrong.
            if theirs.has_word(other_position, other_start, other_end):
                ours.follow(position, spaced)
            if ours.has_word(position, start, end):
                theirs.follow(other_position, position in ours.spaces)
    return ours.text(), theirs.text()
