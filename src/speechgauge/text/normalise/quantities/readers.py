"""Each language's reader."""

from collections.abc import Callable, Iterator

import regex

from speechgauge.text.languages import CHINESE
from speechgauge.text.normalise.numbers.cldr import has_rules
from speechgauge.text.normalise.quantities.in_cjk import ChineseReader, JapaneseReader, KoreanReader
from speechgauge.text.normalise.quantities.in_english import EnglishReader
from speechgauge.text.normalise.quantities.in_european import (
    FrenchReader,
    GeneralReader,
    GermanReader,
    SpanishReader,
)
from speechgauge.text.normalise.quantities.reader import Expression, Reader
from speechgauge.text.normalise.quantities.signs import COMPARISON, SHARP, SPOKEN_SIGN
from speechgauge.text.normalise.quantities.with_english import WithEnglish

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
