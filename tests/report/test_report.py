import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import speechgauge
from speechgauge import open_run, write_report
from speechgauge.core.measurements import Row
from speechgauge.metrics.voice.emotion2vec_sim import EmotionSimilarity
from speechgauge.report.alignment import alignment_html
from speechgauge.report.listing import lead_key
from speechgauge.report.views import views_of
from support.meetings import turns
from support.panels import write_rows
from support.reports import CLIPS, MARKUP, cut_off, durations, shown_ids
from support.samples import AUDIO, PROMPTS, TEXTS, TINY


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
    monkeypatch.setattr(EmotionSimilarity, "read_ahead", lambda self, items: None)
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
    assert page.locator("#rows .system .pictures").count() == 16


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


@pytest.mark.slow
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
    [view] = views_of([open_run(Path(store("run", rows)))])
    assert view.run.corpus.ids[view.worst_first(lead_key(view))[0]] == "zh"


def test_the_page_leads_with_the_verdicts_and_the_table(report, store, corpus):
    page = report(store("poor", corpus(45, 0.5)), store("good", corpus(45, 0.1, seed=1)))
    poor, good = (f"{100 * open_run(name).scores['wer']:.1f}" for name in ("poor", "good"))
    said = page.inner_text(".verdict")
    assert said.startswith("Against poor, good is better in BLEU")
    assert f"WER ({good}% against {poor}%)" in said
    assert page.locator("main > section").first.get_attribute("id") == "summary"
    assert "WER (%) ↓" in page.inner_text(".systems thead")
    assert page.locator(".systems td b").all_inner_texts()[1] == good
    assert f"{100 * open_run('poor').scores['wer']:.2f}%" in page.inner_text("#scores")


def test_items_are_sorted_by_the_difference_with_the_systems_side_by_side(report, store, corpus):
    old, new = corpus(45, 0.3), corpus(45, 0.3, seed=1)
    page = report(store("old", old), store("new", new[::-1]))
    before, after = (open_run(name).to_pandas().set_index("id")["wer"] for name in ("old", "new"))
    gaps = 100 * (after - before)
    for verdict, sign in (("worse", -1), ("better", 1)):
        page.click(f".jumps a:text('{verdict}')")
        largest = sorted(gaps, key=lambda gap: sign * gap)[:20]
        assert list(gaps[shown_ids(page)]) == pytest.approx(largest)
        assert page.inner_text("#rows .gap").split() == [f"{largest[0]:+.1f}", "new", "is", verdict]
    first, at = page.locator("#rows tr").first, int(shown_ids(page)[0][1:])
    left, right = first.locator(".system").all()
    assert old[at]["predictions"] in left.inner_text() and "old" in left.inner_text()
    assert new[at]["predictions"] in right.inner_text()
    assert f"WER {100 * after.iloc[44 - at]:.1f}%" in right.inner_text()
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert first.locator("dt:text('reference')").count() == 1


def test_scores_made_in_different_ways_are_neither_ranked_nor_subtracted(report, store, corpus):
    words = store("words", corpus(), "--metrics", "cjk_bleu")
    page = report(words, store("chars", corpus(), "--metrics=cjk_bleu", "--set", "tokenize=char"))
    assert "Not all of these scores can be compared" in page.inner_text("#summary")
    assert page.locator(".systems td b, #rows .gap").count() == 0
    assert page.locator("#rows tr").first.locator(".system").count() == 2


def test_every_run_has_its_own_player_for_the_same_items(report, store):
    """The clips have no ids, are listed in opposite orders, and only one row of them fits."""
    for name, clips in (("old", AUDIO), ("new", AUDIO[::-1])):
        Path(name).mkdir()
        rows = [
            {"audio": str(shutil.copy(clip, f"{name}/{at}.flac")), "reference_audio": PROMPTS[at]}
            for at, clip in enumerate(clips)
        ]
        store(f"runs/{name}", rows if name == "old" else rows[::-1], "--metrics", "duration_ratio")
    page = report("runs/old", "runs/new")
    for row in page.locator("#rows tr").all():
        files = row.locator(".system .player small").all_inner_texts()
        assert len(files) == 2 and files[0] == files[1] and files[0].endswith(".flac")
        assert row.locator("audio").count() == 3
    write_report(["runs/old", "runs/new"], "pages/report.html", audio_mb=0.001)
    page.reload()
    embedded = "rows => rows.map(row => row.querySelectorAll('.system [src^=data]').length)"
    assert sorted(page.eval_on_selector_all("#rows tr", embedded)) == [0, 0, 0, 2]


