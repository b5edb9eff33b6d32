"""Opening a report in Chromium, and reading it."""

from pathlib import Path

import pytest

from support.samples import AUDIO, PROMPTS

MARKUP = '</script><img src=x onerror="window.ran=1"><!--<script> {{ 7*7 }} &amp;'
CLIPS = [
    {"id": f"c{at}", "audio": audio, "reference_audio": prompt}
    for at, (audio, prompt) in enumerate(zip(AUDIO, PROMPTS, strict=True))
]
# What must be scrolled sideways, or sticks out of its box. Only a dialogue's lanes are made to.
_CUT_OFF = """[...document.querySelectorAll('html, .wide, .card, th, td, dd, dt')]
    .filter(node => node.scrollWidth > node.clientWidth + 1)
    .map(node => node.outerHTML.slice(0, 200))"""


@pytest.fixture
def report(command, browser):
    """Opens the report of some runs. It must raise no error and ask the network for nothing."""
    faults, contexts = [], []

    def open_page(*words, moved_to=None, **settings):
        finished = command("report", *words, "--output", "pages/report.html")
        assert finished.code == 0, finished.err
        path = Path("pages/report.html")
        if moved_to:
            Path(moved_to).parent.mkdir(parents=True)
            path = path.rename(moved_to)
        contexts.append(browser.new_context(offline=True, **settings))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
        page.goto(path.absolute().as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def shown_ids(page):
    return page.eval_on_selector_all("#rows th", "all => all.map(th => th.firstChild.data)")


def durations(page):
    page.wait_for_function("[...document.querySelectorAll('#rows audio')].every(a => a.duration)")
    return page.eval_on_selector_all("#rows audio", "all => all.map(audio => audio.duration)")


def cut_off(page):
    return page.evaluate(_CUT_OFF)
