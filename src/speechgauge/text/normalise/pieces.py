"""A text in pieces: what is said in one way alone, and what has several readings."""

import functools
from collections.abc import Sequence

import regex

from speechgauge.text.normalise.encodings import one_encoding
from speechgauge.text.normalise.english.unspoken import with_whole_answers
from speechgauge.text.normalise.fillers import (
    find_fillers,
    may_have_fillers,
)
from speechgauge.text.normalise.folding import (
    Folded,
    fold_form,
    spoken_part,
)
from speechgauge.text.normalise.readers import DigitReader, reader_for
from speechgauge.text.normalise.shared.telephone import without_dots

_SUFFIX = regex.compile(r"'s\b")
_LATIN_THEN_DIGIT, _DIGIT_THEN_LATIN = regex.compile(r"[a-z]-?\d"), regex.compile(r"\d[a-z]")


class Choice(tuple[str, ...]):
    """The readings of ``source[start:end]``, the usual one first."""

    source: Folded
    start: int
    end: int

    @classmethod
    def of(cls, readings: Sequence[str], source: Folded, start: int, end: int) -> "Choice":
        choice = cls(readings)
        choice.source, choice.start, choice.end = source, start, end
        return choice

    @property
    def written(self) -> str:
        return self.source.cased[self.start : self.end]


class Filler(Choice):
    """Its readings are nothing, and its letters."""


Pieces = Sequence[str | Choice]


def usual_reading(pieces: Pieces) -> str:
    return " ".join("".join([p if isinstance(p, str) else p[0] for p in pieces]).split())


class Cutter:
    """Folds a language's texts, and cuts them into pieces."""

    def __init__(self, lang: str, finds_fillers: bool) -> None:
        self._lang, self._finds_fillers = lang, finds_fillers
        self._reader = reader_for(lang)
        self.leaves_digits = isinstance(self._reader, DigitReader)
        self._folded_readings = functools.lru_cache(4096)(self._fold_readings)
        self._folded_reading = functools.lru_cache(1 << 15)(self._fold_reading)

    def cut(self, text: str) -> Pieces:
        lang = self._lang
        text = without_dots(text) if "." in text else text
        text = one_encoding(text, lang)
        folded = Folded.of(with_whole_answers(text) if lang == "en" else text, lang)
        pieces: list[str | Choice] = []
        has_fillers = self._finds_fillers and may_have_fillers(folded, lang)
        between = self._with_fillers if has_fillers else self._without_fillers
        done = 0
        for start, end, readings in self._reader.find(folded):
            pieces += between(folded, done, start)
            # MP3 is said as two words, and so is 3D in English.
            if start and _LATIN_THEN_DIGIT.match(folded, start - 1):
                pieces.append(" ")
            pieces.append(Choice.of(self._folded_readings(tuple(readings)), folded, start, end))
            done = end
            if lang == "en" and _DIGIT_THEN_LATIN.match(folded, end - 1):
                pieces.append(" ")
            elif _SUFFIX.match(folded, end):
                # The apostrophe of "Apollo 13's" is inside a word once the number is read.
                pieces.append("'")
                done += 1
        pieces += between(folded, done, len(folded))
        return pieces

    def _with_fillers(self, text: Folded, start: int, end: int) -> Pieces:
        pieces: list[str | Choice] = []
        for since, until in find_fillers(text.cased, self._lang, start, end):
            filler = Filler.of(
                (" ", spoken_part(text[since:until], self._lang)), text, since, until
            )
            pieces += [spoken_part(text[start:since], self._lang), filler]
            start = until
        return [*pieces, spoken_part(text[start:end], self._lang)]

    def _without_fillers(self, text: Folded, start: int, end: int) -> Pieces:
        return [spoken_part(text[start:end], self._lang)]

    def _fold_readings(self, readings: tuple[str, ...]) -> tuple[str, ...]:
        if self.leaves_digits:
            return readings
        return tuple(dict.fromkeys(map(self._folded_reading, readings)))

    def _fold_reading(self, reading: str) -> str:
        sign = reading.strip()
        if len(sign) == 1 and not sign.isalnum():
            return reading
        return spoken_part(fold_form(one_encoding(reading, self._lang), self._lang), self._lang)
