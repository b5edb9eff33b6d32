"""How much later one clip is than another, if it is the same sound at all.

A waveform shows that to the sample, even under loud noise. A codec that makes new phases keeps only
the rise and fall of each band, and the waveforms then agree best at some false delay.
"""

import math
from typing import NamedTuple

import numpy as np

from speechgauge.audio.clip import Clip, Seconds
from speechgauge.audio.decoding import Samples
from speechgauge.audio.spectra import log_bands

_BAND_RATE, _BANDS, _FRAMES_A_SECOND = 8000, 20, 250
_FINEST_RATE = 48_000
# The bands tell a delay no better than this, so a smaller one is taken as none.
_BAND_ERROR = 0.002
# The least correlation of the bands, and the least Fisher's z of it times the root of the seconds.
_LEAST_LIKENESS, _LEAST_EVIDENCE = 0.35, 0.6
# How many times as high as its rivals the waveforms' peak must be: alone, or with the bands' word.
_SURE_PEAK, _BACKED_PEAK = 4, 2.2
_BACKED_WITHIN = 0.01
# The share of the sound that must match, in windows of so many seconds.
_LEAST_SHARE, _WINDOW = 0.7, 0.5
# A window matches by its waveform, in standard deviations of chance, or by its bands.
_WINDOW_PEAK, _WINDOW_LIKENESS = 4, 0.3


class _Guess(NamedTuple):
    delay: Seconds
    strength: float


def find_delay(output: Clip, true: Clip) -> Seconds | None:
    """Negative if the output is early. None if it does not follow the other at any delay."""
    delay = _best_delay(output, true)
    return delay if delay is not None and _holds_throughout(output, true, delay) else None


def _best_delay(output: Clip, true: Clip) -> Seconds | None:
    by_waves = _by_waveforms(output, true)
    if by_waves.strength >= _SURE_PEAK:
        return by_waves.delay
    by_bands = _by_bands(output, true)
    if by_bands.strength < _LEAST_EVIDENCE:
        return None
    if by_waves.strength >= _BACKED_PEAK and abs(by_waves.delay - by_bands.delay) < _BACKED_WITHIN:
        return by_waves.delay
    return by_bands.delay if abs(by_bands.delay) >= _BAND_ERROR else 0.0


def _holds_throughout(output: Clip, true: Clip, delay: Seconds) -> bool:
    """A shared start is enough for a peak, as where a synthesiser goes on from a prompt."""
    from scipy import fft

    late, early = _in_step(output.samples(_BAND_RATE), true.samples(_BAND_RATE), delay * _BAND_RATE)
    count = max(1, round(len(late) / _BAND_RATE / _WINDOW))
    late, early = _windows(late, count), _windows(early, count)
    # Pauses and dropouts weigh nothing.
    weights = np.sqrt(late.std(axis=1) * early.std(axis=1))
    shared = (fft.rfft(late) * fft.rfft(early).conj())[:, 1:]
    # Half whitened, so that neither one harmonic nor the faint bands decide.
    shared /= np.sqrt(np.abs(shared)) + 1e-30
    matches = (
        np.abs(shared.real.sum(axis=1)) > _WINDOW_PEAK * np.linalg.norm(shared, axis=1) / 2**0.5
    )
    if weights[matches].sum() < _LEAST_SHARE * weights.sum():
        bands = _in_step(_changes(output), _changes(true), delay * _FRAMES_A_SECOND)
        late, early = (_windows(own, count) for own in bands)
        scale = np.linalg.norm(late, axis=1) * np.linalg.norm(early, axis=1)
        matches |= (late * early).sum(axis=1) > _WINDOW_LIKENESS * scale
    return bool(weights[matches].sum() >= _LEAST_SHARE * weights.sum())


def _in_step(late: Samples, early: Samples, lag: float) -> tuple[Samples, Samples]:
    late, early = late[max(round(lag), 0) :], early[max(-round(lag), 0) :]
    return late[: len(early)], early[: len(late)]


def _windows(frames: Samples, count: int) -> Samples:
    return frames[: len(frames) // count * count].reshape(count, -1)


def _by_waveforms(output: Clip, true: Clip) -> _Guess:
    """By the phase transform (Knapp and Carter 1976), in which every frequency weighs the same."""
    from scipy import fft

    lower, higher = sorted(clip.facts().rate for clip in (output, true))
    rate = min(higher, _FINEST_RATE)
    late, early = (_faded(clip.samples(rate), rate) for clip in (output, true))
    size = fft.next_fast_len(len(late) + len(early), real=True)
    # Above this, one of the two may have nothing.
    band = slice(int(size * min(0.45 * lower, 7000) / rate))
    shared = fft.rfft(late, size)[band] * fft.rfft(early, size)[band].conj()
    heights = np.abs(fft.irfft(shared / (np.abs(shared) + 1e-30), size))
    lag = _best_lag(heights, len(late), len(early))
    # Rivals are from 2 to 200 ms away: a pitch period off, and short of a repeated word.
    away = np.arange(rate // 500, rate // 5)
    rivals = heights.take(np.concatenate([lag - away, lag + away]), mode="wrap")
    return _Guess(lag / rate, float(heights[lag] / (rivals.max() + 1e-30)))


def _best_lag(heights: Samples, late: int, early: int) -> int:
    """Of those at which clips of these lengths share half of the shorter. Heights wrap round."""
    shared = max(1, min(late, early) // 2)
    first, last = shared - early, late - shared
    return first + int(np.roll(heights, -first)[: last - first + 1].argmax())


def _faded(samples: Samples, rate: int) -> Samples:
    """Or else the edges of any two clips would be clicks that match."""
    faded = samples - samples.mean()
    ramp = np.linspace(0, 1, min(rate // 50, len(faded) // 2)) ** 2
    faded[: len(ramp)] *= ramp
    faded[len(faded) - len(ramp) :] *= ramp[::-1]
    return faded


def _by_bands(output: Clip, true: Clip) -> _Guess:
    from scipy import fft

    late, early = _changes(output), _changes(true)
    size = fft.next_fast_len(len(late) + len(early), real=True)
    shared = fft.rfft(late, size, axis=0) * fft.rfft(early, size, axis=0).conj()
    heights = fft.irfft(shared.sum(axis=1), size)
    lag = _best_lag(heights, len(late), len(early))
    late, early = _in_step(late, early, lag)
    scale = np.linalg.norm(late) * np.linalg.norm(early)
    if not scale or (likeness := heights[lag] / scale) < _LEAST_LIKENESS:
        return _Guess(0.0, 0.0)
    before, top, after = heights.take([lag - 1, lag, lag + 1], mode="wrap")
    # The top of a parabola through the three.
    between = np.clip((after - before) / (2 * (2 * top - before - after) + 1e-30), -0.5, 0.5)
    evidence = math.atanh(min(likeness, 0.99)) * math.sqrt(len(late) / _FRAMES_A_SECOND)
    return _Guess(float(lag + between) / _FRAMES_A_SECOND, evidence)


def _changes(clip: Clip) -> Samples:
    """Less what any two sentences share: slow swings, and most of what all bands do together."""
    from scipy.ndimage import uniform_filter1d

    bands = log_bands(clip.samples(_BAND_RATE), _BAND_RATE, _BANDS, _FRAMES_A_SECOND)
    bands -= uniform_filter1d(bands, _FRAMES_A_SECOND // 5, axis=0, mode="nearest")
    return bands - 0.75 * bands.mean(axis=1, keepdims=True)