def test_a_phone_shows_the_answer_and_tells_long_names_apart(report, store, corpus):
    stem = "f5tts_base_emilia_zh_en_24k_checkpoint_"
    runs = store(f"{stem}120000", corpus(24, 0.6)), store(f"{stem}240000", corpus(24, 0.1, seed=1))
    page = report(*runs, viewport={"width": 390, "height": 700})
    for answer in (".verdict", ".systems td b"):
        box = page.locator(answer).first.bounding_box()
        assert box["y"] + box["height"] < 700 and box["x"] + box["width"] < 390
    page.click(".jumps a")
    assert cut_off(page) == []
    labels = ["…en_24k_checkpoint_120000", "…en_24k_checkpoint_240000"]
    for place in ("#summary", "#scores", "#differences", "#distributions", "#groups", "#rows"):
        assert all(label in page.inner_text(place) for label in labels)
    assert page.locator("#run option").all_inner_texts() == labels


def test_a_named_fault_shows_with_its_time_and_plays_from_there(report, store):
    speech, rate = soundfile.read(AUDIO[0])
    soundfile.write("paused.wav", np.concatenate([speech, np.zeros(3 * rate), speech]), rate)
    rows = [{"id": "paused", "audio": "paused.wav"}, CLIPS[1]]
    page = report(store("run", rows, "--metrics", "audio_faults"))
    assert shown_ids(page)[0] == "paused"
    durations(page)
    page.click("#rows button:has-text('long pause')")
    assert 1.5 < page.eval_on_selector("#rows audio", "audio => audio.currentTime") < 6


def test_the_listeners_beside_the_scores(report):
    scores = {"a": [1, 2, 3, 4], MARKUP: [5, 6, 7, 0]}
    for number, own in enumerate(scores.values()):
        rows = [{**clip, "x": x} for clip, x in zip(CLIPS, own, strict=True)]
        speechgauge.score(rows, "column:x,duration_ratio", output=f"run{number}")
    votes = [
        {"system": system, "id": f"c{at}", "listener": who, "rating": 1 + number * 2 + at / 2}
        for number, system in enumerate(scores)
        for at in range(4)
        for who in ("L1", "L2")
    ]
    names = "--names", ",".join(scores)
    page = report("run0", "run1", *names, "--keys", "x", "--ratings", write_rows("r.csv", votes))
    assert "MOS ↑" in page.inner_text("#summary thead")
    assert page.locator("#listeners .cloud circle").count() == 8
    disputed = page.locator("#listeners .disputed", has_text="ranked higher by the listeners")
    assert disputed.count() == 1
    assert "c3" in disputed.inner_text() and MARKUP in disputed.inner_text()
    played = "audio => audio.play().then(() => audio.duration)"
    seconds = soundfile.info(AUDIO[3]).duration
    assert disputed.locator("audio").evaluate(played) == pytest.approx(seconds, abs=0.2)
    assert page.evaluate("window.ran") is None


def test_a_wrong_turn_is_found_on_its_speakers_lane_and_played(report):
    speech = np.concatenate([soundfile.read(clip)[0] for clip in AUDIO[:3]])
    soundfile.write("talk.wav", speech, 16_000)
    script = f"[S1] {TEXTS[0]} [S1] {TEXTS[1]} [S2] {MARKUP} nobody says this [S1] {TEXTS[2]}"
    given = {"audio": ["talk.wav"], "text": [script], "reference_audio": [PROMPTS[:2]]}
    models = {"lang": "en", "asr_model": TINY, "speaker_model": "resemblyzer"}
    speechgauge.score(given, "dialogue,cer_consistency", output="run", **models)
    page = report("run", viewport={"width": 390, "height": 800})
    lanes = page.locator(".lane")
    assert [lanes.nth(at).locator(".turn").count() for at in range(2)] == [3, 1]
    assert page.locator("#rows audio").count() == 3
    assert cut_off(page) == []
    labels = page.locator("#rows dt").all_inner_texts()
    assert [own for own in labels if "errors" in own] == [
        "errors (dialogue)",
        "errors (cer consistency)",
    ]
    page.fill("#search", "wrong voice, nearest to S2")
    page.get_by_role("button", name="wrong voice, nearest to S2").last.click()
    assert TEXTS[1] in page.inner_text(".told")
    assert page.locator(".lane:first-child .wrong-voice.picked").count() == 1
    player = "document.querySelector('audio[data-label=output]')"
    page.wait_for_function(f"!{player}.paused && {player}.currentTime > 2.0")
    page.wait_for_function(f"{player}.paused")
    assert 4.6 < page.evaluate(f"{player}.currentTime") < 6.3
    page.click(".not-spoken")
    assert MARKUP in page.inner_text(".told") and not page.evaluate("window.ran")


def test_a_meeting_shows_which_speakers_were_matched(report):
    reference = turns((MARKUP, 0, 2, "good day"), ("B", 2, 4, "hello there"))
    given = {"references": [reference], "predictions": [turns(("1", 0, 3, "good day hello"))]}
    speechgauge.score(given, lang="en", output="run")
    shown = report("run").inner_text("#rows")
    assert f"{MARKUP} → 1 (1 wrong of 2); B → nobody (2 wrong of 2)" in shown
    assert "1 (2.0 s together)" in shown and "[B] hello there" in shown
