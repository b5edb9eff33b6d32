"""Chinese characters that are written for one another: variants, and the forms of a numeral."""

import functools
from collections.abc import Iterator

import regex

from speechgauge.text.normalise.chinese.script import converter
from speechgauge.text.normalise.shared.respelling import Match, Stretch

# OpenCC's ways from Taiwan's, Hong Kong's and older forms to the standard simplified one.
_CONVERSIONS = ("s2t", "tw2t", "hk2t", "t2s")
# Variants that it does not know.
_VARIANTS = dict(zip("祂牠甯迴菸慾濛矇瞭讬吿晩", "他它宁回烟欲蒙蒙了托告晚", strict=True))
_CANTONESE = dict(zip("噉俾揾唻", "咁畀搵嚟", strict=True))
_ON_CHEQUES = dict(zip("壹贰叁肆伍陆柒捌玖拾佰仟幺", "一二三四五六七八九十百千一", strict=True))
_NUMERAL = regex.compile(f"[零一二三四五六七八九十百千万亿点元{''.join(_ON_CHEQUES)}]")
# These are common words too, as in 大陆一直, and are numerals only among those of a cheque.
_ALSO_WORDS = "伍陆拾"
_CHEQUE_NUMERAL = regex.compile(f"[万元圆{''.join(_ON_CHEQUES)}]")
# 两 is 二 where it counts something. It is not in 第二, 二月 or 二手, nor as the weight in 三两.
_COUNTING_TWO = regex.compile(
    r"两(?=[百千万亿佰仟])"
    r"|(?<![第初期周老一二三四五六七八九十半斤几银])两(?![月号楼哥姐手胡氧战流等线级]|年级)"
)


def variant_characters(one: Stretch, other: Stretch, lang: str) -> Iterator[Match]:
    ours, theirs = "".join(one.units), "".join(other.units)
    forms: dict[str, list[int]] = {}
    for place in other.differing:
        forms.setdefault(_usual(theirs, place, lang), []).append(place)
    for at in one.differing:
        for place in forms.get(_usual(ours, at, lang), ()):
            yield Match(at, at + 1, place, place + 1, "variant")


def _usual(text: str, at: int, lang: str) -> str:
    character = text[at]
    if character == "两":
        return "二" if _COUNTING_TWO.match(text, at) else character
    if character in _ON_CHEQUES:
        # Beside no other numeral, 幺 is a word, as in 幺妹.
        numeral = _CHEQUE_NUMERAL if character in _ALSO_WORDS else _NUMERAL
        if numeral.search(text[max(0, at - 1) : at] + text[at + 1 : at + 2]):
            return _ON_CHEQUES[character]
    return _standard(_CANTONESE.get(character, character) if lang == "yue" else character)


@functools.lru_cache(1 << 14)
def _standard(character: str) -> str:
    # Taiwan's list has 幺 as a form of 么, and 著 of 着, which in simplified text are other words.
    if character.isascii() or character in "幺么著":
        return character
    for name in _CONVERSIONS:
        character = converter(name).convert(character)
    return _VARIANTS.get(character, character)
