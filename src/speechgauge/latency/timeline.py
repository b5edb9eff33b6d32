"""One trace as a drawing: time runs to the right, and each write takes a row."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from typing import Any

from speechgauge.core.errors import BadItem, InputError
from speechgauge.latency.drawing import (
    COMPUTED,
    FAINT,
    GRID,
    INK,
    PLAYED,
    STRIPE,
    WIDE,
    WRITTEN,
    Dot,
    Drawing,
    Label,
    Layout,
    Line,
    as_svg,
    text_width,
    wrap,
)
from speechgauge.latency.formulas import playback
from speechgauge.latency.long_form import with_own_computation
from speechgauge.latency.trace import Trace, is_longer_than_a_sentence, parse_trace, trace_fields

_LINE = 20
# A longer trace shares its rows, and a row's text is cut to its share of the lines.
_MOST_ROWS, _MOST_LINES = 40, 80

Scale = Callable[[float], float]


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
    _add_paragraph(drawing, title, INK, most_lines=1)
    if trace.reference:
        _add_paragraph(drawing, f"Reference: {trace.reference}", FAINT, most_lines=3)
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
    entries = {"written": WRITTEN}
    if trace.elapsed:
        # On the axis of a whole talk, the two dots are too close to read this off.
        wait = max(time - delay for time, delay in zip(trace.elapsed, trace.delays, strict=True))
        most = "" if trace.text_input else f", up to +{wait / 1000:.2f} s"
        entries[f"with computation{most}"] = COMPUTED
    if trace.speech_output:
        entries["playback"] = PLAYED
    drawing.height += _LINE + 6
    margin = drawing.layout.margin
    x, y = float(margin), drawing.height
    drawing.shapes += [Line(x, y - 11, x, y + 2, INK, 1.5), Label(x + 8, y, "source ends", FAINT)]
    x += 118
    for meaning, colour in entries.items():
        if x + 10 + text_width(meaning) > drawing.width:
            drawing.height += _LINE
            x, y = margin + 4, drawing.height
        drawing.shapes += [Dot(x, y - 4.5, colour), Label(x + 10, y, meaning, FAINT)]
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
                    marks.append(Line(start, y, max(end, start + 1), y, PLAYED, 10))
                    start = x_of(span.start)
                end = x_of(span.end)
            marks.append(Line(start, y, max(end, start + 1), y, PLAYED, 10))
    if not rows:
        drawing.height += 2 * _LINE
        right = layout.width - layout.margin
        drawing.shapes.append(Label(right, top + _LINE, "Nothing was written.", FAINT, "end"))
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
            Line(layout.margin, centre, layout.width - layout.margin, centre, STRIPE, height)
        )
    time = f"{delay:g}" if trace.text_input else f"{delay / 1000:.2f} s"
    if layout.times_end is None:
        drawing.shapes.append(Label(layout.text_start, baseline, time, FAINT))
    else:
        drawing.shapes.append(Label(layout.times_end, centre + 5, time, FAINT, "end"))
    for offset, line in enumerate(lines, is_stacked):
        drawing.shapes.append(Label(layout.text_start, baseline + offset * _LINE, line, INK))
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
            Line(x, top, x, bottom + 4, GRID),
            Label(x, bottom + _LINE, f"{tick * step / unit:g}", FAINT, "middle"),
        ]
    end, caption = x_of(trace.source_length), "source words" if trace.text_input else "seconds"
    drawing.shapes += [
        Line(end, top, end, bottom + 4, INK, 1.5),
        Label((layout.margin + layout.plot_end) / 2, bottom + 2 * _LINE, caption, FAINT, "middle"),
    ]
    drawing.height += 2 * _LINE + 12


def _add_staircase(
    drawing: Drawing, trace: Trace, rows: Sequence[range], heights: Sequence[float], x_of: Scale
) -> None:
    """``heights`` has the top of the plot, then the centre of each row."""
    x, dots = x_of(0), []
    for row, above, y in zip(rows, heights, heights[1:], strict=False):
        first, last = x_of(trace.delays[row[0]]), x_of(trace.delays[row[-1]])
        drawing.shapes += [Line(x, above, first, above, WRITTEN)]
        drawing.shapes += [Line(first, above, first, y, WRITTEN)]
        x = first
        if trace.elapsed:
            dots.append(Dot(x_of(trace.elapsed[row[-1]]), y, COMPUTED, 3.5))
        if last > first:
            drawing.shapes.append(Line(first, y, last, y, WRITTEN))
        places = sorted({round(x_of(trace.delays[at]), 0) for at in row})
        dots += [Dot(place, y, WRITTEN) for place in places]
    drawing.shapes += dots
