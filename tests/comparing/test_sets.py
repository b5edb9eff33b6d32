"""A row for each system, a column for each test set, and their mean."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import speechgauge

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
GRID = ("--names", "A,A,B,B", "--sets", "Read,Meetings,Read,Meetings")


@pytest.fixture
def runs(store, corpus):
    """The two sets have other sizes and rates, and the smaller's items are in the larger."""
    sets = [(100, 0.1), (20, 0.6)]
    return [
        store(f"{name}{size}", corpus(size, noise * factor, seed=name))
        for name, factor in (("a", 1), ("b", 0.4))
        for size, noise in sets
    ]


def cells(finished):
    assert finished.code == 0, finished.err
    return {
        (own["system"], own["group"], own["key"]): own for own in json.loads(finished.out)["scores"]
    }


def column(values, name):
    rows = {"x": list(values), "text": [f"{name} {at}" for at in range(len(values))]}
    return speechgauge.score(rows, "column:x", progress=False)


def test_the_mean_is_the_plain_mean_of_the_sets_and_is_labelled(command, runs):
    found = cells(command("table", *runs, *GRID, "--keys", "wer", "--json"))
    alone = [speechgauge.open_run(run).scores for run in runs]
    for (system, group), scores in zip(
        [(s, g) for s in "AB" for g in ("Read", "Meetings")], alone, strict=True
    ):
        own = found[system, group, "wer"]
        assert (own["score"], own["low"]) == pytest.approx(
            (100 * scores["wer"], 100 * scores["wer_low"])
        )
    mean = found["B", "Mean of sets", "wer"]
    assert mean["score"] == pytest.approx(50 * (alone[2]["wer"] + alone[3]["wer"]))
    assert mean["low"] < mean["score"] < mean["high"] and mean["significant"] and mean["best"]
    assert mean["drawn"] == {"item": 100}
    for shape in ("table", "markdown", "latex"):
        text = command("table", *runs, *GRID, "--keys", "wer", "--format", shape).out
        assert "Mean of sets" in text and "plain mean" in text and "not pooled" in text
        assert (
            text == speechgauge.table(runs, names=GRID[1], sets=GRID[3], keys="wer", format=shape)
            or shape == "table"
        )


def test_compare_and_the_report_have_the_tables_tests(command, runs):
    table = cells(command("table", *runs, *GRID, "--keys", "wer", "--json"))
    found = speechgauge.compare(runs, names=GRID[1], sets=GRID[3], keys="wer").differences
    assert [own.group for own in found] == ["set=Read", "set=Meetings", "mean of sets"]
    groups = ("Read", "Meetings", "Mean of sets")
    assert [own.p_corrected for own in found] == [
        table["B", g, "wer"]["p_corrected"] for g in groups
    ]
    assert found[2].difference == pytest.approx((found[0].difference + found[1].difference) / 2)
    assert command("report", *runs, *GRID).code == 0
    page = Path("report.html").read_text("utf-8")
    assert "Mean of sets" in page and "WER for the mean of sets" in page


def test_the_test_of_the_mean_is_welchs():
    random = np.random.RandomState(0)
    first, second = (stats.zscore(random.normal(size=n), ddof=1) + 0.3 for n in (8, 200))
    runs = [
        column(0 * first, "a"),
        column(0 * second, "b"),
        column(first, "a"),
        column(second, "b"),
    ]
    found = speechgauge.compare(runs, names=GRID[1], sets=GRID[3], resamples=20_000).differences[2]
    assert found.p == pytest.approx(
        stats.ttest_ind(first, -second, equal_var=False).pvalue, rel=0.05
    )


def test_only_sets_of_other_items_make_the_mean_surer():
    values = np.random.RandomState(0).normal(size=400)

    def widths(names):
        runs = [column(values, name) for name in names]
        made = speechgauge.table(
            runs, names="A,A", sets="clean,noisy", format="json", resamples=5000
        )
        return [own["high"] - own["low"] for own in json.loads(made)["scores"]]

    one, _, of_two = widths("ab")
    assert of_two == pytest.approx(one / 2**0.5, rel=0.1)
    assert widths("aa")[2] == pytest.approx(one, rel=0.06)


def test_what_sets_share_is_drawn_once():
    random = np.random.RandomState(0)
    values, voices = random.normal(size=400), random.normal(size=12).repeat(20)

    def widths(*sets):
        runs = [speechgauge.score(data, "column:x", progress=False) for data in sets]
        made = speechgauge.table(runs, names="A,A", sets="a,b", format="json", resamples=5000)
        return [own["high"] - own["low"] for own in json.loads(made)["scores"]]

    ids = [f"u{at}" for at in range(400)]
    one, _, mean = widths({"id": ids, "x": values}, {"id": ids[1:], "x": values[1:]})
    assert mean == pytest.approx(one, rel=0.1)
    speakers = {"x": voices, "speaker": np.arange(240) // 20}
    one, _, mean = widths(*({**speakers, "text": [name] * 240} for name in "ab"))
    assert mean == pytest.approx(one, rel=0.1)


def test_the_caption_says_what_a_missing_run_changes(command, runs):
    sets = ("--sets", "Read,Read,Meetings,Meetings,Read", "--keys", "wer")
    told = command(
        "table", *(runs[at] for at in (0, 2, 1, 3, 0)), "--names", "A,B,B,B,C", *sets
    ).out
    assert "A has no WER (Meetings), WER (Mean of sets), so that is not tested." in told
    assert "over takes (1 or 2 for B)" in told


def test_a_system_that_lacks_a_set_has_no_mean(command, runs):
    flags = ("--names", "A,A,B", "--sets", "Read,Meetings,Read", "--keys", "wer")
    done = command("table", *runs[:3], *flags, "--json")
    assert ("A", "Mean of sets", "wer") in cells(done) and "B has no mean for wer" in done.err
    assert ("B", "Mean of sets", "wer") not in cells(done)
    assert "B has no run for set=Meetings" in command("compare", *runs[:3], *flags).err


def test_takes_and_sets_go_together(command, runs):
    flags = ("--names", "A,A,A,A", "--sets", GRID[3], "--keys", "wer", "--json")
    found = cells(command("table", *runs, *flags))
    wers = np.reshape([speechgauge.open_run(run).scores["wer"] for run in runs], (2, 2))
    assert found["A", "Mean of sets", "wer"]["score"] == pytest.approx(100 * wers.mean())
    spread = wers.mean(axis=1).std(ddof=1)
    assert found["A", "Mean of sets", "wer_sd"]["score"] == pytest.approx(100 * spread)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--sets", GRID[3]], "--sets needs --names"),
        (["--names", GRID[1], "--sets", "Read,Meetings"], "2 test sets for 4 runs"),
        (["--names", GRID[1], "--sets", "Read,Meetings,Meetings,Read"], "different ids"),
    ],
)
def test_a_grid_that_does_not_fit_is_refused(command, runs, flags, message):
    refused = command("table", *runs, *flags)
    assert refused.code == 2 and message in refused.err
