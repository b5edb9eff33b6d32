"""Languages, as ISO 639 codes: reading a user's spelling of one, or telling it from the script."""

import functools
from collections.abc import Iterable

import regex

from speechgauge.core.errors import OptionError

UNKNOWN = "und"
CHINESE = frozenset({"zh", "yue", "wuu", "nan", "hak", "lzh"})
_WITHOUT_SPACES = CHINESE | {"ja", "th", "lo", "km", "my", "bo", "dz"}

_COMMON = frozenset({UNKNOWN, "zh", "ja", "ko", "en", "de", "fr", "es"})
_NAMES = {"mandarin": "zh", "mandarin chinese": "zh", "普通话": "zh", "cantonese": "yue"}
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
_LEAST_KANA_SHARE = 0.1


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
    code = _from_tag(name) or _from_name(name)
    if code is None:
        raise OptionError(
            f"Unknown language {spelling!r}. Set lang to an ISO 639 code or a language's name, "
            "such as zh, ja, ko, en or German."
        )
    return code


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


def _count(script: str, text: str) -> int:
    return len(text) - len(regex.sub(rf"\p{{{script}}}+", "", text))


def _from_tag(name: str) -> str | None:
    import langcodes

    if not (regex.match(r"[a-z]{2,3}(?:[-_]|$)", name) and langcodes.tag_is_valid(name)):
        return None
    return langcodes.Language.get(name).prefer_macrolanguage().language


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
