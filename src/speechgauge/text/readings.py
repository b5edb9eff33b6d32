"""How Japanese and Chinese text sounds: kana from MeCab's IPA dictionary, and pinyin with tones."""

import functools
import itertools
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

import regex

from speechgauge.core.signature import versioned
from speechgauge.text.normalise.folding import TO_HIRAGANA
from speechgauge.text.normalise.japanese.numbers import FUSED, in_kana, in_kanji

_TO_WIDE_CAPITALS = {code: code - ord("a") + ord("Ａ") for code in range(ord("a"), ord("z") + 1)}
_SAME_SOUND = str.maketrans("をぢづゐゑゔ", "おじずいえぶ")
_V_SOUNDS = {"ぶぁ": "ば", "ぶぃ": "び", "ぶぇ": "べ", "ぶぉ": "ぼ"}
_VOWELS = dict(zip("AIUEO", "あいうえお", strict=True))
# A long vowel is spelled one way, the commonest: おう for おお and おー, and えい likewise.
_LENGTHENS = {"お": "う", "え": "い"}
_HAN = regex.compile(r"\p{Han}")
_NUMERAL = regex.compile("[〇一二三四五六七八九十百千万億兆]+")

# The dictionary reads a numeral and its counter apart, which makes 二人 "ninin" and 一本 "ichihon".
_FUSED = {(in_kanji(value)[0], counter): kana for (value, counter), kana in FUSED.items()}
_IRREGULAR = {
    "四": dict.fromkeys(("人", "時", "時間", "年", "年間", "円"), "よ"),
    "七": {"時": "しち"},
    "九": {"時": "く", "時間": "く"},
}
_K, _S_AND_T, _H = "かきくけこ", "さしすせそたちつてと", "はひふへほ"
# The first sounds of a counter that double after each numeral.
_DOUBLING = {**dict.fromkeys("一八十", _K + _S_AND_T + _H), **dict.fromkeys("六百", _K + _H)}
_TO_P, _TO_B = str.maketrans(_H, "ぱぴぷぺぽ"), str.maketrans(_H, "ばびぶべぼ")

# The dictionary marks the change of tone in these two in the phrases that it lists, and no others.
_OWN_TONES = {"一": "yi1", "不": "bu4"}


class _Word(NamedTuple):
    written: str
    kana: str
    is_numeral: bool = False
    is_counter: bool = False


def kana_units(text: str) -> list[str]:
    sounds = "".join(_with_counters(_words(text))).translate(_SAME_SOUND)
    for written, said in _V_SOUNDS.items():
        sounds = sounds.replace(written, said)
    units: list[str] = []
    for kana in sounds:
        vowel = _vowel(units[-1]) if units else "ー"
        units.append(_LENGTHENS.get(vowel, vowel) if kana in ("ー", vowel) else kana)
    return units


def kana_words(text: str) -> Iterator[tuple[str, str]]:
    """Each word with its rough sound, which its other spellings have too."""
    for word in _words(text):
        sound = word.kana.translate(_SAME_SOUND).replace("ー", "")
        for written, said in _V_SOUNDS.items():
            sound = sound.replace(written, said)
        yield word.written, sound or word.kana


def _words(text: str) -> Iterator[_Word]:
    for written, fields in _parse(text):
        kana = written
        if _HAN.search(written) and len(fields) > 7:
            kana = fields[7]
        elif written.isascii() and written.isalpha():
            kana = _letter_names(written)
        is_numeral = fields[1] == "数" and _NUMERAL.fullmatch(written) is not None
        is_counter = fields[2] == "助数詞" and _HAN.search(written) is not None
        yield _Word(written, kana.translate(TO_HIRAGANA), is_numeral, is_counter)


@functools.lru_cache(4096)
def _letter_names(letters: str) -> str:
    """The dictionary holds letters and acronyms, such as K and NHK, as wide capitals only."""
    (_, fields), *others = _parse(letters.lower().translate(_TO_WIDE_CAPITALS))
    return letters if others or len(fields) <= 7 else fields[7]


