"""A user's counts with a formula, and a user's Scorer, get all that our metrics get."""

import json
import math
import pickle
import subprocess
import sys
from pathlib import Path

import jiwer
import pandas
import pytest

import speechgauge
from speechgauge import (
    InputError,
    Key,
    OptionError,
    Scorer,
    define_metric,
)

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

SCRIPT = """
import jiwer
import speechgauge
from speechgauge import Key

def counts(predictions, references):
    found = jiwer.process_words(references, predictions)
    errors = found.substitutions + found.deletions + found.insertions
    return {"errors": errors, "words": len(references.split())}

mine = speechgauge.define_metric(counts, name="mine", formula="errors / words", better="lower")

class WithFormula(speechgauge.Scorer):
    name = "mine"
    inputs = ["predictions", "references"]
    keys = [Key("mine", better="lower", formula="errors / words")]

    def row(self, item):
        return counts(item["predictions"], item["references"])

class WithScore(WithFormula):
    name = "mine"
    keys = [Key("mine", better="lower")]

    def score(self, totals):
        return {"mine": totals["errors"] / totals["words"]}
"""
FORMS = ["mine", "WithFormula", "WithScore"]


def in_a_new_process(*words):
    words = [sys.executable, "-m", "speechgauge", *words]
    return subprocess.run(words, capture_output=True, text=True)


def write(name, rows):
    Path("mine.py").write_text(SCRIPT)
    pandas.DataFrame(rows).to_csv(name, index=False)
    return name


def errors(predictions, references):
    found = jiwer.process_words(references, predictions)
    wrong = found.substitutions + found.deletions + found.insertions
    return {"wrong": wrong, "words": len(references.split())}


@pytest.mark.parametrize("form", FORMS)
def test_it_gets_the_groups_intervals_and_tests_of_our_wer(command, corpus, form):
    flags = ["--metrics", f"error_rate,mine.py:{form}", "--set=normalize=none", "--json"]
    flags += ["--by=speaker", "--resample-by=speaker"]
    for name, noise in (("a", 0.4), ("b", 0.1)):
        rows = corpus(noise=noise)
        result = json.loads(command("score", write("x.csv", rows), *flags, "--output", name).out)
        expected = jiwer.wer(*([row[n] for row in rows] for n in ("references", "predictions")))
        scores = result["scores"]
        assert scores["mine"] == pytest.approx(expected)
        for end in ("_low", "_high"):
            assert scores[f"mine{end}"] == pytest.approx(scores[f"wer{end}"])
        for group in result["groups"]["speaker"].values():
            assert group["scores"]["mine"] == pytest.approx(group["scores"]["wer"])
    ours, mine = speechgauge.compare(["a", "b"], keys="wer,mine").records()
    assert {**mine, "key": "wer"} == pytest.approx(ours)
    assert "| mine ↓ |" in speechgauge.table(["a", "b"], format="markdown")
    assert "mine ↓" in speechgauge.write_report(["a", "b"]).read_text("utf-8")


@pytest.mark.parametrize("form", FORMS)
def test_shards_give_the_whole_run(command, corpus, files, form):
    words = ["score", write("x.csv", corpus()), "--metrics", f"mine.py:{form}", "--output"]
    assert command(*words, "whole").code == 0
    for shard in "12":
        assert command(*words, shard, "--shard", f"{shard}/2").code == 0
    assert command("merge", "1", "2", "--output", "merged").code == 0
    assert files("merged") == files("whole")


def test_workers_import_the_class(command, corpus):
    words = ["score", write("x.csv", corpus()), "--metrics", "mine.py:WithScore", "--json"]
    assert command(*words, "--devices", "cpu,cpu").scores == command(*words).scores


def test_a_formula_is_stored_with_its_run(command, corpus):
    command("score", write("x.csv", corpus()), "--metrics", "mine.py:WithFormula", "--output", "a")
    Path("mine.py").unlink()
    [found] = json.loads(in_a_new_process("compare", "a", "a", "--json").stdout)["comparisons"]
    assert found["baseline_score"] == speechgauge.open_run("a").scores["mine"] > 0


def test_a_run_never_imports_a_class_unasked(command, corpus):
    command("score", write("x.csv", corpus()), "--metrics", "mine.py:WithScore", "--output", "a")
    refused = in_a_new_process("table", "a")
    assert refused.returncode == 2 and "--scorer FILE.py:WithScore" in refused.stderr
    assert "mine ↓" in in_a_new_process("table", "a", "--scorer", "mine.py:WithScore").stdout


