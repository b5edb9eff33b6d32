"""The kinds of spelling that each language forgives."""

import functools
import itertools
from collections.abc import Iterator, Sequence

import regex

from speechgauge.text.alignment import Forgiven, mixed_units
from speechgauge.text.languages import CHINESE, written_with_spaces
from speechgauge.text.normalise.chinese.spelling import variant_characters
from speechgauge.text.normalise.english.spelling import ENGLISH_SPELLINGS
from speechgauge.text.normalise.japanese.spelling import kana_spellings
from speechgauge.text.normalise.korean.spacing import respaced
from speechgauge.text.normalise.shared.repeat_mark import repeated_words
from speechgauge.text.normalise.shared.respelling import (
    Kind,
    Match,
    Respelled,
    Stretch,
    Units,
    both_ways,
    respell,
)
from speechgauge.text.normalise.shared.spacing import joins

# How many words, or characters, a kind of spelling sees on each side of a difference.
_WORDS_AROUND, _CHARACTERS_AROUND = 2, 8
_LATIN_WORD = regex.compile(r"[\p{Latin}']+")


def spelled_like(reference: str, prediction: str, lang: str) -> tuple[str, list[Forgiven]]:
    """The prediction in the reference's spelling, and the stretches that were changed."""
    if prediction == reference:
        return prediction, []
    english: list[Forgiven] = []
    if lang in CHINESE or lang in ("ja", "ko"):
        prediction, english = _with_english_spelling(reference, prediction)
    if not written_with_spaces(lang):
        units, spans = respell(reference, prediction, _kinds(lang), _CHARACTERS_AROUND)
        return "".join(units), english + _forgiven(reference, spans, "")
    words = reference.split()
    if lang == "ko":
        units, spans = respaced(words, prediction.split())
    else:
        units, spans = respell(words, prediction.split(), _kinds(lang), _WORDS_AROUND)
    return " ".join(units), english + _forgiven(words, spans, " ")


@functools.cache
def _kinds(lang: str) -> Sequence[Kind]:
    if lang == "en":
        return ENGLISH_SPELLINGS
    if lang == "ja":
        return [kana_spellings]
    if lang in CHINESE:
        return [functools.partial(variant_characters, lang=lang)]
    return [both_ways(joins() if written_with_spaces(lang) else repeated_words)]


class _Unit(str):
    """A word or a character, which knows whether a space follows it."""

    gap: str


def _with_english_spelling(reference: str, prediction: str) -> tuple[str, list[Forgiven]]:
    words = _LATIN_WORD.findall(reference)
    if not words or _LATIN_WORD.findall(prediction) in ([], words):
        return prediction, []
    ours = _units_with_gaps(reference)
    units, spans = respell(ours, _units_with_gaps(prediction), [_of_latin_words], _WORDS_AROUND)
    if not spans:
        return prediction, []
    text = "".join(unit + unit.gap for unit in units if isinstance(unit, _Unit))
    return text.strip(), _forgiven(ours, spans, " ")


def _units_with_gaps(text: str) -> list[_Unit]:
    units = []
    for word in text.split():
        for unit in map(_Unit, mixed_units(word)):
            unit.gap = ""
            units.append(unit)
        units[-1].gap = " "
    return units


def _of_latin_words(one: Stretch, other: Stretch) -> Iterator[Match]:
    ours, theirs = (
        side._replace(differing=[at for at in side.differing if _LATIN_WORD.match(side.units[at])])
        for side in (one, other)
    )
    for kind in reversed(ENGLISH_SPELLINGS):
        yield from kind(ours, theirs)


def _forgiven(reference: Units, spans: Sequence[Respelled], joint: str) -> list[Forgiven]:
    if not spans:
        return []
    starts = list(itertools.accumulate((len(unit.strip()) for unit in reference), initial=0))
    return [
        Forgiven(starts[start], joint.join(reference[start:end]), joint.join(written), kind)
        for start, end, written, kind in spans
    ]
