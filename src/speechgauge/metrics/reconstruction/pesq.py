"""PESQ (ITU-T P.862), by the package that wraps the ITU's own code."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speechgauge.audio.decoding import Samples
from speechgauge.audio.levels import levels
from speechgauge.audio.pairs import Pair
from speechgauge.core.errors import BadItem, counted, needs
from speechgauge.core.measurements import Totals
from speechgauge.core.scorer import Key, ratio
from speechgauge.core.signature import versioned
from speechgauge.metrics.reconstruction.paired import Compare, PairScorer

_WIDE, _NARROW = 16_000, 8000
# The ITU's code writes past the end of its arrays from 50 utterances on. Our count is rough.
_MOST_UTTERANCES = 45
# As there, but for shorter pauses and utterances, so that the count errs high.
_FRAMES_A_SECOND, _CLICK_FRAMES, _PAUSE_FRAMES, _UTTERANCE_FRAMES = 250, 4, 45, 40


class Pesq(PairScorer):
    name = "pesq"
    summary = "How much a codec or a channel has spoilt speech: PESQ against the true recording."
    keys = (
        Key("pesq_wb", "wide-band quality, 1.04 to 4.64", "higher", title="PESQ-WB"),
        Key("pesq_nb", "narrow-band quality, 1.02 to 4.55", "higher", title="PESQ-NB"),
    )
    extra = "pesq"
    is_slow = True
    shortest = 0.25

    @classmethod
    def require_extra(cls) -> None:
        _library()

    def signature(self) -> Mapping[str, Any]:
        self.require_extra()
        return {"library": versioned("pesq"), **super().signature()}

    def rate_for(self, pair: Pair) -> int:
        return _WIDE if pair.rate >= _WIDE else _NARROW

    def comparison(self) -> Compare:
        return _pesq

    def score(self, totals: Totals) -> dict[str, float]:
        narrow = {"pesq_nb": ratio(totals["nb"], totals["items"])}
        if "wb" not in totals:
            return narrow
        return {"pesq_wb": ratio(totals["wb"], totals["wb_items"]), **narrow}

    def notes(self, totals: Totals) -> list[str]:
        notes = super().notes(totals)
        if narrow := totals["items"] - totals.get("wb_items", 0):
            notes.append(
                f"{counted(narrow, 'item')} below 16 kHz, scored at 8 kHz and only in pesq_nb."
            )
        return notes


def _library() -> Any:
    with needs("pesq", "pesq"):
        import pesq
    return pesq


def _pesq(output: Samples, true: Samples, rate: int) -> dict[str, float]:
    pesq = _library()
    if (count := _utterances(true, rate)) > _MOST_UTTERANCES:
        raise BadItem(
            f"the true recording has {count} stretches of speech between pauses, over PESQ's "
            f"limit of {_MOST_UTTERANCES}: cut both clips into sentences"
        )
    bands = ("wb", "nb") if rate == _WIDE else ("nb",)
    values = {b: pesq.pesq(rate, true, output, b, pesq.PesqError.RETURN_VALUES) for b in bands}
    for value in values.values():
        if value == pesq.PesqError.NO_UTTERANCES_DETECTED:
            raise BadItem("PESQ finds no utterance in the true recording")
        if not value > 0:
            raise BadItem(f"PESQ failed, and gave {value}")
    return {**values, "wb_items": 1} if rate == _WIDE else values


def _utterances(samples: Samples, rate: int) -> int:
    """As many as PESQ finds, or some more. It listens to the band of the telephone."""
    from scipy.signal import butter, sosfilt

    band = sosfilt(butter(2, (300, 3400), "bandpass", fs=rate, output="sos"), samples)
    power = levels(band, rate, _FRAMES_A_SECOND) ** 2
    power = np.maximum(power, power.max() / 1e4)
    threshold = power.mean()
    for _ in range(12):
        quiet = power[power <= 1.001 * threshold]
        threshold = quiet.mean() + 2 * quiet.std()
    # Its filter is not ours, so thresholds around its own are tried too.
    return max(_stretches(power > 1.001 * threshold * 2.0**step) for step in range(-2, 3))


def _stretches(is_loud: NDArray[np.bool_]) -> int:
    edges = np.flatnonzero(np.diff(np.pad(is_loud, 1)))
    sounds = [(start, end) for start, end in edges.reshape(-1, 2) if end - start > _CLICK_FRAMES]
    joined: list[list[int]] = []
    for start, end in sounds:
        if joined and start - joined[-1][1] <= _PAUSE_FRAMES:
            joined[-1][1] = end
        else:
            joined.append([start, end])
    return sum(end - start >= _UTTERANCE_FRAMES for start, end in joined)
