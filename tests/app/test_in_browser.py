"""The pages as a visitor sees them, in headless Chromium."""

import json
import re
import shutil

import av
import pytest
from playwright.sync_api import expect

from speechgauge.app.limits import UPLOAD_BYTES
from support.samples import AUDIO, PROMPTS, TEXTS

pytestmark = pytest.mark.slow
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def page(browser, address):
    page = browser.new_page(viewport={"width": 1280, "height": 1000})
    page.set_default_timeout(120_000)
    page.route(lambda url: not url.startswith(address), lambda route: route.abort())
    page.goto(address)
    return page


@pytest.fixture
def phone(page):
    page.set_viewport_size({"width": 390, "height": 700})
    yield page
    page.set_viewport_size({"width": 1280, "height": 1000})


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


def pick(panel, example):
    with panel.page.expect_response("**/run/predict*"):
        panel.get_by_role("button", name=example, exact=True).click()


def test_upload_a_clip_and_read_its_score(page):
    panel = tab(page, "cer_consistency")
    panel.get_by_text("Drop Audio Here").wait_for()
    panel.locator("input[type=file]").set_input_files(AUDIO[0])
    wait_for_upload(panel)
    panel.get_by_label("text: what the speech should say").fill(TEXTS[0].replace("yellow", "red"))
    panel.get_by_role("combobox", name="lang").fill("English")
    page.keyboard.press("Enter")
    press_score(panel)
    expect(panel.locator("[data-key=wer_consistency]")).to_have_text("14.29%")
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
    expect(panel.locator("[data-key=start_offset]")).to_have_text("960 ms")
    expect(panel.locator(".pictures svg[role=img]:visible")).to_contain_text("花园")


def test_the_overview_offers_its_results(page):
    panel = tab(page, "overview")
    panel.get_by_role("button", name="Chinese text").click()
    expect(panel.locator(".file-preview")).to_contain_text("chinese")
    press_score(panel)
    with page.expect_download() as download:
        panel.locator("a[download='scores.json']").click()
    bleu = json.loads(download.value.path().read_text())["scores"]["bleu"]
    expect(panel.locator("[data-key=bleu]")).to_have_text(f"{bleu:.2f}")


def test_an_empty_box_is_named_and_a_score_goes_with_its_input(page):
    panel = tab(page, "cjk_chrf")
    panel.get_by_label("predictions:").fill("你好")
    press_score(panel)
    expect(panel.get_by_role("alert")).to_contain_text("The references box is empty.")
    panel.get_by_label("references:").fill("你好")
    press_score(panel)
    expect(panel.locator("[data-key=chrf]")).to_have_text("100.00")
    panel.get_by_label("references:").press("a")
    expect(panel.locator(".result .sg")).to_contain_text("then press Score")
    expect(panel.locator(".cm-content")).to_be_hidden()


def test_an_answer_that_comes_after_a_change_is_not_kept(page):
    panel, held = tab(page, "mrr"), []
    pick(panel, "One query")
    expect(panel.get_by_label("references:")).to_have_value("d1")
    page.route("**/queue/join*", lambda route: held.append(route), times=1)
    with page.expect_request("**/queue/join*"):
        press_score(panel)
    panel.get_by_label("references:").fill("d2")
    panel.locator(".result").first.evaluate(
        """result => new MutationObserver(() => window.came ||= !!result.querySelector('table'))
            .observe(result, {childList: true, subtree: true})"""
    )
    held[0].continue_()
    page.wait_for_function("window.came")
    expect(panel.locator(".result .sg")).to_contain_text("then press Score")


def test_an_example_sets_every_box_and_leaves_no_language(page):
    panel = tab(page, "cjk_bleu")
    panel.get_by_label("tokenize").click()
    page.get_by_role("option", name="none").click()
    pick(panel, "English")
    expect(panel.get_by_label("tokenize")).to_have_value("auto")
    panel.get_by_label("predictions:").fill("我们的火车二十分钟以后开。")
    panel.get_by_label("references:").fill("我们的火车二十分钟后出发。")
    press_score(panel)
    expect(panel.locator(".sg-signature")).to_contain_text("|lang:zh|")


