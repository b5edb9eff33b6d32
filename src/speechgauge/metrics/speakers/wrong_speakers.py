"""How many of a transcript's errors come from giving words to the wrong speaker."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from speechgauge.metrics.speakers.matching import Match
from speechgauge.text.alignment import edit_blocks

# In time order, each turn's speaker and its words or characters.
Spoken = Sequence[tuple[str, Sequence[str]]]


def wrong_speaker_errors(
    references: Spoken, predictions: Spoken, errors: Mapping[Match, int]
) -> int:
    """Those of the matches' ``errors`` that go once words are given to those who said them."""
    codes: dict[str, int] = {}
    said, heard = (
        [codes.setdefault(unit, len(codes)) for unit in chain.from_iterable(u for _, u in side)]
        for side in (references, predictions)
    )
    ours, theirs = ({match[side]: at for at, match in enumerate(errors)} for side in (0, 1))
    true = _for_each_unit(references, [ours[speaker] for speaker, _ in references])
    given = _for_each_unit(predictions, [theirs[speaker] for speaker, _ in predictions])
    # With the speakers ignored, the words that are right show who said them.
    found, blind = np.full(len(heard), -1), 0
    for operation, first, last, start, end in edit_blocks(said, heard):
        if operation == "equal":
            found[start:end] = true[first:last]
        else:
            blind += max(last - first, end - start)
    mended = _spread(found, _for_each_unit(predictions, range(len(predictions))), given)
    one, other = np.array(said), np.array(heard)
    left = sum(
        Levenshtein.distance(one[true == at].tolist(), other[mended == at].tolist(), score_hint=64)
        for at in range(len(errors))
    )
    return max(0, sum(errors.values()) - min(left, blind))


def _for_each_unit(turns: Spoken, values: Sequence[int]) -> NDArray[np.int64]:
    return np.repeat(np.array(values, dtype=int), np.array([len(u) for _, u in turns], dtype=int))


def _spread(
    found: NDArray[np.int64], turns: NDArray[np.int64], given: NDArray[np.int64]
) -> NDArray[np.int64]:
    """A wrong word was said by whoever said the nearest right one of its turn, if there is one."""
    right = np.flatnonzero(found >= 0)
    if not len(right):
        return given
    places = np.arange(len(found))
    after = np.searchsorted(right, places)
    around = right[np.clip([after - 1, after], 0, len(right) - 1)]
    gaps = np.where(turns[around] == turns, np.abs(around - places), np.inf)
    nearest = around[gaps.argmin(axis=0), places]
    return np.where(np.isfinite(gaps.min(axis=0)), found[nearest], given)
