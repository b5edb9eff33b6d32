"""The table of systems: a row a system, and a column a score, in each format."""

import io
import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import groupby
from typing import Any

from rich.console import Console, Group
from rich.table import Table as Grid
from rich.text import Text

from speechgauge.comparing.differences import Difference
from speechgauge.comparing.formats import (
    LATEX_DAGGER,
    csv_table,
    latex_number,
    latex_row,
    latex_source,
    latex_text,
    markdown_table,
    markdown_text,
)
from speechgauge.core.scorer import Key
from speechgauge.core.wording import in_unit, key_heading, paper_decimals, printable
from speechgauge.runs.folder.layout import document_bytes

_MISSING = "–"
# So many scores fit in one of a paper's two columns.
_FIT_ONE_COLUMN = 3
# Inside the float these stand in for booktabs and graphicx, where a paper does not load them.
_LATEX_OPENING = (
    r"\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}",
    r"\providecommand{\bottomrule}{\hline}\providecommand{\resizebox}[3]{#3}",
    r"\centering\small",
    r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
)


@dataclass(frozen=True)
class Cell:
    """A score with its interval, in the key's unit, and its test against the baseline."""

    score: float
    low: float
    high: float
    test: Difference | None = None
    # How many items it rests on, where that is known.
    items: int = 0

    @classmethod
    def of(cls, key: Key, scores: Mapping[str, Any], test: Difference | None) -> "Cell":
        score, low, high = (in_unit(key, scores.get(key.name + e)) for e in ("", "_low", "_high"))
        return cls(score, low, high, test)

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    @property
    def significant(self) -> bool:
        return bool(self.test and self.test.significant)


@dataclass(frozen=True)
class Column:
    """``cells`` are by system. Scores that were not made alike are not ``ranked``."""

    key: Key
    cells: Mapping[str, Cell]
    items: int
    group: str = ""
    ranked: bool = True
    # The systems that are never the best.
    unranked: Collection[str] = ()

    @cached_property
    def places(self) -> int:
        """Enough to show each margin, and each difference that is marked."""
        cells = self.cells.values()
        tests = [cell.test for cell in cells if cell.test and cell.test.significant]
        gaps = [in_unit(self.key, abs(test.difference)) for test in tests]
        margins = [cell.margin for cell in cells]
        return paper_decimals(self.key, [cell.score for cell in cells], [*margins, *gaps])

    @property
    def is_uneven(self) -> bool:
        """Two scores that rest on different items have no difference."""
        return any(
            math.isnan(test.difference) and math.isfinite(test.baseline_score + test.system_score)
            for test in filter(None, (cell.test for cell in self.cells.values()))
        )

    @cached_property
    def best(self) -> set[str]:
        """The systems that are best as printed, so that equal numbers look equal."""
        key, cells = self.key, [own for own in self.cells.items() if own[0] not in self.unranked]
        scores = {n: round(c.score, self.places) for n, c in cells if math.isfinite(c.score)}
        has_aim = key.better or key.ideal is not None
        if not self.ranked or self.is_uneven or len(scores) < 2 or not has_aim:
            return set()
        aim = {"higher": max(scores.values()), "lower": min(scores.values())}.get(
            key.better or "", in_unit(key, key.ideal)
        )
        gaps = {name: round(abs(score - aim), self.places) for name, score in scores.items()}
        return {name for name, gap in gaps.items() if gap == min(gaps.values())}

    def number(self, value: float) -> str:
        """Nothing if it is undefined. Adding 0 takes the sign from a rounded -0."""
        return f"{round(value, self.places) + 0:.{self.places}f}" if math.isfinite(value) else ""

    def written(self, system: str) -> tuple[str, str, bool]:
        """The system's score, its margin if it has one, and whether it differs significantly."""
        cell = self.cells.get(system)
        if cell is None or not math.isfinite(cell.score):
            return _MISSING, "", False
        return self.number(cell.score), self.number(cell.margin), cell.significant


@dataclass(frozen=True)
class Table:
    """The first system is the baseline. ``remarks`` are for the caption, and ``notes`` are not."""

    systems: Sequence[str]
    columns: Sequence[Column]
    remarks: Sequence[str] = ()
    signatures: Sequence[str] = ()
    notes: Sequence[str] = ()

    def caption(self, emphasis: str = "Bold") -> str:
        ranked = any(column.best for column in self.columns)
        return " ".join([*self.remarks, *[f"{emphasis} marks the best score."] * ranked])


def table_text(table: Table, shape: str) -> str:
    """In one of the ``FORMATS``."""
    writers = {"table": _plain, "json": _json, "markdown": _markdown, "csv": _csv, "latex": _latex}
    return writers[shape](table)


def for_terminal(table: Table) -> Group:
    """A grid for each group keeps it narrow. A pipe shows no bold, so the best get a star."""
    parts: list[Grid | Text] = []
    for group, columns in _by_group(table):
        grid = Grid(box=None, pad_edge=False)
        grid.add_column(Text(printable(group) or "system"), overflow="fold")
        for column in columns:
            grid.add_column(Text(key_heading(column.key)), justify="right", overflow="fold")
        for system in table.systems:
            grid.add_row(Text(printable(system)), *(_terminal_cell(c, system) for c in columns))
        parts += [grid, Text()]
    return Group(*parts)


