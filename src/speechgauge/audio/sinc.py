"""Resampling as torchaudio does by default, for a model whose score moves with the resampler."""

import math
from collections.abc import Iterator

import numpy as np

from speechgauge.audio.clip import Clip, Hold
from speechgauge.audio.decoding import Block

# A sinc under a Hann window, with so many zero crossings on each side and this share of the band.
_CROSSINGS, _BAND = 6, 0.99
_SECONDS_AT_ONCE = 30


def sinc_resampled(clip: Clip, rate: int) -> Clip:
    if clip.facts().rate == rate:
        return clip

    def held() -> tuple[Clip, Hold]:
        resampled = Clip(lambda: _blocks(clip, rate), clip.name, stretch=clip.stretch)
        return resampled, resampled.hold()

    return clip.once(("sinc", rate), held)[0]


def _blocks(clip: Clip, rate: int) -> Iterator[Block]:
    from scipy.signal import resample_poly

    samples, own = clip.samples(), clip.facts().rate
    up, down = rate // math.gcd(rate, own), own // math.gcd(rate, own)
    step = _BAND / max(up, down)
    times = step * np.arange(-int(_CROSSINGS / step), int(_CROSSINGS / step) + 1)
    taps = step * np.sinc(times) * np.cos(times * np.pi / (2 * _CROSSINGS)) ** 2
    for second in range(0, math.ceil(len(samples) / own), _SECONDS_AT_ONCE):
        # With a second more on each side, which the filter reaches into.
        before = min(second, 1)
        block = samples[(second - before) * own : (second + _SECONDS_AT_ONCE + 1) * own]
        resampled = resample_poly(block, up, down, window=taps)[before * rate :]
        yield resampled[: _SECONDS_AT_ONCE * rate].astype(np.float32), rate
