"""Readers of Chinese, Japanese and Korean: ranges, weekdays and counters."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, ClassVar

import regex

from speechgauge.text.normalise.chinese.numbers import ChineseSpeller
from speechgauge.text.normalise.cjk.numbers import LISTED_DIGITS, MyriadSpeller
from speechgauge.text.normalise.folding import Folded
from speechgauge.text.normalise.japanese.numbers import JapaneseSpeller
from speechgauge.text.normalise.korean.numbers import KoreanSpeller
from speechgauge.text.normalise.shared.reader import Reader
from speechgauge.text.normalise.shared.speller import Readings, Words, joined

_WEEKDAYS = "月火水木金土日월화수목금토일"
_PLAIN = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー、。「」“”《》?!,;"
_NOT_PLAIN = regex.compile(rf"[^{_PLAIN}:(). ]|{LISTED_DIGITS}")
# Small numbers are native before the first, and Sino-Korean before the second.
_NATIVE_COUNTER = regex.compile(
    r" ?(?:시(?![즌리장대트])|살|명|마리|잔|병|사람|가지|그릇|켤레|송이|군데|곳|번째|달(?!러)"
    r"|개(?![월국년소사교]))"
)
_SINO_COUNTER = regex.compile(r" ?(?:일|세(?!트)|도|위|호|주년|인분|분기|등)")
_MOST_NATIVE = 12


def _names(**units: str) -> Mapping[str, Words]:
    return {
        symbol: [f"{{}} {name}" for name in names.split("|")] for symbol, names in units.items()
    }


class _CjkReader(Reader, MyriadSpeller):
    # What follows a weekday's letter, and what joins a whole number to its fraction.
    weekday: ClassVar[Words] = ()
    mixed: ClassVar[Words]

    no_start = rf"(?![一二三四五六七八九{_WEEKDAYS}])[{_PLAIN}]|{Reader.no_start}"

    def is_plain(self, text: Folded) -> bool:
        return not _NOT_PLAIN.search(text)

    def word_patterns(self) -> Words:
        return ("listed", "span")

    def fraction(self, numerator: int, denominator: int, before: str) -> Readings:
        readings = super().fraction(numerator, denominator, before)
        return joined(["", *self.mixed], readings) if regex.search(r"\d $", before) else readings

    def own_patterns(self) -> Mapping[str, str]:
        letter = r"[\p{Han}\p{Hangul}]"
        return {
            **super().own_patterns(),
            "weekday": r"(?<=\d[日일] ?\((?:.[~〜・、])?)"
            rf"[{_WEEKDAYS}](?=[)~〜・、])",
            "span": rf"(?<=[年月日時时分紀纪代년월일시분)]|\({letter})[~〜](?=\d|{letter})",
        }

    def read_weekday(self, match: Any) -> Readings:
        return joined([match[0]], ["", *self.weekday])

    def read_span(self, match: Any) -> Readings:
        return self.read_connector(match)


class ChineseReader(_CjkReader, ChineseSpeller):
    comparisons = MappingProxyType(
        {"<": ("小于",), ">": ("大于",), "≤": ("小于等于",), "≥": ("大于等于",)}
    )
    per = ("每",)
    mixed = ("又",)
    more_units = _names(
        t="吨", w="瓦", v="伏", a="安", mah="毫安时|毫安", db="分贝", s="秒", h="个小时", min="分",
        mb="兆", gb="g|个g", tb="t|个t", kwh="度", hz="赫", kcal="大卡",
    )  # fmt: skip

    def __init__(self, lang: str) -> None:
        super().__init__()
        self.lang = lang
        self.currencies = {
            **self.currencies,
            "rmb": self.currencies["¥"],
            "cny": self.currencies["¥"],
        }


class JapaneseReader(_CjkReader, JapaneseSpeller):
    lang = "ja"
    comparisons = MappingProxyType({"<": ("<", "小なり"), ">": (">", "大なり")})
    per = ("毎", "パー")
    weekday = ("曜日", "曜")
    mixed = ("と",)
    more_units = _names(gb="ギガ", mb="メガ", tb="テラ", db="デシベル", cc="シーシー")


class KoreanReader(_CjkReader, KoreanSpeller):
    lang = "ko"
    per = (" 퍼 ", " 매 ")
    weekday = ("요일",)
    mixed = ("과 ", "와 ")
    more_units = _names(t="톤", gb="기가", mb="메가", tb="테라", db="데시벨", cc="시시|씨씨")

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
