"""From the timed pieces that a recogniser gives to timed words, alike for every back end."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from speechgauge.core.measurements import Floats
from speechgauge.text.normalise.folding import UNSPACED

# Whisper's encoder gives one frame for each 20 ms.
WHISPER_FRAMES_A_SECOND = 50
WHISPER_SMOOTHING = 7

_UNSPACED = f"[{UNSPACED}]"
_LETTER = rf"(?:(?!{_UNSPACED})[\p{{L}}\p{{N}}]\p{{M}}*)"
# A character of a script without spaces, or else a word without the punctuation around it.
_WORD = regex.compile(rf"{_UNSPACED}\p{{M}}*|{_LETTER}+(?:['’.,:-]{_LETTER}+)*")
# The same with the space before it and the signs around it, so that nothing is lost.
_AS_WRITTEN = regex.compile(
    rf"\s*(?:{_UNSPACED}[\p{{M}}\p{{P}}]*|(?:(?!{_UNSPACED})\S)+)",
)


class Timed(NamedTuple):
    """Times are in seconds."""

    text: str
    start: float
    end: float


def words_from_pieces(pieces: Iterable[Timed], *, as_written: bool = False) -> list[Timed]:
    """Pieces keep their spaces. The letters of one piece share its time evenly."""
    text = ""
    spans: list[tuple[float, float]] = []
    for piece in pieces:
        spoken = list(map(str.isalnum, piece.text))
        step = (piece.end - piece.start) / max(sum(spoken), 1)
        start = piece.start
        for is_spoken in spoken:
            spans.append((start, start + step if is_spoken else start))
            start = spans[-1][1]
        text += piece.text
    words = []
    for word in (_AS_WRITTEN if as_written else _WORD).finditer(text):
        # A space or a full stop may have the time of a pause.
        own = [at for at in range(*word.span()) if text[at].isalnum()] or [word.end() - 1]
        words.append(Timed(word[0], spans[own[0]][0], spans[own[-1]][1]))
    return words


def whisper_pieces(
    tokens: Sequence[int], path: Iterable[tuple[int, int]], decode: Callable[[list[int]], str]
) -> list[Timed]:
    """``path`` pairs tokens with frames. It has one token more, whose start ends the text."""
    starts = [
        next(steps)[1] / WHISPER_FRAMES_A_SECOND for _, steps in groupby(path, lambda step: step[0])
    ]
    pieces = []
    first = 0
    for after in range(1, len(tokens) + 1):
        text = decode(list(tokens[first:after]))
        # A token can end within a character's bytes, of which there are at most four.
        if not text.endswith("\ufffd") or after == len(tokens) or after - first > 8:
            pieces.append(Timed(text, starts[first], starts[after]))
            first = after
    return pieces


def attention_path(attention: NDArray[np.float32]) -> list[tuple[int, int]]:
    """Whisper's alignment of tokens to frames, from attention shaped (heads, tokens, frames)."""
    weights = attention / (attention.sum(axis=2, keepdims=True) + 1e-12)
    weights = (weights - weights.mean(axis=1, keepdims=True)) / (
        weights.std(axis=1, keepdims=True) + 1e-12
    )
    margin = WHISPER_SMOOTHING // 2
    total = np.zeros(weights.shape[1:])
    for head in weights:
        padded = np.pad(head, ((0, 0), (margin, margin)), mode="reflect")
        windows = np.lib.stride_tricks.sliding_window_view(padded, WHISPER_SMOOTHING, axis=1)
        total += np.median(windows, axis=2)
    return _cheapest_path(-total)


def _cheapest_path(costs: Floats) -> list[tuple[int, int]]:
    """Dynamic time warping, from the first cell to the last."""
    table = np.full(np.add(costs.shape, 1), np.inf)
    table[0, 0] = 0
    for row, cost in enumerate(costs, 1):
        sums = np.cumsum(cost)
        entering = np.minimum(table[row - 1, :-1], table[row - 1, 1:]) + cost
        table[row, 1:] = np.minimum.accumulate(entering - sums) + sums
    path = []
    cell = (costs.shape[0], costs.shape[1])
    while cell != (0, 0):
        row, column = cell
        path.append((row - 1, column - 1))
        cell = min((row - 1, column - 1), (row - 1, column), (row, column - 1), key=table.item)
    return path[::-1]
