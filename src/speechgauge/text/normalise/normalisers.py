"""The normalisers that the option ``normalize`` names. Each sees both sides of a pair."""

import functools

from speechgauge.core.errors import BadItem, OptionError
from speechgauge.core.functions import UserFunction
from speechgauge.core.options import Option, Options, choice
from speechgauge.text.normalise.folding import close_up, drop_punctuation, fold_case
from speechgauge.text.normalise.interface import Normaliser
from speechgauge.text.normalise.papers import F5Tts, Multimetriceval, OpenTts, SeedTts, Whisper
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


OF_PAPERS = {"whisper": Whisper, "seed-tts": SeedTts, "f5-tts": F5Tts, "open-tts": OpenTts}
_NORMALISERS = {
    "standard": Standard,
    "basic": Basic,
    "none": Normaliser,
    **OF_PAPERS,
    "multimetriceval": Multimetriceval,
}
NORMALIZE_OPTIONS = {
    "normalize": Option(
        "standard",
        choice(*_NORMALISERS),
        "what is folded before transcripts are compared",
        or_function=True,
    ),
    "fillers": Option(
        None,
        choice("ignore", "added", "count"),
        "ignore um and uh, count those that the reference lacks, or count all",
    ),
}


def method_number(options: Options) -> int:
    """The ``method`` of a scorer with these options. Only the standard normaliser has changed."""
    return 3 if options["normalize"] == "standard" else 1


def get_normaliser(chosen: str | UserFunction, lang: str, fillers: str | None = None) -> Normaliser:
    if not isinstance(chosen, str):
        _check_fillers(chosen.name, fillers, "count")
        return OwnNormaliser(chosen, lang)
    return _named(chosen, lang, fillers)


@functools.cache
def _named(name: str, lang: str, fillers: str | None) -> Normaliser:
    if _NORMALISERS[name] is Standard:
        return Standard(lang, fillers or "ignore")
    _check_fillers(name, fillers, "ignore" if (name, lang) == ("whisper", "en") else "count")
    return _NORMALISERS[name](lang)


def _check_fillers(name: str, asked: str | None, own: str) -> None:
    if asked not in (None, own):
        raise OptionError(
            f"fillers={asked} needs normalize=standard: {name} has its own rules, which are kept."
        )
