"""A column as one input gives it, before it is paired with others."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from speechgauge.core.errors import InputError, some


@dataclass(frozen=True)
class Column:
    """The cells of one of our columns. ``Column(name, cells)`` wraps a plain list.

    ``ids_from`` says how far the ids bind. Stated ids always do. The names of files, in a folder
    or a list, give way to order where they match nothing. ``keyed`` is the same line file with
    each line's first word as its id, for use if another file bears those ids out. ``spare``
    holds, for the same use, the other columns of a table that states no ids.
    """

    name: str
    cells: Sequence[Any]
    ids: Sequence[str] | None = None
    origin: str = ""
    ids_from: Literal["stated", "folder", "list"] = "stated"
    keyed: "Column | None" = None
    spare: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.origin or self.name


def require_distinct(ids: Sequence[str], origin: object) -> None:
    if len(set(ids)) < len(ids):
        repeated = [name for name, count in Counter(ids).items() if count > 1]
        raise InputError(f"These ids occur more than once in {origin}: {some(repeated)}.")


def one_of_each(columns: Iterable[Column]) -> list[Column]:
    """One column for each file."""
    firsts: dict[str, Column] = {}
    for column in columns:
        firsts.setdefault(column.label, column)
    return list(firsts.values())
