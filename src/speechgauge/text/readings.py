"""How Japanese and Chinese text sounds: kana, and pinyin with tones."""

import functools
import unicodedata
from typing import Any

import regex

from speechgauge.core.signature import versioned
from speechgauge.text.numbers.japanese import FUSED, SOUND_CHANGES, in_kanji, katakana
from speechgauge.text.numbers.speller import any_of

_TO_HIRAGANA = {code: code - ord("ア") + ord("あ") for code in range(ord("ァ"), ord("ヶ") + 1)}
_SAME_SOUND = str.maketrans("をぢづゐゑ", "おじずいえ")
_VOWELS = dict(zip("AIUEO", "あいうえお", strict=True))
# The dictionary reads numerals one by one, which makes 二人 "ninin". 一日 has two readings.
_NUMERALS = {
    **SOUND_CHANGES,
    **{
        in_kanji(n)[0] + counter: kana for (n, counter), kana in FUSED.items() if kana != "ついたち"
    },
}
_NUMERAL = regex.compile(
    rf"{any_of(SOUND_CHANGES)}|(?<![〇一二三四五六七八九十百千万第])(?:{any_of(_NUMERALS)})"
)


def has_readings(lang: str) -> bool:
    return lang in ("ja", "zh")


def readings_signature(lang: str) -> str:
    return f"kana-1+{versioned('ipadic')}" if lang == "ja" else f"pinyin-1+{versioned('pypinyin')}"


def reading_units(text: str, lang: str) -> list[str]:
    """Kana or syllables; a character with no reading stands for itself. Spaces play no part."""
    text = "".join(text.split()).replace("\0", "")
    return _kana(text) if lang == "ja" else _pinyin(text)


def _pinyin(text: str) -> list[str]:
    from pypinyin import Style, lazy_pinyin

    return lazy_pinyin(text, style=Style.TONE3, neutral_tone_with_five=True, errors=list)


def _kana(text: str) -> list[str]:
    words = []
    # Katakana, because the dictionary leaves it whole and parses the words around it as before.
    text = _NUMERAL.sub(lambda match: katakana(_NUMERALS[match[0]]), text)
    for line in _tagger().parse(text).split("\n")[:-2]:
        surface, _, features = line.partition("\t")
        fields = features.split(",")
        known = len(fields) > 7 and fields[7] != "*" and regex.search(r"\p{Han}", surface)
        words.append(fields[7] if known else surface)
    units: list[str] = []
    for kana in "".join(words).translate(_TO_HIRAGANA).translate(_SAME_SOUND):
        units.append(_vowel(units[-1]) if kana == "ー" and units else kana)
    return units


def _vowel(kana: str) -> str:
    """What the long-vowel mark stands for after ``kana``."""
    name = unicodedata.name(kana, "")
    return _VOWELS.get(name[-1], "ー") if name.startswith("HIRAGANA LETTER") else "ー"


@functools.cache
def _tagger() -> Any:
    import ipadic
    import MeCab

    return MeCab.Tagger(ipadic.MECAB_ARGS)
