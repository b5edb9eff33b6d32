"""Playing moments, searching, and the keyboard."""

import numpy as np
import pytest
import soundfile

from support.reports import CLIPS, durations, shown_ids
from support.samples import AUDIO

# From where to where the clip played, once it has stopped.
PLAYED = """button => new Promise(done => {
    const audio = button.closest("td").querySelector("audio");
    audio.playbackRate = 4;
    audio.onpause = () => done([audio.played.start(0), audio.played.end(0)]);
    button.click();
})"""


@pytest.fixture
def broken():
    """A clip that ends at its loudest sample, and where that is in seconds."""
    speech, rate = soundfile.read(AUDIO[0])
    speech = np.concatenate([speech, speech[: np.abs(speech).argmax()]])
    soundfile.write("broken.wav", speech, rate)
    soundfile.write("long.wav", np.concatenate([np.zeros(5 * rate), speech, speech]), rate)
    return len(speech) / rate


@pytest.mark.parametrize("offset", [0, 5])
def test_a_cut_off_ending_plays_with_what_leads_to_it(report, store, broken, offset):
    stretch = {"path": "long.wav", "start": offset, "end": offset + broken}
    store("run", [{"audio": stretch if offset else "broken.wav"}], "--metrics", "audio_faults")
    page = report("run", "--audio-mb", 0 if offset else 1)
    durations(page)
    start, end = page.get_by_role("button", name="cut off").evaluate(PLAYED)
    assert start == pytest.approx(offset + broken - 2, abs=0.1) and 1.9 < end - start < 3.2


def test_search_finds_an_item_by_what_the_page_shows_of_it(report, store, broken):
    rows = [
        {"id": "broken", "audio": "broken.wav", "references": "Mr. Hale paid $5", "lr": 1e-05},
        {**CLIPS[1], "references": "all is well", "predictions": "all is well", "lr": 0},
    ]
    rows[0]["predictions"] = "Mrs. Hale paid"
    metrics = "--metrics", "audio_faults,error_rate", "--lang", "en"
    page = report(store("run", rows, *metrics))
    row = page.locator("#rows tr", has_text="broken.wav")
    shown = row.locator("dd, th small, .moment, ins, del").all_inner_texts()
    shown = [part for text in shown for part in text.split(" · ")]
    assert "lr: 1e-05" in shown and "lr: 0" in page.inner_text("#rows")
    for words in [*shown, *row.locator("td.number").all_inner_texts()]:
        page.fill("#search", words)
        assert "broken" in shown_ids(page), words
    for words in ("Cut off", "cut_off", "paid five dollars", "hale  paid"):
        page.fill("#search", words)
        assert shown_ids(page) == ["broken"], words


def test_every_control_keeps_the_keyboards_focus(report, store, corpus):
    page = report(store("old", corpus(30)), store("new", corpus(30, seed=1)))
    for at in range(3):
        heading = page.locator("#head button").nth(at)
        heading.focus()
        for _ in range(2):
            before = shown_ids(page)
            page.keyboard.press("Enter")
            assert heading.evaluate("own => own === document.activeElement")
            assert shown_ids(page) != before
        page.select_option("#key", label="WER")
    for name, position in (("next", "21–30 of 30"), ("previous", "1–20 of 30")):
        page.focus(f"#{name}")
        for _ in range(2):
            page.keyboard.press("Enter")
            assert page.inner_text("#position") == position
        assert (
            page.evaluate("document.activeElement.matches(':enabled') && document.activeElement.id")
            == name
        )
    for name in ("run", "key", "order", "search"):
        page.focus(f"#{name}")
        page.keyboard.press("u" if name == "search" else "ArrowDown")
        assert page.evaluate("document.activeElement.id") == name
