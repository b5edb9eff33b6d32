"""A table, apart from any format. Its texts are plain, and each format escapes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from speechgauge.core.scorer import Key

MISSING = "–"


@dataclass(frozen=True)
class Heading:
    """``key`` is the score that the column holds. Neighbours in one ``group`` stand under it."""

    text: str
    numeric: bool = False
    group: str = ""
    key: Key | None = None
    # Whether its cells may be broken where there is little room.
    wraps: bool = True


@dataclass(frozen=True)
class Cell:
    """``interval`` is such as "± 0.4". Where it has an exact ``value``, a spreadsheet gets that."""

    text: str = ""
    interval: str = ""
    best: bool = False
    significant: bool = False
    value: Any = None


@dataclass(frozen=True)
class Line:
    """One row of a table. A page can draw more of its ``subject``, such as a Score."""

    cells: Sequence[Cell]
    subject: Any = None
    # Such as "minor", "better" or "worse", which a format may show by a colour.
    tone: str = ""

    @classmethod
    def of(cls, *texts: str, **rest: Any) -> "Line":
        return cls([*map(Cell, texts)], **rest)


@dataclass(frozen=True)
class Table:
    """The first column names the lines. ``remarks``, such as signatures, follow the caption."""

    headings: Sequence[Heading]
    lines: Sequence[Line]
    title: str = ""
    caption: str = ""
    remarks: Sequence[str] = ()

    def told(self, emphasis: str = "Bold") -> list[str]:
        """The caption, which says how the format marks the best, and then the remarks."""
        caption = self.caption
        if any(cell.best for line in self.lines for cell in line.cells):
            caption += f" {emphasis} marks the best score."
        return [caption, *self.remarks] if caption else [*self.remarks]

    def groups(self) -> list[tuple[str, list[int]]]:
        """Each group with the places of its columns, after the first column."""
        places = range(1, len(self.headings))
        return [(name, [*own]) for name, own in groupby(places, lambda at: self.headings[at].group)]

    def by_heading(self, line: Line) -> dict[str, Cell]:
        return {own.text: cell for own, cell in zip(self.headings, line.cells, strict=True)}


def headings(*texts: str, numeric: Sequence[str] = (), whole: Sequence[str] = ()) -> list[Heading]:
    return [Heading(text, text in numeric, wraps=text not in whole) for text in texts]
