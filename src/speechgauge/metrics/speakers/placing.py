"""Where each turn of a script was spoken, from the timed words that a recogniser heard."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from speechgauge.audio.decoding import Samples
from speechgauge.audio.levels import PAUSE, SILENCE, levels
from speechgauge.models.asr.word_times import Timed
from speechgauge.text.alignment import mixed_units
from speechgauge.text.normalise.normalisers import get_normaliser

Units = Sequence[str]
Ints = NDArray[np.int64]

# The scores of an alignment. To leave a whole turn out costs as much as three wrong words, so
# a few words that match by chance do not place it. Words between turns cost nothing.
_HIT, _WRONG, _GAP, _LEFT_OUT = 200, -40, -50, -130
# A turn is looked for this many units around where a plain alignment has it, on both sides.
_MARGIN = 75

_FRAMES_A_SECOND = 50
# A recogniser's times may be off by this many seconds, and by more where no word is next to it.
_LEEWAY, _REACH = 0.3, 1.0


class Place(NamedTuple):
    """``words`` are the positions of the turn's among those heard. The rest are in seconds."""

    words: range
    start: float
    end: float
    sounding: float


class Sound:
    """A clip's level over time."""

    def __init__(self, samples: Samples, rate: int) -> None:
        self.seconds = len(samples) / rate
        self._level = levels(samples, rate, _FRAMES_A_SECOND)
        # Over 0.1 s, as the closure of a stop consonant can be as quiet as a pause.
        self._smooth = np.convolve(self._level, np.ones(5), mode="same")
        self._is_pause = _pauses(self._level)

    def quietest(self, earliest: float, latest: float) -> float:
        own = self._smooth[_frame(earliest) : _frame(latest) + 1]
        return (_frame(earliest) + (int(own.argmin()) if len(own) else 0)) / _FRAMES_A_SECOND

    def place(self, words: range, start: float, end: float) -> Place:
        """Without the pauses at its ends."""
        first = _frame(start)
        loud = (first + np.flatnonzero(~self._is_pause[first : _frame(end)])).tolist()
        frames = (loud[0], loud[-1] + 1, len(loud)) if loud else (first, first, 0)
        return Place(words, *(count / _FRAMES_A_SECOND for count in frames))


def _pauses(level: Samples) -> NDArray[np.bool_]:
    """Far under the loudest sound nearby, as speakers differ in level and in background."""
    from scipy.ndimage import maximum_filter1d

    return level <= np.maximum(PAUSE * maximum_filter1d(level, 2 * _FRAMES_A_SECOND), SILENCE)


def _frame(seconds: float) -> int:
    return round(max(0, seconds) * _FRAMES_A_SECOND)


def units_in(text: str, lang: str) -> list[str]:
    """Always by the standard normaliser, so that ``normalize`` moves no turn."""
    return mixed_units(get_normaliser("standard", lang).alone(text))


def place_turns(
    turns: Sequence[Units], words: Sequence[Timed], sound: Sound, lang: str
) -> list[Place | None]:
    """None for a turn that was not heard."""
    heard = [(at, unit) for at, word in enumerate(words) for unit in units_in(word.text, lang)]
    spans: dict[int, range] = {}
    done = 0
    for turn, own in enumerate(align_turns(turns, [unit for _, unit in heard])):
        # Two turns may share a word that is several units, such as a number.
        if own and (span := range(max(heard[own[0]][0], done), heard[own[-1]][0] + 1)):
            spans[turn], done = span, span.stop
    return [
        _at_pauses(spans[at], words, sound) if at in spans else None for at in range(len(turns))
    ]


def align_turns(turns: Sequence[Units], heard: Units) -> list[range]:
    """For each turn, the positions of the units that were heard for it."""
    # For each number of heard units, the best score of the turns so far.
    best = np.zeros(len(heard) + 1, dtype=np.int64)
    steps = []
    for units, (low, high) in zip(turns, _bands(turns, heard), strict=True):
        band = slice(low, high + 1)
        left_out = best + (_LEFT_OUT if units else 0)
        scores, starts = _through_turn(units, heard[low:high], best[band])
        steps.append((low, scores, starts, left_out[band].copy()))
        left_out[band] = np.maximum(left_out[band], scores)
        best = np.maximum.accumulate(left_out)
    found, used = [], len(heard)
    for low, scores, starts, without in reversed(steps):
        last = min(used - low, len(scores) - 1)
        end = int(scores[: last + 1].argmax()) if last >= 0 else 0
        if last < 0 or scores[end] <= without[last]:
            found.append(range(0))
        else:
            used = low + int(starts[end])
            found.append(range(used, low + end))
    return found[::-1]


def _bands(turns: Sequence[Units], heard: Units) -> list[list[int]]:
    """Where to look for each turn, so that no turn is held against the whole dialogue."""
    script = [unit for units in turns for unit in units]
    # For the most hits. The fewest edits would trade a gap and an insertion for all between them.
    blocks = Indel.opcodes(script, heard).as_list()
    ours, theirs = [0, *(block[2] for block in blocks)], [0, *(block[4] for block in blocks)]
    bounds = np.array([*accumulate(map(len, turns), initial=0)])
    lows = np.interp(bounds[:-1] - _MARGIN, ours, theirs) - _MARGIN
    highs = np.interp(bounds[1:] + _MARGIN, ours, theirs) + _MARGIN
    return np.column_stack([lows, highs]).clip(0, len(heard)).astype(int).tolist()


def _through_turn(units: Units, heard: Units, before: Ints) -> tuple[Ints, Ints]:
    """For each place where the turn may end: its best score, and where it then starts."""
    size = len(before)
    places = np.arange(size)
    # One number holds both, so that a maximum carries the start along, and prefers a late one.
    paths, slope = before * size + places, places * _GAP * size
    for unit in units:
        likeness = process.cdist([unit], heard, scorer=fuzz.ratio, dtype=np.int64)[0]
        gains = _WRONG + (_HIT - _WRONG) * np.maximum(likeness - 50, 0) // 50
        paired = paths[:-1] + gains * size
        paths = paths + _GAP * size
        paths[1:] = np.maximum(paths[1:], paired)
        paths = np.maximum.accumulate(paths - slope) + slope
    return np.divmod(paths, size)


def _at_pauses(span: range, words: Sequence[Timed], sound: Sound) -> Place:
    """From the quietest spot before these words to the quietest after them."""
    start, end = words[span[0]].start, words[span[-1]].end
    before = words[span[0] - 1].end if span[0] else -math.inf
    after = words[span.stop].start if span.stop < len(words) else math.inf
    inward = min(_LEEWAY, (end - start) / 3)
    return sound.place(
        span,
        sound.quietest(max(before - _LEEWAY, start - _REACH), start + inward),
        sound.quietest(end - inward, min(after + _LEEWAY, end + _REACH)),
    )
