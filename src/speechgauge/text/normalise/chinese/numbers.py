"""Readings of numbers in Chinese, in simplified characters."""

import functools
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from speechgauge.text.normalise.cjk.numbers import MyriadSpeller, places
from speechgauge.text.normalise.shared.speller import Readings, filled, joined

_DIGITS = "零一二三四五六七八九"
_PLACES = ("", "十", "百", "千")
_YUAN = ("{}元", "{}块", "{}块钱", "{}元人民币", "人民币{}元", "{}日元")

_UNITS = {
    "%": ("百分之{}", "{}趴"),
    "‰": ("千分之{}",),
    "°c": ("{}摄氏度", "{}度", "摄氏{}度"),
    "°f": ("{}华氏度", "华氏{}度"),
    "°": ("{}度",),
    "km/h": ("{}公里每小时", "{}千米每小时", "每小时{}公里"),
    "km": ("{}公里", "{}千米"),
    "km2": ("{}平方公里", "{}平方千米"),
    "m2": ("{}平方米", "{}平米", "{}平方", "{}平"),
    "m3": ("{}立方米", "{}立方"),
    "kw": ("{}千瓦",),
    "m": ("{}米", "{}公尺"),
    "cm": ("{}厘米", "{}公分"),
    "mm": ("{}毫米",),
    "kg": ("{}公斤", "{}千克"),
    "g": ("{}克",),
    "mg": ("{}毫克",),
    "l": ("{}升",),
    "ml": ("{}毫升",),
}
_CURRENCIES = {
    "¥": _YUAN,
    "$": ("{}美元", "{}美金", "{}元"),
    "us$": ("{}美元", "{}美金"),
    "€": ("{}欧元",),
    "£": ("{}英镑",),
}
_SYMBOLS = {
    "&": ("和", "与"),
    "@": ("艾特",),
    "#": ("井",),
    "*": ("乘", "乘以"),
    "±": ("正负",),
    "+": ("加",),
    "×": ("乘", "乘以"),
    "÷": ("除以",),
    "=": ("等于",),
    "<": ("小于",),
    ">": ("大于",),
}


