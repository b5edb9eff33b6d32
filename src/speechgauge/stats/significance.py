"""The paired test of a difference, and the correction for many tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from speechgauge.stats.drawn import ROUNDING, Drawn
from speechgauge.stats.interval import TAIL, unseen_weights

LEVEL = 2 * TAIL
# How often the number of units that is advised would show the difference.
POWER = 0.8
_LEAST_P = 1e-16


@dataclass(frozen=True)
class PairedTest:
    """``p`` is two-sided. ``p_sacrebleu`` is sacrebleu's statistic, which is about half of it.

    ``errors`` is the size of the difference in standard errors.
    """

    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    p_sacrebleu: float = math.nan
    errors: float = math.nan


def paired_test(before: Drawn, after: Drawn, whole: float | None) -> PairedTest:
    """Of two scores on the same draws, which may be shares of a ``whole``.

    It is Student's test with the draws' standard error, so their number sets no floor for p.
    """
    from scipy.special import stdtr, stdtrit

    basis = min(before.basis, after.basis, key=lambda own: (own.shows_spread, own.count))
    if not (before.is_defined and after.is_defined and basis.shows_spread):
        return PairedTest()
    value = after.value - before.value
    difference = Drawn(value, after.draws - before.draws, basis)
    sizes, noise = np.abs(difference.defined_draws), ROUNDING * max(1, abs(value))
    # The observed sample counts as one draw.
    p_sacrebleu = (np.sum(sizes - sizes.mean() >= abs(value) - noise) + 1) / (len(sizes) + 1)
    if error := difference.error:
        errors = abs(value) / error
        p = 2 * stdtr(basis.units - 1, -errors)
        margin = error * stdtrit(basis.units - 1, 1 - TAIL)
        low, high = value - margin, value + margin
    else:
        # Every unit differs alike, and only the sign test is left to say how unlikely that is.
        errors = math.inf if abs(value) > noise else 0
        p = 2.0 ** (1 - basis.count) if errors else 1
        # An item that was not seen could still differ either way, as much as any two do.
        widest = whole or before.error * math.sqrt(basis.items)
        weight = np.quantile(unseen_weights(basis.items), 1 - TAIL) if widest else math.nan
        low, high = (
            value - weight * (widest + max(value, 0)),
            value + weight * (widest - min(value, 0)),
        )
    # Two shares differ by at most the whole, unless an error rate has passed it.
    if whole and max(before.defined_draws.max(), after.defined_draws.max()) <= whole + noise:
        low, high = max(low, -whole), min(high, whole)
    return PairedTest(float(low), float(high), max(float(p), _LEAST_P), float(p_sacrebleu), errors)


def units_to_decide(test: PairedTest, units: int, level: float) -> int | None:
    """About how many would give p under ``level``, if the true difference is the one seen."""
    if not test.errors > 0:
        return None
    if math.isinf(test.errors):
        return math.ceil(1 - math.log2(level))
    z, z_power = NormalDist().inv_cdf(1 - level / 2), NormalDist().inv_cdf(POWER)
    # The last term is what Student's t needs beyond the normal (Guenther, 1981).
    needed = max(units + 1, units * ((z + z_power) / test.errors) ** 2 + z**2 / 2)
    step = 10 ** max(0, math.floor(math.log10(needed)) - 1)
    return math.ceil(needed / step) * step


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which holds whether or not the tests are independent. NaN is no test."""
    tests = sorted((p, at) for at, p in enumerate(p_values) if not math.isnan(p))
    corrected, highest = [math.nan] * len(p_values), 0.0
    for rank, (p, at) in enumerate(tests):
        corrected[at] = highest = max(highest, min(1.0, p * (len(tests) - rank)))
    return corrected
