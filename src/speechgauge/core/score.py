"""One score, as every table, page and file gets it."""

import math
from dataclasses import dataclass

from speechgauge.core.scorer import Key
from speechgauge.core.wording import format_score, in_unit, unit_decimals, written


@dataclass(frozen=True)
class Score:
    """``low`` and ``high`` end its 95% interval. Whatever is undefined is NaN.

    It rests on so many ``items``. A ``headline`` is one of its metric's scores that tell most.
    """

    key: Key
    value: float
    low: float
    high: float
    items: int
    signature: str
    headline: bool

    @property
    def in_unit(self) -> tuple[float, float, float]:
        """The value and both ends as people read them, with a share as a percentage."""
        key = self.key
        return in_unit(key, self.value), in_unit(key, self.low), in_unit(key, self.high)

    @property
    def written(self) -> str:
        """Such as 2.11%."""
        if self.key.count:
            return format_score(self.value)
        return written(self.key, in_unit(self.key, self.value))

    @property
    def written_interval(self) -> str:
        """Such as 1.80 to 2.45, or nothing."""
        value, low, high = self.in_unit
        if self.key.count or math.isnan(value + low + high):
            return ""
        places = unit_decimals(self.key, value)
        return f"{format_score(low, places)} to {format_score(high, places)}"
