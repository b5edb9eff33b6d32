"""Takes: from one table, and from several runs under one name."""

import json
import statistics
from pathlib import Path

import pandas
import pytest

import speechgauge

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
SEEDS = (1, 2, 3)


@pytest.fixture
def rows(corpus):
    """Item by item, as a script that synthesises would write them."""
    takes = [[{**row, "seed": seed} for row in corpus(seed=seed)] for seed in SEEDS]
    return [row for item in zip(*takes, strict=True) for row in item]


def test_a_score_is_the_mean_of_its_takes_with_their_spread(score, corpus, rows):
    found = json.loads(score(rows, "--takes", "seed").out)
    for key in ("wer", "bleu"):
        each = [score(corpus(seed=seed)).scores[key] for seed in SEEDS]
        assert found["scores"][key] == pytest.approx(statistics.mean(each))
        assert found["scores"][f"{key}_sd"] == pytest.approx(statistics.stdev(each))
    assert (found["items"], found["takes"], found["drawn"]) == (24, 3, {"item": 24})
    assert "|takes:3|" in found["scores"]["cjk_bleu_signature"]
    assert "wer_sd" not in score(corpus()).scores and "wer_hits_sd" not in found["scores"]


def test_copies_of_one_take_are_no_surer_than_it(score, corpus):
    copies = [{**row, "seed": seed} for seed in range(5) for row in corpus()]
    one, five = score(corpus()).scores, score(copies, "--takes", "seed").scores
    assert five["wer_sd"] == pytest.approx(0)
    assert (five["wer_low"], five["wer_high"]) == pytest.approx((one["wer_low"], one["wer_high"]))


def test_python_gives_the_same_and_keeps_the_rows_in_order(score, rows):
    frame = pandas.DataFrame(rows)
    run = speechgauge.score(frame, "cjk_bleu,error_rate", takes="seed", progress=False)
    assert run.scores == score(rows, "--takes", "seed").scores
    assert run.to_pandas()[["id", "seed", "predictions"]].equals(
        frame[["id", "seed", "predictions"]]
    )
    assert "mean over takes (3)" in repr(run) and run.by_key["wer"].written_sd in repr(run)


def test_a_run_of_takes_is_stored_sharded_and_added_to(command, score, store, rows):
    whole = score(rows, "--takes", "seed", "--output", "run").scores
    assert speechgauge.open_run("run").scores == command("merge", "run", "--json").scores == whole
    shards = [store(f"s{at}", rows, "--takes=seed", f"--shard={at}/2") for at in (1, 2)]
    assert command("merge", *shards, "--json").scores == whole
    added = command("score", "run", "--metrics", "cjk_chrf", "--json").scores
    assert added["chrf_sd"] > 0 and added["wer_sd"] == whole["wer_sd"]


def test_each_take_and_each_system_can_be_seen_alone(score, corpus, rows):
    groups = json.loads(score(rows, "--takes", "seed", "--by", "seed").out)["groups"]["seed"]
    assert groups["2"]["scores"]["wer"] == score(corpus(seed=2)).scores["wer"]
    both = [{**row, "system": name} for name in "ab" for row in rows]
    systems = json.loads(score(both, "--takes", "seed").out)["systems"]
    assert systems["a"]["scores"] == systems["b"]["scores"] == score(rows, "--takes=seed").scores


def test_references_and_keywords_in_other_files_serve_every_take(score, corpus, rows):
    lines = [{"id": row["id"], "references": row["references"]} for row in corpus()][::-1]
    keywords = [{"id": row["id"], "keywords": ["red"]} for row in corpus()]
    for name, own in (("references", lines), ("keywords", keywords)):
        Path(f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in own))
    outputs = [{name: row[name] for name in ("id", "seed", "predictions")} for row in rows]
    files = "--references=references.jsonl", "--keywords=keywords.jsonl"
    found = score(outputs, "--takes", "seed", *files).scores
    expected = score(rows, "--takes", "seed", "--keywords", "red").scores
    assert [found[key] for key in ("wer", "keyword_wer_sd")] == [
        expected["wer"],
        expected["keyword_wer_sd"],
    ]


def test_seeds_that_differ_from_item_to_item_are_numbered_in_order(score, rows):
    own = [{**row, "seed": 100 + at} for at, row in enumerate(rows)]
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="numbered in order"):
        run = speechgauge.score(own, "cjk_bleu,error_rate", takes="seed")
    assert run.scores == score(rows, "--takes", "seed").scores


