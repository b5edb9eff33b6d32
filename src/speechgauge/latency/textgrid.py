"""The words of a Praat TextGrid, in the long or the short text format.

praatio is not used: it reads a file that is cut off as one with fewer words.
"""

import re
from collections.abc import Iterator
from itertools import islice

from speechgauge.core.errors import BadItem

# Both formats hold the same strings and numbers in the same order; the rest is for the eye.
_VALUE = re.compile(r'"((?:[^"]|"")*)"|(?<!\S)([-+]?\.?\d[\d.eE+-]*)(?!\S)|![^\n]*')
_SILENCES = frozenset({"", "sil", "sp", "<eps>", "<sil>"})

Word = tuple[str, float, float]


def textgrid_words(text: str) -> list[Word]:
    """Each word with its start and end in seconds, from the tier of words or the only tier."""
    try:
        tiers = list(_interval_tiers(text))
    except (StopIteration, RuntimeError, ValueError):
        raise BadItem("is cut off, or is not a TextGrid") from None
    of_words = [own for name, own in tiers if name.lower().strip().endswith(("word", "words"))]
    found = of_words or [own for name, own in tiers if "phon" not in name.lower()]
    if len(found) != 1 or (not of_words and len(tiers) > 1):
        names = ", ".join(name for name, _ in tiers)
        raise BadItem(f"needs one tier called words, and has {names or 'none'}")
    words = [word for word in found[0] if word[0] not in _SILENCES]
    ends = [0.0, *(end for _, _, end in words)]
    if ends != sorted(ends) or any(start > end for _, start, end in words):
        raise BadItem("has words that are out of order")
    return words


def textgrid_end(text: str) -> float:
    """How many seconds a TextGrid spans, of one whose words could be read."""
    _, _, _, end = islice(_values(text), 4)
    return float(end)


def _values(text: str) -> Iterator[str]:
    for match in _VALUE.finditer(text):
        if not match[0].startswith("!"):
            yield match[2] or match[1].replace('""', '"')


def _interval_tiers(text: str) -> Iterator[tuple[str, list[Word]]]:
    values = _values(text)

    def take(count: int) -> list[str]:
        return [next(values) for _ in range(count)]

    _, kind, start, end, tiers = take(5)
    if kind != "TextGrid" or float(start) > float(end):
        raise ValueError(kind)
    for _ in range(int(tiers)):
        kind, name, _, _, size = take(5)
        entries = [take(3 if kind == "IntervalTier" else 2) for _ in range(int(size))]
        if kind == "IntervalTier":
            yield name, [(word.strip(), float(start), float(end)) for start, end, word in entries]
