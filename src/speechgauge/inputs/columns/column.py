"""A column as one input gives it, before it is paired with others, and the ids of its cells."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from speechgauge.core.errors import InputError, advice
from speechgauge.inputs.formats.table import require_distinct
from speechgauge.inputs.paths import stem, without_audio_suffix


@dataclass(frozen=True)
class Column:
    """The cells of one of our columns. ``Column(name, cells)`` wraps a plain list."""

    name: str
    cells: Sequence[Any]
    ids: Sequence[str] | None = None
    origin: str = ""
    # Stated ids always bind. The names of files give way to order where they match nothing.
    ids_from: Literal["stated", "folder", "list"] = "stated"

    # Of lines: with their first words as ids, should another file bear those out.
    keyed: "Column | None" = None
    # The reverse: the whole lines, where their first words were taken for ids.
    unkeyed: "Column | None" = None
    # Only the user's flag, which serves all files, speaks for those ids.
    ids_are_unlikely: bool = False
    # Why the lines cannot be scored, unless their first words turn out to be ids.
    doubt: str = ""

    # Of a table that states no ids: its other columns, one of which may hold them.
    spare: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    # The cells join several of a table's columns, such as ref1 and ref2.
    is_merged: bool = False
    # The document that each cell is part of.
    documents: Sequence[Any] = ()
    # Of subtitles: their starts and ends.
    cues: Sequence[Any] = ()
    # Of a folder: the subfolders whose files it does not have.
    unread: Sequence[str] = ()
    # The metric that the file's format was made for.
    metric: str = ""
    # The line of its file that each cell stands on, where that is known.
    numbers: Sequence[int | None] = ()

    @property
    def label(self) -> str:
        return self.origin or self.name


def one_of_each(columns: Iterable[Column]) -> list[Column]:
    """One column for each file."""
    firsts: dict[str, Column] = {}
    for column in columns:
        firsts.setdefault(column.label, column)
    return list(firsts.values())


def file_name_ids(cells: Sequence[Any], starts: Sequence[Any] = ()) -> list[str] | None:
    """The first that tells the rows apart: stems, whole paths, or either with ``starts``."""
    if all(isinstance(cell, str) and cell.strip() for cell in cells):
        for times in ((), starts) if starts else ((),):
            for simplify in (stem, without_audio_suffix):
                ids = [simplify(cell.strip()) for cell in cells]
                if times:
                    ids = [f"{name}@{time:.3f}" for name, time in zip(ids, times, strict=True)]
                if len(set(ids)) == len(ids):
                    return ids
    return None


def read_ids(cells: Sequence[Any], origin: object) -> list[str]:
    ids = [*map(id_text, cells)]
    if "" in ids:
        raise InputError(f"{origin}: data row {ids.index('') + 1} has no id.")
    takes = advice(" If such rows are takes of one item, --takes names the column that differs.")
    require_distinct(ids, origin, takes)
    return ids


def id_text(cell: Any) -> str:
    """Nothing, for a cell that is empty or is no name."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell) if isinstance(cell, int | float) and cell == cell else ""
