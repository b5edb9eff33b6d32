"""Sounds of hesitation, which transcribers and recognisers write or leave out at will."""

import functools
import re
from collections.abc import Iterator
from typing import Any

import regex

from speechgauge.text.languages import CHINESE

# A bare mm is also millimetres, which only English tells apart here, by the number before it.
_HUM = "h+m+|mm+[mh]"
# English ones that are no syllable of pinyin or romaji.
_ENGLISH = "u+h+|u+h*m+|erm+|h+mm+"
# Only what is no word of the language: um is one in German, and eh in English.
_WORDS = {
    "en": f"u+h+|u+h*m+|er|erm+|mm|{_HUM}",
    "de": f"[äö]+h+m*|ehm+|{_HUM}",
    "fr": f"h?e+u+h+|heu|hum+|{_HUM}",
    "es": f"e+h+m*|em+|{_HUM}",
    "it": f"e+h+m+|uhm+|{_HUM}",
    "pt": f"ahn+|hã+|hum+|{_HUM}",
    "nl": f"e+h+m*|e?u+h+m*|{_HUM}",
    "ru": "э+(?:-э+)*|э+м+|хм+|ммм+",
    "ko": f"으?음+|어+|흠|{_ENGLISH}",
}
# After these, the same sound only draws out a word, as in ねえー.
_NOT_AFTER_E = r"(?<![えけせてねへめれげぜでべぺ]\W{0,3})"
_NOT_AFTER_A = r"(?<![あかさたなまやらわがざだばぱゃ]\W{0,3})"
_UNSPACED = {
    "zh": r"嗯+(?!\W{0,3}哼)|(?<!打)呃+(?!逆)",
    "ja": rf"{_NOT_AFTER_E}(?:え[ーぇ]+っ?と|ええっと|えっと|え[ーぇ])ー*"
    rf"|{_NOT_AFTER_A}あー++(?!ん|いう)|[あそ]のー+|うー+ん",
}
# These say yes or no. Each is one word, however it is written.
_ANSWERS = {"uhhuh": "uh[-, ]{0,2}huh", "uhuh": "[un]h?u?h-uh", "mhm": "m+[- ]?hm+|um-hu?m+"}
_ANSWER = regex.compile(
    r"(?i)(?<![\w'])(?=[umn])(?:" + "|".join(f"(?P<{k}>{v})" for k, v in _ANSWERS.items()) + r")\b"
)
_IN_ANSWER = re.compile("uh|m[- ]?h")
_MEASURED = (
    r"(?<!(?:\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|\w+ty|hundred|thousand)) (?=mm\b))"
)


def with_whole_answers(text: str, lang: str) -> str:
    if lang != "en" or not _IN_ANSWER.search(text.lower()):
        return text
    return _ANSWER.sub(lambda answer: answer.lastgroup, text)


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
    # Neither half of an answer or of uh-oh is a filler.
    answers = "|".join([*_ANSWERS.values(), "uh[- ]oh"])
    skipped = rf"(?:{answers})\b(*SKIP)(*FAIL)|" * (lang == "en")
    return regex.compile(
        rf"(?i)\b(?<!\w['’])(?:{skipped}(?=(?:{_WORDS[lang]})\b){_MEASURED}(?:{_WORDS[lang]})\b(?!['’]\w))"
    )
