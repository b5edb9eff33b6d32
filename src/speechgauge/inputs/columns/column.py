"""A column as one input gives it, before it is paired with others, and how its cells are read."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from speechgauge.core.corpus import TEXT_COLUMNS, has_audio_suffix
from speechgauge.core.errors import Absent, BadItem, InputError, counted, some, warn
from speechgauge.inputs.formats.delimited import Formatted, Table
from speechgauge.inputs.headers import INDEX, is_index, meaning
from speechgauge.inputs.in_memory import keyword_cells
from speechgauge.inputs.paths import stem, without_audio_suffix
from speechgauge.text.cells import LIST_OF_TEXTS, printed_list

# With those that erase, or set a title or a link. Codes that move the cursor can reorder words.
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;:?]*[mJKhl]|\x1b\(B|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
# 007 is a name, and so is a run of digits too long for a number to hold.
_WHOLE_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]{0,17})")
_NUMBER = re.compile(
    rf"({_WHOLE_NUMBER.pattern}(\.[0-9]*)?|[+-]?\.[0-9]+)(e[+-]?[0-9]+)?|[+-]?inf|nan",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Column:
    """The cells of one of our columns. ``Column(name, cells)`` wraps a plain list.

    ``ids_from`` says how far the ids bind. Stated ids always do. The names of files, in a folder
    or a list, give way to order where they match nothing. ``keyed`` is the same line file with
    each line's first word as its id, for use if another file bears those ids out. ``spare``
    holds, for the same use, the other columns of a table that states no ids. ``unkeyed`` is the
    reverse: the whole lines, where their first words were taken for ids. Those are
    unlikely if only the user's flag, which serves all files, speaks for them. ``doubt`` says why
    the lines cannot be scored as they stand, unless their first words turn out to be ids.

    ``cues`` are the times of subtitles, ``documents`` says which document each cell is part of,
    and ``metric`` is the one that the file's format was made for. ``is_merged`` says that the
    cells join several of a table's columns, as of ``ref1`` and ``ref2``. ``unread`` names the
    subfolders whose files a folder's column does not have.
    """

    name: str
    cells: Sequence[Any]
    ids: Sequence[str] | None = None
    origin: str = ""
    ids_from: Literal["stated", "folder", "list"] = "stated"
    keyed: "Column | None" = None
    spare: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    unkeyed: "Column | None" = None
    ids_are_unlikely: bool = False
    doubt: str = ""
    unread: Sequence[str] = ()
    cues: Sequence[Any] = ()
    documents: Sequence[Any] = ()
    metric: str = ""
    is_merged: bool = False

    @property
    def label(self) -> str:
        return self.origin or self.name


def require_distinct(ids: Sequence[str], origin: object, remedy: str = "") -> None:
    if len(set(ids)) < len(ids):
        repeated = [name for name, count in Counter(ids).items() if count > 1]
        raise InputError(f"These ids occur more than once in {origin}: {some(repeated)}.{remedy}")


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


def typed(cells: Sequence[Any]) -> list[Any]:
    """A column of text as numbers or as truth values, if that is all that it holds."""
    if not all(isinstance(cell, str | BadItem) for cell in cells):
        return list(cells)
    filled = {cell for cell in cells if isinstance(cell, str) and cell.strip()}
    values: dict[str, Any] = {}
    if all(_WHOLE_NUMBER.fullmatch(cell.strip()) for cell in filled):
        values = {cell: int(cell) for cell in filled}
    elif all(_NUMBER.fullmatch(cell.strip()) for cell in filled):
        values = {cell: float(cell) for cell in filled}
    elif all(cell.strip().lower() in ("true", "false") for cell in filled):
        values = {cell: cell.strip().lower() == "true" for cell in filled}
    empty = BadItem("is empty")
    return [values.get(cell, empty) if values and isinstance(cell, str) else cell for cell in cells]


def spare_columns(table: Table, used: Sequence[int]) -> dict[str, Sequence[Any]]:
    """The columns that we have no use or name for. One of them may hold ids."""
    named = enumerate(table.headers)
    return {
        INDEX if is_index(header) else header: table.columns[at]
        for at, header in named
        if at not in used and not meaning(header)
    }


def read_ids(cells: Sequence[Any], origin: object) -> list[str]:
    ids = [cell.strip() if isinstance(cell, str) else _number_as_id(cell) for cell in cells]
    if "" in ids:
        raise InputError(f"{origin}: data row {ids.index('') + 1} has no id.")
    require_distinct(ids, origin)
    return ids


def _number_as_id(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell) if isinstance(cell, int | float) and cell == cell else ""


def first_row(table: Table) -> list[str]:
    return [str(cells[0]) for cells in table.columns if not isinstance(cells[0], BadItem)]


def table_cells(table: Table, name: str, positions: Sequence[int], origin: object) -> list[Any]:
    """The table's columns at these positions, as our column ``name``."""
    columns = [table.columns[at] for at in positions]
    if table.kind == "sheet" and name in (*TEXT_COLUMNS, "keywords"):
        columns = [[*map(_as_typed, cells)] for cells in columns]
    if name == "keywords":
        return keyword_cells(columns[0])
    if name != "references":
        return columns[0]
    if table.kind == "sheet" and any(any(map(_is_list, cells)) for cells in columns):
        warn(f"{origin}: a cell such as ['a', 'b'] was read as a list of references.")
        columns = [[_as_list(c) if _is_list(c) else c for c in cells] for cells in columns]
    if not columns[1:]:
        return without_empty_references(columns[0], origin)
    # A row that ends early, or lacks a key, has fewer references.
    rows = [
        [cell for cell in flatten(row) if cell is not None and not isinstance(cell, Absent)]
        or row[0]
        for row in zip(*columns, strict=True)
    ]
    return without_empty_references(rows, origin)


