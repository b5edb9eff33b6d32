"""Tables on a terminal, or as plain text. rich knows how wide a CJK character is."""

import io
from collections.abc import Sequence
from typing import Any

from speechgauge.core.wording import printable
from speechgauge.tables.model import Cell, Table

_STYLES = {"minor": "dim", "better": "green", "worse": "red"}
_MOST_SIDE_BY_SIDE = 10


def print_tables(console: Any, tables: Sequence[Table]) -> None:
    """A grid for each group keeps a wide table narrow."""
    from rich.text import Text

    parts: list[list[Any]] = []
    for table in tables:
        title = [Text(printable(table.title), "bold")] if table.title else []
        groups = table.groups()
        if len(groups) == len(table.headings) - 1 <= _MOST_SIDE_BY_SIDE:
            groups = [("", [at for _, places in groups for at in places])]
        parts += [[*title, _grid(table, *group)] for group in groups if table.lines]
        if told := table.told("*"):
            parts.append([Text(printable(text), "dim") for text in told])
    for number, part in enumerate(parts):
        if number:
            console.print()
        for shown in part:
            console.print(shown, soft_wrap=isinstance(shown, Text))


def as_text(tables: Sequence[Table]) -> str:
    from rich.console import Console

    text = io.StringIO()
    print_tables(Console(file=text, width=10_000, color_system=None, force_jupyter=False), tables)
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines())


def _grid(table: Table, group: str, places: Sequence[int]) -> Any:
    from rich.table import Table as Grid
    from rich.text import Text

    grid = Grid(box=None, pad_edge=False)
    for at in (0, *places):
        heading = table.headings[at]
        names = ["" if group else heading.group, heading.text] if at else [group or heading.text]
        grid.add_column(
            Text("\n".join(map(printable, filter(None, names)))),
            justify="right" if heading.numeric else "left",
            overflow="fold",
            no_wrap=not heading.wraps,
        )
    for line in table.lines:
        cells = (Text.assemble(*_parts(line.cells[at])) for at in (0, *places) if line.cells)
        grid.add_row(*cells, style=_STYLES.get(line.tone))
    return grid


def _parts(cell: Cell) -> list[Any]:
    """A pipe shows no bold, so the best get a star. Marks come first, so digits stay in line."""
    return [
        "†" if cell.significant else "",
        "*" if cell.best else "",
        (printable(cell.text), "bold" if cell.best else ""),
        f" {cell.interval}".rstrip(),
    ]
