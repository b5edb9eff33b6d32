"""The groups that a column puts items in: for a breakdown, or as the units that are resampled."""

from collections.abc import Collection, Mapping
from typing import Any

from speechgauge.core.corpus import Corpus, file_name
from speechgauge.core.errors import Absent, BadItem, InputError, OptionError, some
from speechgauge.core.wording import natural_key

NO_VALUE = "(none)"
# The unit that each id is resampled with, or None where items are resampled one by one.
Clusters = Mapping[str, str] | None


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
        names[item] = group_name(cell)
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


def group_name(cell: Any) -> str:
    if isinstance(cell, dict) and (file_name(cell) or "problem" in cell):
        # As a run stores audio, and a cell that could not be read.
        cell = file_name(cell)
    if cell is None or isinstance(cell, Exception) or (isinstance(cell, float) and cell != cell):
        return NO_VALUE
    return str(cell).strip() or NO_VALUE
