"""Whether an evaluation's labels are those of the given references, item by item.

A label may be cleaned, cut short, short of words that the tokenizer lacks, or in phonemes.
"""

import re
import statistics
import unicodedata
from collections.abc import Sequence

from rapidfuzz import fuzz

# Of 100. Two unrelated English sentences get about 40, and the best part of the longer about 50.
_ALIKE, _ALIKE_IN_PART = 60, 75
_IPA = re.compile("[\u0250-\u02af]")


def misfit(
    labels: Sequence[str], references: Sequence[Sequence[str]], written: Sequence[str]
) -> str | None:
    """What is wrong, in words that follow "This evaluation".

    An item may have several ``references``. ``written`` is its first, as the tokenizer keeps it.
    """
    said = [*map(_letters, labels)]
    meant = [[*map(_letters, own)] for own in references]
    telling = [at for at, letters in enumerate(said) if letters]
    inexact = [at for at in telling if said[at] not in meant[at] and labels[at] != written[at]]
    places = {text: at for at in inexact for text in (*meant[at], written[at])}
    for at in inexact:
        if (other := places.get(said[at], places.get(labels[at], at))) != at:
            return f"has its labels in another order (item {at} has that of reference {other})"
    unlike = [at for at in inexact if not _resembles(said[at], meant[at], _letters(written[at]))]
    if 2 * len(unlike) <= len(telling):
        return None
    firsts = [own[0] for own in references]
    if _is_another_notation(" ".join(labels), " ".join(firsts)) and _lengths_agree(
        [(len(said[at]), len(meant[at][0])) for at in telling]
    ):
        return None
    return (
        f"has labels unlike their references (item {unlike[0]} has {labels[unlike[0]][:60]!r} "
        f"for {firsts[unlike[0]][:60]!r})"
    )


def _letters(text: str) -> str:
    """With the digits, and without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _resembles(label: str, references: Sequence[str], written: str) -> bool:
    return any(fuzz.ratio(label, text) >= _ALIKE for text in (*references, written)) or any(
        fuzz.partial_ratio(label, text) >= _ALIKE_IN_PART for text in references
    )


def _is_another_notation(labels: str, references: str) -> bool:
    """Such as phonemes for words, or pinyin for Chinese characters."""
    if _is_phonetic(labels) != _is_phonetic(references):
        return True
    return _script(labels) != _script(references)


def _script(text: str) -> str:
    """The first word in the Unicode names of most of its letters, such as LATIN."""
    names = (unicodedata.name(letter, "").partition(" ")[0] for letter in _letters(text))
    return statistics.mode([*names, ""])


def _is_phonetic(text: str) -> bool:
    """IPA, or symbols of up to three letters with spaces between, as in ARPAbet."""
    return bool(_IPA.search(text)) or (text.isascii() and not re.search("[a-zA-Z]{4}", text))


def _lengths_agree(pairs: Sequence[tuple[int, int]]) -> bool:
    """In any notation, a label's length keeps to about one multiple of its reference's."""
    usual = statistics.median(label / max(1, reference) for label, reference in pairs)
    scaled = [sorted((label, usual * reference)) for label, reference in pairs]
    return 5 * sum(longer > 1.5 * shorter + 4 for shorter, longer in scaled) <= len(pairs)
