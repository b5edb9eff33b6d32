"""Exact dynamic time warping, a row of the table at a time, so that it is never in memory whole."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from speechgauge.core.measurements import Floats

Flags = NDArray[np.bool_]
# The frame of each of two clips at every step.
Path = tuple[NDArray[np.intp], NDArray[np.intp]]


def warping_path(first: Floats, second: Floats) -> Path:
    """From start to end of both, with the least sum of Euclidean distances between their rows."""
    from scipy.spatial.distance import cdist

    distances = (cdist(frame[None], second)[0] for frame in first)
    moves = [np.packbits([left, above]) for _, left, above in _rows(distances, 1, 0)]
    row, column = len(first) - 1, len(second) - 1
    path = [(row, column)]
    while row or column:
        from_left, from_above = np.unpackbits(moves[row])[[column, len(second) + column]]
        if from_left:
            column -= 1
        elif from_above:
            row -= 1
        else:
            row, column = row - 1, column - 1
        path.append((row, column))
    rows, columns = np.array(path[::-1]).T
    return rows, columns


def warping_costs(distances: Iterable[Floats], detour: float) -> Floats:
    """The least cost in each of some tables, whose rows come stacked.

    A diagonal step counts twice, so no path gains by being short. Any other costs ``detour`` more.
    """
    for totals, _, _ in _rows(distances, 2, detour):
        costs = totals[..., -1]
    return costs


def _rows(
    distances: Iterable[Floats], diagonal: float, detour: float
) -> Iterator[tuple[Floats, Flags, Flags]]:
    """Each row's least costs, and where those come from the left, or else from above."""
    totals: Floats | None = None
    for distance in distances:
        corner = np.full(distance.shape, np.inf)
        if totals is None:
            totals, corner[..., 0] = corner.copy(), 0
        else:
            corner[..., 1:] = totals[..., :-1]
        corner += diagonal * distance
        above = totals + distance + detour
        # Less the cost of going along the row, the best place to enter it is a running minimum.
        along = np.cumsum(distance + detour, axis=-1)
        entering = np.minimum(corner, above) - along
        best = np.minimum.accumulate(entering, axis=-1)
        totals = best + along
        yield totals, best < entering, above < corner
