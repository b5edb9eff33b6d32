"""Loudness over time: telling silence, and cutting long speech at its pauses."""

import numpy as np

from speechgauge.audio.decoding import Samples

# -66 dBFS: above dither, and below any recording of speech.
SILENCE = 5e-4
# 2 dB. Speech rises further than this above its pauses, even under louder noise.
_STEADY = 1.26
# 30 dB under the loudest sounds.
PAUSE = 0.03
_SHORTEST_WORD = 0.05
_FRAMES_A_SECOND = 10
_FRAMES_AT_ONCE = 600


def levels(samples: Samples, rate: int, frames_a_second: int = _FRAMES_A_SECOND) -> Samples:
    """The RMS of each frame, without its constant offset."""
    width = max(1, min(rate // frames_a_second, len(samples)))
    frames = samples[: len(samples) // width * width].reshape(-1, width)
    starts = range(0, max(1, len(frames)), _FRAMES_AT_ONCE)
    return np.concatenate([frames[at : at + _FRAMES_AT_ONCE].std(axis=1) for at in starts])


def sounding_seconds(samples: Samples, rate: int) -> float:
    """Less its pauses."""
    level = levels(samples, rate)
    return int((level > PAUSE * np.percentile(level, 95)).sum()) / _FRAMES_A_SECOND


def is_silent(samples: Samples, rate: int) -> bool:
    width = rate // _FRAMES_A_SECOND
    middle = len(samples) // width // 2 * width
    # Most clips show in one frame that they are not.
    if len(samples) >= width and samples[middle : middle + width].std() >= 2 * SILENCE:
        return False
    return bool(levels(samples, rate).max(initial=0) < SILENCE)


def is_speechless(samples: Samples, rate: int) -> bool:
    """Whether this is silence, a click, or a sound of one level, such as hiss, hum or a tone."""
    if is_silent(samples, rate):
        return True
    # Without the zeros that pad a clip to the length of its batch.
    sounding = samples != 0
    samples = samples[sounding.argmax() : len(samples) - sounding[::-1].argmax()]
    if len(samples) < _SHORTEST_WORD * rate:
        return True
    return _is_steady(samples, rate) or _is_steady(_without_rumble(samples, rate), rate)


def _without_rumble(samples: Samples, rate: int) -> Samples:
    """Less its mean over 3 ms: below 200 Hz, even a steady noise has a level that wanders."""
    width = 3 * rate // 1000 | 1
    sums = np.pad(samples, (1, 0)).cumsum(dtype=np.float64)
    mean = ((sums[width:] - sums[:-width]) / width).astype(np.float32)
    return samples[width // 2 : width // 2 + len(mean)] - mean


def _is_steady(samples: Samples, rate: int) -> bool:
    level = levels(samples, rate)
    return len(level) >= 5 and bool(level.max() < _STEADY * np.percentile(level, 10))


def cut_at_pauses(samples: Samples, rate: int, seconds: int) -> list[slice]:
    """Windows of at most ``seconds``, each ending at the quietest spot of its second half."""
    longest, frame = seconds * rate, rate // _FRAMES_A_SECOND
    windows, start = [], 0
    while len(samples) - start > longest:
        earliest = start + longest // 2
        # The rest must not be a scrap of the closing pause, for which Whisper makes up words.
        latest = min(start + longest, len(samples) - longest // 6)
        level = levels(samples[earliest:latest], rate)
        # Three frames together, as the closure of a stop consonant can be as quiet as a pause.
        pause = np.convolve(level, np.ones(3), mode="valid")
        end = earliest + int((len(pause) - np.argmin(pause[::-1]) + 0.5) * frame)
        windows.append(slice(start, end))
        start = end
    return [*windows, slice(start, len(samples))]
