"""Tables as CSV."""

import csv
import io
import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

from speechgauge.core.wording import escaped
from speechgauge.tables.model import Cell, Line, Table, headings


def table_of_values(names: Sequence[str], records: Iterable[Iterable[Any]]) -> Table:
    lines = [Line([Cell(value=value) for value in record]) for record in records]
    return Table(headings(*names), lines)


def as_csv(tables: Sequence[Table], *, for_terminal: bool = True) -> str:
    """Where a terminal may show it, it has no character that one would obey."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n" if for_terminal else "\r\n")
    for table in tables:
        names = [Cell(heading.text) for heading in table.headings]
        for cells in (names, *(line.cells for line in table.lines)):
            writer.writerow(_field(cell, for_terminal) for cell in cells)
    return text.getvalue()


def _field(cell: Cell, for_terminal: bool) -> Any:
    value = cell.text if cell.value is None else cell.value
    if isinstance(value, str):
        # A spreadsheet would run it as a formula.
        risky = value.startswith(("\t", "\r")) or value.lstrip().startswith(("=", "+", "-", "@"))
        text = f"'{value}" if risky else value
        return escaped(text.replace("\r", " ")) if for_terminal else text
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if isinstance(value, float) and math.isnan(value) else value
