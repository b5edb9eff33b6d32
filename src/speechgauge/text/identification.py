"""Which language some texts are in: by their script or, where many share it, by CLD2."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import regex

from speechgauge.text.languages import (
    UNKNOWN,
    code_of_tag,
    detect_language,
    has_letters_of,
    written_with_spaces,
)

_MOST_TEXTS = 2000
# Tags are English in any language, and CLD2 takes the letters of 5kg or G20 for words.
_TAG = regex.compile(r"<[^<>]{0,40}>|\[[^\[\]]{0,40}\]")
_WORD = regex.compile(r"(?<!\w)\p{L}[\p{L}\p{M}]*+(?:['’][\p{L}\p{M}]++)*+(?!\w)")
# Bytes of text, weighed by how well they fit the language: about five common English words.
_LEAST_EVIDENCE = 30
_USUAL_FIT = 1024
# CLD2 leaves out what it cannot place, which is a tenth of ordinary Russian.
_LEAST_PERCENT = 75
# Names and quotations put a few percent of any text in another language.
_LEAST_SECOND_PERCENT = 4
# CLD2 cannot rule these out in a few words. They have the most rules in their scripts.
_LATIN_CANDIDATES = ("en", "de", "fr", "es")
_OTHER_CANDIDATES = ("ru", "ar", "hi")


def language_by_script(texts: Iterable[str]) -> str:
    return detect_language(_sample(texts))


def possible_languages(texts: Iterable[str]) -> list[str]:
    """The language alone where it is sure. Else UNKNOWN, and then the candidates, the best first.

    The order of the texts plays no part.
    """
    sample = _sample(texts)
    if (shown := detect_language(sample)) != UNKNOWN:
        return [shown]
    wordings = [words for words in map(_words, sample) if words]
    whole = " ".join(wordings)
    tag = _sure_tag(whole)
    of_parts = _tags_of_parts(wordings, tag)
    if tag and set(of_parts) <= {tag} and (sure := code_of_tag(tag)):
        return [sure]
    guesses = filter(None, map(code_of_tag, [*_best_guesses(whole), *of_parts]))
    candidates = [*guesses, *_usual_candidates(whole)]
    return [UNKNOWN, *filter(written_with_spaces, dict.fromkeys(candidates))]


def _sample(texts: Iterable[str]) -> list[str]:
    ordered = sorted(filter(str.strip, texts))
    return ordered[:: 1 + len(ordered) // _MOST_TEXTS]


def _words(text: str) -> str:
    return " ".join(_WORD.findall(_TAG.sub(" ", unicodedata.normalize("NFKC", text))))


def _sure_tag(words: str) -> str | None:
    """CLD2's tag for the language, if the text leaves no doubt."""
    import pycld2

    is_reliable, size, (best, second, _) = pycld2.detect(words, isPlainText=True)
    _, tag, percent, fit = best
    is_alone = percent >= _LEAST_PERCENT and second[2] < _LEAST_SECOND_PERCENT
    # CLD2 calls itself reliable on two or three words, where it is often wrong.
    is_enough = size * fit / _USUAL_FIT >= _LEAST_EVIDENCE
    return tag if is_reliable and is_alone and is_enough else None


def _tags_of_parts(wordings: Sequence[str], expected: str | None) -> list[str]:
    """In joined text, CLD2 overlooks a short sentence between those of another language."""
    import pycld2

    hint = {"hintLanguage": expected} if expected else {}
    found = (pycld2.detect(words, isPlainText=True, **hint) for words in wordings)
    counts = Counter(guesses[0][1] for is_reliable, _, guesses in found if is_reliable)
    # With the half, one odd text counts among a dozen, and not among more.
    least = 0.5 + counts.total() * _LEAST_SECOND_PERCENT / 100
    return [tag for tag, count in counts.most_common() if count >= least]


def _best_guesses(words: str) -> list[str]:
    import pycld2

    _, _, guesses = pycld2.detect(words, isPlainText=True, bestEffort=True)
    return [tag for _, tag, percent, _ in guesses if percent >= _LEAST_SECOND_PERCENT]


def _usual_candidates(words: str) -> Sequence[str]:
    if words.isascii():
        return _LATIN_CANDIDATES
    return [lang for lang in _LATIN_CANDIDATES + _OTHER_CANDIDATES if has_letters_of(lang, words)]
