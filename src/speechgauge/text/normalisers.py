"""The normalisers that the option ``normalize`` names. Each sees both sides of a pair."""

import functools
import string
from collections.abc import Callable

import regex

from speechgauge.core.signature import versioned
from speechgauge.text.folding import (
    close_up,
    drop_decoration,
    drop_punctuation,
    fold_case,
    fold_form,
    simplified,
)
from speechgauge.text.languages import CHINESE
from speechgauge.text.matching import Pieces, closest_readings, usual_reading
from speechgauge.text.numbers.chinese import ChineseSpeller
from speechgauge.text.numbers.cldr import DigitSpeller, GeneralSpeller, has_rules
from speechgauge.text.numbers.english import EnglishSpeller
from speechgauge.text.numbers.japanese import JapaneseSpeller
from speechgauge.text.numbers.korean import KoreanSpeller
from speechgauge.text.numbers.speller import Speller

# ASCII's marks but the apostrophe, their full-width forms, and the CJK marks of the zhon package.
_SEED_TTS_PUNCTUATION = dict.fromkeys(
    [
        *map(ord, string.punctuation.replace("'", "")),
        *(ord(mark) + 0xFEE0 for mark in string.punctuation),
        *range(0xFF5F, 0xFF65),
        *range(0x3000, 0x3004),
        *range(0x3008, 0x3012),
        *range(0x3014, 0x3020),
        *map(ord, "〰〾〿–—‘’‛“”„‟…‧﹏﹑﹔·"),
    ]
)
_SUFFIX = regex.compile(r"'s\b")


class Normaliser:
    """Changes nothing. The number in a subclass's signature rises with any change to its output."""

    def __init__(self, lang: str) -> None:
        self.lang = lang

    def signature(self) -> str:
        return "none"

    def alone(self, text: str) -> str:
        return text

    def pair(self, reference: str, prediction: str) -> tuple[str, str]:
        return self.alone(reference), self.alone(prediction)

    def leaves_digits(self) -> bool:
        """Whether numbers should be read, and cannot be for want of the language's words."""
        return False


class Basic(Normaliser):
    def signature(self) -> str:
        return "basic-1"

    def alone(self, text: str) -> str:
        words = drop_punctuation(fold_case(text, self.lang), self.lang).split()
        return close_up(" ".join(words), self.lang)


class Standard(Normaliser):
    def __init__(self, lang: str) -> None:
        super().__init__(lang)
        self._speller = _speller(lang)
        self._folded_readings = functools.lru_cache(4096)(self._fold_readings)

    def signature(self) -> str:
        if self.lang in CHINESE:
            return f"standard-1+{versioned('opencc')}"
        if self.lang in ("ja", "ko") or self.leaves_digits():
            return "standard-1"
        return f"standard-1+{versioned('unicode-rbnf')}"

    def alone(self, text: str) -> str:
        return close_up(usual_reading(self._pieces(text)), self.lang)

    def pair(self, reference: str, prediction: str) -> tuple[str, str]:
        reference, prediction = closest_readings(self._pieces(reference), self._pieces(prediction))
        return close_up(reference, self.lang), close_up(prediction, self.lang)

    def leaves_digits(self) -> bool:
        return isinstance(self._speller, DigitSpeller)

    def _pieces(self, text: str) -> Pieces:
        text = fold_form(text, self.lang)
        pieces: list[str | tuple[str, ...]] = []
        done = 0
        for start, end, readings in self._speller.find(text):
            pieces += [self._fixed(text[done:start]), self._folded_readings(tuple(readings))]
            # The apostrophe of "Apollo 13's" is inside a word once the number is read.
            suffixed = _SUFFIX.match(text, end) is not None
            pieces += ["'"] * suffixed
            done = end + suffixed
        return [*pieces, self._fixed(text[done:])]

    def _fixed(self, text: str) -> str:
        # A percent sign is punctuation to Unicode, but it is said.
        return "%".join(
            drop_decoration(drop_punctuation(part, self.lang)) for part in text.split("%")
        )

    def _fold_readings(self, readings: tuple[str, ...]) -> tuple[str, ...]:
        if self.leaves_digits():
            return readings
        return tuple(dict.fromkeys(self._fixed(fold_form(r, self.lang)) for r in readings))


class SeedTts(Normaliser):
    """seed-tts-eval's protocol. Punctuation is deleted, so "well-known" becomes one word."""

    def signature(self) -> str:
        return f"seed-tts-1+{versioned('opencc')}" if self.lang in CHINESE else "seed-tts-1"

    def alone(self, text: str) -> str:
        text = text.translate(_SEED_TTS_PUNCTUATION)
        return text if self.lang in CHINESE else text.lower()

    def pair(self, reference: str, prediction: str) -> tuple[str, str]:
        heard = simplified(prediction) if self.lang in CHINESE else prediction
        return self.alone(reference), self.alone(heard)


class Multimetriceval(Normaliser):
    """multimetriceval's: lower case, and every punctuation mark deleted, apostrophes too."""

    def signature(self) -> str:
        return "multimetriceval-1"

    def alone(self, text: str) -> str:
        return regex.sub(r"\p{P}", "", text.lower())


_NORMALISERS = {
    "none": Normaliser,
    "basic": Basic,
    "standard": Standard,
    "seed-tts": SeedTts,
    "multimetriceval": Multimetriceval,
}


@functools.cache
def get_normaliser(name: str, lang: str) -> Normaliser:
    return _NORMALISERS[name](lang)


def _speller(lang: str) -> Speller:
    if lang in CHINESE:
        return ChineseSpeller()
    own: dict[str, Callable[[], Speller]] = {
        "ja": JapaneseSpeller,
        "ko": KoreanSpeller,
        "en": EnglishSpeller,
    }
    if lang in own:
        return own[lang]()
    # Bokmål's rules are filed under Norwegian.
    lang = "no" if lang == "nb" else lang
    return GeneralSpeller(lang) if has_rules(lang) else DigitSpeller()
