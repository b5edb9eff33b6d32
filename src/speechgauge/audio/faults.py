"""What is plainly wrong with a clip, and where: found from its samples, with no model."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from speechgauge.audio.channels import mixed
from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples
from speechgauge.audio.loudness import (
    FRAMES_A_SECOND,
    NOTHING,
    decibels,
    loudness,
    moving_mean,
    noise_power,
    power_of,
)
from speechgauge.core.measurements import Floats

# From and to, in seconds.
Span = tuple[float, float]

# Less sound than this is a click.
_SHORTEST_SOUND = FRAMES_A_SECOND // 10
# A sound stands 6 dB above the noise. A pause is below that, or 30 dB below the speech.
_ABOVE_NOISE = 4
_PAUSE_BELOW_SPEECH = 1e-3
_SMOOTHING = 5
_HEIGHTS = 24
_AT_CEILING = 0.999
_CLIPPING_GAP = FRAMES_A_SECOND // 2
# A float32 without its last 13 bits is a height to a tenth of a percent, at any level.
_DROPPED_BITS = 13
_ZEROS_AT_ONCE = 1 << 20
# In seconds. Fewer zeros than this are the wave on its way through 0.
_SHORTEST_PADDING = 0.001
# Digital silence, with what resampling leaves in it.
_DEAD = 1e-6
# A sound that is switched on or off comes within 18 dB of the speech, this near to the silence.
_SWITCHED, _SWITCHING = 10**-1.8, 6
# A word that is cut off came within 15 dB of the speech just before, unlike a breath after it.
_SYLLABLE, _LAST_SYLLABLE = 10**-1.5, FRAMES_A_SECOND // 4
# The step from a last sample to the zeros, as a share of the speech's RMS, that only a cut leaves.
_STEP = 0.4


@dataclass(frozen=True)
class Limits:
    clipped_share: float
    cut_off_level: float
    noisy_snr: float
    long_pause: float
    silent_level: float


@dataclass(frozen=True)
class Inspection:
    """``faults`` has only those that were found. ``spoken`` runs from first to last sound."""

    faults: dict[str, list[Span]]
    loudness: float | None
    snr: float | None = None
    spoken: float | None = None


class _Heights:
    """How often the samples reach each height, and the highest in each frame, in any channel.

    Those beyond full scale count as 1, as they are clipped when played or saved as integers.
    """

    def __init__(self, rate: int, seconds: float) -> None:
        self.rate, self.length = rate, 0
        self.last = np.zeros((1, 1), np.float32)
        self.peaks = np.zeros(int(seconds * FRAMES_A_SECOND) + 1, np.float32)
        self._tops: dict[int, list[tuple[float, int]]] = {1: [], -1: []}
        self._counts = np.zeros(_steps(np.ones(1, np.float32))[0] + 1, np.int64)

    def noted(self, block: Samples) -> Samples:
        heights = np.minimum(functools.reduce(np.maximum, np.abs(block).T), 1)
        self._counts += np.bincount(_steps(heights), minlength=len(self._counts))
        frames = np.arange(self.length, self.length + len(block)) * FRAMES_A_SECOND // self.rate
        np.maximum.at(self.peaks, frames, heights)
        self.length += len(block)
        self.last = block[-1:]
        for sign, tops in self._tops.items():
            side = functools.reduce(np.maximum, (sign * block).T)
            top = float(side.max(initial=0))
            tops.append((top, int((side > top * _AT_CEILING).sum())))
        return block

    def flat_sides(self) -> Iterator[tuple[int, float]]:
        """For each sign, how many samples are at its own ceiling, and that ceiling."""
        for tops in self._tops.values():
            ceiling = max(top for top, _ in tops) * _AT_CEILING
            yield sum(count for top, count in tops if top > ceiling), min(ceiling, _AT_CEILING)

    def tally(self) -> tuple[Samples, NDArray[np.int64]]:
        """The heights that were reached, from the lowest, and how often."""
        steps = np.flatnonzero(self._counts)
        return (steps.astype(np.int32) << _DROPPED_BITS).view(np.float32), self._counts[steps]


def _steps(heights: Samples) -> NDArray[np.int32]:
    return heights.view(np.int32) >> _DROPPED_BITS


def inspect(clip: Clip, limits: Limits) -> Inspection:
    """One pass over the clip's blocks, so that hours of it take little memory."""
    facts = clip.facts()
    heights = _Heights(facts.rate, facts.duration)
    blocks = (heights.noted(block / np.float32(facts.scale)) for block in _unpadded(clip))
    power = power_of((mixed(block, facts.signs) for block in blocks), facts.rate)
    total, whole, end = power.total, [(0.0, facts.duration)], heights.length / facts.rate
    heard = np.count_nonzero(total > 10 ** (limits.silent_level / 10))
    if heard < min(_SHORTEST_SOUND, facts.duration * FRAMES_A_SECOND / 2):
        return Inspection({"silent": whole}, loudness(power) if len(total) else None)

    noise, speech = noise_power(power), total[total > total.mean() / 10].mean()
    smooth, faintest = moving_mean(total, _SMOOTHING), speech * _PAUSE_BELOW_SPEECH
    sounds = np.flatnonzero(smooth > max(noise * _ABOVE_NOISE, faintest)) + _SMOOTHING // 2
    # Under loud noise, only the peaks of speech are sounds, and they would flatter its level.
    traces = np.flatnonzero(smooth > max(noise * _ABOVE_NOISE / 2, faintest)) + _SMOOTHING // 2
    spoken = total[traces[0] : traces[-1] + 1] if len(traces) > _SHORTEST_SOUND else total
    signal = spoken[spoken > NOTHING].mean() - noise
    snr = decibels(max(signal, noise / 100)) - decibels(noise)
    faint = speech * 10 ** (limits.cut_off_level / 10)
    is_sounding = total[-2:].min() > max(noise * _ABOVE_NOISE, faint)
    is_cut_off = is_sounding and total[-_LAST_SYLLABLE:].max() > speech * _SYLLABLE
    is_padded = facts.duration - end >= _SHORTEST_PADDING
    if is_cut_off and is_padded and _is_switched(heights.peaks, total, speech):
        is_cut_off = abs(mixed(heights.last, facts.signs)[0]) > _STEP * speech**0.5
    faults = {
        "clipped": _clipped(heights, limits.clipped_share),
        "cut_off": [(end, end)] if is_cut_off else [],
        "noisy": whole if snr < limits.noisy_snr else [],
        "long_pause": _pauses(sounds, limits.long_pause),
    }
    found = {name: spans for name, spans in faults.items() if spans}
    return Inspection(found, loudness(power), snr, len(spoken) / FRAMES_A_SECOND)


