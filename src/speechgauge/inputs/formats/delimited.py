"""CSV and TSV, as spreadsheets and scripts write them."""

import csv
import io
import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from speechgauge.core.errors import InputError, warn
from speechgauge.inputs.formats.sheets import (
    HEAD_ROWS,
    Row,
    begins_with_id_header,
    find_header,
    sheet_table,
)
from speechgauge.inputs.formats.table import InputFile, Table

_HEAD_CHARACTERS = 100_000
_DOUBLED_QUOTES = re.compile(r'"(?<![^\t\n]")[^\t\n"]*""')
_QUOTED_CELL = re.compile(r'"(?<![^\t\n]")[^"]*(?:""[^"]*)*"(?![^\t\n])')
_LONGEST_CELL = 2**31 - 1
# The csv module's limit on a cell's length is one setting for the whole process.
_LIMIT_LOCK = threading.Lock()


class _Layout(NamedTuple):
    delimiter: str
    header_row: int | None
    is_quoted: bool
    is_spaced: bool = False


def read_delimited(file: InputFile) -> Table:
    layout = _find_layout(file)
    if not layout.is_quoted and is_quoted_throughout(file.text):
        warn(f"{file} is quoted as pandas and Excel quote, and that was undone.")
        layout = layout._replace(is_quoted=True)
    remedy = f" Does a cell hold a {layout.delimiter!r}?"
    with _LIMIT_LOCK:
        limit = csv.field_size_limit(_LONGEST_CELL)
        try:
            table = sheet_table(_rows(file, layout), layout.header_row, file, remedy)
        finally:
            csv.field_size_limit(limit)
    if not layout.is_quoted and _DOUBLED_QUOTES.search(file.text):
        columns = [[*map(_unquoted, cells)] for cells in table.columns]
        if columns != table.columns:
            warn(f"{file} has cells with doubled quote marks, as in CSV, and that was undone.")
            return replace(table, columns=columns)
    return table


def _unquoted(cell: Any) -> Any:
    """Among bare quote marks, a cell is quoted only if those inside it are all doubled."""
    if isinstance(cell, str) and '""' in cell[1:-1] and _QUOTED_CELL.fullmatch(cell):
        return cell[1:-1].replace('""', '"')
    return cell


def is_quoted_throughout(text: str) -> bool:
    """Whether a TSV has doubled quote marks, and no quote mark that a CSV writer would not put."""
    return bool(_DOUBLED_QUOTES.search(text)) and '"' not in _QUOTED_CELL.sub("", text)


def _find_layout(file: InputFile) -> _Layout:
    lines = file.text[:_HEAD_CHARACTERS].split("\n")[:HEAD_ROWS]
    is_csv = file.suffix == ".csv"
    delimiters = ",\t;|" if is_csv else "\t,;|"
    heads = {mark: [_rough_cells(line, mark) for line in lines] for mark in delimiters}
    header = find_header(heads, file.column_map)
    if header is None:
        mark = _common_delimiter(lines, delimiters if is_csv else "\t|")
        return _Layout(mark, 0 if begins_with_id_header(heads[mark]) else None, mark in ",;")
    mark, cells = header.delimiter, heads[header.delimiter][header.row]
    if mark in ",;":
        return _Layout(mark, header.row, True, any(cell.startswith(" ") for cell in cells[1:]))
    filled = [cell.strip() for cell in cells if cell.replace('"', "").strip()]
    return _Layout(mark, header.row, all(cell[0] == '"' == cell[-1] for cell in filled))


def _rough_cells(line: str, delimiter: str) -> list[str]:
    if delimiter in ",;":
        line = re.sub(r'"[^"]*"', lambda cell: cell[0].replace(delimiter, " "), line)
    return line.split(delimiter)


def _common_delimiter(lines: Sequence[str], delimiters: str) -> str:
    """Of those that most lines have, a tab, or else the one that comes first in the text."""
    filled = [line for line in lines if line.strip()]
    common = [mark for mark in delimiters if 2 * sum(mark in line for line in filled) > len(filled)]
    marks = (mark for line in filled for mark in re.sub(r'^"[^"]*"', "", line) if mark in common)
    return "\t" if "\t" in common else next(marks, delimiters[0])


def _rows(file: InputFile, layout: _Layout) -> Iterator[Row]:
    if not layout.is_quoted:
        for number, line in enumerate(file.lines(), 1):
            yield number, line.split(layout.delimiter) if line else []
        return
    # A title may have a quote mark that opens no cell.
    *titles, body = file.text.split("\n", layout.header_row or 0)
    yield from enumerate(([title] for title in titles), 1)
    reader = csv.reader(
        io.StringIO(body, newline="\n"),
        delimiter=layout.delimiter,
        skipinitialspace=layout.is_spaced,
        strict=True,
    )
    number = len(titles) + 1
    try:
        for row in reader:
            yield number, row
            number = len(titles) + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{file}, line {number}: a quote mark or line break is out of place ({error}). "
            "In a CSV, put such a cell in quote marks, and double those inside it."
        ) from None