def _as_typed(cell: Any) -> Any:
    if not isinstance(cell, Formatted):
        return cell
    return BadItem(
        f"is not text: {cell.place} holds the value {cell}, which the sheet shows otherwise. "
        "Format the cell as text and type it again, or save the sheet as CSV"
    )


def _is_list(cell: Any) -> bool:
    return isinstance(cell, str) and cell[:1] == "[" and bool(LIST_OF_TEXTS.fullmatch(cell))


def _as_list(cell: str) -> Any:
    try:
        return printed_list(cell)
    except BadItem as problem:
        return problem.with_traceback(None)


def cleaned(cells: Sequence[Any], origin: object) -> list[Any]:
    """A file's texts as they show on a screen: without colour codes, and with letters composed."""
    changed = []

    def clean(cell: Any) -> Any:
        if isinstance(cell, list):
            return [*map(clean, cell)]
        if type(cell) is not str or (cell.isascii() and "\x1b" not in cell):
            return cell
        text = unicodedata.normalize("NFC", _COLOUR_CODES.sub("", cell))
        if text == cell or has_audio_suffix(cell):
            return cell
        changed.append(text)
        return text

    texts = [*map(clean, cells)]
    if changed:
        warn(
            f"{origin}: in {counted(len(changed), 'text')}, colour codes were left out, or "
            "letters that were saved in parts were composed (NFC)."
        )
    return texts


def without_empty_references(rows: list[Any], origin: object) -> list[Any]:
    """Beside another, an empty reference is an absent one. BLEU would take it for the shortest."""

    def present(row: list[Any]) -> list[Any]:
        return [cell for cell in row if not isinstance(cell, str) or cell.strip()] or row[:1]

    kept = [present(row) if isinstance(row, list) else row for row in rows]
    if fewer := sum(
        isinstance(a, list) and len(a) < len(b) for a, b in zip(kept, rows, strict=True)
    ):
        warn(
            f"{origin}: in {counted(fewer, 'item')}, an empty reference was read as an absent one."
        )
    if all(isinstance(row, list) and len(row) == 1 for row in kept):
        return [row[0] for row in kept]
    return kept


def flatten(cells: Iterable[Any]) -> list[Any]:
    """One item's references, from cells that each hold one or several."""
    return [one for cell in cells for one in (cell if isinstance(cell, list | tuple) else [cell])]
