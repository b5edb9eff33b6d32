"""Mel-cepstral distortion and the error of F0, between two readings of the same words."""

import math
from collections.abc import Collection, Mapping, Set
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.audio.pairs import Pair
from speechgauge.core.errors import BadItem, counted
from speechgauge.core.measurements import Floats, Totals
from speechgauge.core.options import Option, choice
from speechgauge.core.scorer import TRUE_PAIRS, Fit, Key, fit, ratio
from speechgauge.core.signature import versioned
from speechgauge.metrics.reconstruction.mcd_variants import VARIANTS, Variant, libraries
from speechgauge.metrics.reconstruction.paired import (
    PAIR_OPTIONS,
    Compare,
    PairScorer,
    other_words,
)

_DECIBELS = 10 * math.sqrt(2) / math.log(10)
# With fewer steps that are voiced in both clips, an item has no error of F0.
_FEWEST_VOICED = 5
_LOG_F0 = "in_log_f0"


class Mcd(PairScorer):
    name = "mcd"
    summary = "How far the output's timbre and pitch are from the true recording's."
    keys = (
        Key("mcd", "mel-cepstral distortion", "lower", title="MCD", unit="dB"),
        # Now and then a clip is tracked in the wrong octave.
        Key("f0_rmse", "root mean square error of F0", "lower", title="F0 RMSE", unit="Hz", tail=8),
        Key("f0_corr", "correlation of the two F0 contours", "higher", title="F0 corr."),
        Key(
            "voicing_error",
            "share of frames that are voiced in only one clip",
            "lower",
            title="V/UV error",
            unit="%",
        ),
    )
    headlines = ("mcd", "f0_rmse")
    own_options = {
        **PAIR_OPTIONS,
        "mcd_variant": Option("standard", choice(*VARIANTS), "whose recipe to follow"),
    }
    extra = "mcd"
    is_slow = True
    shortest = 0.2

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(run=TRUE_PAIRS in columns, suggest={"audio", "true_audio"} <= columns)

    @classmethod
    def require_extra(cls) -> None:
        libraries()

    @classmethod
    def keys_of(cls, fields: Collection[str]) -> tuple[Key, ...]:
        distortion, error, *others = cls.keys
        if _LOG_F0 in fields:
            error = replace(error, meaning="RMS error of log F0", title="Log-F0 RMSE", unit="")
        return distortion, error, *others

    @property
    def variant(self) -> Variant:
        return VARIANTS[self.options["mcd_variant"]]

    def signature(self) -> Mapping[str, Any]:
        self.require_extra()
        own = {"variant": self.options["mcd_variant"]}
        return {**own, "library": [*map(versioned, self.variant.packages)], **super().signature()}

    def rate_for(self, pair: Pair) -> int:
        return self.variant.rate(pair.output.facts().rate, pair.rate)

    def delay_of(self, pair: Pair) -> float | None:
        """Two readings can match in part, and no word may be lost to that."""
        return None if any(pair.spare_speech) else pair.delay

    def samples_of(self, pair: Pair) -> tuple[Samples, Samples]:
        return pair.samples(self.rate_for(pair), self.delay_removed(pair))

    def mismatch(self, pair: Pair) -> str:
        return "" if pair.has_same_words else other_words(pair)

    def comparison(self) -> Compare:
        return partial(_distortion, self.options["mcd_variant"])

    def score(self, totals: Totals) -> dict[str, float]:
        return {
            "mcd": ratio(totals["mcd"], totals["items"]),
            "f0_rmse": ratio(totals["f0_rmse"], totals["f0_rmse_items"]),
            "f0_corr": ratio(totals["f0_corr"], totals["f0_corr_items"]),
            "voicing_error": ratio(totals["voicing_error"], totals["items"]),
        }

    def notes(self, totals: Totals) -> list[str]:
        notes = super().notes(totals)
        if unvoiced := totals["items"] - totals["f0_rmse_items"]:
            notes.append(
                f"{counted(unvoiced, 'item')} with hardly a frame that is voiced in both clips, "
                "counted in mcd and voicing_error only."
            )
        return notes


def _distortion(name: str, output: Samples, true: Samples, rate: int) -> dict[str, float]:
    variant = VARIANTS[name]
    try:
        cepstra, f0 = variant.pair_frames(output.astype(float), true.astype(float), rate)
    except RuntimeError as error:
        raise BadItem(f"SPTK cannot analyse the clips: {error}") from None
    return {
        "mcd": _DECIBELS * np.linalg.norm(cepstra[0] - cepstra[1], axis=1).mean(),
        "voicing_error": np.mean((f0[0] > 0) != (f0[1] > 0)),
        **_f0_errors(np.stack(f0), variant),
        **({_LOG_F0: 1} if variant.log_f0 else {}),
    }


def _f0_errors(f0: Floats, variant: Variant) -> dict[str, float]:
    """``f0`` has a row for each clip."""
    if not variant.counts_unvoiced:
        f0 = f0[:, (f0 > 0).all(axis=0)]
    if variant.log_f0:
        f0 = np.log(f0)
    has_error = f0.shape[1] >= _FEWEST_VOICED
    has_contours = has_error and bool(np.ptp(f0, axis=1).all())
    return {
        "f0_rmse": np.sqrt(np.mean((f0[0] - f0[1]) ** 2)) if has_error else 0,
        "f0_rmse_items": has_error,
        "f0_corr": np.asarray(np.corrcoef(f0))[0, 1] if has_contours else 0,
        "f0_corr_items": has_contours,
    }