def terminal_remarks(table: Table) -> list[str]:
    return [*map(printable, [table.caption("*"), *table.signatures])]


def _terminal_cell(column: Column, system: str) -> Text:
    """The marks come first, so that the digits stay in line."""
    score, margin, significant = column.written(system)
    best = system in column.best
    marks = "†" * significant + "*" * best
    return Text.assemble(marks, (score, "bold" * best), f" ± {margin}" * bool(margin))


def _plain(table: Table) -> str:
    text = io.StringIO()
    Console(file=text, width=10_000, color_system=None, force_jupyter=False).print(
        for_terminal(table)
    )
    return "\n".join([*map(str.rstrip, text.getvalue().splitlines()), *terminal_remarks(table), ""])


def _markdown(table: Table) -> str:
    def cell(column: Column, system: str) -> str:
        score, margin, significant = column.written(system)
        score = f"**{score}**" if system in column.best else score
        return score + f" ± {margin}" * bool(margin) + "†" * significant

    headings = [markdown_text(f"{c.group} {key_heading(c.key)}".strip()) for c in table.columns]
    rows = [[markdown_text(s), *(cell(c, s) for c in table.columns)] for s in table.systems]
    numeric = [False, *[True] * len(headings)]
    return markdown_table(
        [["System", *headings], *rows], numeric, [table.caption(), *table.signatures]
    )


def _latex(table: Table) -> str:
    """A whole float, which needs no package."""

    def cell(column: Column, system: str) -> str:
        score, margin, significant = column.written(system)
        score = "--" if score == _MISSING else latex_number(score)
        score = rf"\textbf{{{score}}}" if system in column.best else score
        return (
            score + rf"{{\scriptsize\,$\pm$\,{margin}}}" * bool(margin) + LATEX_DAGGER * significant
        )

    spans = [
        rf"\multicolumn{{{len(own)}}}{{c}}{{\hrulefill\ {latex_text(group)} \hrulefill}}"
        for group, own in _by_group(table)
        if group
    ]
    signatures = [
        re.sub(r"[,/]|\\textbar\{\}", r"\g<0>\\allowbreak{}", latex_text(own))
        for own in table.signatures
    ]
    kind = "table*" if len(table.columns) > _FIT_ONE_COLUMN else "table"
    lines = [
        rf"\begin{{{kind}}}[t]",
        *_LATEX_OPENING,
        rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}",
        r"\toprule",
        *[latex_row(["", *spans])] * bool(spans),
        latex_row(["System", *(latex_text(key_heading(own.key)) for own in table.columns)]),
        r"\midrule",
        *(latex_row([latex_text(s), *(cell(c, s) for c in table.columns)]) for s in table.systems),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\caption[Scores]{{{latex_text(table.caption())}\hfill\null{{}}",
        r"\parbox[t]{\linewidth}{\raggedright\tiny\ttfamily",
        "\\newline\n".join(signatures) + "}}",
        r"\label{tab:scores}",
        rf"\end{{{kind}}}",
    ]
    return latex_source(["It looks best with the packages booktabs and graphicx."], lines)


def _csv(table: Table) -> str:
    """Plain numbers, with the signatures in a last column so that every row is alike."""
    columns: list[list[Any]] = [["system", *table.systems]]
    for column in table.columns:
        name = f"{column.group} {key_heading(column.key, arrow=False)}".strip()
        cells = [column.cells.get(own, Cell(math.nan, math.nan, math.nan)) for own in table.systems]
        for part, heading in (("score", name), ("low", f"{name} low"), ("high", f"{name} high")):
            numbers = [column.number(getattr(cell, part)) for cell in cells]
            columns.append([heading, *(Decimal(own) if own else None for own in numbers)])
        if len(cells) > 1:
            columns.append([f"{name} p", *(c.test and round(c.test.p_corrected, 4) for c in cells)])
    columns.append(["signatures", *[" ".join(table.signatures)] * len(table.systems)])
    return csv_table(zip(*columns, strict=True))


def _json(table: Table) -> str:
    scores = [
        {
            "system": system,
            "group": column.group,
            "key": column.key.name,
            "title": column.key.title or column.key.name,
            "unit": column.key.unit,
            "score": cell.score,
            "low": cell.low,
            "high": cell.high,
            "best": system in column.best,
            "p_corrected": cell.test.p_corrected if cell.test else None,
            "significant": cell.significant,
        }
        for column in table.columns
        for system, cell in column.cells.items()
    ]
    about = {"caption": table.caption(), "signatures": table.signatures, "notes": table.notes}
    return document_bytes({"scores": scores, **about}).decode()


def _by_group(table: Table) -> list[tuple[str, list[Column]]]:
    return [(group, list(own)) for group, own in groupby(table.columns, lambda c: c.group)]
