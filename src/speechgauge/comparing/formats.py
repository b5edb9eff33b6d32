"""The formats of tables, with users' text escaped for each, and a comparison in them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from speechgauge.comparing.differences import NUMERIC, Comparison, Difference
from speechgauge.core.errors import OptionError, did_you_mean
from speechgauge.core.wording import escaped, printable, spreadsheet_text

FORMATS = ("table", "json", "markdown", "csv", "latex")
_SUFFIXES = {".json": "json", ".md": "markdown", ".csv": "csv", ".tex": "latex"}
# It hangs out of its cell, so that the digits of a column stay in line.
LATEX_DAGGER = r"\rlap{$^\dagger$}"
_LAST_LATIN = 0x17F
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
    "†": r"$\dagger$",
    "→": r"$\rightarrow$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}


def chosen_format(name: str | None, path: Path | None) -> str:
    """The one that was named, else the one that the file's name shows, else the terminal's."""
    chosen = name or (_SUFFIXES.get(path.suffix.lower()) if path else None) or "table"
    if chosen not in FORMATS:
        raise OptionError(f"Unknown format {chosen!r}. {did_you_mean(str(chosen), FORMATS)}")
    if path and chosen == "table":
        raise OptionError(f"--output needs a name ending in {', '.join(_SUFFIXES)}, or --format.")
    return chosen


def as_document(comparison: Comparison) -> dict[str, Any]:
    return {
        "comparisons": comparison.records(),
        "resamples": comparison.design.resamples,
        "seed": comparison.design.seed,
        "resample_by": comparison.design.resample_by,
        "correction": "holm",
        "signatures": list(comparison.signatures),
        "notes": list(comparison.notes),
    }


def as_csv(comparison: Comparison) -> str:
    headings = [*(field.name for field in fields(Difference)), "verdict"]
    return csv_table([headings, *(record.values() for record in comparison.records())])


def as_markdown(comparison: Comparison) -> str:
    rows = comparison.cells()
    lines = [[*map(markdown_text, row)] for row in (rows[0], *(own.values() for own in rows))]
    remarks = [comparison.method, *comparison.notes, *comparison.signatures]
    return markdown_table(lines, [heading in NUMERIC for heading in rows[0]], remarks)


def as_latex(comparison: Comparison) -> str:
    """A bare ``tabular`` that needs no package, with a block for each pair of runs."""
    rows = comparison.cells(for_paper=True)
    shown = [name for name in rows[0] if name not in ("baseline", "system", "p", "verdict")]
    pairs: dict[tuple[str, str], list[dict[str, str]]] = {}
    for row in rows:
        pairs.setdefault((row["baseline"], row["system"]), []).append(row)
    lines = [rf"\begin{{tabular}}{{{''.join('r' if n in NUMERIC else 'l' for n in shown)}}}"]
    for (baseline, system), own in pairs.items():
        names = {"metric": "", "group": "", "baseline score": baseline, "system score": system}
        headings = [latex_text(names.get(name, name.capitalize())) for name in shown]
        lines += [r"\hline", latex_row(headings), r"\hline"]
        lines += [latex_row(_latex_cell(row, name) for name in shown) for row in own]
    remarks = ["A dagger marks a significant difference.", comparison.method, *comparison.notes]
    return latex_source([*remarks, *comparison.signatures], [*lines, r"\hline", r"\end{tabular}"])


def _latex_cell(row: dict[str, str], name: str) -> str:
    if name not in NUMERIC:
        return latex_text(row[name])
    marked = name == "difference" and row["verdict"] not in ("no clear difference", "not tested")
    return latex_number(row[name]) + LATEX_DAGGER * marked


def csv_table(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def markdown_table(
    rows: Sequence[Sequence[str]], numeric: Sequence[bool], remarks: Sequence[str]
) -> str:
    """The rows are escaped already, and the first has the headings."""
    rule = ["--:" if right else ":--" for right in numeric]
    lines = [f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:])]
    return "\n\n".join(["\n".join(lines), *map(markdown_text, remarks)]) + "\n"


def latex_source(comments: Sequence[str], lines: Sequence[str]) -> str:
    if any(ord(character) > _LAST_LATIN for line in lines for character in line):
        comments = [*comments, "Some names need XeLaTeX or LuaLaTeX, and a font that has them."]
    return "\n".join([*(f"% {printable(comment)}" for comment in comments), *lines, ""])


def latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def latex_number(number: str) -> str:
    return re.sub(r"[-+]", r"$\g<0>$", number)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return escaped(spreadsheet_text(value).replace("\r", " "))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if isinstance(value, float) and math.isnan(value) else value


def markdown_text(text: str) -> str:
    # An underscore inside a word is no emphasis, and result keys are full of them.
    marked = re.sub(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    return marked.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex_text(text: str) -> str:
    """The braces at the end keep two dashes, commas or quotes from becoming one sign."""
    spelled = "".join(_LATEX.get(character, character) for character in printable(text))
    return re.sub(r"([-,'])(?=\1)", r"\1{}", spelled)
