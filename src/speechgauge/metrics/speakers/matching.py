"""Matching a system's speakers one to one with the reference's, for the fewest errors."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import zip_longest
from typing import TypeVar

import numpy as np
from rapidfuzz.distance import Levenshtein

S = TypeVar("S")
# The reference's speaker and the system's. One who has no partner stands beside None.
Match = tuple[str | None, str | None]


def best_matches(
    references: Mapping[str, S],
    predictions: Mapping[str, S],
    errors: Callable[[S, S], float],
    nothing: S,
) -> list[Match]:
    """The sides hold what each speaker said. A speaker with no partner is held to ``nothing``."""
    from scipy.optimize import linear_sum_assignment

    names = list(zip_longest(references, predictions))
    if not names:
        return []
    costs = np.array(
        [
            [errors(references.get(a, nothing), predictions.get(b, nothing)) for _, b in names]
            for a, _ in names
        ]
    )
    return [(names[a][0], names[b][1]) for a, b in zip(*linear_sum_assignment(costs), strict=True)]


def distance(reference: Sequence[Hashable], prediction: Sequence[Hashable]) -> int:
    return Levenshtein.distance(reference, prediction)
