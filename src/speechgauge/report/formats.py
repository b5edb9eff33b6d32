"""A comparison as Markdown, LaTeX, CSV and JSON, with users' text escaped for each."""

import csv
import io
import math
import re
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from speechgauge.report.wording import (
    ARROWS,
    decimals,
    format_p,
    format_score,
    is_defined,
    printable,
    spreadsheet_text,
)
from speechgauge.runner.comparison import Comparison, Difference

NUMERIC = ("baseline score", "system score", "difference", "95% interval", "p", "corrected p")

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}


def cells(comparison: Comparison) -> list[dict[str, str]]:
    """The rows of a table for people, by heading."""
    grouped = any(difference.group for difference in comparison.differences)
    rows = []
    for found in comparison.differences:
        places = decimals(max(abs(found.baseline_score), abs(found.system_score)))
        ends = [format_score(end, places, "+") for end in (found.low, found.high)]
        rows.append(
            {
                "metric": f"{found.key} {ARROWS[found.better]}".strip(),
                **({"group": printable(found.group) or "all"} if grouped else {}),
                "baseline": printable(found.baseline),
                "system": printable(found.system),
                "baseline score": format_score(found.baseline_score, places),
                "system score": format_score(found.system_score, places),
                "difference": format_score(found.difference, places, "+"),
                "95% interval": " to ".join(ends) if is_defined(found.low) else "",
                "p": format_p(found.p),
                "corrected p": format_p(found.p_corrected),
                "verdict": found.verdict,
            }
        )
    return rows


def as_document(comparison: Comparison) -> dict[str, Any]:
    return {
        "comparisons": [_record(difference) for difference in comparison.differences],
        "resamples": comparison.design.resamples,
        "seed": comparison.design.seed,
        "resample_by": comparison.design.resample_by,
        "correction": "holm",
        "signatures": list(comparison.signatures),
        "notes": list(comparison.notes),
    }


def as_csv(comparison: Comparison) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*(field.name for field in fields(Difference)), "verdict"])
    writer.writerows(map(_csv_cell, _record(found).values()) for found in comparison.differences)
    return text.getvalue()


def as_markdown(comparison: Comparison) -> str:
    headings, *rows = _escaped_rows(comparison, _markdown)
    rule = ["--:" if heading in NUMERIC else ":--" for heading in headings]
    lines = [f"| {' | '.join(row)} |" for row in (headings, rule, *rows)]
    remarks = [comparison.method, *comparison.notes, *comparison.signatures]
    return "\n".join(lines) + "".join(f"\n\n{_markdown(remark)}" for remark in remarks) + "\n"


def as_latex(comparison: Comparison) -> str:
    """A bare ``tabular`` that needs no package."""
    columns = "".join("r" if heading in NUMERIC else "l" for heading in cells(comparison)[0])
    rows = _escaped_rows(comparison, _latex, lambda number: re.sub(r"[-+]", r"$\g<0>$", number))
    headings, *lines = (" & ".join(row) + r" \\" for row in rows)
    remarks = [comparison.method, *map(_latex, comparison.notes), *comparison.signatures]
    table = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", headings, r"\hline", *lines, r"\hline"]
    comments = [f"% {printable(remark)}" for remark in remarks]
    return "\n".join([*comments, *table, r"\end{tabular}", ""])


def _escaped_rows(
    comparison: Comparison, text: Callable[[str], str], number: Callable[[str], str] = str
) -> list[list[str]]:
    """The headings, then the rows."""
    rows = cells(comparison)
    body = [
        [(number if name in NUMERIC else text)(cell) for name, cell in row.items()] for row in rows
    ]
    return [[text(heading) for heading in rows[0]], *body]


def _record(difference: Difference) -> dict[str, Any]:
    return {**vars(difference), "verdict": difference.verdict}


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_text(value).replace("\r", " ")
    if isinstance(value, bool):
        return str(value).lower()
    return "" if isinstance(value, float) and math.isnan(value) else value


def _markdown(text: str) -> str:
    # An underscore inside a word is no emphasis, and result keys are full of them.
    marked = re.sub(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    return marked.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _latex(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in printable(text))
    return re.sub(r"-(?=-)", "-{}", escaped)
