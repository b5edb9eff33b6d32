"""Each language's reader."""

from collections.abc import Callable, Iterator

import regex

from speechgauge.text.languages import CHINESE
from speechgauge.text.normalise.chinese.quantities import ChineseReader
from speechgauge.text.normalise.cjk.with_english import WithEnglish
from speechgauge.text.normalise.cldr.numbers import has_rules
from speechgauge.text.normalise.cldr.quantities import GeneralReader
from speechgauge.text.normalise.english.quantities import EnglishReader
from speechgauge.text.normalise.european.quantities import (
    FrenchReader,
    GermanReader,
    SpanishReader,
)
from speechgauge.text.normalise.japanese.quantities import JapaneseReader
from speechgauge.text.normalise.korean.quantities import KoreanReader
from speechgauge.text.normalise.shared.reader import Expression, Reader
from speechgauge.text.normalise.shared.signs import COMPARISON, SHARP, SPOKEN_SIGN

_OWN: dict[str, Callable[[], Reader | WithEnglish]] = {
    "en": EnglishReader,
    "ja": lambda: WithEnglish(JapaneseReader()),
    "ko": lambda: WithEnglish(KoreanReader()),
    "de": lambda: GermanReader("de"),
    "fr": lambda: FrenchReader("fr"),
    "es": lambda: SpanishReader("es"),
}
_AS_WRITTEN = regex.compile(
    rf"({COMPARISON}|{SHARP}|{SPOKEN_SIGN})|(?:(?<![\w)-])[-−])?\d+(?:[.,/⁄]\d+)*%?"
)


class DigitReader:
    """For a language without rules: a number keeps its marks, and spoken signs stay."""

    def find(self, text: str) -> Iterator[Expression]:
        for match in _AS_WRITTEN.finditer(text):
            kept = f" {match[0]} " if match[1] else match[0].replace("−", "-").replace("⁄", "/")
            yield match.start(), match.end(), [kept]


def reader_for(lang: str) -> Reader | WithEnglish | DigitReader:
    if lang in CHINESE:
        return WithEnglish(ChineseReader(lang))
    if lang in _OWN:
        return _OWN[lang]()
    # Bokmål's rules are filed under Norwegian.
    lang = "no" if lang == "nb" else lang
    return GeneralReader(lang) if has_rules(lang) else DigitReader()
