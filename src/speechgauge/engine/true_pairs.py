"""What the true recordings of a corpus can judge, from a look at a few of its pairs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from speechgauge.audio.cells import AUDIO
from speechgauge.audio.pairs import LONGEST_SECONDS, Pair
from speechgauge.core.errors import BadItem
from speechgauge.core.scorer import IN_STEP, TRUE_PAIRS
from speechgauge.engine.columns import read_cell

_PAIRS_TO_JUDGE_BY = 7
_SHORTEST_SECONDS = 0.25


def uses_of_pairs(outputs: Sequence[Any], trues: Sequence[Any], *, is_list: bool) -> set[str]:
    """Which of ``TRUE_PAIRS`` and ``IN_STEP`` hold. Pairs that do not match are refused later.

    ``is_list`` if they may be a synthesiser's test list, which names them for its ground-truth row.
    """
    pairs = list(_some_pairs(outputs, trues))
    if 2 * sum(pair.delay is not None for pair in pairs) > len(pairs):
        return {TRUE_PAIRS, IN_STEP}
    if is_list:
        return set()
    are_readings = 2 * sum(pair.has_same_words for pair in pairs) > len(pairs)
    return {TRUE_PAIRS} if are_readings else {TRUE_PAIRS, IN_STEP}


def _some_pairs(outputs: Sequence[Any], trues: Sequence[Any]) -> Iterator[Pair]:
    """Less those that are bad items, or one clip twice."""
    for at in range(0, len(outputs), 1 + len(outputs) // (_PAIRS_TO_JUDGE_BY + 1)):
        clips = [read_cell(cells[at], AUDIO, {}) for cells in (outputs, trues)]
        if any(isinstance(clip, BadItem) for clip in clips):
            continue
        with suppress(BadItem):
            if all(_SHORTEST_SECONDS <= c.header().duration <= LONGEST_SECONDS for c in clips):
                output, true = (clip.facts() for clip in clips)
                if output.digest != true.digest and not (output.silent or true.silent):
                    yield Pair(*clips)
