"""Hearing a dialogue's words, and listening again where a turn seems to be missing.

Whisper often passes over a turn when the voice changes within a window. It mostly hears that turn
in a shorter window.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from speechgauge.audio.clip import Clip
from speechgauge.audio.levels import cut_at_pauses
from speechgauge.core.errors import BadItem
from speechgauge.core.progress import part_of_step
from speechgauge.metrics.speakers.passed_over import with_passed_over
from speechgauge.metrics.speakers.placing import Place, Sound, Units, place_turns, units_in
from speechgauge.metrics.voice.stretches import RATE, Excerpt, in_batches
from speechgauge.models.asr.recogniser import Recogniser
from speechgauge.models.asr.word_times import Timed
from speechgauge.text.turns import Turns

# The longest windows of the first hearing, and of the second.
WINDOW_SECONDS = (10, 3)
# A turn with less of its length heard may have been passed over in part.
_LEAST_HEARD = 0.7


class Heard(NamedTuple):
    """``places`` has None for a turn of the script that was not heard."""

    words: list[Timed]
    places: list[Place | None]


def hear(recogniser: Recogniser, clip: Clip, script: Turns) -> Heard:
    samples, lang = clip.samples(RATE), recogniser.lang
    turns = [units_in(turn.words or "", lang) for turn in script]
    sound = Sound(samples, RATE)
    windows = cut_at_pauses(samples, RATE, WINDOW_SECONDS[0])
    first = _words_in(recogniser, clip, windows)
    words = [word for own in first for word in own]
    places = place_turns(turns, words, sound, lang)
    doubts = list(_doubts(turns, places, words, lang))
    if not doubts:
        return Heard(words, places)
    words = []
    for window, own in zip(windows, first, strict=True):
        start, end = window.start / RATE, window.stop / RATE
        if any(since < end and until > start for since, until in doubts):
            # Short windows cut words in two, so they count only if they find more of the script.
            due = _due(turns, places, start, end)
            hearings = own, _again(recogniser, clip, window)
            own = max(hearings, key=lambda heard: LCSseq.similarity(due, _units(heard, lang)))
        words += own
    places = place_turns(turns, words, sound, lang)
    return Heard(words, with_passed_over(turns, places, words, sound, lang))


def _again(recogniser: Recogniser, clip: Clip, window: slice) -> list[Timed]:
    parts = cut_at_pauses(clip.samples(RATE)[window], RATE, WINDOW_SECONDS[1])
    parts = [slice(window.start + part.start, window.start + part.stop) for part in parts]
    with part_of_step(0):
        return [word for own in _words_in(recogniser, clip, parts) for word in own]


def _due(turns: Sequence[Units], places: Sequence[Place | None], start: float, end: float) -> Units:
    """Of the turns that may have been spoken between these seconds."""
    placed = [(at, own) for at, own in enumerate(places) if own]
    first = max((at + 1 for at, own in placed if own.end < start), default=0)
    last = min((at for at, own in placed if own.start > end), default=len(turns))
    return [unit for units in turns[first:last] for unit in units]


def _units(words: Sequence[Timed], lang: str) -> Units:
    return [unit for word in words for unit in units_in(word.text, lang)]


def _words_in(recogniser: Recogniser, clip: Clip, windows: Sequence[slice]) -> list[list[Timed]]:
    """Each window's, with their times in the clip."""
    excerpts = [Excerpt(clip, [window]) for window in windows]
    outputs = in_batches(lambda clips: recogniser.time_words(clips, as_written=True), excerpts)
    found = []
    for window, output in zip(windows, outputs, strict=True):
        if isinstance(output, BadItem):
            raise output
        offset = window.start / RATE
        found.append([Timed(text, offset + a, offset + b) for text, a, b in output["words"]])
    return found


def _doubts(
    turns: Sequence[Units], places: Sequence[Place | None], words: Sequence[Timed], lang: str
) -> Iterator[tuple[float, float]]:
    """The seconds between two turns that were heard, where the script has more."""
    since, is_lacking = 0.0, False
    for units, place in zip(turns, places, strict=True):
        heard = len(_units([words[at] for at in place.words], lang)) if place else 0
        if heard < _LEAST_HEARD * len(units):
            is_lacking = True
        elif place:
            if is_lacking:
                yield since, words[place.words[0]].end
            since, is_lacking = words[place.words[-1]].start, False
    if is_lacking:
        yield since, math.inf
