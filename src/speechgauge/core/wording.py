"""How numbers and names are written for people, on a terminal and on a page."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    # It brings numpy, which the command's start does without.
    from speechgauge.core.scorer import Key

ARROWS: dict[str | None, str] = {"higher": "↑", "lower": "↓", None: ""}
CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def is_defined(value: float | None) -> bool:
    """An undefined score is NaN in memory and null in a file."""
    return value is not None and not math.isnan(value)


def decimals(value: float | None) -> int:
    return 4 if abs(value or 0) < 10 else 2


def format_score(value: float | None, places: int | None = None, sign: str = "") -> str:
    if value is None or math.isnan(value):
        return "undefined"
    if isinstance(value, int):
        return str(value)
    return f"{value:{sign}.{decimals(value) if places is None else places}f}"


def in_unit(key: Key, value: Any) -> Any:
    """A score or an array as people read it, with a share as a percentage. None is NaN."""
    return math.nan if value is None else value * 100 if key.unit == "%" else value


def unit_decimals(key: Key, size: float) -> int:
    """For scores of about this size, in their unit."""
    return decimals(size) if not key.unit else 0 if key.unit == "ms" and abs(size) >= 10 else 2


def paper_decimals(key: Key, scores: Iterable[float], margins: Iterable[float] = ()) -> int:
    """Three digits of the largest score, and up to two more so that no margin reads as 0."""

    def needed(size: float, digits: int) -> int:
        return max(0, digits - 1 - int(f"{size:.{digits - 1}e}".partition("e")[2]))

    largest = max((abs(score) for score in scores if math.isfinite(score)), default=0)
    places = needed(max(largest, 1) if key.unit else largest, 3)
    finest = min((margin for margin in margins if 1e-9 * largest < margin < math.inf), default=1)
    return max(places, min(places + 2, needed(finest, 1)))


def with_unit(key: Key, number: str) -> str:
    """A written number as it stands in a sentence: 2.11%, or 1834 ms."""
    return f"{number}%" if key.unit == "%" else f"{number} {key.unit}".rstrip()


def score_cells(key: Key, scores: Mapping[str, Any]) -> tuple[str, str]:
    """The score with its unit, and its interval if it has one."""
    value, *ends = (in_unit(key, scores.get(key.name + end)) for end in ("", "_low", "_high"))
    if key.count or not is_defined(value):
        return format_score(value), ""
    places = unit_decimals(key, value)
    interval = " to ".join(format_score(end, places) for end in ends)
    return with_unit(key, format_score(float(value), places)), interval * all(map(is_defined, ends))


def key_heading(key: Key, *, titled: bool = True, arrow: bool = True) -> str:
    """Such as WER (%) ↓. If not ``titled`` it has the name that flags take."""
    name = printable(key.title if titled and key.title else key.name)
    way = ARROWS[key.better] if key.better or key.ideal is None else f"→{key.ideal:g}"
    return " ".join(filter(None, [name, key.unit and f"({key.unit})", way * arrow]))


def format_p(p: float) -> str:
    return "undefined" if math.isnan(p) else f"{p:.3f}" if p >= 0.0005 else f"{p:.1g}"


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return escaped(re.sub(r"[\t\n\r\u2028\u2029]", " ", text))


def escaped(text: str) -> str:
    """With each control character but the newline and the tab written out, as in \\x1b."""
    return re.sub(CONTROLS, lambda found: ascii(found[0])[1:-1], text)


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet does not run as a formula."""
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if risky else text


def natural_key(name: str) -> tuple[list[tuple[int, str]], str]:
    """Sorts 2.wav before 10.wav."""
    parts = re.split(r"([0-9]+)", unicodedata.normalize("NFKC", name).casefold())
    numbers = [(len(part.lstrip("0")), part.lstrip("0")) for part in parts]
    return [numbers[at] if at % 2 else (0, part) for at, part in enumerate(parts)], name


def notebook_table(rows: Sequence[Mapping[str, str]], numeric: Collection[str]) -> str:
    """Rows by heading, as HTML that takes the notebook's own style."""

    def line(tag: str, cells: Mapping[str, str]) -> str:
        sides = ("right" if heading in numeric else "left" for heading in cells)
        texts = zip(sides, map(_notebook_text, cells.values()), strict=True)
        return "<tr>" + "".join(f'<{tag} style="text-align:{s}">{t}</{tag}>' for s, t in texts)

    if not rows:
        return ""
    head = line("th", {heading: heading for heading in rows[0]})
    body = "".join(f"{line('td', row)}</tr>" for row in rows)
    return f"<table><thead>{head}</tr></thead><tbody>{body}</tbody></table>"


def notebook_remarks(remarks: Sequence[str]) -> str:
    style = "white-space:pre-wrap;overflow-wrap:anywhere;font-size:smaller"
    return "".join(f'<p style="{style}">{_notebook_text(remark)}</p>' for remark in remarks)


def _notebook_text(text: str) -> str:
    # Jupyter would typeset what stands between two dollar signs in one element.
    return escape(text).replace("$", "<span>$</span>")


def text_table(rows: Sequence[Mapping[str, str]], numeric: Collection[str]) -> str:
    """The same rows in columns of plain text."""
    lines = [{heading: heading for heading in rows[0]}, *rows] if rows else []
    widths = {name: max(len(line[name]) for line in lines) for name in (rows[0] if rows else ())}
    padded = (
        [(str.rjust if n in numeric else str.ljust)(cell, widths[n]) for n, cell in line.items()]
        for line in lines
    )
    return "\n".join("  ".join(cells).rstrip() for cells in padded)