def _with_counters(words: Iterator[_Word]) -> Iterator[str]:
    numeral = before = ""
    for is_numeral, group in itertools.groupby(words, lambda word: word.is_numeral):
        run = list(group)
        if is_numeral:
            numeral = "".join(word.written for word in run)
            continue
        yield _counted(numeral, run[0], before) if numeral else run[0].kana
        yield from (word.kana for word in run[1:])
        numeral, before = "", run[-1].written
    yield in_kana(numeral)


def _counted(numeral: str, counter: _Word, before: str) -> str:
    number, last, noun = in_kana(numeral), numeral[-1], counter.kana
    if not counter.is_counter:
        return number + noun
    fused = _FUSED.get((numeral, counter.written))
    # 一日 is the first of a month, or one day.
    if fused and (fused != "ついたち" or before.endswith("月")):
        return fused
    if last + counter.written == "四日":
        return in_kana(numeral[:-1]) + _FUSED["四", "日"]
    if irregular := _IRREGULAR.get(last, {}).get(counter.written):
        return in_kana(numeral[:-1]) + irregular + noun
    if noun[0] in _DOUBLING.get(last, ""):
        return number[:-1] + "っ" + noun[0].translate(_TO_P) + noun[1:]
    if number.endswith("ん") and (last != "四" or counter.written == "分"):
        voiced = _TO_B if counter.written in ("本", "杯", "匹") else _TO_P
        return number + noun[0].translate(voiced) + noun[1:]
    return number + noun


def _vowel(kana: str) -> str:
    """What the long-vowel mark stands for after ``kana``."""
    name = unicodedata.name(kana, "")
    if name.startswith("HIRAGANA LETTER"):
        return _VOWELS.get(name[-1], "ー")
    return "ー"


def _parse(text: str) -> list[tuple[str, list[str]]]:
    lines = (line.partition("\t") for line in _tagger().parse(text).split("\n")[:-2])
    return [(written, features.split(",")) for written, _, features in lines]


@functools.cache
def _tagger() -> Any:
    import ipadic
    import MeCab

    return MeCab.Tagger(ipadic.MECAB_ARGS)


def has_readings(lang: str) -> bool:
    return lang in ("ja", "zh")


def readings_signature(lang: str) -> str:
    return f"kana-1+{versioned('ipadic')}" if lang == "ja" else f"pinyin-1+{versioned('pypinyin')}"


def reading_units(text: str, lang: str) -> list[str]:
    """Kana or syllables; a character with no reading stands for itself. Spaces play no part."""
    text = "".join(text.split()).replace("\0", "")
    return kana_units(text) if lang == "ja" else _pinyin(text)


def _pinyin(text: str) -> list[str]:
    """Cut where no phrase of the dictionary can span, so that the short parts can be cached."""
    within = _pairs_in_phrases()
    cuts = [at for at in range(1, len(text)) if text[at - 1 : at + 1] not in within]
    syllables, start = [], 0
    for end in cuts:
        # pypinyin cuts the end of a text in its own way, so a part gets a character after it.
        syllables += _syllables(text[start:end] + "〇")[:-1]
        start = end
    return syllables + _syllables(text[start:])


@functools.lru_cache(1 << 16)
def _syllables(text: str) -> list[str]:
    from pypinyin import Style, lazy_pinyin

    said = lazy_pinyin(text, style=Style.TONE3, neutral_tone_with_five=True, errors=list)
    return [_OWN_TONES.get(written, own) for written, own in zip(text, said, strict=True)]


@functools.cache
def _pairs_in_phrases() -> frozenset[str]:
    from pypinyin.constants import PHRASES_DICT

    return frozenset(
        phrase[at : at + 2] for phrase in PHRASES_DICT for at in range(len(phrase) - 1)
    )