def test_a_run_whose_class_has_changed_opens_whole_and_is_not_scored_by_it(corpus, files):
    def defined(factor):
        class Changing(Scorer):
            inputs, keys = ["predictions", "references"], [Key("rate")]

            def row(self, item):
                return errors(item["predictions"], item["references"])

            def score(self, totals):
                return {"rate": factor * totals["wrong"] / totals["words"]}

        return Changing

    run = speechgauge.score(corpus(), defined(1), output="a")
    later = defined(2)
    opened = speechgauge.open_run("a")
    assert opened.scores == run.scores and opened.to_pandas().equals(run.to_pandas())
    assert "changing is in run.scores" in repr(opened)
    opened.save("copy")
    assert files("copy") == files("a")
    with pytest.raises(InputError, match="the class Changing, as it was"):
        speechgauge.table(["a"])
    with pytest.raises(InputError, match="the class Changing, as it was"):
        speechgauge.score("a", "cjk_chrf", output="a")
    with pytest.raises(InputError, match="different functions of one name"):
        speechgauge.compare([run, speechgauge.score(corpus(), later)])


def test_scoring_an_edited_class_again_keeps_the_details_of_the_others(command, corpus):
    write("x.csv", corpus())
    command("score", "x.csv", "--metrics", "error_rate,mine.py:WithScore", "--output", "a")
    items = Path("a/items/error_rate.jsonl").read_bytes()
    Path("mine.py").write_text(SCRIPT.replace('/ totals["words"]', '/ totals["words"] / 2'))
    assert (
        in_a_new_process("score", "a", "--metrics=mine.py:WithScore", "--output=a").returncode == 0
    )
    assert Path("a/items/error_rate.jsonl").read_bytes() == items and b"alignment" in items


def test_items_left_out_are_not_counted_beside_one_with_no_score_of_its_own():
    metric = define_metric(lambda e, w: {"e": e, "w": w} if e else {}, name="r", formula="e / w")
    run = speechgauge.score({"e": [1, 0, 1, 0, 2], "w": [2, 1, 0, 1, 2]}, metric)
    assert (run.by_key["r"].value, run.by_key["r"].items) == (1, 3)


def test_a_formula_does_not_refuse_another_script():
    metric = define_metric(lambda predictions, lang: {"n": len(predictions)}, name="n", formula="n")
    texts = {"predictions": ["kyou wa ii tenki desu ne"] * 3}
    assert speechgauge.score(texts, metric, lang="ja").scores["n"] == 72


@pytest.mark.parametrize("formula", [None, "n / one"])
def test_an_empty_dict_leaves_the_item_out(formula):
    @define_metric(formula=formula, name="n")
    def positive(x):
        return {"n": x, **({"one": 1} if formula else {})} if x > 0 else {}

    def run_on(*values):
        return speechgauge.score({"x": values, "odd": [0, 1, 0, 1]}, positive, by="odd")

    run = run_on(2, 0, 4, 0)
    assert (run.by_key["n"].value, run.by_key["n"].items) == (3, 2)
    assert "n: n: defined for only 2 of 4 items." in run.notes
    assert math.isnan(run.groups["odd"]["1"]["scores"]["n"])
    assert math.isnan(run_on(0, 0, 0, 0).scores["n"])
    # A system must not win by leaving its worst items out.
    runs = [run, run_on(2, 1, 5, 1)]
    assert speechgauge.compare(runs).records()[0]["verdict"] == "not tested"
    assert speechgauge.compare(runs, common_items=True).records()[0]["difference"] == 0.5


def test_a_precision_is_compared_though_some_items_have_none():
    metric = define_metric(lambda hits, said: locals(), name="p", formula="hits / said")
    columns = [([1, 0, 1], [2, 0, 2]), ([1, 1, 1], [1, 1, 2])]
    runs = [speechgauge.score({"hits": hits, "said": said}, metric) for hits, said in columns]
    assert speechgauge.compare(runs).records()[0]["difference"] == 0.25


def test_several_formulas():
    formulas = {"f1": "2*a / (2*a + b)", "rms": "sqrt(b ** 2 / max(a, 1))", "none": "log(-a)"}
    metric = define_metric(lambda a, b: {"a": a, "b": b}, formula=formulas, better={"f1": "higher"})
    run = speechgauge.score({"a": [1, 3], "b": [2, 0]}, metric)
    assert (run.scores["f1"], run.scores["rms"]) == (0.8, 1) and math.isnan(run.scores["none"])
    assert "|formula:f1=2*a/(2*a+b)," in run.by_key["f1"].signature
    assert repr(pickle.loads(pickle.dumps(run))) == repr(run)


@pytest.mark.parametrize(
    "formula",
    ["open('x')", "a.b", "a if b else 1", "1 / 2", "a /", "min(a)", "", {}, len, "a+" * 300],
)
def test_a_formula_is_only_arithmetic(formula):
    with pytest.raises(OptionError, match="A formula is a text"):
        define_metric(formula=formula)
