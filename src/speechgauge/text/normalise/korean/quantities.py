"""The reader of Korean: units, and which counters take native numbers."""

import regex

from speechgauge.text.normalise.cjk.quantities import CjkReader
from speechgauge.text.normalise.korean.numbers import KoreanSpeller
from speechgauge.text.normalise.shared.quantities import unit_templates
from speechgauge.text.normalise.shared.speller import Readings

# Small numbers are native before the first, and Sino-Korean before the second.
_NATIVE_COUNTER = regex.compile(
    r" ?(?:시(?![즌리장대트])|살|명|마리|잔|병|사람|가지|그릇|켤레|송이|군데|곳|번째|달(?!러)"
    r"|개(?![월국년소사교]))"
)
_SINO_COUNTER = regex.compile(r" ?(?:일|세(?!트)|도|위|호|주년|인분|분기|등)")
_MOST_NATIVE = 12


class KoreanReader(CjkReader, KoreanSpeller):
    lang = "ko"
    per = (" 퍼 ", " 매 ")
    weekday = ("요일",)
    mixed = ("과 ", "와 ")
    more_units = unit_templates(
        t="톤", gb="기가", mb="메가", tb="테라", db="데시벨", cc="시시|씨씨"
    )

    def whole(self, digits: str, before: str = "", after: str = "") -> Readings:
        readings = super().whole(digits, before, after)
        native = self._native(int(digits)) if len(digits) <= 2 else []
        if native and _SINO_COUNTER.match(after):
            return [reading for reading in readings if reading not in native]
        is_counted = _NATIVE_COUNTER.match(after) and not before.rstrip().endswith("제")
        if native and is_counted and int(digits) <= _MOST_NATIVE:
            return [reading for reading in readings if reading in (*native, "첫")]
        return readings

    def clock(self, hour: int, minute: int) -> Readings:
        """Hours up to twelve are native: 세 시, never 삼 시."""
        sino = tuple(f"{self.cardinal(h)[0]} 시" for h in range(1, _MOST_NATIVE + 1))
        return [reading for reading in super().clock(hour, minute) if not reading.startswith(sino)]
