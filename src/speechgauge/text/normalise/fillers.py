"""Sounds of hesitation, which transcribers and recognisers write or leave out at will."""

import functools
import re
from collections.abc import Iterator
from typing import Any

import regex

from speechgauge.text.languages import CHINESE
from speechgauge.text.normalise.chinese.unspoken import CHINESE_FILLERS
from speechgauge.text.normalise.english.unspoken import ENGLISH_FILLERS, NOT_MEASURED, SKIP_ANSWERS
from speechgauge.text.normalise.japanese.unspoken import JAPANESE_FILLERS
from speechgauge.text.normalise.korean.unspoken import KOREAN_FILLERS

# A bare mm is also millimetres, which only English tells apart here, by the number before it.
_HUM = "h+m+|mm+[mh]"
# English ones that are no syllable of pinyin or romaji.
_ENGLISH = "u+h+|u+h*m+|erm+|h+mm+"
# Only what is no word of the language: um is one in German, and eh in English.
_WORDS = {
    "en": f"{ENGLISH_FILLERS}|{_HUM}",
    "de": f"[äö]+h+m*|ehm+|{_HUM}",
    "fr": f"h?e+u+h+|heu|hum+|{_HUM}",
    "es": f"e+h+m*|em+|{_HUM}",
    "it": f"e+h+m+|uhm+|{_HUM}",
    "pt": f"ahn+|hã+|hum+|{_HUM}",
    "nl": f"e+h+m*|e?u+h+m*|{_HUM}",
    "ru": "э+(?:-э+)*|э+м+|хм+|ммм+",
    "ko": f"{KOREAN_FILLERS}|{_ENGLISH}",
}
_UNSPACED = {"zh": CHINESE_FILLERS, "ja": JAPANESE_FILLERS}


def may_have_fillers(text: str, lang: str) -> bool:
    """A quick test of text in lower case, which most texts fail."""
    pattern = _rough_pattern("zh" if lang in CHINESE else lang)
    return pattern is not None and pattern.search(f" {text}") is not None


@functools.cache
def _rough_pattern(lang: str) -> re.Pattern[str] | None:
    if lang in _UNSPACED:
        return re.compile(f"[嗯呃えー]|{_ENGLISH}")
    return re.compile(rf"\W(?:{_WORDS[lang]})\b") if lang in _WORDS else None


def find_fillers(
    text: str, lang: str, start: int = 0, end: int | None = None
) -> Iterator[tuple[int, int]]:
    """Capitals, as in ER, make a word of a filler, unless the text round it is in capitals."""
    if (pattern := _pattern("zh" if lang in CHINESE else lang)) is not None:
        for match in pattern.finditer(text, start, end):
            around = text[max(0, match.start() - 40) : match.end() + 40]
            if not (match[0].isupper() and len(match[0]) > 1) or around.isupper():
                yield match.span()


@functools.cache
def _pattern(lang: str) -> Any:
    if lang in _UNSPACED:
        english = rf"(?i:(?=[ueh])(?<![a-z'-])(?:{_ENGLISH})(?![a-z']|[- ](?:huh|uh|oh)))"
        return regex.compile(f"{_UNSPACED[lang]}|{english}")
    if lang not in _WORDS:
        return None
    skipped = SKIP_ANSWERS if lang == "en" else ""
    return regex.compile(
        rf"(?i)\b(?<!\w['’])(?:{skipped}(?=(?:{_WORDS[lang]})\b){NOT_MEASURED}(?:{_WORDS[lang]})\b(?!['’]\w))"
    )
