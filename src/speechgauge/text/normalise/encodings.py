"""Letters that Unicode lets writers encode in two ways, or that writers use for one another."""

import functools
import unicodedata
from typing import Any

import regex

from speechgauge.text.normalise.european.sharp_s import one_sharp_s

_CHILLUS = dict(zip("ണനരലളക", "ൺൻർൽൾൿ", strict=True))
# Each nasal, and the consonants before which it may be written as a dot.
_NASALS = r"(?:ङ्(?=[क-घ])|ञ्(?=[च-झ])|ण्(?=[ट-ढ])|न्(?=[त-ध])|म्(?=[पबभ]))"


def _letters(these: str, those: Any) -> tuple[str, Any]:
    return f"[{these}]", lambda letter: those[these.index(letter[0])]


def _tone_on_second(vowels: regex.Match[str]) -> str:
    parts = unicodedata.normalize("NFD", vowels[0])
    return parts[0] + unicodedata.normalize("NFC", parts[2] + parts[1])


# Patterns and their replacements. The first hold in any language, as their script shows it.
_BY_SCRIPT: tuple[tuple[str, Any], ...] = (
    # Malayalam's final consonants, its cluster nta and its vowel au; Bengali's final t.
    (r"[ണനരലളക]്\u200d", lambda old: _CHILLUS[old[0][0]]),
    (r"ൻ്?റ", "ന്റ"),
    (r"\u0d46\u0d57|\u0d4c", "\u0d57"),
    (r"ত্\u200d", "ৎ"),
    # Thai's vowel ae typed as two e, and a tone mark typed before its vowel or within am.
    ("เเ", "แ"),
    (r"([่-๋])([ัิ-ู])", r"\2\1"),
    (r"\u0e4d([่-๋])า", r"\1ำ"),
    (r"ำ([่-๋])", r"\1ำ"),
    ("[ßẞ]", one_sharp_s),
)
# Persian and Arabic keyboards give different yeh and kaf.
_PERSIAN = (_letters("يىك", "ییک"), ("ۀ", "هٔ"))
_ROMANIAN = (_letters("şţŞŢ", "șțȘȚ"),)
_LIGATURES = (_letters("œŒæÆ", ("oe", "OE", "ae", "AE")),)
# The dot of borrowed sounds is optional. That of ड़ and ढ़ is not.
_HINDI = (
    (r"(?<=[कखगजफ])\u093c", ""),
    _letters("\u0958\u0959\u095a\u095b\u095e", "कखगजफ"),
    (rf"\u0901|{_NASALS}", "\u0902"),
)
_TONE = r"[\u0300\u0301\u0303\u0309\u0323]"
_BY_LANGUAGE = {
    "fa": _PERSIAN,
    "ur": _PERSIAN,
    "ar": (_letters("یکٱ", "يكا"),),
    "ro": _ROMANIAN,
    "fr": _LIGATURES,
    "en": _LIGATURES,
    # In oa, oe and uy, the tone mark stands on either vowel: hòa, hoà.
    "vi": (
        (
            rf"(?i:(?:[òóỏõọ]|o{_TONE})[ae]|(?:[ùúủũụ]|u{_TONE})y)(?!\p{{M}})",
            _tone_on_second,
        ),
    ),
    "hi": _HINDI,
    "mr": _HINDI,
    "ne": _HINDI,
    # These kanji have two printed forms in use. Selectors only choose a glyph.
    "ja": (
        _letters("剝𠮟塡頰噓摑繫呑蟬醬嚙髙﨑", "剥叱填頬嘘掴繋吞蝉醤噛高崎"),
        (r"[\ufe00-\ufe02\U000e0100-\U000e01ef]", ""),
    ),
    # Where the language is not given, those that no language tells apart.
    "und": (_letters("يك", "یک"), *_ROMANIAN, *_HINDI),
}


def one_encoding(text: str, lang: str) -> str:
    if text.isascii():
        return text
    any_rule, rules = _rules(lang)
    if any_rule.search(text):
        for pattern, replacement in rules:
            text = pattern.sub(replacement, text)
    return text


@functools.cache
def _rules(lang: str) -> tuple[Any, list[tuple[Any, Any]]]:
    rules = (*_BY_SCRIPT, *_BY_LANGUAGE.get(lang, ()))
    compiled = [(regex.compile(pattern), replacement) for pattern, replacement in rules]
    return regex.compile("|".join(pattern for pattern, _ in rules)), compiled
