"""Folding away differences of spelling that a listener cannot hear."""

import functools
import re
import unicodedata

import regex

from speechgauge.text.languages import CHINESE, written_with_spaces
from speechgauge.text.normalise.chinese.script import one_script
from speechgauge.text.normalise.korean.unspoken import BEFORE_PARTICLE

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
TO_HIRAGANA = {code: code - ord("ア") + ord("あ") for code in range(ord("ァ"), ord("ヶ") + 1)}
_SPACE_BY_UNSPACED = regex.compile(rf"(?<=[{UNSPACED}])\s+|(?<!\s)\s+(?=[{UNSPACED}])")
_WORD_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}\p{{Hangul}}]]"
# An apostrophe inside a word is part of the word: "we're" is not "were".
_PUNCTUATION = regex.compile(rf"(?V1)[\p{{P}}--']|(?<!{_WORD_LETTER})'|'(?!{_WORD_LETTER})")
# Symbols that are said, such as + and $, stay. Decoration, such as ♪, ~ and emoji, goes.
_DECORATION = regex.compile(r"(?V1)[[\p{So}\p{Sk}\p{Cc}~|<>←-↓]--[°]][\ufe0e\ufe0f]?")
_LONE_APOSTROPHE = re.compile(r"'(?:(?![A-Za-z])|(?<![A-Za-z]'))")
_INVISIBLE = regex.compile(r"\p{Cf}+")
# A short dash of any kind can be a minus sign.
_LOOK_ALIKES = dict.fromkeys("’‘ʼ´`", "'") | dict.fromkeys("‐‑‒–", "-")
_LOOK_ALIKE = re.compile(f"[{''.join(_LOOK_ALIKES)}]")
# Width folding would run these into the digits before them, and make 10² into 102.
_RAISED = regex.compile(r"(?<=\d)(?=\p{No})")
_LONG_MINUS = regex.compile(r"(?<=\w )—(?=\d)")
_OTHER_DIGIT = regex.compile(r"(?V1)[\d--[0-9]]")
# A circle among numerals is a zero, as in 二○一八, and no decoration.
_CIRCLES = regex.compile("(?<=[一二三四五六七八九])[○◯]{1,8}|[○◯]{1,8}(?=[一二三四五六七八九])")


def fold_case(text: str, lang: str) -> str:
    if lang in ("tr", "az"):
        text = text.replace("I", "ı").replace("İ", "i")
    return unicodedata.normalize("NFC", text.casefold())


def _lower(text: str, lang: str) -> str:
    """A ß that has come this far tells two words apart."""
    if "ß" not in text:
        return fold_case(text, lang)
    return "ß".join([fold_case(part, lang) for part in text.split("ß")])


def fold_form(text: str, lang: str, *, keep_case: bool = False) -> str:
    """Width, case, invisible characters, other scripts' digits and, for Chinese, the script."""
    if text.isascii():
        text = text.replace("`", "'")
        return text if keep_case else fold_case(text, lang)
    text = _RAISED.sub(
        " ", _INVISIBLE.sub("", _LOOK_ALIKE.sub(lambda sign: _LOOK_ALIKES[sign[0]], text))
    )
    text = unicodedata.normalize("NFKC", _LONG_MINUS.sub("-", text) if "—" in text else text)
    text = text if keep_case else _lower(text, lang)
    # NFKC splits the Thai and Lao vowel am, which is typed and counted as one letter.
    text = text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
    text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0], 0)), text)
    # The Arabic tatweel only stretches a word.
    text = close_up(text, lang).replace("\u0640", "")
    text = _CIRCLES.sub(lambda circles: "〇" * len(circles[0]), text)
    if lang in CHINESE:
        return one_script(text)
    return text.replace("ё", "е") if lang == "ru" else text


class Folded(str):
    """Text in lower case that still knows its capitals, which tell mW from MW."""

    cased: str

    @classmethod
    def of(cls, text: str, lang: str) -> "Folded":
        cased = fold_form(text, lang, keep_case=True)
        lower = _lower(cased, lang)
        if len(lower) != len(cased):
            # Such letters as İ grow, and the two texts must keep in step.
            cased = "".join(c if len(c.casefold()) == 1 else _lower(c, lang) for c in cased)
        folded = cls(lower.replace("ё", "е") if lang == "ru" else lower)
        folded.cased = cased if len(cased) == len(lower) else lower
        return folded

    def part(self, start: int, end: int) -> "Folded":
        part = Folded(self[start:end])
        part.cased = self.cased[start:end]
        return part


def drop_punctuation(text: str, lang: str) -> str:
    text = text.replace("’", "'")
    if lang == "ko":
        text = BEFORE_PARTICLE.sub("", text)
    return _PUNCTUATION.sub(" ", text)


def spoken_part(text: str, lang: str) -> str:
    """Without punctuation and decoration."""
    if not text.isascii():
        return _without_marks(text, lang)
    text = text.translate(_ascii_marks())
    return _LONE_APOSTROPHE.sub(" ", text) if "'" in text else text


def _without_marks(text: str, lang: str) -> str:
    # A percent sign is punctuation to Unicode, but it is said.
    return "%".join(
        [_DECORATION.sub(" ", drop_punctuation(part, lang)) for part in text.split("%")]
    )


@functools.cache
def _ascii_marks() -> str:
    """A table for ``translate``, which is many times faster than the patterns."""
    return "".join(c if c == "'" else _without_marks(c, "en") for c in map(chr, range(128)))


def close_up(text: str, lang: str) -> str:
    """In a language written without spaces, keep only those between words of other scripts."""
    is_closed = written_with_spaces(lang) or text.split() == [text]
    return text if is_closed else _SPACE_BY_UNSPACED.sub("", text)
