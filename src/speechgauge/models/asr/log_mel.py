"""Whisper's input features.

faster-whisper's extractor is not used: it pads the features where Whisper was trained on padded
audio, and its matrix product wakes BLAS threads that then spin on the cores that the model needs.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speechgauge.audio.decoding import Samples

_WIDTH, _HOP, _FRAMES = 400, 160, 3000
_HANN = np.hanning(_WIDTH + 1)[:-1].astype(np.float32)


def log_mel(window: Samples, filters: Samples) -> Samples:
    """Of up to 30 s at 16 kHz, as if padded with silence to 30 s."""
    # Only as far as the first frame of pure silence, which all later ones repeat.
    audio = np.pad(window, (0, min(2 * _WIDTH, _FRAMES * _HOP - len(window))))
    frames = sliding_window_view(np.pad(audio, _WIDTH // 2, mode="reflect"), _WIDTH)[::_HOP][:-1]
    power = np.abs(np.fft.rfft(frames * _HANN)).astype(np.float32) ** 2
    level = np.log10(np.maximum(np.einsum("mf,tf->mt", filters, power), 1e-10))
    scaled = (np.maximum(level, level.max() - 8) + 4) / 4
    return np.pad(scaled, ((0, 0), (0, _FRAMES - len(frames))), mode="edge").astype(np.float32)
