"""The normalisers of Hugging Face's Open ASR and Open TTS Leaderboards.

Their English one is Whisper's with tables of their own, and is in no package. Here it is
Whisper's with their rules and without those tables, which docs/reference/verified.md measures.
"""

import functools
import re
import unicodedata
import warnings
from collections.abc import Callable

import regex

from speechgauge.core.errors import OptionError
from speechgauge.core.signature import versioned
from speechgauge.text.languages import CHINESE, UNKNOWN
from speechgauge.text.normalise.chinese.script import simplified
from speechgauge.text.normalise.folding import TO_HIRAGANA
from speechgauge.text.normalise.interface import Normaliser
from speechgauge.text.normalise.papers import CJK, Whisper

_UNSAID = regex.compile(r"(?V1)[[\p{M}\p{S}\p{P}]--']")
_KANA_OR_HANGUL = regex.compile(r"[\u3040-\u30ff\uac00-\ud7af]")
_HOMOPHONES = str.maketrans("地得她它", "的的他他")
_NUMERALS = str.maketrans("0123456789〇", "零一二三四五六七八九零")

# These use re, as the leaderboards do: regex has other ideas of a letter and a space.
_ASIDES = re.compile(r"[<\[][^>\]]*[>\]]"), re.compile(r"\([^)]+\)")
_OPENING, _CLOSING = "([<（［＜", ")]>）］＞"
_TAG = re.compile(
    "|".join(
        rf"{re.escape(opening)}\s*(?:laugh(?:s|ing|ter)?|cough(?:s|ing)?|unk)\s*{re.escape(closing)}"
        for opening, closing in zip(_OPENING, _CLOSING, strict=True)
    )
)
_BRACKETS_TO_SPACES = dict.fromkeys(map(ord, _OPENING + _CLOSING), " ")
_THOUSANDS = re.compile(r"(\d)\s+(\d{3})\b")

_HESITATION = re.compile(r"\b(?:[aeu]h+[am]?|[eu]m+|hu?[hm])\b")
# Whisper reads every 's as "is". After a noun the leaderboards do not.
_AFTER_NOUN = regex.compile(
    r"(?<!\b(?:it|s?he|let|this|that|t?here|how|wh(?:at|en|ere|o|y))\s*)"
    r"'s\b(?! (?:been|gone|got)\b)"
)
_LONE_LETTERS = re.compile(r"(?<!\S)\w(?: \w)+(?!\S)")


class OpenAsr(Whisper):
    """Outside English it is Whisper's basic one, and then num2words reads the digits."""

    _name = "open-asr-1"

    def __init__(self, lang: str) -> None:
        if lang == UNKNOWN:
            raise OptionError("The leaderboards' normalisers depend on the language. Set lang.")
        super().__init__(lang)

    def signature(self) -> str:
        package = "whisper-normalizer" if self.lang == "en" else "num2words"
        return f"{self._name}+{versioned(package)}"

    def alone(self, text: str) -> str:
        text = self._without_asides(text.lower())
        return _in_english(text) if self.lang == "en" else _in_other_language(text, self.lang)

    def _without_asides(self, text: str) -> str:
        for aside in _ASIDES:
            text = aside.sub("", text)
        return text


class OpenTtsWords(OpenAsr):
    """A script's brackets are read aloud, so only the tags among them are dropped."""

    _name = "open-tts-1"

    def _without_asides(self, text: str) -> str:
        while _TAG.search(text):
            text = _TAG.sub(" ", text)
        return text.translate(_BRACKETS_TO_SPACES)


class OpenTtsCharacters(Normaliser):
    """For the headline CER of zh, ja and ko. Spaces stay, as CER does not count them."""

    def signature(self) -> str:
        return f"open-tts-1+{versioned('opencc')}" if self.lang in CHINESE else "open-tts-1"

    def alone(self, text: str) -> str:
        text = unicodedata.normalize("NFKC", text)
        is_chinese = self.lang in CHINESE and not _KANA_OR_HANGUL.search(text)
        text = _UNSAID.sub("", (simplified(text) if is_chinese else text).lower())
        return text.translate(_HOMOPHONES if is_chinese else TO_HIRAGANA).translate(_NUMERALS)


def open_tts(lang: str) -> Normaliser:
    return OpenTtsCharacters(lang) if lang in CJK else OpenTtsWords(lang)


def _in_english(text: str) -> str:
    def acronym(found: re.Match[str]) -> str:
        letters = found[0].split()
        has_word = len(letters) == 2 and not {"a", "i"}.isdisjoint(letters)
        return found[0] if has_word else "".join(letters)

    text = _AFTER_NOUN.sub(" s", _HESITATION.sub("", text))
    return _LONE_LETTERS.sub(acronym, _whisper_english()(text)).strip()


@functools.cache
def _whisper_english() -> Callable[[str], str]:
    """From a package that holds the spelling table, so that no extra and no download is needed."""
    with warnings.catch_warnings():
        # One of its docstrings has a stray backslash.
        warnings.filterwarnings("ignore", ".*invalid escape sequence")
        from whisper_normalizer.english import EnglishTextNormalizer

    normaliser = EnglishTextNormalizer()
    # The package adds these to Whisper's, and the leaderboards do not.
    for word in ("cause", "dunno", "kinda", "sorta"):
        normaliser.replacers.pop(rf"\b{word}\b", None)
    return normaliser


def _in_other_language(text: str, lang: str) -> str:
    kept = (
        " " if unicodedata.category(character)[0] in "MSP" else character
        for character in unicodedata.normalize("NFKC", text)
    )
    words = re.sub(r"[^\w\s]", "", "".join(kept).lower()).split()
    text = _THOUSANDS.sub(r"\1\2", " ".join(words))
    return re.sub(r"\d+", lambda digits: _in_words(digits[0], lang), text)


def _in_words(digits: str, lang: str) -> str:
    from num2words import num2words

    try:
        return num2words(int(digits), lang=lang)
    # It has many errors for a language or a number that it lacks. The leaderboards keep digits.
    except Exception:  # noqa: BLE001
        return digits
