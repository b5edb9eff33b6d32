"""Keywords in signatures, stored runs, comparisons, reports and the app."""

import json
import shutil
from pathlib import Path

import pytest

import speechgauge
from speechgauge.app.scoring import score as score_for_visitor
from speechgauge.core.corpus import Corpus
from speechgauge.metrics.registry import scorer_class
from support.samples import AUDIO

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

MARKUP = "<img src=x onerror=alert(1)>"


def table(name="table.jsonl", wrong=3, keywords=None):
    rows = [
        {
            "id": f"u{number}",
            "references": "call ann now",
            "predictions": "call ann now" if number % wrong else "call hand now",
            "speaker": f"s{number % 2}",
            **({"keywords": keywords} if keywords else {}),
        }
        for number in range(12)
    ]
    Path(name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return name


@pytest.fixture
def score(command):
    return lambda *words: command("score", *words, "--metrics=error_rate", "--lang=en", "--json")


def signed(keywords, texts=("ann", "bob")):
    module = speechgauge.load("error_rate", lang="en")
    return module.compute(references=texts, predictions=texts, keywords=keywords)[
        "error_rate_signature"
    ]


def test_the_signature_says_which_keywords():
    Path("secret.txt").write_text("bob\nann\nbob\n")
    assert signed("secret.txt") == signed(["ann", "bob"])
    assert signed([["ann"], ["bob", "eve"]]) == signed([["eve", "bob"], ["ann"]], ["bob", "ann"])
    others = [None, ["ann"], ["bob"], [["ann"], ["bob"]], [["ann"], []]]
    assert len(set(map(signed, others))) == len(others)


def test_a_protocol_is_not_modified_by_keywords():
    result = speechgauge.load("error_rate", lang="en", protocol="seed-tts", keywords="ann").compute(
        references=["ann"], predictions=["ann"]
    )
    assert "modified" not in result["error_rate_signature"]


def test_a_run_needs_no_file_and_a_changed_file_is_another_run(command, score):
    names = Path("names.txt")
    names.write_text("ann\n" + "".join(f"name{number}\n" for number in range(500)))
    first = score(table(), "--keywords", names, "--output=a", "--by=speaker")
    assert first.scores["keyword_wer_low"] < 1 / 3 < first.scores["keyword_wer_high"]
    assert json.loads(first.out)["groups"]["speaker"]["s0"]["scores"]["keyword_wer_length"] == 6
    score(table("other.jsonl", 2), "--keywords", names, "--output=b")
    assert score(table(), "--keywords", names, "--error-report", names).code == 2
    names.write_text("now\n")
    assert "keywords:all-" in score(table(), "--keywords", names, "--output=a").err
    score(table(), "--keywords", names, "--output=c")
    names.unlink()
    assert speechgauge.open_run("a").scores["keyword_wer"] == 1 / 3
    compared = json.loads(command("compare", "a", "b", "--json").out)["comparisons"]
    [row] = [row for row in compared if row["key"] == "keyword_wer"]
    assert row["difference"] == pytest.approx(1 / 6)
    assert "Keyword WER" in command("table", "a", "b").out
    refused = command("compare", "a", "c")
    assert refused.code == 2
    assert "again with the other run's keywords" in refused.err


def test_runs_are_compared_only_on_the_same_lists(command, score):
    for name, keywords in {"a": ["ann", "now"], "b": "now, ann", "c": ["ann"], "d": None}.items():
        score(table(keywords=keywords), "--output", name)
    assert command("compare", "a", "b").code == 0
    assert "different keywords in 12 items" in command("compare", "a", "c").err
    assert "again with the column keywords" in command("compare", "a", "d").err
    assert "differ" in score(table(keywords=["ann"]), "--output=a").err


def test_shards_equal_one_run(command, score):
    words = [table(keywords=["ann"]), "--keywords=now"]
    for number in (1, 2):
        score(*words, f"--shard={number}/2", f"--output=part{number}")
    merged = command("merge", "part1", "part2", "--output=whole", "--json")
    assert merged.scores == score(*words).scores


def test_an_added_metric_gets_the_runs_keywords():
    data = {"references": ["ann met bob"], "predictions": ["ann met"], "audio": AUDIO[:1]}
    data |= {"text": data["references"], "keywords": [["ann"]]}
    speechgauge.score(data, "error_rate", lang="en", keywords=["bob"], output="run")
    run = speechgauge.score("run", "cer_consistency", asr_model=lambda *_: ["ann met rob"])
    assert run.scores["keyword_wer"] == run.scores["wer_consistency_keyword"] == 0.5


def test_the_error_report(score):
    assert score(table(), "--keywords=Ann,call", "--error-report=errors.txt").code == 0
    report = Path("errors.txt").read_text()
    assert "Keywords (4 of 24 missed)" in report
    assert "Ann           4  12         0  hand (4)\n" in report
    assert report.count("Missed keywords: Ann ==> hand\n") == 4


def test_the_page_shows_what_was_missed_as_text(command):
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    texts = {"references": [f"see {MARKUP}", "all fine"], "predictions": ["see <b>", "all fine"]}
    speechgauge.score(**texts, keywords=[MARKUP], normalize="none", lang="en", output="run")
    assert command("report", "run", "--output=page.html").code == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for scripts in (False, True):
            page = browser.new_context(offline=True, java_script_enabled=scripts).new_page()
            page.goto(Path("page.html").absolute().as_uri())
            assert "1 of 1 missed" in page.inner_text("#keywords")
            assert f"{MARKUP} ==> <b>" in page.inner_text("#items")
            assert page.locator("#items td span[title^='keyword: <img']").count()
            assert page.locator("img, #keywords td b").count() == 0
        page.fill("#search", "missed keywords")
        assert page.locator("#rows tr").count() == 1


def test_a_visitors_keywords_name_no_file():
    Path("names.txt").write_text("ann\n")
    texts = ["ann has names txt"]
    corpus = Corpus({"references": texts, "predictions": texts, "keywords": ["names.txt"]})
    run = score_for_visitor([scorer_class("error_rate")], corpus, {"lang": "en"}, "")
    assert run.tables["error_rate"].details["keywords"][0][0]["keyword"] == "names.txt"
