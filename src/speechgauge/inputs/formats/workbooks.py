"""An Excel workbook's sheet, with its cells as they were typed."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from typing import Any

from speechgauge.core.errors import BadItem, InputError, advice, some, warn
from speechgauge.inputs.formats.sheets import (
    HEAD_ROWS,
    begins_with_id_header,
    find_header,
    sheet_table,
)
from speechgauge.inputs.formats.table import InputFile, Table
from speechgauge.inputs.text_files import read_bytes
from speechgauge.inputs.upload import current_upload, require_room

# openpyxl has no error of its own. It hands what the XML holds straight to its classes.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(SyntaxError, ValueError, TypeError, LookupError, AttributeError, OverflowError),
)
# Excel keeps no more digits than this.
_DIGITS = 15

_Sheet = list[list[str]]


class Formatted(str):
    """A workbook's number or date, which its sheet shows in another form than this."""

    place = ""


class _Unreadable(str):
    """Why a cell has no value."""


def read_workbook(file: InputFile) -> Table:
    rows = _chosen(_sheets(file), file)
    header_row = _known_header_row(rows, file)
    if header_row is None and begins_with_id_header(rows):
        header_row = 0
    table = sheet_table(enumerate(rows, 1), header_row, file)
    columns = [
        [BadItem(cell) if isinstance(cell, _Unreadable) else cell for cell in cells]
        for cells in table.columns
    ]
    return replace(table, columns=columns)


def _known_header_row(rows: _Sheet, file: InputFile) -> int | None:
    header = find_header({"": rows[:HEAD_ROWS]}, file.column_map)
    return header.row if header else None


def _chosen(sheets: dict[str, _Sheet], file: InputFile) -> _Sheet:
    """Of several, the one that the user named, or else the only one with a header that we know."""
    if file.sheet:
        fitting = [title for title in sheets if title == file.sheet]
    elif len(sheets) < 2:
        return next(iter(sheets.values()), [])
    else:
        fitting = [title for title in sheets if _known_header_row(sheets[title], file) is not None]
    if len(fitting) != 1:
        lacking = f", and none in {file.sheet!r}" if file.sheet else ""
        raise InputError(
            f"{file} has content in the sheets {some([*map(repr, sheets)])}{lacking}."
            + advice(" Name the one to read with --sheet.")
        )
    warn(f"{file}: the sheet {fitting[0]!r} was read.")
    return sheets[fitting[0]]


def _sheets(file: InputFile) -> dict[str, _Sheet]:
    """Those with content, by title."""
    import openpyxl

    content = read_bytes(file.path)
    try:
        _require_small(content, file)
        saved, typed = (
            openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=computed)
            for computed in (True, False)
        )
        count = len(typed.worksheets)
        sheets = {own.title: _rows(saved[own.title], own, file, count) for own in typed.worksheets}
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{file} cannot be read as a workbook: {error}") from None
    return {title: rows for title, rows in sheets.items() if any(rows)}


def _require_small(content: bytes, file: InputFile) -> None:
    if upload := current_upload():
        with zipfile.ZipFile(io.BytesIO(content)) as parts:
            size = sum(part.file_size for part in parts.infolist())
        if size > upload.most_workbook_bytes:
            raise InputError(
                f"{file} unpacks to over this demo's limit of {upload.most_workbook_bytes >> 20} "
                "MB. Save the one sheet as CSV, and upload that."
            )


def _rows(saved: Any, typed: Any, file: InputFile, sheets: int) -> _Sheet:
    # Some programs state a sheet's size wrongly, and rows past it would be lost.
    saved.reset_dimensions()
    typed.reset_dimensions()
    rows: _Sheet = []
    widest = 1
    for pairs in zip(saved.iter_rows(), typed.iter_rows(), strict=True):
        # One far cell brings all those before it. The sheets share the room.
        widest = max(widest, len(pairs[0]))
        require_room(sheets * widest * (len(rows) + 1), file)
        row = [_cell(*pair, file) for pair in zip(*pairs, strict=True)]
        while row and not row[-1]:
            row.pop()
        rows.append(row)
    # A workbook leaves out the blank cells at a row's end, and that makes no row short.
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) if row else [] for row in rows]


def _cell(saved: Any, typed: Any, file: InputFile) -> str:
    from openpyxl.utils.escape import unescape

    value = saved.value
    # A formula whose value is "" has the type str.
    if value is None and typed.data_type == "f" and saved.data_type != "str":
        return _Unreadable(
            f"is a formula with no saved value, in {typed.coordinate} of {file}. Open the "
            "workbook in a spreadsheet and save it, or format the cell as text"
        )
    if value is None:
        return ""
    if saved.data_type == "e":
        return _Unreadable(f"is the error {value}, in {typed.coordinate} of {file}")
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
    formatted.place = f"{typed.coordinate} of {file}"
    return formatted
