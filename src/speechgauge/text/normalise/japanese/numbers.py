"""Readings of numbers in Japanese, in kanji and in kana."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from speechgauge.text.normalise.cjk.numbers import MyriadSpeller, places
from speechgauge.text.normalise.shared.speller import Readings, any_of, joined

_KANJI = "〇一二三四五六七八九"
_KANA = ("ぜろ", "いち", "に", "さん", "よん", "ご", "ろく", "なな", "はち", "きゅう")
_PLACES = (("", ""), ("十", "じゅう"), ("百", "ひゃく"), ("千", "せん"))
_MYRIADS = (("", ""), ("万", "まん"), ("億", "おく"), ("兆", "ちょう"))
_ZERO = ("ゼロ", "零", "〇", "れい", "ぜろ", "まる")
_NATIVE = ("", "ひと", "ふた", "みっ", "よっ", "いつ", "むっ", "なな", "やっ", "ここの")

_SOUND_CHANGES = {
    "三百": "さんびゃく",
    "六百": "ろっぴゃく",
    "八百": "はっぴゃく",
    "三千": "さんぜん",
    "八千": "はっせん",
    "一千": "いっせん",
}
# How a number's end changes before a counter.
_ENDINGS = {
    "いち": ("いっ",),
    "よん": ("し", "よ"),
    "ろく": ("ろっ",),
    "なな": ("しち",),
    "はち": ("はっ",),
    "きゅう": ("く",),
    "じゅう": ("じゅっ", "じっ"),
    "ひゃく": ("ひゃっ",),
}
# Numbers with a counter that are one word.
FUSED = {
    (1, "人"): "ひとり",
    (2, "人"): "ふたり",
    (1, "日"): "ついたち",
    (2, "日"): "ふつか",
    (3, "日"): "みっか",
    (4, "日"): "よっか",
    (5, "日"): "いつか",
    (6, "日"): "むいか",
    (7, "日"): "なのか",
    (8, "日"): "ようか",
    (9, "日"): "ここのか",
    (10, "日"): "とおか",
    (20, "日"): "はつか",
    (20, "歳"): "はたち",
}
_UNITS = {
    "%": ("{}パーセント",),
    "°c": ("{}度", "摂氏{}度"),
    "°": ("{}度",),
    "km/h": ("時速{}キロ", "時速{}キロメートル", "{}キロ"),
    "km": ("{}キロメートル", "{}キロ"),
    "km2": ("{}平方キロメートル", "{}平方キロ"),
    "m2": ("{}平方メートル", "{}平米"),
    "m": ("{}メートル",),
    "cm": ("{}センチメートル", "{}センチ"),
    "mm": ("{}ミリメートル", "{}ミリ"),
    "kg": ("{}キログラム", "{}キロ"),
    "g": ("{}グラム",),
    "mg": ("{}ミリグラム",),
    "l": ("{}リットル",),
    "ml": ("{}ミリリットル", "{}ミリ"),
}
_CURRENCIES = {"¥": ("{}円",), "$": ("{}ドル",), "€": ("{}ユーロ",), "£": ("{}ポンド",)}
_SYMBOLS = {
    "&": ("アンド", "と"),
    "@": ("アット", "アットマーク"),
    "♯": ("シャープ",),
    "#": ("シャープ",),
    "♭": ("フラット",),
    "*": ("かける", "掛ける"),
    "±": ("プラスマイナス",),
    "%": ("パーセント",),
    "+": ("プラス", "足す", "たす"),
    "×": ("かける", "掛ける"),
    "÷": ("割る", "わる"),
    "=": ("イコール", "は"),
}


class JapaneseSpeller(MyriadSpeller):
    scales = MappingProxyType({"百": 100, "千": 1000, "万": 10**4, "億": 10**8, "兆": 10**12})
    minus = ("マイナス{}", "氷点下{}", "零下{}")
    plus = ("プラス{}", "{}")
    point = ("点", "てん", "テン")
    connectors = MappingProxyType(
        {
            "range": ("から",),
            "score": ("対",),
            "dash": ("の",),
            "minus": ("引く", "マイナス"),
            ":": ("対", "たい", "分"),
        }
    )
    symbols = _SYMBOLS
    units = _UNITS
    currencies = _CURRENCIES
    over = "分の"
    date_words = (("年",), ("月",), ("日",))
    hour = ("{}時",)
    minute = ("{}分",)
    half = "半"

    def cardinal(self, value: int) -> Readings:
        if not value:
            return list(_ZERO)
        kana = in_kana(in_kanji(value)[0])
        changed = [
            kana.removesuffix(ending) + other
            for ending, others in _ENDINGS.items()
            if kana.endswith(ending)
            for other in others
        ]
        return [*in_kanji(value), kana, *changed, _katakana(kana)]

    def digit_by_digit(self, digits: str) -> Readings:
        kanji = "".join(_KANJI[int(digit)] for digit in digits)
        kana = "".join(_KANA[int(digit)] for digit in digits)
        return [
            *(kanji.replace("〇", zero) for zero in ("〇", "零", "ゼロ")),
            *(kana.replace("ぜろ", zero) for zero in ("ぜろ", "ゼロ", "れい", "まる")),
            _katakana(kana),
        ]

    def whole(self, digits: str, before: str = "", after: str = "") -> Readings:
        readings = super().whole(digits, before, after)
        counted = digits in ("1", "2") and after[:1].isalpha()
        if counted or (len(digits) == 1 and digits != "0" and after.startswith("つ")):
            readings.append(_NATIVE[int(digits)])
        # Newspapers write 25 as 二五. But 二三日 is two or three days.
        if len(digits) == 2 and (digits not in "123456789" or after.startswith("年")):
            readings.append(self.digit_by_digit(digits)[0])
        return readings

    def own_patterns(self) -> Mapping[str, str]:
        fused = any_of(f"{value}{counter}" for value, counter in FUSED)
        return {**super().own_patterns(), "fused": fused}

    def read_fused(self, match: Any) -> Readings:
        value, counter = int(match[0][:-1]), match[0][-1]
        return [*joined(self.whole(str(value)), [counter]), FUSED[value, counter]]


def in_kanji(value: int) -> Readings:
    choices = []
    digits = places(value)
    for index, (digit, power) in enumerate(digits):
        place = _PLACES[power % 4][0]
        if digit == 1 and place:
            choices.append([place, "一" + place] if place == "千" else [place])
        else:
            choices.append([_KANJI[digit] + place])
        if index + 1 == len(digits) or digits[index + 1][1] // 4 < power // 4:
            choices.append([_MYRIADS[power // 4][0]])
    return joined(*choices)


def in_kana(numeral: str) -> str:
    reading = numeral
    for kanji, kana in (*_SOUND_CHANGES.items(), *_PLACES[1:], *_MYRIADS[1:]):
        reading = reading.replace(kanji, kana)
    return reading.translate(dict(zip(map(ord, _KANJI), _KANA, strict=True)))


def _katakana(hiragana: str) -> str:
    return "".join(chr(ord(kana) + ord("ア") - ord("あ")) for kana in hiragana)
