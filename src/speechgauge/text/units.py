"""Cutting text into the units that an error rate counts."""

import re
import string
from collections.abc import Callable, Sequence

import regex

Splitter = Callable[[str], Sequence[str]]

_BY_CHARACTER = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Hangul}"
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    # CJK punctuation, and the marks that the two kana share.
    r"\u3001-\u30ff\uff01-\uff0f\uff1a-\uff20\uff5b-\uff9f"
)
_MIXED = regex.compile(rf"[{_BY_CHARACTER}]|[^\s{_BY_CHARACTER}]+")
_ASCII_OR_CHARACTER = re.compile(r"[^ \x80-\U0010ffff]+|[^ ]")
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)


def characters(text: str) -> str:
    return "".join(text.split())


def mixed_units(text: str) -> list[str]:
    """CJK and other scripts without spaces by character, and the rest by word."""
    return _MIXED.findall(text)


def ascii_words_and_characters(text: str) -> list[str]:
    """sclite's mixed unit: each character outside ASCII stands alone, even an accented letter."""
    return _ASCII_OR_CHARACTER.findall(text)


def ascii_lower(text: str) -> str:
    """sclite folds the case of A to Z only."""
    return text.lower() if text.isascii() else text.translate(_LOWER)


def ascii_upper(text: str) -> str:
    return text.translate(_UPPER)
