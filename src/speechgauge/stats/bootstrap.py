"""The Bayesian bootstrap (Rubin, 1981): random weights times rows.

Each unit gets an exponential weight, so no draw lacks a unit, and a score that the corpus has is
defined in every draw.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from speechgauge.core.measurements import SELF_PRODUCTS, Floats, Totals

Formula = Callable[[Totals], Mapping[str, float]]

# Wider vectors are embeddings.
WIDEST_TALLY = 128
_WEIGHTS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Sample:
    """Rows and their formula. ``units`` numbers each row's unit, in a column for each kind.

    Where kinds are crossed, as listeners and sentences are, a row has the product of its units'
    weights (Owen and Eckles, 2012).
    """

    fields: Mapping[str, Floats]
    formula: Formula
    units: NDArray[np.intp]


def resampled(samples: Sequence[Sample], resamples: int, seed: int) -> list[dict[str, Floats]]:
    """Each sample's scores on the same draws."""
    scores: list[dict[str, Floats]] = [{} for _ in samples]
    matrices = [_UnitMatrix(sample) for sample in samples]
    units = 1 + max(int(sample.units.max()) for sample in samples)
    step = max(1, _WEIGHTS_AT_ONCE // max(units, *map(len, matrices)))
    # RandomState's stream, unlike Generator's, is the same in every numpy release.
    random = np.random.RandomState(seed)
    for start in range(0, resamples, step):
        weights = random.standard_exponential((min(step, resamples - start), units))
        for sample, matrix, found in zip(samples, matrices, scores, strict=True):
            for draw, totals in enumerate(matrix.totals(weights), start):
                for key, value in sample.formula(totals).items():
                    if key not in found:
                        found[key] = np.full(resamples, math.nan)
                    found[key][draw] = value
    return scores


class _UnitMatrix:
    """A sample's fields side by side, with the rows that share their units summed."""

    def __init__(self, sample: Sample) -> None:
        fields = dict(sorted(sample.fields.items()))
        order = np.lexsort(sample.units.T)
        units = sample.units[order]
        starts = np.flatnonzero(np.diff(units, axis=0, prepend=-1).any(axis=1))
        self._matrix = np.add.reduceat(np.column_stack(list(fields.values()))[order], starts)
        self._units, self._rows = units[starts].T, np.diff(starts, append=len(units))
        ends = np.cumsum([rows[0].size for rows in fields.values()]).tolist()
        self._places = {
            name: slice(end - rows.shape[1], end) if rows.ndim > 1 else end - 1
            for (name, rows), end in zip(fields.items(), ends, strict=True)
        }
        self._products = {
            name: (self._field(first) * self._field(second)).sum(axis=1)
            for name, (first, second) in SELF_PRODUCTS.items()
            if name in fields
        }

    def __len__(self) -> int:
        return len(self._matrix)

    def totals(self, weights: Floats) -> Iterator[Totals]:
        own = weights.take(self._units[0], axis=1)
        for units in self._units[1:]:
            own *= weights.take(units, axis=1)
        # Every draw has as many rows as the corpus, since a formula need not be a ratio.
        own *= (self._rows.sum() / (own @ self._rows))[:, None]
        sums = own @ self._matrix
        for name, products in self._products.items():
            # The w copies of a unit meet w * (w - 1) times, and the corpus has no such pairs.
            sums[:, self._places[name]] += (own * (own - 1)) @ products
        return ({name: row[place] for name, place in self._places.items()} for row in sums)

    def _field(self, name: str) -> Floats:
        return self._matrix[:, self._places[name]].reshape(len(self._matrix), -1)
