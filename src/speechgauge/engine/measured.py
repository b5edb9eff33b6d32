"""A metric's rows, and what is done with them: splitting into groups, and resampling."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import Absent, BadItem, InputError, OptionError, some
from speechgauge.core.measurements import Floats, Measurements
from speechgauge.core.scorer import Key, Scorer
from speechgauge.core.wording import natural_key
from speechgauge.stats.bootstrap import WIDEST_TALLY, Sample, resampled_together

NO_VALUE = "(none)"
# The unit that each id is resampled with, or None where items are resampled one by one.
Clusters = Mapping[str, str] | None


@dataclass(frozen=True)
class Measured:
    """One metric's tables by name: ``cjk_bleu``, or ``cjk_bleu.zh`` and one for each language."""

    scorer_class: type[Scorer]
    tables: Mapping[str, Measurements]

    @property
    def name(self) -> str:
        return self.scorer_class.name

    @cached_property
    def keys(self) -> tuple[Key, ...]:
        return self.scorer_class.keys_of({f for t in self.tables.values() for f in t.fields})

    @cached_property
    def titled_keys(self) -> tuple[Key, ...]:
        """A title can depend on the options, and what a lag is counted in on the traces."""
        if not (tables := [*self.scored().tables.values()]):
            return self.keys
        scorers = [*map(self.scorer, tables)]
        lag_unit = any(key.lag for key in self.keys) and scorers[0].lag_unit(tables[0].totals())
        return tuple(
            replace(
                key,
                title="/".join(sorted({scorer.title_of(key) for scorer in scorers})),
                unit=lag_unit if lag_unit and key.lag and key.unit else key.unit,
            )
            for key in self.keys
        )

    def headlines(self, keys: Sequence[Key]) -> list[Key]:
        """Those among ``keys`` that tell most, the best first; or else all."""
        by_name = {key.name: key for key in keys}
        named = self.scorer_class.headlines
        return [by_name[name] for name in named if name in by_name] or list(keys)

    def ranked(self, keys: Sequence[Key]) -> list[Key]:
        return list(dict.fromkeys([*self.headlines(keys), *keys]))

    @property
    def ids(self) -> list[str]:
        return [item for table in self.tables.values() for item in table.ids]

    @property
    def skipped(self) -> dict[str, str]:
        return {i: cause for table in self.tables.values() for i, cause in table.skipped.items()}

    def scorer(self, table: Measurements) -> Scorer:
        """Made from what the table stores, and nothing else."""
        return self.scorer_class(self.scorer_class.with_defaults(table.settings), table.columns)

    def only(self, ids: Collection[str]) -> "Measured":
        """The rows of these items. A table that has none of them is left out."""
        return self.split(dict.fromkeys(ids, "")).get("", replace(self, tables={}))

    def scored(self) -> "Measured":
        """Without its skipped items, or any table that they leave empty."""
        kept = {name: table.scored() for name, table in self.tables.items()}
        return replace(self, tables={name: table for name, table in kept.items() if table})

    def split(self, groups: Mapping[str, str]) -> dict[str, "Measured"]:
        """The rows of each group that has any. ``groups`` maps ids to their groups' names."""
        parts: dict[str, dict[str, Measurements]] = {}
        for name, table in self.tables.items():
            positions: dict[str | None, list[int]] = {}
            for position, item in enumerate(table.ids):
                positions.setdefault(groups.get(item), []).append(position)
            for group, own in positions.items():
                if group is not None:
                    taken = table if len(own) == len(table) else table.take(own)
                    parts.setdefault(group, {})[name] = taken
        return {group: replace(self, tables=tables) for group, tables in parts.items()}

    def across_languages(self, scores: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """The keys that every language has: the sum of a count, and else the plain mean.

        Counts from different tokenizers do not add up, so each language's score weighs the same.
        """
        counts = {key.name for key in self.keys if key.count}
        shared = [key for key in scores[0] if all(key in other for other in scores)]
        sums = {key: sum(language[key] for language in scores) for key in shared}
        return {key: total if key in counts else total / len(scores) for key, total in sums.items()}

    def item_scores(self, table: Measurements) -> list[dict[str, float]]:
        """Each item's own scores; none for one that was skipped."""
        scorer = self.scorer(table)
        return [
            {} if item in table.skipped else scorer.score_item(table.row(position))
            for position, item in enumerate(table.ids)
        ]

    def partly_defined(self) -> dict[str, list[str]]:
        """For each score that rests on only some of the items that were scored, their ids."""
        tables = list(self.scored().tables.values())
        masks = [_resting_on(self.scorer(table), table) for table in tables]
        return {
            key.name: [
                table.ids[at]
                for table, own in zip(tables, masks, strict=True)
                for at in (
                    np.flatnonzero(own[key.name]).tolist() if key.name in own else range(len(table))
                )
            ]
            for key in self.keys
            if not key.count and any(key.name in own for own in masks)
        }


def group_names(corpus: Corpus, column: str) -> dict[str, str]:
    """The value of ``column`` for each id, as text."""
    if column != "id" and column not in corpus.columns:
        raise OptionError(
            f"There is no column {column!r}. The columns are {', '.join(['id', *corpus.columns])}."
        )
    cells = corpus.columns[column] if column in corpus.columns else map(corpus.name, corpus.ids)
    names = {}
    for item, cell in zip(corpus.ids, cells, strict=True):
        if isinstance(cell, BadItem) and not isinstance(cell, Absent):
            raise InputError(f"{corpus.label(item)}: {column} {cell}.")
        names[item] = _group_name(cell)
    return names


def cluster_names(corpus: Corpus, column: str | None) -> Clusters:
    if column is None:
        return None
    names = group_names(corpus, column)
    if missing := [corpus.name(item) for item, name in names.items() if name == NO_VALUE]:
        raise InputError(f"Resampling by {column} needs it for every item: see {some(missing)}.")
    return names


def in_natural_order(names: Collection[str]) -> list[str]:
    return sorted(set(names), key=natural_key)


def count_units(ids: Collection[str], clusters: Clusters) -> int:
    return len(ids) if clusters is None else len({clusters[item] for item in ids})


def resample(
    systems: Sequence[Measured], clusters: Clusters, resamples: int, seed: int
) -> tuple[list[dict[str, Floats]], list[int]]:
    """Each system's scores on the same draws, and the number of units drawn in each stratum.

    No table is empty or has skipped items, and all systems have the same ids.
    Units are numbered in the order of their names, so the order of the rows plays no part.
    """
    ids = systems[0].ids
    clusters = clusters or {item: item for item in ids}
    # Each language keeps its number of units, unless a speaker or document is in several.
    strata = [sorted({clusters[i] for i in table.ids}) for table in systems[0].tables.values()]
    if len(names := set().union(*strata)) < sum(map(len, strata)):
        strata = [sorted(names)]
    numbers = {name: unit for unit, name in enumerate(chain(*strata))}
    unit_of = {item: numbers[clusters[item]] for item in ids}
    sizes = list(map(len, strata))
    samples = [
        Sample(table.fields, system.scorer(table).score, np.array([unit_of[i] for i in table.ids]))
        for system in systems
        for table in system.tables.values()
    ]
    drawn = iter(resampled_together(samples, sizes, resamples, seed))
    return [own.across_languages([next(drawn) for _ in own.tables]) for own in systems], sizes


def _resting_on(scorer: Scorer, table: Measurements) -> dict[str, NDArray[np.bool_]]:
    """For each score that some items leave undefined and play no part in, which items are left.

    Whether a score is defined follows from which fields are 0, so one item answers for its like.
    """
    pattern = np.zeros(len(table), dtype=np.uint64)
    for rows in table.fields.values():
        for column in rows.reshape(len(table), -1).T if rows[0].size <= WIDEST_TALLY else ():
            pattern = pattern * np.uint64(0x9E3779B97F4A7C15) + (column != 0)
    _, firsts, kinds = np.unique(pattern, return_index=True, return_inverse=True)
    samples = [scorer.score_item(table.row(first)) for first in firsts]
    found = {}
    whole: dict[str, float] = {}
    parts: dict[bytes, dict[str, float]] = {}
    for key in samples[0]:
        defined = np.array([not math.isnan(own.get(key, math.nan)) for own in samples])
        if defined.any() and not defined.all():
            mask, whole = defined[kinds], whole or scorer.score(table.totals())
            if (kind := defined.tobytes()) not in parts:
                parts[kind] = scorer.score(table.take(np.flatnonzero(mask).tolist()).totals())
            # An empty reference has no error rate of its own, but what is inserted there counts.
            if math.isclose(parts[kind][key], whole[key], abs_tol=1e-12):
                found[key] = mask
    return found


def _group_name(cell: Any) -> str:
    if cell is None or isinstance(cell, Exception) or (isinstance(cell, float) and cell != cell):
        return NO_VALUE
    return str(cell).strip() or NO_VALUE
