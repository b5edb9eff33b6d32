"""Each way to start the demos, from a folder that is neither the checkout nor the temporary one."""

import json
import os
import re
import sys
import urllib.request
from pathlib import Path

import pytest
from app.visiting import served

from speechgauge import list_metrics
from speechgauge.app.serving import space_app
from speechgauge.hub.building import build_space, write_space
from speechgauge.metrics.registry import scorer_class
from support.samples import ROOT


def started(words, tmp_path):
    for name in ("elsewhere", "temporary"):
        (tmp_path / name).mkdir()
    environment = {**os.environ, "TMPDIR": str(tmp_path / "temporary")}
    environment.pop("GRADIO_TEMP_DIR", None)
    return served(words, tmp_path / "elsewhere", environment)


def fetched(address, sent=None):
    content = sent and json.dumps(sent).encode()
    request = urllib.request.Request(address, content, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request) as response:
        return response.read()


@pytest.mark.parametrize(
    ("way", "pages"),
    [
        ("command", len(list_metrics()) + 1),
        ("spaces/modules.py", len(list_metrics()) + 1),
        ("spaces/overview.py", 1),
        ("overview", len(list_metrics()) + 1),
        ("dialogue", 1),
        ("simul_latency", 1),
    ],
)
@pytest.mark.slow
def test_every_example_fills_its_boxes_and_its_files_are_served(way, pages, tmp_path):
    if way == "command":
        words = [Path(sys.executable).with_name("speechgauge"), "app"]
    elif way.endswith(".py"):
        words = [sys.executable, ROOT / way]
    else:
        write_space(build_space(way, "acme"), tmp_path / "space")
        words = [sys.executable, tmp_path / "space/app.py"]
    with started(words, tmp_path) as address:
        config = json.loads(fetched(f"{address}/config"))
        lists = [own for own in config["components"] if own["type"] == "dataset"]
        assert len(lists) == pages
        files = set()
        for labels in lists:
            (click,) = [
                d for d in config["dependencies"] if [labels["id"], "click"] in d["targets"]
            ]
            for number in range(len(labels["props"]["samples"])):
                sent = {"data": [number], "fn_index": click["id"], "session_hash": "visitor"}
                answer = fetched(f"{address}/gradio_api/run/predict", sent).decode()
                files.update(re.findall(r'"url": ?"[^"]*?(/gradio_api/file=[^"]+)"', answer))
        assert files
        assert all(fetched(address + file) for file in files)


@pytest.mark.slow
def test_the_overviews_space_writes_a_report_without_speechgauge(tmp_path, browser):
    write_space(build_space("overview", "acme"), tmp_path / "space")
    start = (
        "import runpy, sys; sys.modules['speechgauge'] = None; sys.path.insert(0, '../space'); "
        "runpy.run_path('../space/app.py', None, '__main__')"
    )
    with started([sys.executable, "-c", start], tmp_path) as address, browser.new_page() as page:
        page.set_default_timeout(120_000)
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(address)
        page.get_by_role("button", name="Chinese text").click()
        page.locator(".file-preview").first.wait_for()
        page.get_by_role("button", name="Score", exact=True).first.click()
        report = page.locator("a[download='report.html']").get_attribute("href")
        assert b"cjk_bleu|speechgauge:" in fetched(report)


def test_a_space_that_hears_nothing_starts_without_clips(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    for name in list_metrics():
        if all(wanted.kind.name != "audio" for wanted in scorer_class(name).inputs):
            app = space_app(name, "acme", tmp_path / "absent")
            assert name in {event.api_name for event in app.fns.values()}
