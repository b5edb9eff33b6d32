"""Languages, as ISO 639 codes: reading a user's spelling of one, or telling it from the script."""

import functools
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import regex

from speechgauge.core.errors import OptionError, worded

UNKNOWN = "und"
CHINESE = frozenset({"zh", "yue", "wuu", "nan", "hak", "lzh"})
_WITHOUT_SPACES = CHINESE | {"ja", "th", "lo", "km", "my", "bo", "dz"}

_COMMON = frozenset({UNKNOWN, "zh", "ja", "ko", "en", "de", "fr", "es"})
_NAMES = {"mandarin": "zh", "mandarin chinese": "zh", "普通话": "zh", "cantonese": "yue"}
_CJK_NAMES = {"zh": "Chinese", "ja": "Japanese", "ko": "Korean"}
# Country codes that are often given for a language. Kanuri, whose code is kr, is also kau.
_COUNTRIES = {"cn": "zh", "jp": "ja", "kr": "ko"}

# Scripts that one language has nearly to itself.
_SCRIPTS = {
    "Hangul": "ko",
    "Thai": "th",
    "Lao": "lo",
    "Khmer": "km",
    "Myanmar": "my",
    "Tibetan": "bo",
    "Greek": "el",
    "Armenian": "hy",
    "Georgian": "ka",
    "Tamil": "ta",
    "Telugu": "te",
    "Kannada": "kn",
    "Malayalam": "ml",
    "Gujarati": "gu",
    "Sinhala": "si",
}
_NAMED = "".join(rf"\p{{{script}}}" for script in (*_SCRIPTS, "Han", "Hiragana", "Katakana"))
_OTHER_WORD = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}]--[{_NAMED}\p{{Common}}\p{{Inherited}}]]+")
# The Latin letters of 5kg, G20 or US$5 belong to any language.
_LETTER = regex.compile(r"(?<![\w$%])[A-Za-z]++(?![\d$])|[^\P{L}A-Za-z]")
_LATIN_WORD = regex.compile(r"\p{Latin}{2,}")
_NOT_LATIN = regex.compile(r"[^\P{L}\p{Latin}]")
_NAMED_LETTER = regex.compile(f"[{_NAMED}]")
_KANA_SCRIPTS = r"\p{Hiragana}\p{Katakana}"
_KANA = regex.compile(f"[{_KANA_SCRIPTS}]")
_LEAST_KANA_SHARE = 0.1
_MOST_KANJI_ALONE = 12
_LEAST_OTHER_SHARE = 0.02
_LEAST_FOREIGN_LETTERS = 2
_LEAST_WEAK_SIGNS = 3


@functools.cache
def language_code(spelling: str) -> str:
    """``zh`` for zh, zh-CN, zho_Hans, cmn or Chinese."""
    name = spelling.strip().lower()
    if name in _COMMON:
        return name
    if name in _NAMES:
        return _NAMES[name]
    if name in _COUNTRIES:
        raise OptionError(f"Unknown language {spelling!r}. Did you mean {_COUNTRIES[name]!r}?")
    code = code_of_tag(name) or _from_name(name)
    if code is None:
        raise OptionError(
            f"Unknown language {spelling!r}. "
            + worded(
                "Set lang to an ISO 639 code or a language's name, such as zh, ja, ko, en or "
                "German.",
                on_page="Choose one in the lang drop-down, or type its name there.",
            )
        )
    return code


@functools.cache
def code_of_tag(tag: str) -> str | None:
    """``he`` for he, heb, he-IL or the older iw. None for what is no language's tag."""
    if tag in _COMMON:
        return tag
    import langcodes

    if not (regex.match(r"[a-z]{2,3}(?:[-_]|$)", tag) and langcodes.tag_is_valid(tag)):
        return None
    return langcodes.Language.get(tag).prefer_macrolanguage().language


def written_with_spaces(lang: str) -> bool:
    return lang not in _WITHOUT_SPACES


def detect_language(texts: Iterable[str]) -> str:
    """The language that the script shows, or UNKNOWN for one that many languages share."""
    text = " ".join(texts)
    if text.isascii():
        return UNKNOWN
    letters = {code: _count(script, text) for script, code in _SCRIPTS.items()}
    han, kana = _count("Han", text), _count("Hiragana", text) + _count("Katakana", text)
    letters["ja" if kana > _LEAST_KANA_SHARE * (han + kana) else "zh"] = han + kana
    # A Latin word weighs as much as one character, so that product names do not outvote Chinese.
    counts = {UNKNOWN: _OTHER_WORD.subn("", text)[1] - 0.5, **letters}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > 0 else UNKNOWN


