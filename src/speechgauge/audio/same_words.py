"""Whether two clips say the same words, in any voice and at any pace, without a recogniser.

If they do, one warps onto the other much better than onto the same sounds in another order.
"""

import math

import numpy as np

from speechgauge.audio.clip import Clip
from speechgauge.audio.spectra import log_bands
from speechgauge.audio.warping import warping_costs
from speechgauge.core.measurements import Floats

_RATE, _BANDS, _FRAMES_A_SECOND, _CEPSTRA = 16_000, 26, 50, 8
_DETOUR, _ORDERS = 0.4, 4
# The least gain over the other orders, in cosine a step. Chance gives less in a long clip.
_LEAST_GAIN, _LEAST_GAIN_AT_A_SECOND = 0.09, 0.14
# With less speech than this, in seconds, the gain tells nothing.
_SHORTEST = 1


def say_the_same(output: Clip, true: Clip) -> bool:
    rate = _RATE if min(output.facts().rate, true.facts().rate) >= _RATE else _RATE // 2
    first, second = _sounds(output, rate), _sounds(true, rate)
    shorter, longer = sorted(len(own) / _FRAMES_A_SECOND for own in (first, second))
    if shorter < _SHORTEST:
        return longer < 2 * shorter + _SHORTEST / 2
    orders = np.stack([np.roll(second, len(second) * n // _ORDERS, axis=0) for n in range(_ORDERS)])
    own, *others = warping_costs((1 - orders @ frame for frame in first), _DETOUR)
    gain = (np.mean(others) - own) / (len(first) + len(second))
    return bool(gain >= min(_LEAST_GAIN, _LEAST_GAIN_AT_A_SECOND / math.sqrt(shorter)))


def _sounds(clip: Clip, rate: int) -> Floats:
    """A unit vector for each frame of speech: its cepstrum and its change, less the voice's own."""
    from scipy.fft import dct

    bands = log_bands(clip.samples(rate), rate, _BANDS, _FRAMES_A_SECOND).astype(np.float64)
    cepstra = dct(bands, norm="ortho")[:, :_CEPSTRA]
    quiet, loud = np.percentile(cepstra[:, 0], [5, 95])
    is_speech = cepstra[:, 0] >= quiet + (loud - quiet) / 5
    sounds = np.hstack([cepstra, np.gradient(cepstra, axis=0)])[is_speech]
    sounds = (sounds - sounds.mean(axis=0)) / (sounds.std(axis=0) + 1e-9) ** 0.75
    sounds[:, _CEPSTRA:] *= 1.5
    return sounds / (np.linalg.norm(sounds, axis=1, keepdims=True) + 1e-9)
