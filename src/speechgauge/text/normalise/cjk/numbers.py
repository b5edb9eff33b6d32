"""What Chinese, Japanese and Korean numbers share: they are counted in ten thousands."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, ClassVar

import regex

from speechgauge.text.normalise.shared.speller import (
    LONGEST_NUMBER,
    Readings,
    Speller,
    Words,
    filled,
    joined,
)

_PLAIN_NUMBER = Speller.number_pattern
_BEFORE_NAME, _AFTER_NAME = regex.compile(r"(?:[a-z]-?|\d·)$"), regex.compile(r"·\d")
_NUMERALS = "一二三四五六七八九"
TO_DIGITS = str.maketrans(_NUMERALS, "123456789")
# As in 二、三日, which is no way to write 23.
LISTED_DIGITS = rf"[{_NUMERALS}][、,~〜][{_NUMERALS}]"


def places(value: int) -> list[tuple[int, int]]:
    """Each digit that is not 0, with its power of ten, highest first."""
    digits = str(value)
    return [(int(d), len(digits) - 1 - at) for at, d in enumerate(digits) if d != "0"]


class MyriadSpeller(Speller):
    """Also reads digits mixed with scale words, as in 3.5万 or 1억 2천만."""

    joint = ""
    scales: ClassVar[Mapping[str, int]]
    over: ClassVar[str]
    date_words: ClassVar[tuple[Words, Words, Words]]
    # Templates for the hour, then for the minutes, and the word for half past.
    hour: ClassVar[Words]
    minute: ClassVar[Words]
    half: ClassVar[str]

    def __init__(self) -> None:
        scale = f"[{''.join(self.scales)}]"
        self._part = regex.compile(f"({_PLAIN_NUMBER})({scale}*)")
        self.number_pattern = (
            rf"{_PLAIN_NUMBER}(?:{scale}{{1,2}} ?{_PLAIN_NUMBER}){{0,4}}{scale}{{0,2}}"
        )

    def number(self, written: str, before: str = "", after: str = "") -> Readings:
        parts = self._part.findall(written)
        if not parts[0][1]:
            readings = super().number(written, before, after)
            if "," in written and regex.fullmatch(r"\d+(?:,[1-9]\d\d){1,2}", written):
                # A full-width comma has been folded, and may have parted two numbers.
                readings = readings + joined(*map(self.amount, written.split(",")))
            return readings
        as_written = joined(
            *(filled([f"{{}}{scale}"], Speller.number(self, digits)) for digits, scale in parts)
        )
        value = self._value(parts)
        return as_written if value is None else self.cardinal(value) + as_written

    def whole(self, digits: str, before: str = "", after: str = "") -> Readings:
        readings = super().whole(digits)
        if len(digits) == 2 and self.is_name(before, after.lstrip()):
            return readings + self.digit_by_digit(digits)
        return readings

    def is_name(self, before: str, after: str) -> bool:
        """Whether two digits may be a name and not an amount, as in G20 or 9·11."""
        return bool(_BEFORE_NAME.search(before) or _AFTER_NAME.match(after))

    def own_patterns(self) -> Mapping[str, str]:
        return {
            "raised_dot": r"(?<=\d)[·・](?=\d)",
            "listed": rf"(?<![{_NUMERALS}十百千万〇零]){LISTED_DIGITS}(?:、[{_NUMERALS}]){{0,8}}",
        }

    def read_listed(self, match: Any) -> Readings:
        words = self.connectors["range"] if match[0][1] in "~〜" else ()
        return joined([match[0][0]], ["", *words], [match[0][2:]])

    def read_raised_dot(self, match: Any) -> Readings:
        return [" ", *self.point]

    def fraction(self, numerator: int, denominator: int, before: str) -> Readings:
        readings = joined(self.cardinal(denominator), [self.over], self.cardinal(numerator))
        if 1 <= numerator <= 12 and 1 <= denominator <= 31:
            readings += self._month_and_day(numerator, denominator)
        return readings

    def clock(self, hour: int, minute: int) -> Readings:
        minutes = filled(self.minute, self.whole(f"{minute:02}"))
        if minute == 0:
            minutes.insert(0, "")
        elif minute == 30:
            minutes.append(self.half)
        hours = [reading for h in (hour, hour % 12 or 12) for reading in self.whole(str(h))]
        return joined(filled(self.hour, hours), minutes)

    def date(self, year: str, month: int, day: int) -> Readings:
        years = self.whole(year, after=self.date_words[0][0])
        return joined(years, self.date_words[0], self._month_and_day(month, day))

    def _month_and_day(self, month: int, day: int) -> Readings:
        _, month_word, day_word = self.date_words
        months = self.whole(str(month), after=month_word[0])
        return joined(months, month_word, self.whole(str(day), after=day_word[0]), day_word)

    def _value(self, parts: list[tuple[str, str]]) -> int | None:
        """None where the parts are no single amount, or end as 1万2 does, which means 12,000."""
        if sum(len(digits) for digits, _ in parts) > LONGEST_NUMBER:
            return None
        if not parts[-1][1] and len(parts[-1][0]) == 1:
            return None
        total = group = Decimal(0)
        for digits, scale in parts:
            amount = Decimal(digits.replace(",", ""))
            for word in scale:
                if self.scales[word] < 10_000:
                    amount *= self.scales[word]
                else:
                    amount, group = (group + amount) * self.scales[word], Decimal(0)
            if scale and self.scales[scale[-1]] >= 10_000:
                total += amount
            else:
                group += amount
        total += group
        return int(total) if total == int(total) and total < 10**LONGEST_NUMBER else None
