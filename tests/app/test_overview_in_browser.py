"""The overview in Chromium."""

import pytest
from app.uploading import written
from playwright.sync_api import expect

from support.samples import AUDIO


@pytest.fixture
def page(browser, address):
    page = browser.new_page(viewport={"width": 390, "height": 800}, color_scheme="dark")
    page.goto(address)
    yield page
    page.close()


def upload(page, box, *files):
    own = page.locator(".overview-box").filter(has_text=f"{box}:")
    own.locator("input[type=file]").set_input_files(files)
    expect(own.locator(".file-preview .file")).to_have_count(len(files))


def press_score(page):
    page.get_by_role("button", name="Score", exact=True).first.click()
    expect(page.get_by_role("heading", name="The worst items")).to_be_visible(timeout=60_000)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_two_text_files_show_their_worst_item_on_a_phone(page, tmp_path):
    upload(page, "Predictions", written(tmp_path, "hyp.txt", f"the cat\nthe {'x' * 200} ran\n"))
    upload(page, "References", written(tmp_path, "ref.txt", "the cat\nthe dog ran\n"))
    press_score(page)
    worst = page.locator(".sg-item").first
    expect(worst.locator("h4")).to_contain_text("line 2")
    expect(worst.locator("del")).to_have_text("dog")
    assert worst.evaluate("item => item.scrollWidth <= item.clientWidth")
    expect(page.locator("a[download='report.html']")).to_be_visible()


def test_the_worst_clip_names_its_fault_and_plays(page, tmp_path):
    import soundfile

    samples, rate = soundfile.read(AUDIO[1])
    soundfile.write(tmp_path / "loud.wav", (samples * 40).clip(-1, 1), rate)
    upload(page, "Audio", AUDIO[0], tmp_path / "loud.wav")
    page.get_by_role("combobox", name="Modules").fill("audio_faults")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    press_score(page)
    worst = page.locator(".sg-item").first
    expect(worst).to_contain_text("loud")
    expect(worst.locator(".sg-verdict")).to_contain_text("clipp")
    played = """audio => new Promise(done => {
      audio.ontimeupdate = () => done(audio.duration);
      audio.play();
    })"""
    seconds = worst.locator("audio").evaluate(played)
    assert seconds == pytest.approx(len(samples) / rate, abs=0.2)


def test_an_example_goes_when_ones_own_files_come(page, tmp_path):
    page.get_by_role("button", name="Chinese text").click()
    example = page.locator(".overview-box").filter(has_text="Manifest:").locator(".file")
    expect(example).to_have_count(1)
    upload(page, "Predictions", written(tmp_path, "hyp.txt", "the cat\nthe dog ran\n"))
    expect(example).to_have_count(0)