def test_an_examples_language_goes_with_its_clip(page):
    panel = tab(page, "asr_bleu")
    pick(panel, "A good clip")
    expect(panel.get_by_role("combobox", name="lang")).to_have_value("en")
    panel.get_by_role("button", name="Clear", exact=True).click()
    expect(panel.get_by_role("combobox", name="lang")).to_have_value("auto")
    expect(panel.get_by_label("references:")).to_have_value(TEXTS[0])


def test_a_file_that_gradio_turns_away_gets_a_sentence(page, tmp_path):
    panel = tab(page, "dnsmos")
    panel.get_by_text("Drop Audio Here").wait_for()
    (tmp_path / "<b>.txt").write_text("words")
    with (tmp_path / "huge.wav").open("wb") as huge:
        huge.truncate(UPLOAD_BYTES + 1)
    for file, said in {
        "<b>.txt": "is not audio. Upload a clip, such as a wav or mp3 file.",
        "huge.wav": "That file is over this demo's 50 MB. Upload a smaller one.",
    }.items():
        panel.locator("input[type=file]").set_input_files(tmp_path / file)
        expect(page.get_by_test_id("toast-text").filter(has_text=said)).to_be_visible()
    assert "audio/" not in page.locator("body").inner_text()


@pytest.mark.parametrize(
    ("name", "example"), [("simul_latency", "Speech"), ("overview", "Chinese text")]
)
def test_on_a_phone_the_wait_and_then_the_result_come_into_view(phone, name, example):
    panel, held = tab(phone, name), []
    pick(panel, example)
    panel.locator(".file-preview").first.wait_for()
    result = panel.locator(".block.result")
    # With the button at the foot of the screen, as when a thumb has just reached it.
    button = panel.get_by_role("button", name="Score", exact=True)
    button.evaluate("button => button.scrollIntoView(false)")
    expect(result).not_to_be_in_viewport()
    phone.route("**/queue/data*", lambda route: held.append(route), times=1)
    with phone.expect_request("**/queue/data*"):
        button.click()
    expect(result.locator(".progress-text")).to_be_in_viewport()
    held[0].continue_()
    for score in (0, 2):
        expect(result.locator("[data-key]").nth(score)).to_be_in_viewport()
    assert phone.evaluate("document.documentElement.scrollWidth") == 390


def test_an_examples_references_go_with_its_log(page, tmp_path):
    panel = tab(page, "simul_latency")
    pick(panel, "A whole talk")
    expect(panel.locator(".file-preview")).to_have_count(2)
    panel.get_by_role("button", name="Clear", exact=True).first.click()
    trace = {"prediction": "a b", "reference": "c d", "delays": [500, 900], "source_length": 1000}
    (tmp_path / "mine.log").write_text(json.dumps(trace))
    panel.locator("input[type=file]").first.set_input_files(tmp_path / "mine.log")
    expect(panel.locator(".file-preview")).to_have_text([re.compile("mine")])
    press_score(panel)
    expect(panel.locator("[data-key=al]")).to_have_text("450 ms")
    expect(panel.locator(".pictures svg[role=img]:visible")).to_contain_text("Reference: c d")


def test_two_clips_of_one_name_are_told_apart_and_judged(page, tmp_path):
    panel = tab(page, "speaker_sim")
    for number, clip in enumerate([AUDIO[0], PROMPTS[1]]):
        (tmp_path / str(number)).mkdir()
        upload = shutil.copy(clip, tmp_path / str(number) / "audio.flac")
        panel.locator("input[type=file]").first.set_input_files(upload)
        expect(panel.locator("a[download][href*='file=']")).to_have_count(number + 1)
    press_score(panel)
    expect(panel.locator(".sg-verdict")).to_contain_text("Unsure: one speaker's clips and")
    expect(panel.locator(".cm-content")).to_contain_text('=["reference_audio/audio.flac"]')
    pick(panel, "The same voice")
    expect(panel.locator(".result .sg")).to_contain_text("then press Score")
    press_score(panel)
    expect(panel.locator(".sg-verdict")).to_have_text("The two clips sound like one voice.")


