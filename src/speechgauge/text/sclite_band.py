"""sclite's costs, and the band of the table in which the cheapest alignments must lie."""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from speechgauge.core.errors import BadItem

SUBSTITUTION_COST, GAP_COST = 4, 3


class Band(NamedTuple):
    """The least and the most by which a column's number may exceed its row's."""

    low: int
    high: int


def cheapest_band(
    reference: Sequence[str],
    prediction: Sequence[str],
    size: tuple[int, int],
    most_cells: int,
    slack: int = 0,
) -> Band:
    """The band of a table of ``size``, given one way to read each side.

    ``slack`` counts the rows and columns that an alignment can pass without paying for a gap.
    """
    rows, columns = size
    widest = most_cells // max(rows, 1)
    cutoff = None if columns <= widest else widest
    edits = Levenshtein.distance(reference, prediction, score_cutoff=cutoff, score_hint=64)
    # No edit costs more than a substitution, so the cheapest alignment has no more gaps than this.
    width = edits * SUBSTITUTION_COST // GAP_COST + slack + 1
    if min(width, columns) > widest:
        raise BadItem(
            f"is too long for sclite's alignment: {rows:,} units against {columns:,}, with "
            f"{edits:,} edits or more, are over the limit of {most_cells:,} cells. Split it, or "
            "if the units are characters, ask for words alone with error_rates=wer"
        )
    return Band((columns - rows - width) // 2, (columns - rows + width + 1) // 2)
