"""Matching a system's speakers one to one with the reference's, for the fewest errors."""

from collections.abc import Callable, Collection, Mapping
from itertools import zip_longest
from typing import TypeVar

from rapidfuzz.distance import Levenshtein

S = TypeVar("S")
# The reference's speaker and the system's. One who has no partner stands beside "".
Match = tuple[str, str]


def best_matches(
    references: Collection[str], predictions: Collection[str], cost: Callable[[str, str], S]
) -> dict[Match, S]:
    """With the cost of each. The order of the speakers settles a tie, as it does in meeteval."""
    from scipy.optimize import linear_sum_assignment

    names = list(zip_longest(references, predictions, fillvalue=""))
    if not names:
        return {}
    costs = [[cost(a, b) for _, b in names] for a, _ in names]
    chosen = zip(*linear_sum_assignment(costs), strict=True)
    return {(names[a][0], names[b][1]): costs[a][b] for a, b in chosen}


def best_matches_near(
    references: Mapping[str, str], predictions: Mapping[str, str], guess: Collection[Match]
) -> dict[Match, int]:
    """The best by edit distance, found several times as fast if the ``guess`` is good.

    Another pair's distance is worked out only as far as it takes to rule that pair out.
    """

    def distance(match: Match, cutoff: int | None = None) -> int:
        texts = references.get(match[0], ""), predictions.get(match[1], "")
        return Levenshtein.distance(*texts, score_cutoff=cutoff)

    exact = {match: distance(match) for match in guess}
    ours, theirs = ({match[side]: cost for match, cost in exact.items()} for side in (0, 1))
    least = {
        (a, b): distance((a, b), (ours[a] + theirs[b]) // 2)
        for a in ours
        for b in theirs
        if (a, b) not in exact
    }
    while True:
        costs = least | exact
        matches = best_matches(references, predictions, lambda a, b: costs[a, b])  # noqa: B023
        if matches.keys() <= exact.keys():
            return matches
        exact |= {match: distance(match) for match in matches.keys() - exact.keys()}