def test_a_skipped_take_is_left_out_of_that_take_alone(score, corpus, rows):
    rows[0]["predictions"] = None
    assert "u0#1" in score(rows, "--takes", "seed").err
    found = score(rows, "--takes", "seed", "--set", "on_error=skip").scores
    each = [score(corpus(seed=seed)[seed == 1 :]).scores["wer"] for seed in SEEDS]
    assert found["wer"] == pytest.approx(statistics.mean(each)) and found["error_rate_skipped"] == 1


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        (lambda rows: rows, [], "--takes names the column"),
        (lambda rows: rows, ["--takes=sead"], "no column 'sead'"),
        (lambda rows: [{**rows[0], "seed": "n/a"}, *rows[1:]], ["--takes=seed"], "u0 has n/a"),
        (lambda rows: rows[1:], ["--takes=seed"], "have 3 takes, but u0 has 2"),
        (lambda rows: [*rows, rows[4]], ["--takes=seed"], "item u1 twice with seed 2"),
        (
            lambda rows: [{**rows[0], "seed": None}, *rows[1:]],
            ["--takes=seed"],
            "row 1 has no seed",
        ),
        (
            lambda rows: [{**r, "id": at} for at, r in enumerate(rows)],
            ["--takes=seed"],
            "No id occurs",
        ),
        (lambda rows: rows, ["--takes=seed", "--column=id=none"], "no id column"),
        (
            lambda rows: rows,
            ["--takes=seed", "--predictions=manifest.jsonl"],
            "outputs of all the takes",
        ),
    ],
)
def test_a_table_that_is_not_of_takes_is_refused_with_the_cause(
    score, rows, change, flags, message
):
    refused = score(change(rows), *flags)
    assert refused.code == 2 and message in " ".join(refused.err.split())


def test_runs_of_one_name_are_takes_as_a_table_of_them_is(command, store, corpus, rows):
    apart = [store(f"a{seed}", corpus(seed=seed)) for seed in SEEDS]
    together, other = store("a", rows, "--takes", "seed"), store("b", corpus(noise=0.1, seed=9))
    for name in ("table", "compare"):
        one = command(name, together, other, "--names", "A,B", "--json").out
        assert one == command(name, *apart, other, "--names", "A,A,A,B", "--json").out
    scores = json.loads(speechgauge.table({"A": apart, "B": other}, keys="wer", format="json"))
    stored = speechgauge.open_run("a").scores
    assert {(own["system"], own["key"]): own["score"] for own in scores["scores"]} == pytest.approx(
        {
            ("A", "wer"): 100 * stored["wer"],
            ("A", "wer_sd"): 100 * stored["wer_sd"],
            ("B", "wer"): 100 * speechgauge.open_run("b").scores["wer"],
        }
    )
    assert scores["scores"][0]["low"] == pytest.approx(100 * stored["wer_low"])
    [found] = speechgauge.compare({"A": apart, "B": other}, keys="wer").differences
    assert (found.baseline_sd, found.system_sd, found.units) == (stored["wer_sd"], None, 24)
    for runs, names in (([together, other], "A,B"), ([*apart, other], "A,A,A,B")):
        page = speechgauge.write_report(runs, names=names).read_text("utf-8")
        assert "not all scored alike" not in page
        assert "WER SD" in page and "mean over takes (3 for A)" in page


def test_a_column_in_which_takes_differ_neither_groups_nor_draws_items(
    command, score, store, corpus, rows
):
    takes, single = store("a", rows, "--takes", "seed"), store("b", corpus())
    for runs in ([takes, single], [single, takes]):
        for name in ("table", "compare"):
            refused = command(name, *runs, "--by", "seed")
            assert refused.code == 2 and "u0: seed differs between its takes" in refused.err
    assert "differs between" in score(rows, "--takes=seed", "--resample-by=seed").err
    voices = [{**row, "speaker": at % 7} for at, row in enumerate(rows)]
    assert "--resample-by none" in " ".join(score(voices, "--takes=seed").err.split())
    assert score(voices, "--takes=seed", "--resample-by=none").code == 0


def test_runs_that_are_not_takes_of_one_thing_are_refused(command, store, corpus):
    store("a", corpus())
    store("other", [{**row, "id": f"x{row['id']}"} for row in corpus()])
    store("raw", corpus(seed=1), "--set", "normalize=none")
    assert "give --sets" in command("table", "a", "other", "--names", "A,A").err
    assert "differ in the signature" in command("table", "a", "raw", "--names", "A,A").err
    assert "one system" in command("compare", "a", "raw", "--names", "A,A").err
    # Names that the user did not give say nothing of takes.
    assert "a (2)" in command("table", "a", "a").out
