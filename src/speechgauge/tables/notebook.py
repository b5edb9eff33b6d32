"""Tables as HTML that takes a notebook's own style."""

from collections.abc import Iterable, Sequence
from html import escape

from speechgauge.core.wording import printable
from speechgauge.tables.model import Table

_SMALL = "white-space:pre-wrap;overflow-wrap:anywhere;font-size:smaller"


def as_html(tables: Sequence[Table]) -> str:
    parts = []
    for table in tables:
        parts.append(_paragraphs([table.title] if table.title else []))
        if table.lines:
            head = _line(table, "th", [heading.text for heading in table.headings])
            lines = (_line(table, "td", [c.text for c in own.cells]) for own in table.lines)
            parts.append(f"<table><thead>{head}</thead><tbody>{''.join(lines)}</tbody></table>")
        parts.append(_paragraphs(table.told()))
    return f"<div>{''.join(parts)}</div>"


def _line(table: Table, tag: str, texts: Sequence[str]) -> str:
    sides = ("right" if heading.numeric else "left" for heading in table.headings)
    pairs = zip(sides, map(_text, texts), strict=False)
    cells = (f'<{tag} style="text-align:{side}">{text}</{tag}>' for side, text in pairs)
    return f"<tr>{''.join(cells)}</tr>"


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f'<p style="{_SMALL}">{_text(text)}</p>' for text in texts)


def _text(text: str) -> str:
    # Jupyter would typeset what stands between two dollar signs in one element.
    return escape(printable(text)).replace("$", "<span>$</span>")
