"""Tables in Markdown."""

import re
from collections.abc import Iterable, Sequence

from speechgauge.core.wording import printable
from speechgauge.tables.model import Cell, Table


def as_markdown(tables: Sequence[Table]) -> str:
    blocks = []
    for table in tables:
        lines = [
            _line(_text(f"{own.group} {own.text}".strip()) for own in table.headings),
            _line("--:" if own.numeric else ":--" for own in table.headings),
            *(_line(map(_cell, line.cells)) for line in table.lines),
        ]
        blocks += ["\n".join(lines), *map(_text, table.told())]
    return "\n\n".join(blocks) + "\n"


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(cell: Cell) -> str:
    text = f"**{_text(cell.text)}**" if cell.best else _text(cell.text)
    return f"{text} {cell.interval}".rstrip() + ("†" if cell.significant else "")


def _text(text: str) -> str:
    # An underscore inside a word is no emphasis, and result keys are full of them.
    marked = re.sub(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    return marked.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
