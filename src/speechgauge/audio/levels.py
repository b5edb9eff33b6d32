"""Loudness over time: telling silence, and cutting long speech at its pauses."""

import numpy as np

from speechgauge.audio.decoding import Samples

# -66 dBFS: above dither, and below any recording of speech.
_SILENCE = 5e-4
# 2 dB. Speech rises further than this above its pauses, even under louder noise.
_STEADY = 1.26
_FRAMES_A_SECOND = 10
_FRAMES_AT_ONCE = 600


def levels(samples: Samples, rate: int) -> Samples:
    """The RMS of each tenth of a second, without its constant offset."""
    width = max(1, min(rate // _FRAMES_A_SECOND, len(samples)))
    frames = samples[: len(samples) // width * width].reshape(-1, width)
    starts = range(0, max(1, len(frames)), _FRAMES_AT_ONCE)
    return np.concatenate([frames[at : at + _FRAMES_AT_ONCE].std(axis=1) for at in starts])


def is_silent(samples: Samples, rate: int) -> bool:
    return bool(levels(samples, rate).max(initial=0) < _SILENCE)


def is_steady(samples: Samples, rate: int) -> bool:
    """Whether the level never changes, as with hiss, hum or a test tone."""
    level = levels(samples, rate)
    return len(level) >= 5 and bool(level.max() < _STEADY * np.percentile(level, 10))


def cut_at_pauses(samples: Samples, rate: int, seconds: int) -> list[slice]:
    """Windows of at most ``seconds``, each ending at the quietest spot of its second half."""
    longest, frame = seconds * rate, rate // _FRAMES_A_SECOND
    windows, start = [], 0
    while len(samples) - start > longest:
        earliest = start + longest // 2
        level = levels(samples[earliest : start + longest], rate)
        # Three frames together, as the closure of a stop consonant can be as quiet as a pause.
        pause = np.convolve(level, np.ones(3), mode="valid")
        end = earliest + int((len(pause) - np.argmin(pause[::-1]) + 0.5) * frame)
        windows.append(slice(start, end))
        start = end
    return [*windows, slice(start, len(samples))]
