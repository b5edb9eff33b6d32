"""LongYAAL's resegmentation (Polák et al. 2025): a global alignment of like tokens, free gaps.

Words are cut as the Moses tokenizer cuts them, with hyphens split.

sacremoses follows a later revision of the rules, so only its lists of abbreviations are used.
"""

import functools
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import regex

from speechgauge.core.measurements import Floats
from speechgauge.text.languages import written_with_spaces

_LETTER, _OTHER = r"\p{Alphabetic}", r"\P{Alphabetic}"
_ALPHANUMERIC = rf"{_LETTER}\p{{Nd}}"
_DOTS = "\0"

# Each is a pattern and its replacement. They are applied in order.
_RULES = (
    (r"[\x00-\x1f]", ""),
    (rf"([^{_ALPHANUMERIC}\s.'`,-])", r" \1 "),
    (rf"([{_ALPHANUMERIC}])-(?=[{_ALPHANUMERIC}])", r"\1 @-@ "),
    (r"\.\.+", rf" \g<0>{_DOTS} "),
    (r"(\P{N}),", r"\1 , "),
    (r",(\P{N})", r" , \1"),
)
_LONE_APOSTROPHE = r"\1 ' \2"
_ENGLISH = (
    (rf"({_OTHER})'({_OTHER})", _LONE_APOSTROPHE),
    (rf"([^{_LETTER}\p{{N}}])'({_LETTER})", _LONE_APOSTROPHE),
    (rf"({_LETTER})'({_OTHER})", _LONE_APOSTROPHE),
    (rf"({_LETTER})'({_LETTER})", r"\1 '\2"),
    (r"(\p{N})'s", r"\1 's"),
)
_ELIDING = (
    (rf"({_OTHER})'({_OTHER})", _LONE_APOSTROPHE),
    (rf"({_OTHER})'({_LETTER})", _LONE_APOSTROPHE),
    (rf"({_LETTER})'({_OTHER})", _LONE_APOSTROPHE),
    (rf"({_LETTER})'({_LETTER})", r"\1' \2"),
)
_APOSTROPHES = {"en": _ENGLISH, "fr": _ELIDING, "it": _ELIDING}

# The official tool's list, with the Japanese long-vowel mark. A wider one would move the scores.
_PUNCTUATION = frozenset(".!?,;:-()。！？，；：—（）ー")
_ROWS_KEPT = 2048


def moses_tokens(word: str, lang: str) -> list[str]:
    text = word
    for pattern, replacement in _rules(lang):
        text = pattern.sub(replacement, text)
    parts = text.split()
    tokens = []
    for part, following in zip(parts, [*parts[1:], ""], strict=False):
        if part[1:].endswith(".") and not _keeps_its_stop(part[:-1], following, lang):
            tokens += [part[:-1], "."]
        else:
            tokens.append(part.removesuffix(_DOTS))
    return tokens


def _keeps_its_stop(stem: str, following: str, lang: str) -> bool:
    if ("." in stem and any(map(str.isalpha, stem))) or following[:1].islower():
        return True
    only_before_numbers = abbreviations(lang).get(stem)
    return only_before_numbers is not None and (not only_before_numbers or following[:1].isdigit())


@functools.cache
def _rules(lang: str) -> list[tuple[regex.Pattern[str], str]]:
    rules = (*_RULES, *_APOSTROPHES.get(lang, [("'", " ' ")]))
    return [(regex.compile(pattern), replacement) for pattern, replacement in rules]


@functools.cache
def abbreviations(lang: str) -> dict[str, bool]:
    """Each one, and whether it is one only before a number. The default list is English."""
    from sacremoses import NonbreakingPrefixes

    lines = NonbreakingPrefixes().words(lang)
    return {line.split()[0]: "#NUMERIC_ONLY#" in line for line in lines}


