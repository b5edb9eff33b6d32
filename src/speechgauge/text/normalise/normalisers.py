"""The normalisers that the option ``normalize`` names. Each sees both sides of a pair."""

import functools
from collections.abc import Callable
from typing import Any

from speechgauge.core.errors import BadItem, OptionError
from speechgauge.core.functions import UserFunction
from speechgauge.core.options import Option, choice
from speechgauge.text.normalise.folding import close_up, drop_punctuation, fold_case
from speechgauge.text.normalise.interface import Normaliser
from speechgauge.text.normalise.leaderboards import OpenAsr, open_tts
from speechgauge.text.normalise.papers import Cv3, F5Tts, Multimetriceval, SeedTts, Whisper
from speechgauge.text.normalise.standard import Standard


class Basic(Normaliser):
    def signature(self) -> str:
        return "basic-1"

    def alone(self, text: str) -> str:
        words = drop_punctuation(fold_case(text, self.lang), self.lang).split()
        return close_up(" ".join(words), self.lang)


class OwnNormaliser(Normaliser):
    """The user's function from text to text, applied to each side alone."""

    def __init__(self, function: UserFunction, lang: str) -> None:
        super().__init__(lang)
        self._function = function

    def signature(self) -> str:
        return str(self._function)

    def alone(self, text: str) -> str:
        folded = self._function(text)
        if not isinstance(folded, str):
            raise BadItem(f"{self._function.name} returned {folded!r:.60}, not text")
        return folded


OF_PAPERS: dict[str, Callable[[str], Normaliser]] = {
    "whisper": Whisper,
    "seed-tts": SeedTts,
    "f5-tts": F5Tts,
    "cv3": Cv3,
    "open-asr": OpenAsr,
    "open-tts": open_tts,
}
_NORMALISERS: dict[str, Callable[[str], Normaliser]] = {
    "standard": Standard,
    "basic": Basic,
    "none": Normaliser,
    **OF_PAPERS,
    "multimetriceval": Multimetriceval,
}
_DROPPING_ENGLISH_FILLERS = ("whisper", "open-asr", "open-tts")


def _parse(value: Any) -> str:
    if str(value).lower() in ("standard-1", "standard-2"):
        raise ValueError(
            "names a version that is gone. Score every system that you compare again, with "
            "normalize=standard"
        )
    return choice(*_NORMALISERS)(value)


NORMALIZE_OPTIONS = {
    "normalize": Option(
        "standard",
        _parse,
        "what is folded before transcripts are compared",
        or_function=True,
    ),
    "fillers": Option(
        None,
        choice("ignore", "added", "count"),
        "ignore um and uh, count those that the reference lacks, or count all",
    ),
}


def get_normaliser(chosen: str | UserFunction, lang: str, fillers: str | None = None) -> Normaliser:
    if not isinstance(chosen, str):
        _check_fillers(chosen.name, fillers, "count")
        return OwnNormaliser(chosen, lang)
    return _named(chosen, lang, fillers)


@functools.cache
def _named(name: str, lang: str, fillers: str | None) -> Normaliser:
    if _NORMALISERS[name] is Standard:
        return Standard(lang, fillers or "ignore")
    drops_them = lang == "en" and name in _DROPPING_ENGLISH_FILLERS
    _check_fillers(name, fillers, "ignore" if drops_them else "count")
    return _NORMALISERS[name](lang)


def _check_fillers(name: str, asked: str | None, own: str) -> None:
    if asked not in (None, own):
        raise OptionError(
            f"fillers={asked} needs normalize=standard: {name} has its own rules, which are kept."
        )
