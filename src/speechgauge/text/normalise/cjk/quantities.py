"""What the readers of Chinese, Japanese and Korean share: ranges, weekdays and fractions."""

from collections.abc import Mapping
from typing import Any, ClassVar

import regex

from speechgauge.text.normalise.cjk.numbers import LISTED_DIGITS, MyriadSpeller
from speechgauge.text.normalise.folding import Folded
from speechgauge.text.normalise.shared.reader import Reader
from speechgauge.text.normalise.shared.speller import Readings, Words, joined

_WEEKDAYS = "月火水木金土日월화수목금토일"
_PLAIN = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー、。「」“”《》?!,;"
_NOT_PLAIN = regex.compile(rf"[^{_PLAIN}:(). ]|{LISTED_DIGITS}")


class CjkReader(Reader, MyriadSpeller):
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
