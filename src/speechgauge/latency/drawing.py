"""What a timeline is drawn with: shapes, colours and wrapped text, and their SVG."""

import html
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

FONT_SIZE = 14
_FONTS = (
    "system-ui, 'Segoe UI', 'Noto Sans', 'Noto Sans CJK SC', 'PingFang SC', 'Hiragino Sans', "
    "'Microsoft YaHei', 'Malgun Gothic', sans-serif"
)
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")

INK, FAINT, GRID, STRIPE = "#1f2328", "#59636e", "#d8dee4", "#f4f6f8"
WRITTEN, COMPUTED, PLAYED = "#0b62d6", "#d9730d", "#9cc7f5"
_PAPER = "#ffffff"
_IN_THE_DARK = {
    _PAPER: "#14171c",
    STRIPE: "#20252c",
    GRID: "#3d444d",
    FAINT: "#a5adb8",
    INK: "#f0f3f6",
    WRITTEN: "#6cb0ff",
    COMPUTED: "#ffa24d",
    PLAYED: "#2f5f99",
}
# Within a page, or as its image, a timeline takes that page's scheme, and alone the viewer's.
# Printers, and programs that know no such rules, get the light colours of the attributes.
_STYLE = "@media screen{{svg:root{{color-scheme:light dark}}{}}}".format(
    "".join(
        f'.sg-timeline [{paint}="{light}"]{{{paint}:light-dark({light},{dark})}}'
        for light, dark in _IN_THE_DARK.items()
        for paint in ("fill", "stroke")
    )
)


@dataclass(frozen=True)
class Layout:
    """Places from the left, the most ticks on the axis, and how much longer a text may run.

    With no ``times_end``, a row's time stands over its text, and not before it.
    """

    width: int
    margin: int
    plot_end: int
    times_end: int | None
    text_start: int
    ticks: int
    lines: int


WIDE = Layout(760, 16, 350, 440, 454, ticks=7, lines=1)
NARROW = Layout(320, 10, 134, None, 148, ticks=3, lines=2)


@dataclass(frozen=True)
class Line:
    x1: float
    y1: float
    x2: float
    y2: float
    colour: str
    width: float = 1


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    colour: str
    radius: float = 4


@dataclass(frozen=True)
class Label:
    """``y`` is the baseline."""

    x: float
    y: float
    text: str
    colour: str
    anchor: Literal["start", "middle", "end"] = "start"


Shape = Line | Dot | Label


@dataclass
class Drawing:
    title: str
    layout: Layout
    height: int = 0
    shapes: list[Shape] = field(default_factory=list)

    @property
    def width(self) -> int:
        return self.layout.width


def text_width(text: str) -> float:
    """An estimate on the wide side, as the viewer chooses the font."""
    return FONT_SIZE * sum(map(_ems, text))


def wrap(text: str, width: float, most_lines: int) -> list[str]:
    """Lines break at a space where one is near, and anywhere in text that has none."""
    lines: list[str] = []
    rest = " ".join(text.split())
    while rest:
        used, end = 0.0, 0
        while end < len(rest) and (used := used + text_width(rest[end])) <= width:
            end += 1
        if end < len(rest) and len(lines) == most_lines - 1:
            return [*lines, rest[: end - 2] + "…"]
        if end < len(rest) and (space := rest.rfind(" ", end // 4, end + 1)) > 0:
            end = space
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return lines


def as_svg(drawing: Drawing) -> str:
    """It has no ids or links, and styles only timelines, so any number can stand in one page."""
    width, height = drawing.width, drawing.height
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            f'width="{width}" height="{height}" style="max-width:100%;height:auto" '
            f'class="sg-timeline" role="img" font-family="{_FONTS}" font-size="{FONT_SIZE}">',
            f"<title>{_escaped(drawing.title)}</title>",
            f"<style>{_STYLE}</style>",
            f'<rect width="{width}" height="{height}" fill="{_PAPER}"/>',
            *map(_element, drawing.shapes),
            "</svg>\n",
        ]
    )


def is_timeline(file: Path) -> bool:
    """Whether ``as_svg`` wrote it."""
    return file.is_file() and f'role="img" font-family="{_FONTS}"'.encode() in file.read_bytes()


def _element(shape: Shape) -> str:
    if isinstance(shape, Line):
        return (
            f'<line x1="{shape.x1:.1f}" y1="{shape.y1:.1f}" x2="{shape.x2:.1f}" '
            f'y2="{shape.y2:.1f}" stroke="{shape.colour}" stroke-width="{shape.width:g}"/>'
        )
    if isinstance(shape, Dot):
        return (
            f'<circle cx="{shape.x:.1f}" cy="{shape.y:.1f}" r="{shape.radius:g}" '
            f'fill="{shape.colour}"/>'
        )
    return (
        f'<text x="{shape.x:.1f}" y="{shape.y:.1f}" fill="{shape.colour}" '
        f'text-anchor="{shape.anchor}">{_escaped(shape.text)}</text>'
    )


def _escaped(text: str) -> str:
    return html.escape(_NOT_IN_XML.sub("\ufffd", text))


def _ems(character: str) -> float:
    if unicodedata.combining(character):
        return 0
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%—…":
        return 1.05
    if character in " ijl.,:;'!|":
        return 0.38
    return 0.8 if character.isupper() else 0.65