def test_a_webm_recording_is_accepted(page, tmp_path):
    with av.open(AUDIO[0]) as source, av.open(tmp_path / "me.webm", "w") as recording:
        stream = recording.add_stream("libopus", rate=48_000, layout="mono")
        for frame in [*source.decode(), None]:
            recording.mux(stream.encode(frame))
    panel = tab(page, "audio_faults")
    panel.locator("input[type=file]").set_input_files(tmp_path / "me.webm")
    wait_for_upload(panel)
    press_score(panel)
    expect(panel.locator(".sg-verdict")).to_have_text("Faults: none found.")


def test_a_talk_is_segmented_and_its_timeline_can_be_read_on_a_dark_phone(page):
    panel = tab(page, "simul_latency")
    pick(panel, "A whole talk")
    expect(panel.locator(".file-preview").last).to_contain_text(".yaml")
    press_score(panel)
    expect(panel.locator("[data-key=long_yaal]")).to_contain_text(" ms")
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.body.classList.add('dark')")
    scale, paper, ink = panel.locator(".pictures svg[role=img]:visible").evaluate(
        """svg => [svg.getBoundingClientRect().width / svg.viewBox.baseVal.width,
            ...['rect', 'text'].map(tag => getComputedStyle(svg.querySelector(tag)).fill)]"""
    )
    page.evaluate("document.body.classList.remove('dark')")
    page.set_viewport_size({"width": 1280, "height": 1000})
    assert scale > 0.95
    assert max(map(int, re.findall(r"\d+", paper))) < 50 < 200 < int(re.search(r"\d+", ink)[0])
    pick(panel, "Words")
    expect(panel.locator(".file-preview")).to_have_count(1)


def test_the_overview_forgets_an_example_and_advises_on_the_visitors_file(page, tmp_path):
    panel = tab(page, "overview")
    pick(panel, "English speech")
    expect(panel.locator(".token")).to_have_count(3)
    expect(panel.locator(".result .sg")).to_contain_text("then press Score")
    expect(panel.locator("a[download='scores.json']")).to_be_hidden()
    panel.get_by_role("button", name="Clear", exact=True).first.click()
    expect(panel.locator(".token")).to_have_count(0)
    expect(panel.get_by_role("combobox", name="lang")).to_have_value("auto")
    (tmp_path / "mine.tsv").write_text("output\tgold\n你好\t你好\n", encoding="utf-8")
    panel.locator("input[type=file]").first.set_input_files(tmp_path / "mine.tsv")
    expect(panel.locator(".file-preview")).to_contain_text("mine")
    press_score(panel)
    expect(panel.get_by_role("alert")).to_contain_text("mine.tsv has no column to score")


def test_the_overview_says_what_it_skipped(page, tmp_path):
    panel = tab(page, "overview")
    pick(panel, "Chinese text")
    expect(panel.locator(".file-preview")).to_contain_text("chinese")
    panel.get_by_role("button", name="Clear", exact=True).first.click()
    rows = [{"predictions": "你好", "references": text} for text in ("你好", None)]
    (tmp_path / "mine.jsonl").write_text("\n".join(map(json.dumps, rows)))
    panel.locator("input[type=file]").first.set_input_files(tmp_path / "mine.jsonl")
    expect(panel.locator(".file-preview")).to_contain_text("mine")
    press_score(panel)
    expect(panel.get_by_role("alert")).to_contain_text(re.compile("row 2: .*Skip bad", re.S))
    panel.get_by_label("Skip bad items").check()
    press_score(panel)
    expect(panel.locator("h3")).to_have_text("2 items in mine.jsonl: 1 scored, 1 skipped")
