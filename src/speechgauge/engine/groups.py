"""The groups that a column puts items in."""

from collections.abc import Collection
from typing import Any

from speechgauge.core.corpus import Corpus, file_name
from speechgauge.core.errors import Absent, BadItem, InputError, OptionError
from speechgauge.core.wording import natural_key

NO_VALUE = "(none)"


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


def in_natural_order(names: Collection[str]) -> list[str]:
    return sorted(set(names), key=natural_key)


def group_name(cell: Any) -> str:
    if isinstance(cell, dict) and (file_name(cell) or "problem" in cell):
        # As a run stores audio, and a cell that could not be read.
        cell = file_name(cell)
    if cell is None or isinstance(cell, Exception) or (isinstance(cell, float) and cell != cell):
        return NO_VALUE
    return str(cell).strip() or NO_VALUE
