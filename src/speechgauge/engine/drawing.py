"""Systems' scores on the same draws of the same units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from speechgauge.core.measurements import Floats
from speechgauge.core.score import ITEM, Counts
from speechgauge.engine.takes import Takes
from speechgauge.engine.units import Kinds, Units, counts_of
from speechgauge.stats.bootstrap import WIDEST_TALLY, Sample, resampled
from speechgauge.stats.drawn import Basis, Drawn, Part


@dataclass(frozen=True)
class Draws:
    """``scores`` has each system's, by key."""

    scores: Sequence[Mapping[str, Drawn]]
    counts: Counts


def draw_alone(system: Takes, units: Units, resamples: int, seed: int) -> Draws:
    """Neither the order of its items nor their ids play a part."""
    kinds = units.among(system.by_language)
    if ITEM in kinds:
        kinds = {ITEM: _named_by_rows(system)}
    return draw([([system], kinds)], resamples, seed)[0]


def draw(
    test_sets: Sequence[tuple[Sequence[Takes], Kinds]], resamples: int, seed: int
) -> list[Draws]:
    """For each test set, of systems that have the same items. No take of theirs is empty.

    Units are numbered in the order of their names. One that is in several sets has one weight.
    """
    names = {(k, n) for _, kinds in test_sets for k, units in kinds.items() for n in units.values()}
    numbers = {name: number for number, name in enumerate(sorted(names))}
    sets = [_TestSet(systems, kinds, numbers) for systems, kinds in test_sets]
    drawn = iter(resampled([sample for own in sets for sample in own.samples()], resamples, seed))
    return [
        Draws([own.scores(system, drawn) for system in own.systems], counts_of([own.kinds]))
        for own in sets
    ]


class _TestSet:
    def __init__(
        self, systems: Sequence[Takes], kinds: Kinds, numbers: Mapping[tuple[str, str], int]
    ) -> None:
        self.systems, self.kinds = systems, kinds
        ids, self._languages = systems[0].ids, systems[0].by_language
        self._place = {item: at for at, item in enumerate(ids)}
        self._units = np.array([[numbers[k, own[i]] for i in ids] for k, own in kinds.items()]).T

    def samples(self) -> Iterator[Sample]:
        for take in (take for system in self.systems for take in system.each):
            for table in take.scored().tables.values():
                yield Sample(table.fields, take.formula(table), self._units_of(table.ids))

    def scores(self, system: Takes, drawn: Iterator[dict[str, Floats]]) -> dict[str, Drawn]:
        """``drawn`` has the draws of its samples next."""
        by_take = [own.averaged([next(drawn) for _ in own.scored().tables]) for own in system.each]
        draws, whole = system.first.averaged(by_take), self._basis(self._languages)
        found = {}
        for key in (key for key in system.values if key in draws):
            basis = whole
            # A score that few items have is no surer for the items that lack it.
            if any(key in take.defined_on for take in system.each):
                having = {i for take in system.each for i in take.defined_on.get(key, system.ids)}
                basis = self._basis([[i for i in ids if i in having] for ids in self._languages])
            found[key] = Drawn(system.values[key], draws[key], basis)
        return found

    def _units_of(self, ids: Sequence[str]) -> NDArray[np.intp]:
        return self._units[[self._place[item] for item in ids]]

    def _basis(self, languages: Sequence[Sequence[str]]) -> Basis:
        parts = [self._units_of(ids) for ids in languages]
        scarcest = min((np.unique(kind) for kind in np.concatenate(parts).T), key=len)
        return Basis([*map(Part.of, parts)], scarcest)


def _named_by_rows(system: Takes) -> dict[str, str]:
    """Names for the items that sort as their rows do."""
    names: dict[str, str] = {}
    for take in system.each:
        for table in sorted(take.scored().tables.values(), key=lambda t: t.settings["lang"] or ""):
            fields = [rows for _, rows in sorted(table.fields.items())]
            # The rounding noise of embeddings must not decide the order.
            narrow = np.column_stack([rows for rows in fields if rows[0].size <= WIDEST_TALLY])
            for at in np.lexsort([np.array(table.ids), *narrow.round(4).T]).tolist():
                names.setdefault(table.ids[at], f"{len(names):012}")
    return names
