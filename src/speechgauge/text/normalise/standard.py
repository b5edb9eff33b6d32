"""The standard normaliser: a stretch of text is right in any ordinary spelling.

Each side loses its tags and is folded. Numbers, abbreviations and fillers then take the reading
that the other side bears out. Last, the prediction takes the reference's spelling of the rest.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence

import regex

from speechgauge.core.signature import versioned
from speechgauge.text.alignment import Forgiven, mixed_units
from speechgauge.text.languages import CHINESE, written_with_spaces
from speechgauge.text.normalise.folding import (
    Folded,
    close_up,
    drop_decoration,
    drop_punctuation,
    fold_form,
)
from speechgauge.text.normalise.interface import Normalised, Normaliser
from speechgauge.text.normalise.matching import Pieces, usual_reading
from speechgauge.text.normalise.partners import Choice, partnered_readings
from speechgauge.text.normalise.quantities.readers import DigitReader, reader_for
from speechgauge.text.normalise.spelling.british import american, british_spellings
from speechgauge.text.normalise.spelling.contractions import contractions
from speechgauge.text.normalise.spelling.encodings import one_encoding
from speechgauge.text.normalise.spelling.fillers import find_fillers, with_whole_answers
from speechgauge.text.normalise.spelling.hanzi import variant_characters
from speechgauge.text.normalise.spelling.kana import kana_spellings
from speechgauge.text.normalise.spelling.repeat_mark import repeated_words
from speechgauge.text.normalise.spelling.respelling import (
    Kind,
    Respelled,
    Units,
    both_ways,
    respell,
)
from speechgauge.text.normalise.spelling.spacing import joins, respaced
from speechgauge.text.normalise.spelling.tags import without_tags
from speechgauge.text.normalise.spelling.vowel_marks import (
    has_vowel_marks,
    vowel_marks,
    without_vowel_marks,
)

_SUFFIX = regex.compile(r"'s\b")
# How many words, or characters, a kind of spelling sees on each side of a difference.
_WORDS_AROUND, _CHARACTERS_AROUND = 2, 8
_MOST_READINGS = 100
# The packages whose tables shape a language's result, beside babel.
_TABLES = {
    "en": ("unicode-rbnf", "breame"),
    "ja": ("unicode-rbnf", "sudachidict-core"),
    **dict.fromkeys(CHINESE, ("unicode-rbnf", "opencc")),
}


class _Filler(Choice):
    """It is nothing, unless the other side has the same letters as a word: er beside ER."""


class Standard(Normaliser):
    def __init__(self, lang: str, fillers: str = "ignore") -> None:
        super().__init__(lang)
        self._ignores_fillers = fillers != "count"
        self._reader = reader_for(lang)
        self._spaced = written_with_spaces(lang)
        self._kinds = _kinds(lang)
        self._folded_readings = functools.lru_cache(4096)(self._fold_readings)

    def signature(self) -> str:
        tables = (
            () if self.leaves_digits() else (*_TABLES.get(self.lang, ["unicode-rbnf"]), "babel")
        )
        name = "standard-3" if self._ignores_fillers else "standard-3+fillers"
        return "+".join([name, *map(versioned, tables)])

    def leaves_digits(self) -> bool:
        return isinstance(self._reader, DigitReader)

    def alone(self, text: str) -> str:
        return close_up(usual_reading(self._pieces(without_tags(text)[0])), self.lang)

    def readings(self, text: str) -> list[str]:
        choices = ([p] if isinstance(p, str) else p for p in self._pieces(without_tags(text)[0]))
        ways = itertools.islice(itertools.product(*choices), _MOST_READINGS)
        return [close_up(usual_reading(way), self.lang) for way in ways]

    def pair(self, reference: str, prediction: str) -> tuple[str, str]:
        return self.explained(reference, prediction)[:2]

    def following(self, reference: str, prediction: str) -> str:
        return self.pair(prediction, reference)[1]

    def explained(self, reference: str, prediction: str) -> Normalised:
        (reference, tags), (prediction, other_tags) = map(without_tags, (reference, prediction))
        first = self._pieces(reference)
        second = first if prediction == reference else self._pieces(prediction)
        first, second = self._settled(first, second), self._settled(second, first)
        read = partnered_readings(first, second, mixed_units if self._by_letter else str.split)
        reference, prediction = (close_up(side, self.lang) for side in read)
        forgiven: list[Forgiven] = []
        if reference != prediction:
            reference, prediction, forgiven = self._respelled(reference, prediction)
        counts = {"tags": tags + other_tags} if tags or other_tags else {}
        return Normalised(reference, prediction, forgiven, counts)

    @property
    def _by_letter(self) -> bool:
        return self.lang == "ko" or not self._spaced

    def _pieces(self, text: str) -> Pieces:
        lang = self.lang
        folded = Folded.of(with_whole_answers(one_encoding(text, lang), lang), lang)
        pieces: list[str | tuple[str, ...]] = []
        done = 0
        for start, end, readings in self._reader.find(folded):
            pieces += self._between_numbers(folded, done, start)
            pieces.append(Choice.of(folded[start:end], self._folded_readings(tuple(readings))))
            # The apostrophe of "Apollo 13's" is inside a word once the number is read.
            suffixed = _SUFFIX.match(folded, end) is not None
            pieces += ["'"] * suffixed
            done = end + suffixed
        return [*pieces, *self._between_numbers(folded, done, len(folded))]

    def _between_numbers(self, text: Folded, start: int, end: int) -> Iterator[str | Choice]:
        if self._ignores_fillers:
            for since, until in find_fillers(text.cased, self.lang, start, end):
                yield self._fixed(text[start:since])
                yield _Filler.of(text[since:until], (" ", self._fixed(text[since:until])))
                start = until
        yield self._fixed(text[start:end])

    def _settled(self, pieces: Pieces, other: Pieces) -> Pieces:
        """Without the fillers that nothing on the other side could match, which are nearly all."""
        if not any(isinstance(piece, _Filler) for piece in pieces):
            return pieces
        fixed = " ".join(piece for piece in other if isinstance(piece, str))
        words = set(fixed.split())
        words |= {"uh"} if "uhuh" in words else set()
        fillers = {piece[1] for piece in pieces if isinstance(piece, _Filler)}
        matched = {word for word in fillers if word in (fixed if self._by_letter else words)}
        return [" " if isinstance(p, _Filler) and p[1] not in matched else p for p in pieces]

    def _fixed(self, text: str) -> str:
        # A percent sign is punctuation to Unicode, but it is said.
        return "%".join(
            drop_decoration(drop_punctuation(part, self.lang)) for part in text.split("%")
        )

    def _fold_readings(self, readings: tuple[str, ...]) -> tuple[str, ...]:
        if self.leaves_digits():
            return readings
        folded = (
            reading
            if reading.strip() in ("<", ">")
            else self._fixed(fold_form(one_encoding(reading, self.lang), self.lang))
            for reading in dict.fromkeys(readings)
        )
        return tuple(dict.fromkeys(folded))

    def _respelled(self, reference: str, prediction: str) -> tuple[str, str, list[Forgiven]]:
        kinds = self._kinds
        marked = [has_vowel_marks(side) for side in (reference, prediction)]
        if all(marked):
            kinds = [vowel_marks, *kinds]
        elif any(marked):
            reference, prediction = without_vowel_marks(reference), without_vowel_marks(prediction)
        if not self._spaced:
            units, spans = respell(reference, prediction, kinds, _CHARACTERS_AROUND)
            return reference, "".join(units), _forgiven(reference, spans, "")
        words = reference.split()
        if self.lang == "ko":
            units, spans = respaced(words, prediction.split())
        else:
            units, spans = respell(words, prediction.split(), kinds, _WORDS_AROUND)
        return " ".join(words), " ".join(units), _forgiven(words, spans, " ")


def _kinds(lang: str) -> list[Kind]:
    if lang == "en":
        return [british_spellings, both_ways(contractions), both_ways(joins(lang, american))]
    if lang == "ja":
        return [kana_spellings]
    if lang in CHINESE:
        return [functools.partial(variant_characters, lang=lang)]
    return [both_ways(joins(lang) if written_with_spaces(lang) else repeated_words)]


def _forgiven(reference: Units, spans: Sequence[Respelled], joint: str) -> list[Forgiven]:
    if not spans:
        return []
    starts = list(itertools.accumulate((len(unit.strip()) for unit in reference), initial=0))
    return [
        Forgiven(starts[start], joint.join(reference[start:end]), joint.join(written), kind)
        for start, end, written, kind in spans
    ]
