"""tcpWER's edit distance, in which two words can pair only if they are near in time."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from speechgauge.core.measurements import Floats
from speechgauge.text.alignment import edit_blocks

Span = tuple[float, float]


class TimedWords(NamedTuple):
    """``spans`` has a row of start and end for each word."""

    words: Sequence[str]
    spans: Floats

    @classmethod
    def of(cls, words: Sequence[str], spans: Sequence[Span]) -> "TimedWords":
        return cls(words, np.array(spans, dtype=float).reshape(-1, 2))

    def respelled(self, words: Sequence[str]) -> "TimedWords":
        """The same speech in other words. Those that differ share the time of the ones replaced."""
        if not self.words:
            return TimedWords.of([], [])
        old, spans = self.spans.tolist(), list[Span]()
        for operation, first, last, start, end in edit_blocks(self.words, words):
            if operation == "equal":
                spans += old[first:last]
            else:
                replaced = old[first:last] or [old[max(first - 1, 0)]]
                spans += shares(words[start:end], replaced[0][0], max(b for _, b in replaced))
        return TimedWords.of(words, spans)


def shares(words: Sequence[str], start: float, end: float) -> list[Span]:
    """Each word gets a part of the time by its number of characters."""
    if len(words) < 2:
        return [(start, end)] * len(words)
    ends = list(accumulate(map(len, words)))
    step = (end - start) / ends[-1]
    return [(start + step * a, start + step * b) for a, b in zip([0, *ends], ends, strict=False)]


def timed_distance(reference: TimedWords, prediction: TimedWords, collar: float) -> int:
    """A predicted word is at the middle of its span, and reaches ``collar`` seconds either way.

    A hit saves a deletion and an insertion, and a substitution saves one error. So the work is to
    find the largest saving, and only the pairs that are near in time need a look.
    """
    unpaired = len(reference.words) + len(prediction.words)
    if not (reference.words and prediction.words):
        return unpaired
    middles = prediction.spans.sum(axis=1) / 2
    early, late = middles - collar, middles + collar
    starts, ends = reference.spans.T
    # A speaker's turns may overlap, so the times need not rise.
    firsts = np.searchsorted(np.maximum.accumulate(late), starts, side="right")
    lasts = np.searchsorted(np.minimum.accumulate(early[::-1])[::-1], ends, side="left")
    is_in_order = bool((np.diff(middles) >= 0).all())
    codes = {word: code for code, word in enumerate(prediction.words)}
    heard = np.array([codes[word] for word in prediction.words])
    # For each number of predicted words. Beyond ``known``, it is as there.
    saved, known = np.zeros(len(heard) + 1, dtype=np.int64), 0
    rows = np.flatnonzero(firsts < lasts)
    for at, first, last in np.column_stack([rows, firsts[rows], lasts[rows]]).tolist():
        if last > known:
            saved[known + 1 : last + 1], known = saved[known], last
        savings = (heard[first:last] == codes.get(reference.words[at], -1)) + 1
        if not is_in_order:
            savings *= (late[first:last] > starts[at]) & (early[first:last] < ends[at])
        savings += saved[first:last]
        own, rest = saved[first + 1 : last + 1], saved[first + 1 : known + 1]
        np.maximum(own, savings, out=own)
        np.maximum.accumulate(rest, out=rest)
    return unpaired - int(saved[known])
