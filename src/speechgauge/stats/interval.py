"""A score's 95% interval.

Draws only reweigh what was seen, and a small corpus has often missed its rare bad items. So each
draw is mixed with half a unit that was not seen: a low one for the lower end, and a high one for
the upper. docs/reference/verified.md has the coverage that the constants here give.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from speechgauge.core.measurements import Floats
from speechgauge.stats.drawn import ROUNDING, Drawn

# Rises with any change that can move an interval.
METHOD = "bayes-1"
TAIL = 0.025
# How far out the unseen unit lies. At 1 the interval is Student's, which skewed scores escape.
_REACH = 1.5
# How much further out an unseen item can lie than any that was seen.
_BEYOND = 1.5
# So many speakers cannot rule out one whose clips all fail. More rule out ever milder faults.
_FEW_UNITS = 4
# Quantiles of Gamma(1/2), which is half the square of a normal.
_HALF_GAMMAS = np.array([NormalDist().inv_cdf(0.5 + at / 400) ** 2 / 2 for at in range(1, 200, 2)])


@dataclass(frozen=True)
class Span:
    """What an item can score.

    A share's items can reach both ends, and where they ``fail_together``, so can a whole unit.
    Of any other score these are the ends that were seen. A rare item is ``tail`` times the mean.
    """

    least: float = -math.inf
    most: float = math.inf
    is_share: bool = False
    fail_together: bool = False
    tail: float = 0


def interval(drawn: Drawn, span: Span) -> tuple[float, float]:
    """NaN where it would have no width. The basis shows a spread."""
    value, units = drawn.value, drawn.basis.units
    # The unseen unit makes up for few units, but not for their being in many small parts.
    widening = math.sqrt(drawn.basis.shortfall * (units - 1) / (units + 1))
    seen = drawn.defined_draws
    least, most = min(span.least, seen.min(), value), max(span.most, seen.max(), value)
    draws = np.clip(value + widening * (seen - value), least, most)
    below, above = _unseen(drawn, span)
    if span.is_share and most > span.most * (1 + ROUNDING):
        # Insertions have taken an error rate past 1, so it has no top.
        above, most = max(above, 2 * value), math.inf
    if span.is_share:
        below, above = max(below, least), min(above, most)
    elif least >= 0:
        below = max(below, 0)
    weights = unseen_weights(units)[:, None]
    lows = draws + weights * np.minimum(below - draws, 0)
    highs = draws + weights * np.maximum(above - draws, 0)
    low = max(np.quantile(lows, TAIL), least)
    high = min(np.quantile(highs, 1 - TAIL), math.inf if span.tail else most)
    if high - low <= ROUNDING * max(1, abs(value)):
        return math.nan, math.nan
    return float(min(low, value)), float(max(high, value))


def unseen_weights(units: float) -> Floats:
    """The share of half a unit beside so many others, which is nearly Beta(1/2, units).

    They are its quantiles, and each meets every draw, so they add no noise of their own.
    """
    return -np.expm1(-_HALF_GAMMAS / (units - 0.25))


def _unseen(drawn: Drawn, span: Span) -> tuple[float, float]:
    """The scores of the low unit and of the high one."""
    value, basis = drawn.value, drawn.basis
    reach = _REACH * _student(basis.units - 1) * drawn.error * math.sqrt(basis.units)
    below, above = value - reach, value + reach
    if span.least >= 0 and value > 0:
        # A score that cannot be negative strays further up than down. These are the second terms
        # of a step on the scale of square roots, for counted errors, and else of logarithms.
        above += reach**2 / value / (4 if span.is_share else 2)
    # However alike the units were, one of the unseen unit's items can be at an end.
    one_item = basis.one_item
    if math.isfinite(span.most):
        out = one_item if span.is_share else one_item * _BEYOND
        if span.fail_together:
            out = max(out, min(1, _FEW_UNITS / basis.units))
        below = min(below, value + out * (span.least - value))
        above = max(above, value + out * (span.most - value))
    if span.tail:
        above = max(above, value + one_item * (span.tail - 1) * abs(value))
    return below, above


def _student(freedom: float) -> float:
    """The first terms of Fisher's series for the quantile of t. A module then needs no scipy."""
    z = NormalDist().inv_cdf(1 - TAIL)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / freedom**power for power, term in enumerate(terms))
