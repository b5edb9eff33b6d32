"""A picture of one trace: time runs to the right, and each write takes a row."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any

from speechgauge.core.errors import BadItem, InputError
from speechgauge.streaming.drawing import Dot, Drawing, Label, Line, as_svg, text_width, wrap
from speechgauge.streaming.playback import playback
from speechgauge.streaming.trace import Trace, parse_trace, trace_fields

_WIDTH, _MARGIN, _LINE = 900, 20, 20
_PLOT_END, _TIMES_END, _TEXT_START = 430, 520, 534
# A longer trace shares its rows, and a row's text is cut to its share of the lines.
_MOST_ROWS, _MOST_LINES = 40, 80
_INK, _FAINT, _GRID, _STRIPE = "#1f2328", "#59636e", "#d8dee4", "#f4f6f8"
_WRITTEN, _COMPUTED, _PLAYED = "#0b62d6", "#d9730d", "#9cc7f5"

Scale = Callable[[float], float]


def timeline_svg(trace: Mapping[str, Any]) -> str:
    """A self-contained SVG. The viewer's own fonts draw its text."""
    return as_svg(draw_timeline(trace))


def draw_timeline(cell: Mapping[str, Any]) -> Drawing:
    try:
        trace, index = parse_trace(cell), trace_fields(cell).get("index")
    except BadItem as problem:
        raise InputError(f"The trace {problem}.") from None
    name = (trace.source or "") if trace.text_input else _file_name(trace.source or "")
    title = ": ".join(filter(None, ["Utterance" + ("" if index is None else f" {index}"), name]))
    drawing = Drawing(title, _WIDTH, height=_MARGIN // 2)
    _add_paragraph(drawing, title, _INK, most_lines=1)
    if trace.reference:
        _add_paragraph(drawing, f"Reference: {trace.reference}", _FAINT, most_lines=3)
    _add_legend(drawing, trace)
    _add_plot(drawing, trace)
    return drawing


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _add_paragraph(drawing: Drawing, text: str, colour: str, most_lines: int) -> None:
    for line in wrap(text, _WIDTH - 2 * _MARGIN, most_lines):
        drawing.height += _LINE
        drawing.shapes.append(Label(_MARGIN, drawing.height, line, colour))


def _add_legend(drawing: Drawing, trace: Trace) -> None:
    entries = {"written": _WRITTEN}
    if trace.elapsed:
        entries["with computation"] = _COMPUTED
    if trace.speech_output:
        entries["playback"] = _PLAYED
    drawing.height += _LINE + 6
    x, y = float(_MARGIN), drawing.height
    drawing.shapes += [Line(x, y - 11, x, y + 2, _INK, 1.5), Label(x + 8, y, "source ends", _FAINT)]
    x += 110
    for meaning, colour in entries.items():
        drawing.shapes += [Dot(x, y - 4.5, colour), Label(x + 10, y, meaning, _FAINT)]
        x += text_width(meaning) + 24
    drawing.height += 12


def _add_plot(drawing: Drawing, trace: Trace) -> None:
    spans = playback(trace.delays, trace.durations) if trace.durations else []
    ends = [trace.source_length, *trace.delays, *(trace.elapsed or ()), *(s.end for s in spans)]
    latest = max(*ends, 1)

    def x_of(time: float) -> float:
        return _MARGIN + (_PLOT_END - _MARGIN) * time / latest

    top, centres, marks = drawing.height, [], []
    rows = _rows(trace.delays)
    for number, row in enumerate(rows):
        centres.append(y := _add_row_text(drawing, trace, row, number, _MOST_LINES // len(rows)))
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
        drawing.shapes.append(Label(_TEXT_START, top + _LINE, "Nothing was written.", _FAINT))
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
    if trace.durations is not None:
        text = f"{sum(trace.durations[row.start : row.stop]) / 1000:.2f} s of speech"
    else:
        text = ("" if trace.unit == "char" else " ").join(trace.units[row.start : row.stop])
    lines = wrap(text, _WIDTH - _MARGIN - _TEXT_START, most) or [""]
    top, height = drawing.height, _LINE * len(lines) + 4
    centre, delay = top + height / 2, trace.delays[row[0]]
    if number % 2 == 0:
        drawing.shapes.append(Line(_MARGIN, centre, _WIDTH - _MARGIN, centre, _STRIPE, height))
    time = f"{delay:g}" if trace.text_input else f"{delay / 1000:.2f} s"
    drawing.shapes.append(Label(_TIMES_END, centre + 4.5, time, _FAINT, "end"))
    for offset, line in enumerate(lines):
        drawing.shapes.append(Label(_TEXT_START, top + 16.5 + offset * _LINE, line, _INK))
    drawing.height += height
    return centre


def _add_axis(drawing: Drawing, trace: Trace, top: float, latest: float, x_of: Scale) -> None:
    bottom, unit = drawing.height, 1 if trace.text_input else 1000
    power = 10.0 ** math.floor(math.log10(latest / 7))
    step = max(1, next(size * power for size in (1, 2, 5, 10) if size * power * 7 >= latest))
    for tick in range(int(latest / step) + 1):
        x = x_of(tick * step)
        drawing.shapes += [
            Line(x, top, x, bottom + 4, _GRID),
            Label(x, bottom + _LINE, f"{tick * step / unit:g}", _FAINT, "middle"),
        ]
    end, caption = x_of(trace.source_length), "source words" if trace.text_input else "seconds"
    drawing.shapes += [
        Line(end, top, end, bottom + 4, _INK, 1.5),
        Label((_MARGIN + _PLOT_END) / 2, bottom + 2 * _LINE, caption, _FAINT, "middle"),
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