def align_softly(
    sentences: Sequence[Sequence[str]], output: Sequence[str], unit: str, lang: str
) -> list[int]:
    """The number of the sentence that each output unit belongs to. Both sides come as units."""
    cut = functools.cache(functools.partial(_tokens, unit=unit, lang=lang))
    reference, owners = [], []
    for number, sentence in enumerate(sentences):
        tokens = [token for text in sentence for token in cut(text)]
        reference += tokens
        owners += [number] * len(tokens)
    tokens, firsts = [], []
    for text in output:
        firsts.append(len(tokens))
        tokens += cut(text)
    likeness = _likeness_to(tokens, exact=unit == "char")
    partners = _partners(reference, len(tokens), likeness)
    return [owners[partners[first]] for first in firsts]


def _tokens(text: str, unit: str, lang: str) -> list[str]:
    folded = unicodedata.normalize("NFKC", text).lower()
    if unit == "char" or folded.isalpha() or not written_with_spaces(lang):
        return [folded]
    return moses_tokens(folded, lang) or [folded]


def _likeness_to(tokens: Sequence[str], *, exact: bool) -> Callable[[str], Floats]:
    """A function that gives a reference token's likeness to each of ``tokens``."""
    numbers = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    places = np.array([numbers[token] for token in tokens], dtype=np.intp)
    is_mark = np.array([token in _PUNCTUATION for token in numbers])
    barred = {mark: np.where(is_mark == mark, 0.0, -np.inf) for mark in (False, True)}
    # What two tokens can share: their letters or, where only equality counts, the whole.
    parts: Callable[[str], set[str]] = (lambda token: {token}) if exact else set
    sizes = np.array([len(parts(token)) for token in numbers])
    lists: dict[str, list[int]] = {}
    for token, number in numbers.items():
        for part in parts(token):
            lists.setdefault(part, []).append(number)
    holders = {part: np.array(held) for part, held in lists.items()}
    nobody = np.empty(0, dtype=np.intp)

    @functools.lru_cache(_ROWS_KEPT)
    def jaccard(token: str) -> Floats:
        held = [holders.get(part, nobody) for part in parts(token)]
        shared = np.bincount(np.concatenate(held), minlength=len(numbers))
        return shared / (sizes + len(held) - shared) + barred[token in _PUNCTUATION]

    return lambda token: jaccard(token).take(places)


def _partners(reference: Sequence[str], size: int, likeness: Callable[[str], Floats]) -> list[int]:
    """The position of the reference token that each output token goes with."""
    partners = []
    # Once an unmatched token has joined the next reference token, the rest of its run follows.
    joined = -1
    neighbour = functools.lru_cache(2)(lambda position: likeness(reference[position]))
    for column, (passed, matched) in enumerate(_best_path(reference, size, likeness)):
        if matched or passed == len(reference):
            partners.append(passed - 1)
            continue
        if not passed or neighbour(passed)[column] > neighbour(passed - 1)[column]:
            joined = passed
        partners.append(passed if joined == passed else passed - 1)
    return partners


def _best_path(
    reference: Sequence[str], size: int, likeness: Callable[[str], Floats]
) -> list[tuple[int, bool]]:
    """For each output token: the reference tokens passed, and whether it matches the last one."""
    # One row of scores at a time. The way back needs only two bits a cell.
    moves = []
    above, row = np.zeros(size + 1), np.zeros(size + 1)
    best = np.empty((2, size), dtype=bool)
    for token in reference:
        matched = likeness(token)
        matched += above[:-1]
        # No score is negative, so their bits sort as integers do, which takes a third of the time.
        np.fmax.accumulate(np.fmax(matched, above[1:]).view(np.int64), out=row[1:].view(np.int64))
        np.equal(row[1:], matched, out=best[0])
        np.equal(row[1:], above[1:], out=best[1])
        moves.append(np.packbits(best, axis=1, bitorder="little"))
        above, row = row, above

    path = [(0, False)] * size
    passed, column = len(reference), size - 1
    while passed and column >= 0:
        by_match, by_skip = moves[passed - 1][:, column >> 3].tolist()
        bit = 1 << (column & 7)
        # Ties go to a match, then to a skipped reference token.
        if by_match & bit:
            path[column] = (passed, True)
            passed, column = passed - 1, column - 1
        elif by_skip & bit:
            passed -= 1
        else:
            path[column] = (passed, False)
            column -= 1
    return path
