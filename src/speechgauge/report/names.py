"""Runs' names where room is short."""

import re
from collections.abc import Sequence
from itertools import takewhile

_SHORT_NAME, _ALIKE_CHARACTERS = 20, 12
# A name is cut only before a word of letters. So a number keeps its sign, its decimals, its unit
# and the word that says what it counts.
_BEFORE_A_WORD = re.compile(r"(?<=[^\W_])(?=[_ -][^\W\d_]{2})|(?<=[a-z]{2})(?=[A-Z][a-z])")


def short_names(names: Sequence[str]) -> list[str]:
    """A long name loses the words that it starts or ends with as the names like it do."""
    words = [_BEFORE_A_WORD.split(name) for name in names]
    labels = []
    for name, own in zip(names, words, strict=True):
        shared = [
            (_common_start(own, other), _common_start(own[::-1], other[::-1]))
            for other in words
            if other is not own and len(name) > _SHORT_NAME
        ]
        alike = [ends for ends in shared if len("".join([*ends[0], *ends[1]])) >= _ALIKE_CHARACTERS]
        before, after = (min((len(ends[side]) for ends in alike), default=0) for side in (0, 1))
        # A shared word stays on each side, as it may be "no" or "off".
        start, end = max(0, before - 1), max(len(own) - after, before) + 1
        kept = "".join(own[start:end])
        kept = f"…{kept.lstrip('_ -')}" if start else kept
        labels.append(f"{kept}…" if end < len(own) else kept)
    return labels if len(set(labels)) == len(labels) else list(names)


def _common_start(first: Sequence[str], second: Sequence[str]) -> list[str]:
    return [
        a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    ]
