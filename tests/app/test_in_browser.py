"""The pages as a visitor sees them, in headless Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from support.samples import AUDIO, TEXTS

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def page(browser, address):
    page = browser.new_page(viewport={"width": 1280, "height": 1000})
    page.set_default_timeout(120_000)
    page.route(lambda url: not url.startswith(address), lambda route: route.abort())
    page.goto(address)
    return page


def tab(page, name):
    # A tab that does not fit is in a closed menu, and which ones fit settles only after a while.
    tabs = page.locator("button[role=tab], .overflow-dropdown button")
    tabs.filter(has_text=re.compile(rf"^\s*{name}\s*$")).first.dispatch_event("click")
    panel = page.locator("[role=tabpanel]:visible")
    expect(panel.locator("h1")).to_have_text("speechgauge" if name == "overview" else name)
    return panel


def press_score(panel):
    panel.get_by_role("button", name="Score", exact=True).click()


def wait_for_upload(panel):
    """A recording can be played before the server has it, but not downloaded."""
    panel.locator("a[download][href*='file=']").first.wait_for()


def test_upload_a_clip_and_read_its_score(page):
    panel = tab(page, "cer_consistency")
    panel.get_by_text("Drop Audio Here").wait_for()
    panel.locator("input[type=file]").set_input_files(AUDIO[0])
    wait_for_upload(panel)
    panel.get_by_label("text: what the speech should say").fill(TEXTS[0].replace("yellow", "red"))
    panel.get_by_role("combobox", name="lang").fill("English")
    page.keyboard.press("Enter")
    press_score(panel)
    expect(panel.locator("[data-key=wer_consistency]")).to_have_text("0.1429")
    expect(panel.locator(".result del").last).to_have_text("red")
    expect(panel.locator(".result ins").last).to_have_text("yellow")
    expect(panel.locator(".cm-content")).to_contain_text('audio=["garden.flac"]')


def test_a_recording_is_scored(page):
    panel = tab(page, "utmos")
    panel.get_by_role("button", name="Record audio").click()
    panel.get_by_role("button", name="Record", exact=True).click()
    panel.get_by_text(re.compile(r"0:(0[1-9]|[1-5]\d)")).first.wait_for()
    panel.get_by_role("button", name="Stop", exact=True).click()
    wait_for_upload(panel)
    press_score(panel)
    expect(panel.locator("[data-key=utmos]")).to_contain_text(".")


def test_a_visitors_markup_stays_text(page):
    panel = tab(page, "error_rate")
    text = '<img src=x onerror="window.ran=1">${window.ran=2}{{7}}'
    panel.get_by_label("predictions:").fill(text)
    panel.get_by_label("references:").fill(text)
    panel.get_by_label("normalize").click()
    page.get_by_role("option", name="none").click()
    press_score(panel)
    expect(panel.locator(".result .sg")).to_contain_text(text)
    assert panel.locator(".result img").count() == 0
    assert page.evaluate("window.ran") is None


def test_an_example_log_gets_a_timeline(page):
    panel = tab(page, "simul_latency")
    panel.get_by_role("button", name="Characters").click()
    expect(panel.locator(".file-preview")).to_contain_text("characters")
    press_score(panel)
    expect(panel.locator("[data-key=start_offset]")).to_have_text("960.00")
    expect(panel.locator(".pictures svg[role=img]")).to_contain_text("花园")


def test_the_overview_offers_its_results(page):
    panel = tab(page, "overview")
    panel.get_by_role("button", name="Chinese text").click()
    expect(panel.locator(".file-preview")).to_contain_text("chinese")
    press_score(panel)
    with page.expect_download() as download:
        panel.locator("a[download='scores.json']").click()
    bleu = json.loads(download.value.path().read_text())["scores"]["bleu"]
    expect(panel.locator("[data-key=bleu]")).to_have_text(f"{bleu:.2f}")
