import json
import shutil
from pathlib import Path

import pytest

from speechgauge.core.measurements import Row
from speechgauge.io.run_reading import open_run
from speechgauge.metrics.emotion2vec_sim import EmotionSimilarity
from speechgauge.report.alignment import alignment_html
from speechgauge.report.listing import lead_key
from speechgauge.report.views import View
from support.samples import AUDIO, PROMPTS

MARKUP = '</script><img src=x onerror="window.ran=1"><!--<script> {{ 7*7 }} &amp;'
CLIPS = [
    {"id": f"c{at}", "audio": audio, "reference_audio": prompt}
    for at, (audio, prompt) in enumerate(zip(AUDIO, PROMPTS, strict=True))
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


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


def test_systems_side_by_side_with_their_worst_items(report, score, store, corpus):
    rows = corpus(45, 0.5)
    scores = score(rows, "--set", "per_item=true").scores
    page = report(store("poor", rows), store("good", corpus(45, 0.1, seed=1)))
    assert f"{scores['bleu_low']:.2f} to {scores['bleu_high']:.2f}" in page.inner_text("#scores")
    assert page.locator("#differences .badge.better").count() == 3
    assert page.locator("#distributions .bars").count() == 6
    assert "s3" in page.inner_text("#groups")

    rates = {row["id"]: rate for row, rate in zip(rows, scores["wer_per_item"], strict=True)}
    assert shown_ids(page) == sorted(rates, key=lambda item: -rates[item])[:20]
    assert page.locator("#rows ins.replaced").count() > 20
    assert "good" in page.locator("#rows tr").first.inner_text()
    page.click("#head [aria-sort] button")
    assert shown_ids(page) == sorted(rates, key=rates.get)[:20]
    page.select_option("#key", label="id")
    page.click("#next")
    assert shown_ids(page) == [f"u{number}" for number in range(20, 40)]
    page.fill("#search", "U44")
    assert shown_ids(page) == ["u44"]


def test_users_text_stays_text(report, store, corpus):
    rows = corpus(4)
    rows[0].update(dict.fromkeys(("id", "speaker", "predictions"), MARKUP))
    rows[1].update(id=f"skipped {MARKUP}", predictions=None)
    store("run", rows, "--by", "speaker", "--set", "on_error=skip", "--set", "normalize=none")
    words = ("run", "run", "--names", f"{MARKUP},b", "--title", MARKUP)
    page = report(*words)
    assert page.evaluate("window.ran") is None and page.locator("img").count() == 0
    for place in ("h1", "#skipped", "#scores", "#differences", "#groups", "#rows"):
        assert MARKUP in page.inner_text(place)
    assert page.locator("#skipped").bounding_box()["y"] < 400
    plain = report(*words, java_script_enabled=False)
    assert MARKUP in plain.inner_text("#items") and plain.locator("img").count() == 0


def test_audio_plays_wherever_the_page_is_sent(report, store):
    store("run", CLIPS, "--metrics", "duration_ratio")
    seconds = durations(report("run", moved_to="far/away/report.html"))
    assert len(seconds) == 8 and all(1 < length < 4 for length in seconds)


def test_linked_audio_plays_and_changed_audio_does_not(report, store):
    for name in ("a #1%.flac", "b.flac", "c.flac"):
        shutil.copy(AUDIO[0], name)
    rows = [
        {"audio": name, "reference_audio": PROMPTS[0]}
        for name in ("a #1%.flac", "b.flac", "c.flac")
    ]
    store("run", rows, "--metrics", "duration_ratio")
    Path("moved").mkdir()
    Path("run").rename("moved/run")
    assert len(durations(report("moved/run", "--audio-mb", 0))) == 6
    shutil.copy(AUDIO[1], "b.flac")
    Path("c.flac").unlink()
    listed = report("moved/run").inner_text("#rows")
    assert "changed since it was scored" in listed and "file not found" in listed


def test_the_confusion_matrix_counts_labels_against_what_was_heard(report, store, monkeypatch):
    pairs = [("sad", "sad"), ("sad", "angry"), ("happy", "happy"), ("sad", "sad")]
    # The page is under test, so the model's verdicts are given.
    rows = [
        Row({"items": 1, "low_rate": 0, "correct": a == b}, {"label": a, "predicted": b})
        for a, b in pairs
    ]
    monkeypatch.setattr(EmotionSimilarity, "signature", lambda self: {})
    monkeypatch.setattr(EmotionSimilarity, "measure", lambda self, items: rows)
    manifest = [{"audio": a, "labels": label} for a, (label, _) in zip(AUDIO, pairs, strict=True)]
    page = report(store("run", manifest, "--metrics", "emotion2vec_sim"))
    assert [line.split() for line in page.locator(".confusion tr").all_inner_texts()] == [
        ["happy", "sad", "angry", "right"],
        ["happy", "1", "0", "0", "100%"],
        ["sad", "0", "2", "1", "67%"],
    ]


def test_latency_is_drawn_against_quality(command, report, corpus):
    for name, wait, noise in (("eager", 300, 0.6), ("patient", 1500, 0.1)):
        traces = [
            {
                "prediction": row["predictions"],
                "reference": row["references"],
                "source_length": 6000,
                "delays": [wait + 300 * at for at in range(len(row["predictions"].split()))],
            }
            for row in corpus(8, noise)
        ]
        Path("log").write_text("\n".join(map(json.dumps, traces)))
        assert command("score", "--traces", "log", "--output", name).code == 0
    page = report("eager", "patient")
    points = page.locator("#latency svg").first.locator("circle")
    eager, patient = (points.nth(at).bounding_box() for at in (0, 1))
    assert eager["x"] < patient["x"] and eager["y"] > patient["y"]
    assert page.locator("#latency .cloud circle").count() == 16
    assert page.locator("#rows img").count() == 8


def test_runs_that_do_not_compare_share_a_page(report, store, corpus):
    nothing = [{**row, "predictions": None} for row in corpus(2)]
    page = report(
        store("words", corpus()),
        store("chars", corpus(), "--set", "tokenize=char", "--resample-by", "speaker"),
        store("speech", CLIPS[:1], "--metrics", "duration_ratio"),
        store("nothing", nothing, "--set", "on_error=skip"),
        store("empty", corpus(1), "--shard", "2/2"),
    )
    assert "tok:13a against tok:char" in page.inner_text("#differences")
    for name, items in (("speech", 1), ("nothing", 2), ("empty", 0)):
        page.select_option("#run", label=name)
        assert len(shown_ids(page)) == items


def test_ten_thousand_items_make_a_small_page(report, store, corpus):
    page = report(store("run", corpus(10_000), "--metrics", "cjk_bleu", "--set", "resamples=100"))
    assert page.inner_text("#position") == "1–20 of 10,000"
    assert page.locator("*").count() < 2000
    assert Path("pages/report.html").stat().st_size < 4_000_000
    page.fill("#search", "u9999")
    assert shown_ids(page) == ["u9999"]


def test_an_alignment_is_escaped():
    html = alignment_html([{"operation": "substitute", "reference": "<b>", "prediction": "&"}])
    assert ">&lt;b&gt;</del>" in html and ">&amp;</ins>" in html


def test_the_worst_items_are_ranked_by_a_score_that_every_language_has(store, corpus):
    chinese = {"id": "zh", "lang": "zh", "predictions": "你好", "references": "今天下雨"}
    rows = [*({**row, "lang": "en"} for row in corpus(3)), chinese]
    view = View(open_run(Path(store("run", rows))), 0)
    assert view.run.corpus.ids[view.worst_first(lead_key(view))[0]] == "zh"
