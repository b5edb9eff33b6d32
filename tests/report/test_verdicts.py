"""The best against the second, the cautions beside a verdict, and scores that differ by place."""

import numpy as np
import pytest
import soundfile

import speechgauge
from speechgauge.core.wording import format_p
from speechgauge.stats.significance import holm
from support.panels import write_rows
from support.samples import AUDIO

FAST = "--metrics", "error_rate", "--set", "resamples=200", "--resample-by", "none"


def words(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


@pytest.fixture
def noisy(store, corpus):
    def runs(**noise):
        pairs = enumerate(noise.items())
        return [store(name, corpus(40, own, seed=seed), *FAST) for seed, (name, own) in pairs]

    return runs


@pytest.mark.parametrize(("second", "verdict"), [(0.3, "better"), (0.12, "not clearly better")])
def test_the_best_is_tested_against_the_second(report, noisy, second, verdict):
    runs = noisy(base=0.6, near=second, top=0.1)
    *family, between = speechgauge.compare(runs, keys="wer", all_pairs=True).differences
    p = holm([between.p, *(own.p for own in family)])[0]
    assert between.difference < 0 and (p <= 0.05) == (verdict == "better")
    assert words(report(*runs, "--keys", "wer").locator(".lead")) == [
        f"The best of 3, top, is {verdict} than the second, near, in WER (p {format_p(p)})."
    ]


@pytest.mark.slow
def test_a_pair_that_was_tested_against_the_baseline_has_one_p(report, noisy):
    runs = noisy(base=0.15, poor=0.6, top=0.1)
    found = speechgauge.compare(runs).differences
    [own] = [own for own in found if (own.key, own.system) == ("wer", "top")]
    assert f"WER (p {format_p(own.p_corrected)})" in words(report(*runs).locator(".lead"))[0]
    assert report(*runs[:2]).locator(".lead").count() == 0


@pytest.mark.slow
def test_the_best_is_found_on_shared_items_and_for_each_set(report, store, noisy, corpus):
    runs = noisy(base=0.6, near=0.3, top=0.2)
    # It looks the best only by its own easy items.
    easy = [{**row, "id": f"x{row['id']}"} for row in corpus(200, 0)]
    store("lucky", [*corpus(40, 0.5, seed=9), *easy], *FAST)
    [said] = words(report(*runs, "lucky", "--keys", "wer").locator(".lead"))
    assert said.startswith("The best of 4, top, is") and "the second, near," in said
    grid = "--names", "A,B,C,A,B,C", "--sets", "x,x,x,y,y,y", "--keys", "wer"
    first, second = words(report(*runs, "base", "top", "near", *grid).locator(".lead"))[:2]
    assert first.startswith("The best of 3, C,") and "WER for x" in first
    assert second.startswith("The best of 3, B,") and "WER for y" in second
    assert "level in WER for the mean of sets" in second


@pytest.mark.slow
def test_the_listeners_best_is_tested_too(report, noisy):
    runs = noisy(base=0.6, near=0.3, top=0.1)
    votes = [
        {"system": name, "id": f"u{at}", "listener": who, "rating": mean + (at + who * mean) % 2}
        for name, mean in zip(runs, (1, 4, 2), strict=True)
        for at in range(8)
        for who in range(6)
    ]
    said = words(report(*runs, "--ratings", write_rows("r.csv", votes)).locator(".lead"))
    assert said[-1].startswith("The best of 3, near, is better than the second, top, in MOS (p")


def test_a_warning_stands_beside_the_verdicts_that_it_bears_on(report, store, corpus):
    looping = corpus(20, seed=1)
    looping[3]["predictions"] = "and so on " * 40
    runs = store("base", corpus(20)), store("loops", looping), store("fine", corpus(20, 0.9, 2))
    page = report(*runs)
    loops, fine = words(page.locator(".said:not(.lead)"))
    assert "loops CER, WER: The transcript is caught in a repetition loop in 1 item" in loops
    assert "repetition" not in fine
    assert ["repetition" in own for own in words(page.locator("#differences .card"))] == [1, 0]
    assert "repetition" not in report(*runs, "--keys", "bleu").inner_text("#summary")


@pytest.mark.parametrize("how", ["skipped", "missing"])
def test_a_verdict_on_fewer_items_than_the_table_says_so(report, store, corpus, how):
    rows = corpus(40, 0.1, seed=1)
    rows[:10] = [{**row, "predictions": None} for row in rows[:10] if how == "skipped"]
    runs = store("old", corpus(40), *FAST), store("new", rows, *FAST, "--set", "on_error=skip")
    page = report(*runs, "--keys", "wer")
    [found] = speechgauge.compare(runs, keys="wer", common_items=True).differences
    tested = f"{100 * found.baseline_score:.1f}"
    assert tested in page.inner_text(".verdict") and tested not in page.inner_text(".systems")
    for place in (".said", "#differences .card"):
        assert "Compared on the 30 items with a score in both runs" in page.inner_text(place)
    assert {"n=10", "n=7"} <= set(page.inner_text("#groups").split())
    assert "Compared on" not in report("old", "old").inner_text("main")


def test_joined_runs_say_why_the_summary_has_other_scores(report, store, noisy, corpus):
    a, b = noisy(a=0.3, b=0.2)
    fewer = store("fewer", corpus(30, seed=5), *FAST)
    notes = words(report(a, b, a, b, "--names", "A,A,B,B").locator("#scores .notes li"))
    assert notes[0].endswith("The summary has it as the mean of 2 takes.")
    page = report(a, a, b, fewer, "--names", "A,A,B,B", "--sets", "x,y,x,y")
    [note] = [own for own in words(page.locator("#scores .notes li")) if "summary" in own]
    assert note.startswith("A on y ") and note.endswith("30 items of y with a score in both runs.")


def test_a_mean_of_languages_is_called_so_under_the_table(report, store, corpus):
    rows = [{**row, "lang": "en" if at else "de"} for at, row in enumerate(corpus(6))]
    summary = report(store("run", rows, *FAST)).inner_text("#summary")
    assert "A score over several languages is the plain mean of theirs" in summary


def test_scores_on_either_side_of_the_ideal_get_no_verdict():
    """A test would find them different, though they are almost equally far from 1."""
    speech, rate = soundfile.read(AUDIO[0])
    runs = {}
    for share in (0.5, 0.9, 1.11):
        soundfile.write(f"{share}.wav", np.resize(speech, int(share * len(speech))), rate)
        clips = [
            {"id": at, "audio": f"{share}.wav", "reference_audio": AUDIO[0]} for at in range(12)
        ]
        runs[f"at {share}"] = speechgauge.score(clips, "duration_ratio")
    page = speechgauge.write_report(runs).read_text("utf-8")
    assert "not tested</b> against the second" in page and "either side of the ideal" in page


def test_the_report_marks_what_the_papers_table_marks(command, tmp_path):
    """Five scores of the faults are not in the table, and must not count among its tests."""
    speech, rate = soundfile.read(AUDIO[0])
    runs = []
    for name, gain in (("old", 12), ("new", 1)):
        clips = [((gain * speech[at:]).clip(-1, 1), rate) for at in range(6)]
        rows = {"id": [*"abcdef"], "audio": clips}
        runs.append(tmp_path / name)
        speechgauge.score(rows, "audio_faults", output=runs[-1])
    assert "†" in command("table", *runs).out.splitlines()[2]
    assert command("report", *runs, "--output", tmp_path / "r.html").code == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "not clearly different" not in page and "for 1 test" in page
