"""Systems' scores on the same draws of the same units."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from speechgauge.core.measurements import Floats
from speechgauge.core.score import ITEM, Counts
from speechgauge.engine.takes import Takes
from speechgauge.engine.units import Units, counts_of
from speechgauge.stats.bootstrap import WIDEST_TALLY, Sample, resampled
from speechgauge.stats.drawn import Basis, Drawn, Part


@dataclass(frozen=True)
class Draws:
    """``scores`` has each system's, by key."""

    scores: Sequence[Mapping[str, Drawn]]
    counts: Counts


def draw(
    systems: Sequence[Takes], units: Units, resamples: int, seed: int, *, by_id: bool = True
) -> Draws:
    """The systems have the same items, and no take of theirs is empty.

    The order of the rows plays no part. Unless ``by_id``, nor do the items' ids.
    """
    ids, languages = systems[0].ids, systems[0].by_language
    kinds = units.among(languages)
    counts = counts_of(kinds)
    if ITEM in kinds and not by_id:
        kinds = {ITEM: _named_by_rows(systems[0])}
    numbers = _numbered(kinds.values(), ids)
    place = {item: at for at, item in enumerate(ids)}

    def units_of(items: Sequence[str]) -> np.ndarray:
        return numbers[[place[item] for item in items]]

    def basis_of(items: Sequence[Sequence[str]]) -> Basis:
        parts = [units_of(own) for own in items]
        count = min(len(np.unique(kind)) for kind in np.concatenate(parts).T)
        return Basis([*map(Part.of, parts)], count)

    takes = [[take.scored() for take in system.each] for system in systems]
    samples = [
        Sample(table.fields, take.formula(table), units_of(table.ids))
        for own in takes
        for take in own
        for table in take.tables.values()
    ]
    drawn, whole = iter(resampled(samples, resamples, seed)), basis_of(languages)
    scores = []
    for system, own in zip(systems, takes, strict=True):
        by_take = [take.averaged([next(drawn) for _ in take.tables]) for take in own]
        draws: dict[str, Floats] = system.first.averaged(by_take)
        found = {}
        for key in system.first.keys:
            if key.name in draws and key.name in system.values:
                basis = whole
                # A score that few items have is no surer for the items that lack it.
                if any(key.name in take.defined_on for take in system.each):
                    having = {i for take in system.each for i in take.defined_on.get(key.name, ids)}
                    basis = basis_of([[i for i in items if i in having] for items in languages])
                found[key.name] = Drawn(system.values[key.name], draws[key.name], basis)
        scores.append(found)
    return Draws(scores, counts)


def _numbered(kinds: Iterable[Mapping[str, str]], ids: Sequence[str]) -> np.ndarray:
    """Each item's unit of each kind, numbered in the order of their names."""
    columns, start = [], 0
    for units in kinds:
        number = {name: at for at, name in enumerate(sorted(set(units.values())), start)}
        columns.append([number[units[item]] for item in ids])
        start += len(number)
    return np.array(columns, dtype=np.intp).T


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
