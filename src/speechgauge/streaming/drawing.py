"""A picture as a list of shapes, and its SVG."""

import html
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Literal

FONT_SIZE = 13
_FONTS = (
    "system-ui, 'Segoe UI', 'Noto Sans', 'Noto Sans CJK SC', 'PingFang SC', 'Hiragino Sans', "
    "'Microsoft YaHei', 'Malgun Gothic', sans-serif"
)
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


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
    width: int
    height: int = 0
    shapes: list[Shape] = field(default_factory=list)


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
        if end < len(rest) and (space := rest.rfind(" ", end // 2, end + 1)) > 0:
            end = space
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return lines


def as_svg(drawing: Drawing) -> str:
    """It has no ids, style sheets or links, so that any number can stand in one page."""
    width, height = drawing.width, drawing.height
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            f'width="{width}" height="{height}" style="max-width:100%;height:auto" role="img" '
            f'font-family="{_FONTS}" font-size="{FONT_SIZE}">',
            f"<title>{_escaped(drawing.title)}</title>",
            f'<rect width="{width}" height="{height}" fill="#ffffff"/>',
            *map(_element, drawing.shapes),
            "</svg>\n",
        ]
    )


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
