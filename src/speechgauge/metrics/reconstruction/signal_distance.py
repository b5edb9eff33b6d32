"""SI-SDR (Le Roux et al. 2019) and the mel distance, both as DAC's evaluation has them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.audio.pairs import Pair
from speechgauge.audio.spectra import mel_filters, mel_frames
from speechgauge.core.options import Option, integer
from speechgauge.core.scorer import Key
from speechgauge.metrics.reconstruction.paired import (
    LOWEST_RATE,
    PAIR_OPTIONS,
    Compare,
    PairScorer,
)

# Each window's samples, and its mels.
_SCALES = ((2048, 150), (512, 80))
_LEAST_MAGNITUDE = 1e-5
# The least is DAC's. The most is beyond what 16-bit samples can show, and is a perfect copy's.
_LEAST_RATIO, _MOST_RATIO = 1e-8, 1e10


class SignalDistance(PairScorer):
    name = "signal_distance"
    summary = "How far the output's waveform and spectrum are from the true recording's."
    keys = (
        Key(
            "si_sdr",
            "scale-invariant ratio of signal to distortion",
            "higher",
            title="SI-SDR",
            unit="dB",
            formula="si_sdr / items",
        ),
        Key(
            "mel_distance",
            "distance between the mel spectrograms",
            "lower",
            title="Mel distance",
            formula="mel_distance / items",
        ),
    )
    headlines = ("mel_distance", "si_sdr")
    own_options = {
        **PAIR_OPTIONS,
        "distance_rate": Option(
            None, integer(LOWEST_RATE, 48_000), "in Hz; else the lower rate of each pair"
        ),
    }
    # Half of the longer window, at the lowest rate.
    shortest = 0.13
    to_make_alike = "Score both again with one distance_rate, such as the lower rate."

    def signature(self) -> Mapping[str, Any]:
        return {"distance_rate": self.options["distance_rate"], **super().signature()}

    def rate_for(self, pair: Pair) -> int:
        return self.options["distance_rate"] or pair.rate

    def comparison(self) -> Compare:
        return _distances


def _distances(output: Samples, true: Samples, rate: int) -> dict[str, float]:
    return {"si_sdr": _si_sdr(output, true), "mel_distance": _mel_distance(output, true, rate)}


def _si_sdr(output: Samples, true: Samples) -> float:
    heard, meant = (own.astype(np.float64) - own.mean(dtype=np.float64) for own in (output, true))
    signal = meant * (heard @ meant / (meant @ meant))
    kept, lost = signal @ signal, np.square(heard - signal).sum()
    if lost * _MOST_RATIO <= kept:
        return 10 * math.log10(_MOST_RATIO)
    return 10 * math.log10(kept / lost + _LEAST_RATIO)


def _mel_distance(output: Samples, true: Samples, rate: int) -> float:
    distance = 0.0
    for width, mels in _SCALES:
        filters = mel_filters(rate, width, mels, 0, rate / 2)
        heard, meant = (mel_frames(own, filters, width // 4, 1) for own in (output, true))
        ratios = np.maximum(heard, _LEAST_MAGNITUDE) / np.maximum(meant, _LEAST_MAGNITUDE)
        distance += float(np.mean(2 * np.abs(np.log10(ratios)) + np.abs(heard - meant)))
    return distance
