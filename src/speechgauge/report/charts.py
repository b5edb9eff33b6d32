"""The geometry of the report's charts. Places are percentages of a chart's width or height."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from speechgauge.core.measurements import Floats
from speechgauge.core.wording import is_defined

_BINS = 24
# So that a few wild items do not squeeze all the others into one bar.
_SHOWN_PERCENTILES = (0.5, 99.5)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float | None], margin: float = 0.08) -> "Axis":
        finite = [v for v in values if v is not None and math.isfinite(v)] or [0.0]
        low, high = min(finite), max(finite)
        if high - low <= 1e-9 * max(1, abs(high)):
            return cls(low - (abs(low) / 10 or 0.5), high + (abs(low) / 10 or 0.5))
        return cls(low - margin * (high - low), high + margin * (high - low))

    def place(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def ticks(self, most: int = 6) -> list[tuple[float, str]]:
        """The places and labels of round values."""
        least = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(least))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= least)
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        ticks = ((self.place(number * step), f"{number * step:,.10g}") for number in steps)
        # A label at the very end would stick out of the chart.
        return [(place, label) for place, label in ticks if place < 96]


@dataclass(frozen=True)
class Mark:
    """A point with its interval, which has no width if it is undefined."""

    point: float
    start: float
    end: float


def mark(axis: Axis, value: float | None, low: float | None, high: float | None) -> Mark | None:
    if value is None or not is_defined(value):
        return None
    if low is None or high is None or not (is_defined(low) and is_defined(high)):
        low = high = value
    return Mark(axis.place(value), axis.place(low), axis.place(high))


@dataclass(frozen=True)
class Bar:
    height: float
    label: str


def histograms(series: Sequence[Floats]) -> tuple[Axis, list[list[Bar]]]:
    """On one axis and one scale of shares. The end bars also hold what lies beyond them."""
    series = [values[np.isfinite(values)] for values in series]
    pooled = np.concatenate(series)
    ends = np.percentile(pooled, _SHOWN_PERCENTILES if pooled.size > 200 else (0, 100))
    axis = Axis.around(ends.tolist(), margin=0)
    edges = np.linspace(axis.low, axis.high, _BINS + 1)
    counts = [np.histogram(values.clip(axis.low, axis.high), edges)[0] for values in series]
    tallest = max(own.max() / own.sum() for own in counts)
    edges[0], edges[-1] = min(edges[0], pooled.min()), max(edges[-1], pooled.max())
    return axis, [
        [
            Bar(round(100 * count / own.sum() / tallest, 1), f"{start:.4g} to {end:.4g}: {count:,}")
            for count, start, end in zip(own.tolist(), edges[:-1], edges[1:], strict=True)
        ]
        for own in counts
    ]
