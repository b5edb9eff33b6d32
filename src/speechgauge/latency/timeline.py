"""One trace as shapes and as SVG: time runs to the right, and each write takes a row."""

import html
import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, Literal

from speechgauge.core.errors import BadItem, InputError
from speechgauge.latency.formulas import playback
from speechgauge.latency.long_form import with_own_computation
from speechgauge.latency.trace import Trace, is_longer_than_a_sentence, parse_trace, trace_fields

FONT_SIZE = 14
_FONTS = (
    "system-ui, 'Segoe UI', 'Noto Sans', 'Noto Sans CJK SC', 'PingFang SC', 'Hiragino Sans', "
    "'Microsoft YaHei', 'Malgun Gothic', sans-serif"
)
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")

_LINE = 20
# A longer trace shares its rows, and a row's text is cut to its share of the lines.
_MOST_ROWS, _MOST_LINES = 40, 80
_INK, _FAINT, _GRID, _STRIPE = "#1f2328", "#59636e", "#d8dee4", "#f4f6f8"
_WRITTEN, _COMPUTED, _PLAYED = "#0b62d6", "#d9730d", "#9cc7f5"
_PAPER = "#ffffff"
_IN_THE_DARK = {
    _PAPER: "#14171c",
    _STRIPE: "#20252c",
    _GRID: "#3d444d",
    _FAINT: "#a5adb8",
    _INK: "#f0f3f6",
    _WRITTEN: "#6cb0ff",
    _COMPUTED: "#ffa24d",
    _PLAYED: "#2f5f99",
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

Scale = Callable[[float], float]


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


def timeline_svg(trace: Mapping[str, Any]) -> str:
    """A self-contained SVG. The viewer's own fonts draw its text."""
    return as_svg(draw_timeline(trace))


def draw_timeline(cell: Mapping[str, Any], layout: Layout = WIDE) -> Drawing:
    try:
        trace, fields = parse_trace(cell), trace_fields(cell)
    except BadItem as problem:
        raise InputError(f"The trace {problem}.") from None
    # A run stores the segments as ``sentences``.
    is_talk = trace.sentences or fields.get("sentences") or is_longer_than_a_sentence(trace)
    if is_talk:
        # The times that long form scores. A talk's ``elapsed`` is no wait that anyone had.
        trace = replace(trace, elapsed=tuple(accumulate(with_own_computation(trace), max)))
    name = (trace.source or "") if trace.text_input else _file_name(trace.source or "")
    kind, index = "Recording" if is_talk else "Utterance", fields.get("index")
    title = ": ".join(filter(None, [kind if index is None else f"{kind} {index}", name]))
    drawing = Drawing(title, layout, height=layout.margin // 2)
    _add_paragraph(drawing, title, _INK, most_lines=1)
    if trace.reference:
        _add_paragraph(drawing, f"Reference: {trace.reference}", _FAINT, most_lines=3)
    _add_legend(drawing, trace)
    _add_plot(drawing, trace)
    return drawing


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _add_paragraph(drawing: Drawing, text: str, colour: str, most_lines: int) -> None:
    layout = drawing.layout
    for line in wrap(text, layout.width - 2 * layout.margin, most_lines * layout.lines):
        drawing.height += _LINE
        drawing.shapes.append(Label(layout.margin, drawing.height, line, colour))


def _add_legend(drawing: Drawing, trace: Trace) -> None:
    entries = {"written": _WRITTEN}
    if trace.elapsed:
        # On the axis of a whole talk, the two dots are too close to read this off.
        wait = max(time - delay for time, delay in zip(trace.elapsed, trace.delays, strict=True))
        most = "" if trace.text_input else f", up to +{wait / 1000:.2f} s"
        entries[f"with computation{most}"] = _COMPUTED
    if trace.speech_output:
        entries["playback"] = _PLAYED
    drawing.height += _LINE + 6
    margin = drawing.layout.margin
    x, y = float(margin), drawing.height
    drawing.shapes += [Line(x, y - 11, x, y + 2, _INK, 1.5), Label(x + 8, y, "source ends", _FAINT)]
    x += 118
    for meaning, colour in entries.items():
        if x + 10 + text_width(meaning) > drawing.width:
            drawing.height += _LINE
            x, y = margin + 4, drawing.height
        drawing.shapes += [Dot(x, y - 4.5, colour), Label(x + 10, y, meaning, _FAINT)]
        x += text_width(meaning) + 24
    drawing.height += 12


def _add_plot(drawing: Drawing, trace: Trace) -> None:
    spans = playback(trace.delays, trace.durations) if trace.durations else []
    ends = [trace.source_length, *trace.delays, *(trace.elapsed or ()), *(s.end for s in spans)]
    latest, layout = max(*ends, 1), drawing.layout

    def x_of(time: float) -> float:
        return layout.margin + (layout.plot_end - layout.margin) * time / latest

    top, centres, marks = drawing.height, [], []
    rows = _rows(trace.delays)
    most = _MOST_LINES * layout.lines // (len(rows) or 1) - (layout.times_end is None)
    for number, row in enumerate(rows):
        centres.append(y := _add_row_text(drawing, trace, row, number, most))
        if spans:
            start, end = x_of(spans[row[0]].start), x_of(spans[row[0]].end)
            for span in (spans[at] for at in row[1:]):
                if x_of(span.start) - end > 0.5:
                    marks.append(Line(start, y, max(end, start + 1), y, _PLAYED, 10))
                    start = x_of(span.start)
                end = x_of(span.end)
            marks.append(Line(start, y, max(end, start + 1), y, _PLAYED, 10))
    if not rows:
        drawing.height += 2 * _LINE
        right = layout.width - layout.margin
        drawing.shapes.append(Label(right, top + _LINE, "Nothing was written.", _FAINT, "end"))
    _add_axis(drawing, trace, top, latest, x_of)
    drawing.shapes += marks
    _add_staircase(drawing, trace, rows, [top, *centres], x_of)


def _rows(delays: Sequence[float]) -> list[range]:
    """The units of each row. Units with one delay were written together, and stay together."""
    starts = [next(units) for _, units in groupby(range(len(delays)), delays.__getitem__)]
    starts = starts[:: math.ceil(len(starts) / _MOST_ROWS) or 1]
    return [range(*ends) for ends in zip(starts, [*starts[1:], len(delays)], strict=False)]


def _add_row_text(drawing: Drawing, trace: Trace, row: range, number: int, most: int) -> float:
    """Returns the height of the row's centre."""
    layout = drawing.layout
    if trace.durations is not None:
        text = f"{sum(trace.durations[row.start : row.stop]) / 1000:.2f} s of speech"
    else:
        text = ("" if trace.unit == "char" else " ").join(trace.units[row.start : row.stop])
    lines = wrap(text, layout.width - layout.margin - layout.text_start, most) or [""]
    is_stacked = layout.times_end is None
    top, height = drawing.height, _LINE * (len(lines) + is_stacked) + 4
    centre, delay, baseline = top + height / 2, trace.delays[row[0]], top + 17
    if number % 2 == 0:
        drawing.shapes.append(
            Line(layout.margin, centre, layout.width - layout.margin, centre, _STRIPE, height)
        )
    time = f"{delay:g}" if trace.text_input else f"{delay / 1000:.2f} s"
    if layout.times_end is None:
        drawing.shapes.append(Label(layout.text_start, baseline, time, _FAINT))
    else:
        drawing.shapes.append(Label(layout.times_end, centre + 5, time, _FAINT, "end"))
    for offset, line in enumerate(lines, is_stacked):
        drawing.shapes.append(Label(layout.text_start, baseline + offset * _LINE, line, _INK))
    drawing.height += height
    return centre


def _add_axis(drawing: Drawing, trace: Trace, top: float, latest: float, x_of: Scale) -> None:
    bottom, unit, layout = drawing.height, 1 if trace.text_input else 1000, drawing.layout
    power = 10.0 ** math.floor(math.log10(latest / layout.ticks))
    steps = (size * power for size in (1, 2, 5, 10))
    step = max(1, next(step for step in steps if step * layout.ticks >= latest))
    for tick in range(int(latest / step) + 1):
        x = x_of(tick * step)
        drawing.shapes += [
            Line(x, top, x, bottom + 4, _GRID),
            Label(x, bottom + _LINE, f"{tick * step / unit:g}", _FAINT, "middle"),
        ]
    end, caption = x_of(trace.source_length), "source words" if trace.text_input else "seconds"
    drawing.shapes += [
        Line(end, top, end, bottom + 4, _INK, 1.5),
        Label((layout.margin + layout.plot_end) / 2, bottom + 2 * _LINE, caption, _FAINT, "middle"),
    ]
    drawing.height += 2 * _LINE + 12


def _add_staircase(
    drawing: Drawing, trace: Trace, rows: Sequence[range], heights: Sequence[float], x_of: Scale
) -> None:
    """``heights`` has the top of the plot, then the centre of each row."""
    x, dots = x_of(0), []
    for row, above, y in zip(rows, heights, heights[1:], strict=False):
        first, last = x_of(trace.delays[row[0]]), x_of(trace.delays[row[-1]])
        drawing.shapes += [Line(x, above, first, above, _WRITTEN)]
        drawing.shapes += [Line(first, above, first, y, _WRITTEN)]
        x = first
        if trace.elapsed:
            dots.append(Dot(x_of(trace.elapsed[row[-1]]), y, _COMPUTED, 3.5))
        if last > first:
            drawing.shapes.append(Line(first, y, last, y, _WRITTEN))
        places = sorted({round(x_of(trace.delays[at]), 0) for at in row})
        dots += [Dot(place, y, _WRITTEN) for place in places]
    drawing.shapes += dots
