"""A score on each draw, and how much it rests on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechgauge.core.measurements import Floats

# Sums in another order differ by about this share of a score.
ROUNDING = 1e-11


class Part(NamedTuple):
    """A language or a test set, among those whose plain mean is the score."""

    items: int
    # How many units of one size would tell as much as its own do.
    units: float

    @classmethod
    def of(cls, units: NDArray[np.intp]) -> "Part":
        """From each item's units. Of crossed kinds, the scarcest counts."""
        sizes = [np.unique(kind, return_counts=True)[1] for kind in units.T]
        if (fewest := min(map(len, sizes))) < 2:
            return cls(len(units), fewest)
        return cls(len(units), max(2, min(own.sum() ** 2 / (own**2).sum() for own in sizes)))


@dataclass(frozen=True)
class Basis:
    """``numbers`` are those of the units in all the parts, which may share some."""

    parts: Sequence[Part]
    numbers: NDArray[np.intp]

    @property
    def count(self) -> int:
        return len(self.numbers)

    @property
    def shows_spread(self) -> bool:
        return all(part.units >= 2 for part in self.parts)

    @property
    def units(self) -> float:
        """As many as in one part that would be as sure."""
        return min(self.count, _as_one([part.units for part in self.parts]))

    @property
    def items(self) -> float:
        return _as_one([part.items for part in self.parts])

    @property
    def one_item(self) -> float:
        """The share of a unit that one of its items is."""
        return min(1, _as_one([part.units for part in self.parts]) / self.items)

    @property
    def shortfall(self) -> float:
        """The score's variance over that of the draws, which are too close for few units."""
        sizes = np.array([part.units for part in self.parts])
        return float(np.average((sizes + 1) / (sizes - 1), weights=1 / sizes))


@dataclass(frozen=True)
class Drawn:
    value: float
    draws: Floats
    basis: Basis

    @property
    def is_defined(self) -> bool:
        return math.isfinite(self.value) and bool(np.isfinite(self.draws).any())

    @property
    def defined_draws(self) -> Floats:
        return self.draws[np.isfinite(self.draws)]

    @property
    def error(self) -> float:
        """The standard error. It is 0 where all units are alike."""
        deviation = float(self.defined_draws.std())
        is_noise = deviation <= ROUNDING * max(1, abs(self.value))
        return 0 if is_noise else deviation * math.sqrt(self.basis.shortfall)


def mean_of(scores: Sequence[Drawn]) -> Drawn:
    """The plain mean of scores that were drawn together."""
    parts = [part for own in scores for part in own.basis.parts]
    basis = Basis(parts, np.unique(np.concatenate([own.basis.numbers for own in scores])))
    value = sum(own.value for own in scores) / len(scores)
    return Drawn(value, np.mean([own.draws for own in scores], axis=0), basis)


def _as_one(sizes: Sequence[float]) -> float:
    """One more than Welch's degrees of freedom, for parts that vary alike."""
    return 1 + sum(1 / n for n in sizes) ** 2 / sum(1 / (n * n * (n - 1)) for n in sizes)
