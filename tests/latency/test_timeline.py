import io
import itertools
import shutil
import warnings
from xml.etree import ElementTree

import pytest
from PIL import Image

from speechgauge import InputError, SpeechgaugeWarning
from speechgauge.compat.multimetric_eval.latency import utils as raster
from speechgauge.latency.timeline import draw_timeline
from speechgauge.streaming import timeline_svg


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


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_in_a_browser_no_label_overlaps_another_or_the_edge():
    from playwright.sync_api import sync_playwright

    measure = """[...document.querySelectorAll('svg')].map(svg => [
        svg.viewBox.baseVal.width, svg.viewBox.baseVal.height,
        [...svg.querySelectorAll('text')].map(text => text.getBBox())
            .map(box => [box.x, box.y, box.x + box.width, box.y + box.height])])"""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content("".join(map(timeline_svg, CROWDED)))
        pictures = page.evaluate(measure)
    assert len(pictures) == len(CROWDED)
    for width, height, boxes in pictures:
        assert height < 2200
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
    assert Image.open(io.BytesIO(pictures.pop())).width == 1800


def test_a_png_without_a_fitting_font_says_so(monkeypatch):
    monkeypatch.setattr(raster, "_font", lambda file: None)
    with pytest.warns(SpeechgaugeWarning, match="Noto Sans CJK"):
        raster.as_png(draw_timeline(CHINESE))
