"""An output beside the true recording of its words: how they match, and their samples in step."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from speechgauge.audio.clip import Clip, Seconds
from speechgauge.audio.decoding import Samples
from speechgauge.audio.delay import find_delay
from speechgauge.audio.levels import is_speechless, levels
from speechgauge.audio.same_words import say_the_same
from speechgauge.core.memory import Recent, process_wide

T = TypeVar("T")

# PESQ's code has room for the faults of 96 s, and exact warping grows with the square.
LONGEST_SECONDS = 90
# The speech that a clip may have where the other has ended or not begun: a share, within seconds.
# Only a delay can push that much out. A clip that is simply longer may have the least.
_SPARE_SHARE, _SPARE_SECONDS = 0.2, (0.25, 2)
_FRAMES_A_SECOND = 50
# The least correlation of two steady sounds that are one and the same.
_LEAST_LIKENESS = 0.3

# Several metrics ask the same of one pair.
_FOUND = process_wide("pairs", lambda: Recent(50_000))


@dataclass(frozen=True)
class Pair:
    """Neither clip is silent, nor longer than ``LONGEST_SECONDS``."""

    output: Clip
    true: Clip

    @property
    def rate(self) -> int:
        """The lower of the two."""
        return min(self.output.facts().rate, self.true.facts().rate)

    @property
    def delay(self) -> Seconds | None:
        """By which the output is late. None if it does not follow the true recording in time."""
        return self._once("delay", self._find_delay)

    @property
    def has_same_words(self) -> bool:
        """Maybe in another reading."""
        if self.delay is not None and not any(self.spare_speech):
            return True
        return self._once("words", lambda: self.is_steady or say_the_same(self.output, self.true))

    @property
    def is_steady(self) -> bool:
        """Whether both are sounds such as hiss or a tone, which have no words to differ in."""
        clips = self.output, self.true
        return all(is_speechless(clip.samples(), clip.facts().rate) for clip in clips)

    @property
    def spare_speech(self) -> tuple[Seconds, Seconds]:
        """In the output and the true recording, beyond the other's ends. A little counts as 0."""
        return self._once("spare", self._find_spare_speech)

    def samples(self, rate: int, delay: Seconds) -> tuple[Samples, Samples]:
        """The output's and the true recording's, from where both have begun."""
        import soxr

        def from_start(clip: Clip, start: Seconds) -> Samples:
            own = clip.facts().rate
            if not (first := round(start * own)):
                return clip.samples(rate)
            rest = clip.samples()[first:]
            return rest if own == rate else soxr.resample(rest, own, rate)

        # The cut falls on a sample of the coarser clip, and so as near as can be in the finer.
        if self.output.facts().rate == self.rate:
            start = math.ceil(max(delay, 0) * self.rate - 1e-6) / self.rate
        else:
            start = math.ceil(max(-delay, 0) * self.rate - 1e-6) / self.rate + delay
        return from_start(self.output, start), from_start(self.true, start - delay)

    def in_step(self, rate: int, delay: Seconds) -> tuple[Samples, Samples]:
        """Also cut to the shorter."""
        output, true = self.samples(rate, delay)
        return output[: len(true)], true[: len(output)]

    def shared_seconds(self, delay: Seconds) -> Seconds:
        return min(self.output.facts().duration - delay, self.true.facts().duration) + min(delay, 0)

    def _find_delay(self) -> Seconds | None:
        if not self.is_steady:
            return find_delay(self.output, self.true)
        # A tone matches itself at any number of periods, so no delay is tried first.
        if self._has_one_waveform(0):
            return 0.0
        delay = find_delay(self.output, self.true)
        return delay if delay is not None and self._has_one_waveform(delay) else None

    def _has_one_waveform(self, delay: Seconds) -> bool:
        output, true = (own - own.mean() for own in self.in_step(self.rate, delay))
        scale = np.linalg.norm(output) * np.linalg.norm(true)
        return bool(abs(output @ true) > _LEAST_LIKENESS * scale)

    def _find_spare_speech(self) -> tuple[Seconds, Seconds]:
        delay = self.delay or 0.0
        shared = self.shared_seconds(delay)
        longer = self.output.facts().duration - self.true.facts().duration
        return (
            _speech_outside(self.output, max(delay, 0), shared, longer),
            _speech_outside(self.true, max(-delay, 0), shared, -longer),
        )

    def _once(self, what: str, find: Callable[[], T]) -> T:
        key = what, self.output.facts().digest, self.true.facts().digest
        return (_FOUND.get(key) or _FOUND.put(key, [find()]))[0]


def _speech_outside(clip: Clip, start: Seconds, length: Seconds, longer_by: Seconds) -> Seconds:
    """Speech is within 25 dB of the loud frames, and 6 dB above the stretch's own pauses."""
    least, most = _SPARE_SECONDS
    if clip.facts().duration - length <= least:
        return 0.0
    level = levels(clip.samples(), clip.facts().rate, _FRAMES_A_SECOND)
    frames = len(level) / clip.facts().duration
    inside = slice(int(start * frames), math.ceil((start + length) * frames))
    is_speech = level > max(np.percentile(level, 95) / 18, 2 * np.percentile(level[inside], 10))
    total, kept = is_speech.sum() / frames, is_speech[inside].sum() / frames
    allowed = least if longer_by > least else np.clip(_SPARE_SHARE * total, least, most)
    return float(total - kept) if total - kept > allowed else 0.0
