"""The latency section, and the timelines in it and among the items."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from speechgauge.latency.drawing import FONT_SIZE
from speechgauge.report import listing
from support.reports import shown_ids

WORDS = ["ein", "kleiner", "Test", "für", "die", "Seite"]
# The size of each shown timeline's letters, over that at which they were drawn.
SCALES = """[...document.querySelectorAll('.pictures img')].filter(own => own.checkVisibility())
    .map(own => own.width / own.naturalWidth)"""


@pytest.fixture
def logged(command):
    """Stores a run in which each item waits so many ms. The slower, the better it translates."""

    def run(name, waits, *flags, **fields):
        traces = [
            {
                "index": at,
                "source": [f"talk{at}.wav"],
                "prediction": " ".join(WORDS if wait > 2000 else WORDS[::-1]),
                "reference": " ".join(WORDS),
                "source_length": 9000,
                "delays": [min(9000, wait + 500 * word) for word in range(len(WORDS))],
                **fields,
            }
            for at, wait in enumerate(waits)
        ]
        Path("log").write_text("\n".join(map(json.dumps, traces)))
        finished = command("score", "--traces", "log", "--lang", "de", "--output", name, *flags)
        assert finished.code == 0, finished.err
        return name

    return run


@pytest.mark.parametrize("form", ["short", "long"])
def test_one_run_alone_shows_its_slowest_items(report, logged, form):
    segments = [{"offset": 0, "duration": 9, "reference": " ".join(WORDS)}]
    fields = {"segments": segments} if form == "long" else {}
    # The slowest waits for its whole source, and so has no YAAL.
    logged("run", [500, 3000, 9000, 800, 5000], "--metrics", "simul_latency", **fields)
    page = report("run", java_script_enabled=False)
    assert page.locator("nav a", has_text="Latency").count() == 1
    assert page.locator("#latency summary b").all_inner_texts() == ["2", "4", "1"]
    assert page.locator("#latency img:visible").count() == 1


def test_the_slowest_items_have_timelines_within_the_limit(report, logged, monkeypatch):
    monkeypatch.setattr(listing, "_TIMELINE_BYTES", 100_000)
    page = report(logged("run", [*range(100, 2000, 20), 4000, 5000]))
    page.click("#latency .jumps a")
    assert shown_ids(page)[:2] == ["96", "95"]
    assert page.locator("#rows tr:nth-child(-n+2) img:visible").count() == 2
    assert 100_000 < len(page.text_content("#data")) < 170_000


@pytest.mark.parametrize("runs", [1, 2])
def test_timelines_are_legible_and_follow_the_dark(report, logged, runs):
    page = report(*(logged(f"run{at}", [500 + at, 3000]) for at in range(runs)))
    page.click("#latency .jumps a")
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function("[...document.images].every(own => own.complete)")
        scales = page.evaluate(SCALES)
        assert len(scales) == 3 * runs and min(scales) * FONT_SIZE >= 13
    for scheme, is_dark in (("dark", True), ("light", False)):
        page.emulate_media(color_scheme=scheme)
        for place in ("#latency", "#rows"):
            picture = page.locator(f"{place} img:visible").first.screenshot()
            assert (np.median(Image.open(io.BytesIO(picture)).convert("L")) < 60) == is_dark


def test_a_degenerate_policy_is_named_beside_its_verdict(report, logged):
    steady = logged("steady", range(500, 1700, 100))
    odd = logged("odd", range(12), delays=[100, *[9000] * 5])
    assert "looks degenerate" in report(steady, odd, "--keys", "laal").inner_text(".said")
