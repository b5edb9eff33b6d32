"""One score, as every table, page and file gets it, and how it is written in its unit."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from speechgauge.core.errors import counted
from speechgauge.core.scorer import Key
from speechgauge.core.wording import ARROWS, decimals, format_score, is_defined, printable

# How many units there are of each kind, such as {"speaker": 33}. Single items are of the kind ITEM.
Counts = Mapping[str, int]
ITEM = "item"


@dataclass(frozen=True)
class Score:
    """``low`` and ``high`` end its 95% interval. Whatever is undefined is NaN.

    It rests on so many ``items``. A ``headline`` is one of its metric's scores that tell most.
    It is the mean of so many ``takes``, whose standard deviation is ``sd``.
    ``drawn`` counts the units that its interval draws.
    """

    key: Key
    value: float
    low: float = math.nan
    high: float = math.nan
    items: int = 0
    signature: str = ""
    headline: bool = False
    sd: float = math.nan
    takes: int = 1
    drawn: Counts = field(default_factory=dict, hash=False)
    # Why it has no interval, such as "needs 10 items".
    no_interval: str = ""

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
        """Such as 1.80 to 2.45, or why it has none."""
        value, low, high = self.in_unit
        if self.key.count:
            return ""
        if math.isnan(value + low + high):
            return self.no_interval
        places = decimals_apart(low, high, unit_decimals(self.key, value))
        return f"{format_score(low, places)} to {format_score(high, places)}"

    @property
    def written_sd(self) -> str:
        places = unit_decimals(self.key, self.in_unit[0])
        return format_score(in_unit(self.key, self.sd), places) if is_defined(self.sd) else ""


def in_words(counts: Counts) -> str:
    """Such as "119 listeners and 80 sentences"."""
    return " and ".join(
        counted(count, kind)
        if re.fullmatch(r"[a-z]*[a-rt-wz]", kind)
        else f"{counted(count, 'value')} of {printable(kind)}"
        for kind, count in counts.items()
    )


def in_unit(key: Key, value: Any) -> Any:
    """A score or an array as people read it, with a share as a percentage. None is NaN."""
    return math.nan if value is None else value * 100 if key.unit == "%" else value


def unit_decimals(key: Key, size: float) -> int:
    """For scores of about this size, in their unit."""
    return decimals(size) if not key.unit else 0 if key.unit == "ms" and abs(size) >= 10 else 2


def decimals_apart(low: float, high: float, places: int) -> int:
    """At least ``places``, and enough that the ends of an interval read differently."""
    while low < high and round(low, places) == round(high, places):
        places += 1
    return places


def paper_decimals(key: Key, scores: Iterable[float], margins: Iterable[float] = ()) -> int:
    """Three digits of the largest score, and up to two more so that no margin reads as 0."""

    def needed(size: float, digits: int) -> int:
        return max(0, digits - 1 - int(f"{size:.{digits - 1}e}".partition("e")[2]))

    largest = max((abs(score) for score in scores if math.isfinite(score)), default=0)
    places = needed(max(largest, 1) if key.unit else largest, 3)
    finest = min((margin for margin in margins if 1e-9 * largest < margin < math.inf), default=1)
    return max(places, min(places + 2, needed(finest, 1)))


def with_unit(key: Key, number: str) -> str:
    """A written number as it stands in a sentence: 2.11%, or 1834 ms."""
    return f"{number}%" if key.unit == "%" else f"{number} {key.unit}".rstrip()


def written(key: Key, value: float) -> str:
    """A score that is in its unit already, with that unit."""
    number = format_score(value, unit_decimals(key, value))
    return with_unit(key, number) if is_defined(value) else number


def key_heading(key: Key, *, titled: bool = True, arrow: bool = True) -> str:
    """Such as WER (%) ↓. If not ``titled`` it has the name that flags take."""
    name = printable(key.title if titled and key.title else key.name)
    way = ARROWS[key.better] if key.better or key.ideal is None else f"→{key.ideal:g}"
    return " ".join(filter(None, [name, key.unit and f"({key.unit})", way if arrow else ""]))
