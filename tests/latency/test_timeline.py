import base64
import io
import itertools
import json
import warnings
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from speechgauge import InputError, SpeechgaugeWarning
from speechgauge.compat.multimetric_eval.latency import utils as raster
from speechgauge.latency.drawing import NARROW, WIDE, Dot, as_svg
from speechgauge.latency.timeline import draw_timeline
from speechgauge.streaming import timeline_svg
from support.chromium import browser  # noqa: F401


def trace_of(prediction, delays, **more):
    return {"prediction": prediction, "delays": delays, "source_length": 3000, **more}


CHINESE = trace_of("今天天气很好", [500, 500, 520, 520, 3000, 3000], source=["/home/a/会议.wav"])
CROWDED = [
    CHINESE,
    trace_of("話" * 5000, list(range(5000)), reference="안녕하세요 " * 300),
    trace_of("WWWWWWWWW " * 200, [3000] * 200, elapsed=[4e6] * 200, source="M" * 300 + ".wav"),
    trace_of("a.wav", [20 * n for n in range(150)], durations=[15] * 150),
    trace_of("a b", [1, 2], source_length=2, source="x y"),
    trace_of("", []),
    *(
        trace_of("WWWW話話 " * 200, delays, elapsed=delays, source_length=200 * step)
        for step in (15, 3000, 45_000)
        for delays in [[step * n for n in range(200)]]
    ),
]


def labels(trace):
    root = ElementTree.fromstring(timeline_svg(trace))
    return [element.text for element in root.findall(".//{*}text")]


def test_each_write_has_its_time_and_its_text():
    shown = labels(CHINESE)
    assert shown[0] == "Utterance: 会议.wav"
    start = shown.index("0.50 s")
    assert shown[start : start + 6] == ["0.50 s", "今天", "0.52 s", "天气", "3.00 s", "很好"]


def test_text_is_never_markup():
    trace = trace_of("<script>&\x00\ud800", [5], reference='"</svg>')
    assert {"<script>&\ufffd\ufffd", 'Reference: "</svg>'} <= set(labels(trace))


def test_a_bad_trace_is_refused():
    with pytest.raises(InputError, match="The trace has delays that decrease"):
        timeline_svg(trace_of("a b", [2, 1]))


TALK = trace_of("a b c", [30e3, 60e3, 90e3], elapsed=[32e3, 65e3, 96e3], source_length=90e3)
SEGMENTS = [{"offset": 0, "duration": 3, "reference": "a b c"}]
SHORT = trace_of("a b c", [1e3, 2e3, 3e3], elapsed=[1.2e3, 2.5e3, 3.6e3])


@pytest.mark.parametrize(
    ("trace", "times", "wait"),
    [
        (TALK, [32, 63, 91], "3.00"),
        ({**TALK, "emitted": [31e3, 61.5e3, 91e3]}, [31, 61.5, 91], "1.50"),
        ({**SHORT, "segments": SEGMENTS}, [1.2, 2.3, 3.1], "0.30"),
        ({**SHORT, "sentences": SEGMENTS}, [1.2, 2.3, 3.1], "0.30"),
        (SHORT, [1.2, 2.5, 3.6], "0.60"),
    ],
)
def test_a_talks_words_bear_their_own_computation_and_a_sentences_all(trace, times, wait):
    dots = [shape for shape in draw_timeline(trace).shapes if isinstance(shape, Dot)]
    _, legend, *marks = dots
    drawn = [dot.x - WIDE.margin for dot in marks if dot.colour == legend.colour]
    seconds = [x / (WIDE.plot_end - WIDE.margin) * times[-1] for x in drawn]
    assert seconds == pytest.approx(times)
    assert f"with computation, up to +{wait} s" in labels(trace)


def test_a_real_talk_waits_for_its_slowest_step_and_not_for_all(data):
    talk = json.loads((data / "latency/long_form_de/instances.log").read_text().partition("\n")[0])
    piled_up = np.subtract(talk["elapsed"], talk["delays"]) / 1000
    assert round(piled_up[-1]) == 834
    assert f"with computation, up to +{np.diff(piled_up, prepend=0).max():.2f} s" in labels(talk)


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_a_timeline_takes_its_pages_colours_and_prints_light(browser, scheme, is_dark):  # noqa: F811
    def has_dark_paper():
        picture = Image.open(io.BytesIO(page.screenshot())).convert("L")
        return picture.getpixel((14, 12)) < 50

    svg = timeline_svg(CHINESE)
    address = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
    # The page's own choice counts, and not the viewer's.
    page = browser.new_page(color_scheme="light" if is_dark else "dark")
    for picture in (svg, f'<img src="{address}">'):
        page.set_content(f'<body><div style="color-scheme:{scheme}">{picture}</div>')
        assert has_dark_paper() == is_dark
    page.emulate_media(color_scheme=scheme)
    page.goto(address)
    assert has_dark_paper() == is_dark
    page.emulate_media(media="print")
    assert not has_dark_paper()
    page.close()


@pytest.mark.parametrize("layout", [WIDE, NARROW])
def test_in_a_browser_no_label_overlaps_another_or_the_edge(browser, layout):  # noqa: F811
    measure = """[...document.querySelectorAll('svg')].map(svg => [
        svg.viewBox.baseVal.width, svg.viewBox.baseVal.height,
        [...svg.querySelectorAll('text')].map(text => text.getBBox())
            .map(box => [box.x, box.y, box.x + box.width, box.y + box.height])])"""
    page = browser.new_page()
    page.set_content("".join(as_svg(draw_timeline(trace, layout)) for trace in CROWDED))
    pictures = page.evaluate(measure)
    page.close()
    assert len(pictures) == len(CROWDED)
    for width, height, boxes in pictures:
        assert height < 2200 * layout.lines
        assert all(min(box) >= 0 and box[2] <= width and box[3] <= height for box in boxes)
        for a, b in itertools.combinations(boxes, 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_a_png_draws_cjk_characters_and_not_boxes():
    def png(text):
        return raster.as_png(draw_timeline(trace_of(text, [500] * 3)))

    with warnings.catch_warnings():
        warnings.simplefilter("error", SpeechgaugeWarning)
        try:
            pictures = {png("天気안"), png("世界녕")}
        except SpeechgaugeWarning:
            pytest.skip("needs a CJK font")
    assert len(pictures) == 2
    assert Image.open(io.BytesIO(pictures.pop())).width == 2 * WIDE.width


def test_a_png_without_a_fitting_font_says_so(monkeypatch):
    monkeypatch.setattr(raster, "_font", lambda file: None)
    with pytest.warns(SpeechgaugeWarning, match="Noto Sans CJK"):
        raster.as_png(draw_timeline(CHINESE))