def has_letters_of(lang: str, text: str) -> bool:
    own = _own_letter(lang)
    return own is not None and own.search(text) is not None


def in_another_script(texts: Sequence[str], lang: str, *, may_mix: bool = False) -> list[int]:
    """The places of the texts that cannot be in ``lang``, unless they are too few to matter.

    With ``may_mix``, the user has vouched for each item, and some may be in Latin letters.
    """
    own = _own_letter(lang)
    if own is None:
        return []
    worded = [at for at, text in enumerate(texts) if _LETTER.search(text)]
    unlike = [at for at in worded if _contradicts(texts[at], lang, own)]
    if len(unlike) == len(worded) >= _LEAST_WEAK_SIGNS:
        return unlike
    foreign = [at for at in unlike if _is_plainly_foreign(texts[at], lang)]
    # A name or an OK in Latin letters turns up in any language.
    latin = [at for at in unlike if _is_latin_sentence(texts[at])]
    if foreign and len(foreign) >= _LEAST_OTHER_SHARE * len(worded):
        return foreign
    if may_mix:
        return latin if 2 * len(latin) > len(worded) else []
    # Speakers who switch languages do so inside sentences too.
    mixed = sum(bool(_LATIN_WORD.search(text) and own.search(text)) for text in texts)
    return latin if 10 * len(latin) > len(worded) and len(latin) > 2 * mixed else []


def script_name(text: str) -> str:
    """Of most of the text's letters, such as Chinese, Japanese or Cyrillic."""
    if name := _CJK_NAMES.get(detect_language([text])):
        return name
    scripts = Counter(unicodedata.name(c, "other").split()[0] for c in text if c.isalpha())
    return scripts.most_common(1)[0][0].title()


def _is_latin_sentence(text: str) -> bool:
    return not _NOT_LATIN.search(text) and len(_LATIN_WORD.findall(text)) > 2


def _is_plainly_foreign(text: str, lang: str) -> bool:
    letters = _NOT_LATIN.findall(text)
    if lang == "ja" and detect_language([text]) == "zh":
        # A date or a heading can be all kanji.
        return any(_is_chinese_alone(c) or not c.encode("cp932", "ignore") for c in letters)
    return len(letters) >= _LEAST_FOREIGN_LETTERS


def _contradicts(text: str, lang: str, own_letter: Any) -> bool:
    if not own_letter.search(text):
        return True
    if text.isascii():
        return False
    if lang == "ja" and not _KANA.search(text):
        # Japanese is seldom long without kana.
        han = "".join(own_letter.findall(text))
        return len(han) > _MOST_KANJI_ALONE or any(map(_is_chinese_alone, han))
    # The language's own letters may be a few among others, as in 我买了iPhone.
    rest = text if lang in CHINESE and _KANA.search(text) else own_letter.sub("", text)
    if rest.isascii() or not _NAMED_LETTER.search(rest):
        return False
    shown = detect_language([text])
    return shown not in (UNKNOWN, "zh" if lang in CHINESE else lang)


def _is_chinese_alone(character: str) -> bool:
    """Whether China's encoding has it among its common characters, and Japan's does not."""
    in_china, in_japan = (character.encode(name, "ignore") for name in ("gb2312", "shift_jis"))
    return b"\xb0" <= in_china < b"\xd8" and not b"\x88" <= in_japan <= b"\x98\x72"


@functools.cache
def _own_letter(lang: str) -> Any:
    """A pattern for a run of the language's letters, or None if its script is not known."""
    if lang == UNKNOWN:
        return _OTHER_WORD
    if lang in CHINESE or lang == "ja":
        kana = _KANA_SCRIPTS if lang == "ja" else ""
        return regex.compile(rf"[\p{{Han}}{kana}]+")
    if lang in _COMMON:
        return regex.compile(r"\p{Hangul}+" if lang == "ko" else r"\p{Latin}+")
    import langcodes

    # Only a language that is nearly always written in one script has one to assume.
    script = langcodes.Language.get(lang).assume_script().script
    return regex.compile(rf"\p{{Script={script}}}+") if script else None


def _count(script: str, text: str) -> int:
    return len(text) - len(regex.sub(rf"\p{{{script}}}+", "", text))


def _from_name(name: str) -> str | None:
    """A name in English, Chinese, Japanese, Korean or the language itself."""
    import langcodes

    for tongue in ("en", "zh", "ja", "ko", None):
        try:
            language = langcodes.find(name, language=tongue)
        except LookupError:
            continue
        if tongue or language.autonym().lower() == name:
            return language.prefer_macrolanguage().language
    return None
