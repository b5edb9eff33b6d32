"""STOI (Taal et al. 2011) and extended STOI (Jensen and Taal 2016), by pystoi."""

import threading
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import BadItem
from speechgauge.core.measurements import Totals
from speechgauge.core.scorer import Key
from speechgauge.core.signature import versioned
from speechgauge.metrics.reconstruction.paired import Compare, PairScorer

_RATE = 10_000
# What pystoi gives, in the place of an error, for fewer than 30 frames of speech.
_TOO_FEW_FRAMES = 1e-5
_SEEDING = threading.Lock()


class Stoi(PairScorer):
    name = "stoi"
    summary = "How intelligible speech has stayed: STOI against the true recording."
    keys = (
        Key("stoi", "intelligibility, up to 1", "higher", title="STOI", formula="stoi / items"),
        Key("estoi", "the same by extended STOI", "higher", title="ESTOI", formula="estoi / items"),
    )
    shortest = 0.4

    def signature(self) -> Mapping[str, Any]:
        return {"library": versioned("pystoi"), **super().signature()}

    def signed_rates(self, totals: Totals) -> set[int]:
        """pystoi goes down to its own rate, so pairs at any higher one are scored alike."""
        return {min(rate, _RATE) for rate in super().signed_rates(totals)}

    def comparison(self) -> Compare:
        return _stoi


def _stoi(output: Samples, true: Samples, rate: int) -> dict[str, float]:
    from pystoi import stoi
    from pystoi.utils import resample_oct

    clips = [own.astype(np.float64) for own in (true, output)]
    if rate != _RATE:
        # As each of the two calls would.
        clips = [resample_oct(own, _RATE, rate) for own in clips]
    with _SEEDING, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Not enough STFT frames")
        if (plain := stoi(*clips, _RATE)) == _TOO_FEW_FRAMES:
            raise BadItem("the true recording has under 400 ms of speech, which STOI needs")
        # Extended STOI adds random noise, which decides wherever the output is silent.
        state = np.random.get_state()
        try:
            np.random.seed(0)
            return {"stoi": plain, "estoi": stoi(*clips, _RATE, extended=True)}
        finally:
            np.random.set_state(state)
