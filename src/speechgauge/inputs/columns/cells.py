"""What the cells of a table or a file hold: texts, references or numbers."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from speechgauge.core.corpus import TEXT_COLUMNS, has_audio_suffix
from speechgauge.core.errors import Absent, BadItem, counted, warn
from speechgauge.inputs.formats.table import Table
from speechgauge.inputs.formats.workbooks import Formatted
from speechgauge.inputs.in_memory import keyword_cells
from speechgauge.text.cells import LIST_OF_TEXTS, printed_list
from speechgauge.text.turns import lists_turns

# With those that erase, or set a title or a link. Codes that move the cursor can reorder words.
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;:?]*[mJKhl]|\x1b\(B|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
# 007 is a name, and so is a run of digits too long for a number to hold.
_WHOLE_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]{0,17})")
_NUMBER = re.compile(
    rf"({_WHOLE_NUMBER.pattern}(\.[0-9]*)?|[+-]?\.[0-9]+)(e[+-]?[0-9]+)?|[+-]?inf|nan",
    re.IGNORECASE,
)


def table_cells(table: Table, name: str, positions: Sequence[int], origin: Path | str) -> list[Any]:
    """The table's columns at these positions, as our column ``name``. A file is a Path."""
    columns = [table.columns[at] for at in positions]
    holds_words = name in (*TEXT_COLUMNS, "keywords")
    if table.kind == "sheet" and holds_words:
        columns = [[*map(_as_typed, cells)] for cells in columns]
    cells = columns[0]
    if name == "keywords":
        cells = keyword_cells(cells)
    elif name == "references":
        cells = _references(columns, origin, is_sheet=table.kind == "sheet")
    if isinstance(origin, Path) and (holds_words or name == "labels"):
        return cleaned(cells, origin)
    return cells


def _references(columns: list[list[Any]], origin: object, *, is_sheet: bool) -> list[Any]:
    if is_sheet and any(any(map(_is_list, cells)) for cells in columns):
        warn(f"{origin}: a cell such as ['a', 'b'] was read as a list of references.")
        columns = [[_as_list(c) if _is_list(c) else c for c in cells] for cells in columns]
    if len(columns) == 1:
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
    if all(isinstance(row, list) and len(row) == 1 and not lists_turns(row) for row in kept):
        return [row[0] for row in kept]
    return kept


def flatten(cells: Iterable[Any]) -> list[Any]:
    """One item's references, from cells that each hold one or several."""
    return [one for cell in cells for one in (cell if isinstance(cell, list | tuple) else [cell])]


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