class ChineseSpeller(MyriadSpeller):
    scales = MappingProxyType({"百": 100, "千": 1000, "万": 10**4, "亿": 10**8})
    minus = ("负{}", "零下{}", "负的{}", "减{}")
    plus = ("正{}", "加{}", "零上{}", "{}")
    point = ("点",)
    connectors = MappingProxyType(
        {
            "range": ("到", "至"),
            "score": ("比",),
            "dash": ("杠",),
            "minus": ("减", "减去"),
            ":": ("比", "分"),
            "/": ("杠", "除以", "到", "至"),
        }
    )
    symbols = _SYMBOLS
    units = _UNITS
    currencies = _CURRENCIES
    over = "分之"
    date_words = (("年",), ("月",), ("日", "号", ""))
    hour = ("{}点", "{}时", "{}点钟", "{}点整")
    minute = ("{}分", "{}")
    half = "半"

    def cardinal(self, value: int) -> Readings:
        if value < 10:
            return ["二", "两"] if value == 2 else [_DIGITS[value]]
        readings = list(_spell(value, leading=True))
        digits = places(value)
        # Speech drops the last place when it follows from the one before: 一万二, 一百五.
        if len(digits) > 1 and digits[-2][1] - digits[-1][1] == 1 and digits[-1][1] in (1, 2, 3, 7):
            short = [reading.removesuffix("万")[:-1] for reading in readings]
            readings += [reading for reading in short if not reading.endswith("两")]
        return readings

    def digit_by_digit(self, digits: str) -> Readings:
        reading = "".join(_DIGITS[int(digit)] for digit in digits)
        return [reading, reading.replace("一", "幺")]

    def whole(self, digits: str, before: str = "", after: str = "") -> Readings:
        readings = super().whole(digits, before, after)
        if after.startswith("年") and len(digits) == 4:
            return self.digit_by_digit(digits) + readings
        if digits == "100" and (before.endswith("百分之") or after.startswith("%")):
            return [*readings, "百"]
        if digits == "2" and (before.endswith("第") or after.startswith(("月", "号"))):
            return ["二"]
        return readings

    def is_name(self, before: str, after: str) -> bool:
        # 98年, 90后, 85折, 1米75.
        named = after.startswith(tuple("年后届级式版号折")) or before.endswith(tuple("米块歼"))
        return named or super().is_name(before, after)

    def money(self, written: str, currency: str) -> Readings:
        readings = super().money(written, currency)
        if currency == "¥":
            readings += self._in_coins(*self.split_number(written))
        return readings

    def _in_coins(self, whole: str, fraction: str) -> Readings:
        if not ((whole + fraction).isdigit() and 0 < len(fraction.rstrip("0")) <= 2):
            return []
        tenths, cents = (_DIGITS[int(digit)] for digit in fraction.ljust(2, "0")[:2])
        tails = joined([tenths], ["", "毛", "角"], [""] if cents == "零" else [cents, cents + "分"])
        return joined(self.amount(whole), ["块", "元"], tails)

    def clock(self, hour: int, minute: int) -> Readings:
        quarters = {15: "一刻", 45: "三刻"}
        extra = (
            filled([f"{{}}点{quarters[minute]}"], self.cardinal(hour)) if minute in quarters else []
        )
        return super().clock(hour, minute) + extra

    def own_patterns(self) -> Mapping[str, str]:
        number = r"\d{1,4}(?:\.\d{1,4})?"
        return {
            **super().own_patterns(),
            "percent_range": rf"(?P<low>{number})%?[-—~〜到至](?P<high>{number})%",
            "measure": r"(?P<ones>\d{1,4})\.(?P<rest>\d\d?)(?P<noun>块钱?|[元米度]|个?小时|个月)",
        }

    def read_measure(self, match: Any) -> Readings:
        """The unit may stand in place of the point: 1.8米 is 一米八."""
        ones, rest, noun = match["ones"], match["rest"], match["noun"]
        readings = joined(self.decimal(ones, rest), [noun])
        if noun[0] in "元块":
            return readings + self._in_coins(ones, rest)
        if noun in "米度":
            return readings + joined(self.amount(ones), [noun], self.digit_by_digit(rest)[:1])
        if rest == "5":
            heads = filled(["{}个半"], self.amount(ones)) if int(ones) else ["半个", "半"]
            readings += joined(heads, [noun.removeprefix("个")])
        return readings

    def read_percent_range(self, match: Any) -> Readings:
        low, high = self.number(match["low"]), self.number(match["high"])
        between = joined(["到", "至"], ["百分之", ""])
        return joined(["百分之"], low, between, high) + joined(low, ["到百分之", "至百分之"], high)


@functools.lru_cache(4096)
def _spell(value: int, *, leading: bool) -> Readings:
    for size, word in ((10**8, "亿"), (10**4, "万")):
        if value >= size:
            high, low = divmod(value, size)
            heads = ["两", "二"] if high == 2 else _spell(high, leading=leading)
            if not low:
                return joined(heads, [word])
            gap = ["零"] if low < size // 10 else ["", "零"] if high % 10 == 0 else [""]
            return joined(heads, [word], gap, _spell(low, leading=False))
    choices: list[list[str]] = []
    previous = None
    for digit, power in places(value):
        if previous is not None and previous - power > 1:
            choices.append(["零"])
        if digit == 1 and power == 1:
            choices.append(["十", "一十"] if leading and previous is None else ["一十", "十"])
        elif digit == 2 and power > 1:
            choices.append(["两" + _PLACES[power], "二" + _PLACES[power]])
        else:
            choices.append([_DIGITS[digit] + _PLACES[power]])
        previous = power
    return joined(*choices)
