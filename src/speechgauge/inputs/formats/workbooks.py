"""An Excel sheet, read by way of a CSV's text, so that its header is found in the same way."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.core.errors import BadItem, InputError, advice, some, warn
from speechgauge.inputs.formats.delimited import Formatted, Table, has_known_header, parse_delimited
from speechgauge.inputs.text_files import read_bytes

# openpyxl has no error of its own. It hands what the XML holds straight to its classes.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(SyntaxError, ValueError, TypeError, LookupError, AttributeError, OverflowError),
)
# Excel keeps no more digits than this.
_DIGITS = 15
_NAMED_SHEET = ContextVar[str | None]("sheet", default=None)

# The cells that are no plain text, by what stands for each in the CSV.
_Special = dict[str, BadItem | Formatted]


@contextmanager
def named_sheet(name: str | None) -> Iterator[None]:
    """Within this, a workbook gives that sheet."""
    token = _NAMED_SHEET.set(name)
    try:
        yield
    finally:
        _NAMED_SHEET.reset(token)


def read_workbook(path: Path, names: Collection[str]) -> Table:
    """``names`` are the user's own column names."""
    special: _Special = {}
    sheets = _sheets_as_csv(path, special)
    table = parse_delimited(_chosen(sheets, path, names), path, ".xlsx", names)
    return replace(
        table,
        headers=[str(special.get(header, header)) for header in table.headers],
        columns=[[special.get(cell, cell) for cell in cells] for cells in table.columns],
    )


def _chosen(sheets: dict[str, str], path: Path, names: Collection[str]) -> str:
    """Of several, the one that the user named, or else the only one with a header that we know."""
    if len(sheets) < 2 and not _NAMED_SHEET.get():
        return next(iter(sheets.values()), "")
    if named := _NAMED_SHEET.get():
        fitting = [title for title in sheets if title == named]
    else:
        fitting = [title for title, text in sheets.items() if has_known_header(text, names)]
    if len(fitting) != 1:
        raise InputError(
            f"{path} has content in the sheets {some([*map(repr, sheets)])}."
            + advice(" Name the one to read with --sheet.")
        )
    warn(f"{path}: the sheet {fitting[0]!r} was read.")
    return sheets[fitting[0]]


def _sheets_as_csv(path: Path, special: _Special) -> dict[str, str]:
    """Those with content, by title."""
    import openpyxl

    content, sheets = read_bytes(path), {}
    try:
        saved, typed = (
            openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=computed)
            for computed in (True, False)
        )
        for title in (sheet.title for sheet in typed.worksheets):
            rows = [
                [_as_text(_cell(*pair, path), special) for pair in zip(*pairs, strict=True)]
                for pairs in zip(_rows(saved[title]), _rows(typed[title]), strict=True)
            ]
            sheets[title] = _as_csv(rows)
    except _DAMAGE as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from None
    return {title: text for title, text in sheets.items() if text.strip(',"\n')}


def _as_csv(rows: list[list[str]]) -> str:
    """A workbook leaves out the blank cells at a row's end, and a CSV must have them."""
    for row in rows:
        while row and not row[-1]:
            row.pop()
    text, width = io.StringIO(), max(map(len, rows), default=0)
    padded = (row and row + [""] * (width - len(row)) for row in rows)
    csv.writer(text, lineterminator="\n").writerows(padded)
    return text.getvalue()


def _rows(sheet: Any) -> Any:
    # Some programs state a sheet's size wrongly, and rows past it would be lost.
    sheet.reset_dimensions()
    return sheet.iter_rows()


def _as_text(cell: str | BadItem, special: _Special) -> str:
    if not isinstance(cell, BadItem | Formatted):
        return cell
    # XML cannot hold this character, so no text of the sheet begins with it.
    key = f"\uffff{len(special)}"
    special[key] = cell
    return key


def _cell(saved: Any, typed: Any, path: Path) -> str | BadItem:
    from openpyxl.utils.escape import unescape

    value = saved.value
    # A formula whose value is "" has the type str.
    if value is None and typed.data_type == "f" and saved.data_type != "str":
        return BadItem(
            f"is a formula with no saved value, in {typed.coordinate} of {path}. Open the "
            "workbook in a spreadsheet and save it, or format the cell as text"
        )
    if value is None:
        return ""
    if saved.data_type == "e":
        return BadItem(f"is the error {value}, in {typed.coordinate} of {path}")
    if isinstance(value, str):
        return re.sub(r"\r\n?", "\n", unescape(value))
    if isinstance(value, bool):
        return str(value).upper()
    text = f"{value:.{_DIGITS}g}" if isinstance(value, float) else str(value)
    is_plain = re.fullmatch(rf"-?[0-9]{{1,{_DIGITS}}}(\.[0-9]+)?", text)
    decimals = text.partition(".")[2]
    with_its_decimals = f"0.{'0' * len(decimals)}".rstrip(".")
    if is_plain and saved.number_format in ("General", "@", with_its_decimals):
        return text
    formatted = Formatted(text)
    formatted.place = f"{typed.coordinate} of {path}"
    return formatted