def _unpadded(clip: Clip) -> Iterator[Samples]:
    """Zeros that pad a clip to the length of its batch would hide how it ends."""
    zeros = 0
    for block, _ in clip.blocks():
        if block.any():
            for left in range(zeros, 0, -_ZEROS_AT_ONCE):
                yield np.zeros((min(left, _ZEROS_AT_ONCE), block.shape[1]), np.float32)
            zeros = int((block != 0).ravel()[::-1].argmax()) // block.shape[1]
            yield block[: len(block) - zeros]
        else:
            zeros += len(block)


def _is_switched(peaks: Samples, power: Floats, speech: float) -> bool:
    """Whether sounds start or stop dead before the clip's end, as a formant synthesiser's do.

    Such a voice also ends so. A recorded or a neural one fades into its pauses.
    """
    dead = np.pad(peaks[: len(power)] < _DEAD, _SWITCHING)
    beside_silence = moving_mean(dead.astype(float), 2 * _SWITCHING + 1) > 0
    beside_silence[:2] = True
    return bool((power[beside_silence] > _SWITCHED * speech).any())


def _clipped(heights: _Heights, least_share: float) -> list[Span]:
    reached, counts = heights.tally()
    ceiling = float(reached[-1]) * _AT_CEILING
    at_top = int(counts[reached >= ceiling].sum()), ceiling
    count, ceiling = max(at_top, _pile(reached, counts), *heights.flat_sides())
    # Every clip has a highest sample or two.
    if count <= max(2, least_share * heights.length):
        return []
    frames = np.flatnonzero(heights.peaks >= ceiling)
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > _CLIPPING_GAP) + 1)
    end = heights.length / heights.rate
    return [(run[0] / FRAMES_A_SECOND, min(end, (run[-1] + 1) / FRAMES_A_SECOND)) for run in runs]


def _pile(reached: Samples, how_often: NDArray[np.int64]) -> tuple[int, float]:
    """How many samples are piled up near one height, and that height.

    In speech, each height is rarer than those below it. Resampling and lossy coding roughen flat
    tops, but leave this pile.
    """
    up_to = how_often.cumsum()
    edges = np.linspace(0, reached[np.searchsorted(up_to, 0.9995 * up_to[-1])], _HEIGHTS + 1)
    # Spread between the heights that occur, or the wide steps of 8-bit audio would pass for piles.
    counts = np.diff(np.interp(edges[1:], reached, up_to, left=0), prepend=0)
    by_chance = 1.5 * np.minimum.accumulate(counts) + 3 * np.sqrt(counts)
    excess: Floats = np.maximum(counts - by_chance, 0)
    excess[: _HEIGHTS // 3] = 0
    return int(excess.sum()), float(edges[excess.argmax()])


def _pauses(sounds: NDArray[np.intp], longest: float) -> list[Span]:
    # The window and the smoothing spread each sound into the pause beside it.
    spread = _SMOOTHING // 2 + 1
    starts, ends = (sounds[:-1] - spread) / FRAMES_A_SECOND, (sounds[1:] + spread) / FRAMES_A_SECOND
    return [(starts[at], ends[at]) for at in np.flatnonzero(ends - starts > longest)]
