"""Working on a run's tables: a metric has one, or one for each language."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, OptionError, some
from speechgauge.core.measurements import Floats, Measurements
from speechgauge.core.options.table import with_defaults
from speechgauge.core.scorer import Scorer
from speechgauge.core.statistics import Sample, resampled_together
from speechgauge.io.paths import natural_key
from speechgauge.metrics.registry import scorer_class

NO_VALUE = "(none)"


def scorer_of(table: Measurements) -> Scorer:
    return scorer_class(table.metric)(with_defaults(table.settings), table.columns)


def by_metric(tables: Iterable[Measurements]) -> dict[str, list[Measurements]]:
    grouped: dict[str, list[Measurements]] = {}
    for table in tables:
        grouped.setdefault(table.metric, []).append(table)
    return grouped


def group_names(corpus: Corpus, column: str) -> dict[str, str]:
    """The value of ``column`` for each id, as text."""
    if column != "id" and column not in corpus.columns:
        raise OptionError(
            f"There is no column {column!r}. The columns are {', '.join(['id', *corpus.columns])}."
        )
    cells = corpus.columns.get(column, corpus.ids)
    return {item: _group_name(cell) for item, cell in zip(corpus.ids, cells, strict=True)}


def cluster_names(corpus: Corpus, column: str | None) -> dict[str, str] | None:
    """The unit that each id is resampled with, or None where items are resampled one by one."""
    if column is None:
        return None
    names = group_names(corpus, column)
    if missing := [item for item, name in names.items() if name == NO_VALUE]:
        raise InputError(f"Resampling by {column} needs it for every item: see {some(missing)}.")
    return names


def split(
    tables: Sequence[Measurements], names: Mapping[str, str]
) -> dict[str, list[Measurements]]:
    """The rows of each group, in the order of the groups' names."""
    order = sorted(set(names.values()), key=natural_key)
    groups: dict[str, list[Measurements]] = {name: [] for name in order}
    for table in tables:
        positions: dict[str, list[int]] = {}
        for position, item in enumerate(table.ids):
            positions.setdefault(names[item], []).append(position)
        for name, own in positions.items():
            groups[name].append(table if len(own) == len(table) else table.take(own))
    return groups


def across_languages(
    scores: Sequence[Mapping[str, Any]], counts: Collection[str]
) -> dict[str, Any]:
    """The keys that every language has: the sum of a count, and else the plain mean."""
    shared = [key for key in scores[0] if all(key in other for other in scores)]
    sums = {key: sum(language[key] for language in scores) for key in shared}
    return {key: total if key in counts else total / len(scores) for key, total in sums.items()}


def count_keys(metric: str) -> set[str]:
    return {key.name for key in scorer_class(metric).keys if key.count}


def resample(
    systems: Sequence[Sequence[Measurements]],
    clusters: Mapping[str, str] | None,
    resamples: int,
    seed: int,
) -> tuple[list[dict[str, Floats]], list[int]]:
    """Each system's scores on the same draws, and the number of units drawn in each stratum.

    A system is one metric's tables, none empty and with nothing skipped; all have the same ids.
    Units are numbered in the order of their names, so the order of the rows plays no part.
    """
    clusters = clusters or {item: item for table in systems[0] for item in table.ids}
    # Each language keeps its number of units, unless a speaker or document is in several.
    strata = [sorted({clusters[item] for item in table.ids}) for table in systems[0]]
    if len(names := set().union(*strata)) < sum(map(len, strata)):
        strata = [sorted(names)]
    numbers = {name: unit for unit, name in enumerate(chain(*strata))}
    unit_of = {item: numbers[clusters[item]] for table in systems[0] for item in table.ids}
    sizes = list(map(len, strata))
    samples = [
        Sample(table.fields, scorer_of(table).score, np.array([unit_of[i] for i in table.ids]))
        for tables in systems
        for table in tables
    ]
    drawn = iter(resampled_together(samples, sizes, resamples, seed))
    counts = count_keys(systems[0][0].metric)
    return [across_languages([next(drawn) for _ in own], counts) for own in systems], sizes


def _group_name(cell: Any) -> str:
    if cell is None or isinstance(cell, Exception) or cell != cell:
        return NO_VALUE
    return str(cell).strip() or NO_VALUE
