"""StreamLAAL's resegmentation (Matusov et al. 2005): the cuts that need the fewest edits.

Many cuts tie, and the choice among them moves the score by a fifth. An edit-distance library
leaves that choice open, so the way back through the table is taken here, in mwerSegmenter's order.
"""

from collections.abc import Iterator, Sequence


def align_by_edits(sentences: Sequence[Sequence[str]], output: Sequence[str]) -> list[int]:
    """The number of the sentence that each output unit belongs to. Case counts."""
    reference = [unit for sentence in sentences for unit in sentence]
    owners = [number for number, sentence in enumerate(sentences) for _ in sentence]
    steps = list(_rising_steps(reference, output))
    assigned = [owners[0]] * len(output)
    row, column = len(reference) - 1, len(output) - 1
    while row >= 0 and column >= 0:
        by_deletion, by_insertion = steps[row]
        if by_deletion >> column & 1:
            row -= 1
            continue
        assigned[column] = owners[row]
        if not by_insertion >> column & 1:
            row -= 1
        column -= 1
    return assigned


def _rising_steps(reference: Sequence[str], output: Sequence[str]) -> Iterator[tuple[int, int]]:
    """For each row of the table of edit distances, two sets of columns as bits: where a cell is
    one more than the cell above, and where it is one more than the cell to its left.

    This is the bit-parallel recurrence of Myers (1999), as Hyyrö (2001) states it.
    """
    places: dict[str, int] = {}
    for column, unit in enumerate(output):
        places[unit] = places.get(unit, 0) | 1 << column
    every = (1 << len(output)) - 1
    over_left, under_left = every, 0
    for unit in reference:
        equal = places.get(unit, 0)
        as_diagonal = ((((equal & over_left) + over_left) ^ over_left) | equal | under_left) & every
        over_above = under_left | (every ^ (as_diagonal | over_left))
        under_above = as_diagonal & over_left
        shifted = (over_above << 1 | 1) & every
        over_left = (under_above << 1 & every) | (every ^ (as_diagonal | shifted))
        under_left = as_diagonal & shifted
        yield over_above, over_left
