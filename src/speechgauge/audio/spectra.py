"""Mel spectrograms without torch, equal to librosa's."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speechgauge.audio.decoding import Samples

_FRAMES_AT_ONCE = 512
# Slaney's scale is linear up to this frequency, which is this many mels, and then logarithmic.
_KNEE, _MELS_AT_KNEE, _LOG_STEP = 1000, 15, np.log(6.4) / 27


@functools.lru_cache(maxsize=16)
def mel_filters(rate: int, width: int, mels: int, low: float, high: float) -> Samples:
    """Triangles of equal area, with a row for each bin of a window of ``width`` samples."""
    steps = np.linspace(_in_mels(low), _in_mels(high), mels + 2)
    above = _KNEE * np.exp(_LOG_STEP * (steps - _MELS_AT_KNEE))
    edges = np.where(steps < _MELS_AT_KNEE, steps * _KNEE / _MELS_AT_KNEE, above)
    bins = np.fft.rfftfreq(width, 1 / rate)
    triangles = [np.interp(bins, edges[at : at + 3], [0, 1, 0]) for at in range(mels)]
    return (np.transpose(triangles) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)


def mel_frames(samples: Samples, filters: Samples, hop: int, power: int) -> Samples:
    """A row for each ``hop``, centred on it. ``power`` is 1 for magnitudes and 2 for energies."""
    from scipy.fft import rfft

    width = 2 * (len(filters) - 1)
    window = np.hanning(width + 1)[:-1].astype(np.float32)
    frames = sliding_window_view(np.pad(samples, width // 2, mode="reflect"), width)[::hop]
    blocks = (frames[at : at + _FRAMES_AT_ONCE] for at in range(0, len(frames), _FRAMES_AT_ONCE))
    return np.concatenate([np.abs(rfft(block * window)) ** power @ filters for block in blocks])


def log_bands(samples: Samples, rate: int, bands: int, frames_a_second: int) -> Samples:
    """How loud each band is over time. Each has a floor, so noise and pauses count for little."""
    filters = mel_filters(rate, 32 * rate // 1000, bands, 100, 0.46 * rate)
    energies = mel_frames(samples, filters, rate // frames_a_second, 2)
    floor = energies.mean(axis=0) / 300 + energies.mean() / 1e5 + 1e-20
    return np.log(energies + floor)


def _in_mels(hertz: float) -> float:
    if hertz < _KNEE:
        return hertz * _MELS_AT_KNEE / _KNEE
    return _MELS_AT_KNEE + np.log(hertz / _KNEE) / _LOG_STEP
