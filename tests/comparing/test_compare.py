import csv
import io
import json
import re
import shutil
from pathlib import Path

import pytest

import speechgauge
from speechgauge.comparing.differences import Design
from speechgauge.comparing.tabulating import systems_table
from speechgauge.runs.opening import named_runs
from speechgauge.tables.formats import FORMATS
from support.samples import AUDIO, PROMPTS, read_lines

AWKWARD = "=a|b_{c}&<i>50%\\$#"


@pytest.fixture
def compare(command):
    def run(*words):
        finished = command("compare", *words, "--json")
        assert finished.code == 0, finished.err
        return json.loads(finished.out)["comparisons"]

    return run


def test_a_real_difference_is_found_in_the_right_direction(compare, score, store, corpus):
    poor, good = corpus(60, 0.5), corpus(60, 0.1, seed=1)
    found = {d["key"]: d for d in compare(store("poor", poor), store("good", good))}
    assert list(found) == ["bleu", "cer", "wer"]
    assert found["wer"]["difference"] == score(good).scores["wer"] - score(poor).scores["wer"]
    for difference in found.values():
        assert difference["low"] < difference["difference"] < difference["high"]
        assert difference["p"] <= difference["p_corrected"] < 1e-6
        assert difference["verdict"] == "better"
    assert {d["verdict"] for d in compare("good", "poor")} == {"worse"}


def test_items_are_joined_by_id(compare, store, corpus):
    store("a", corpus())
    for same in compare("a", store("backwards", corpus()[::-1])):
        assert (same["difference"], same["p"]) == (0, 1) and same["low"] == -same["high"] < 0
    straight = compare("a", store("b", corpus(seed=1)))
    assert compare("backwards", "b", "--names", "a,b") == straight


def test_every_test_counts_in_the_correction(compare, store, corpus):
    runs = [store(f"r{seed}", corpus(noise=0.2 + seed / 5, seed=seed)) for seed in range(3)]
    for flags, tests in [((), 6), (("--all-pairs",), 9), (("--keys", "wer"), 2)]:
        found = compare(*runs, *flags)
        least = min(found, key=lambda difference: difference["p"])
        assert len(found) == tests and least["p_corrected"] == pytest.approx(tests * least["p"])


def test_languages_and_groups_are_tested_too(compare, store, corpus):
    for seed in (0, 1):
        rows = [{**r, "lang": ("en", "de")[at % 2]} for at, r in enumerate(corpus(seed=seed))]
        store(f"r{seed}", rows)
    found = {d["group"]: d for d in compare("r0", "r1", "--keys", "wer", "--by", "speaker")}
    assert list(found)[:4] == ["", "lang=de", "lang=en", "speaker=s0"]
    mean = (found["lang=de"]["difference"] + found["lang=en"]["difference"]) / 2
    assert found[""]["difference"] == pytest.approx(mean)


def test_runs_that_measure_different_things_are_refused(command, compare, store, corpus):
    store("base", corpus())
    other, skipping = corpus(seed=1), corpus(seed=1)
    other[5]["references"], skipping[7]["predictions"] = "something else", None
    for folder, said in [
        (store("char", corpus(), "--set", "tokenize=char"), "tok:13a against tok:char"),
        (store("fewer", corpus(22)), "only base has u22, u23"),
        (store("other", other), "different references in 1 item (u5)"),
        (store("skips", skipping, "--set", "on_error=skip"), "skipped 1 item (u7)"),
        (store("chrf", corpus(), "--metrics", "cjk_chrf"), "no metric in common"),
        ("absent", "does not exist"),
        (".", "not a run folder"),
    ]:
        refused = command("compare", "base", folder)
        assert refused.code == 2 and said in refused.err and not refused.out
    assert {d["items"] for d in compare("base", "skips", "--common-items")} == {23}
    assert {d["items"] for d in compare("base", "fewer", "--common-items")} == {22}
    assert command("compare", "base").code == 2
    assert "'bleu'" in command("compare", "base", "base", "--keys", "blue").err


def test_one_item_is_not_tested(compare, store, corpus):
    found = compare(store("a", corpus(1)), store("b", corpus(1, 0.9)))
    assert {(d["p"], d["verdict"]) for d in found} == {(None, "not tested")}


def test_names_are_escaped_for_each_format(command, store, corpus):
    shutil.copytree(store("plain", corpus()), AWKWARD)

    def written(shape):
        return command("compare", "plain", AWKWARD, "--format", shape, "--keys", "bleu").out

    assert AWKWARD in written("table")
    assert next(csv.DictReader(io.StringIO(written("csv"))))["system"] == f"'{AWKWARD}"
    heading, _, row = written("markdown").splitlines()[:3]
    assert r"=a\|b\_{c}&amp;&lt;i&gt;50%\\\$\#" in row
    assert len(re.findall(r"(?<!\\)\|", row)) == heading.count("|")
    latex = r"=a\textbar{}b\_\{c\}\&\textless{}i\textgreater{}50\%\textbackslash{}\$\#"
    assert latex in written("latex")
    command("compare", "plain", AWKWARD, "--keys", "bleu", "--output", "table.tex")
    assert Path("table.tex").read_text("utf-8") == written("latex")


@pytest.mark.parametrize(
    ("pair", "systems", "tokenize"),
    [
        ("en-de", ("Online-B", "PROMT"), "13a"),
        ("en-ja", ("Online-B", "NT5"), "ja-mecab"),
        ("en-zh", ("Online-B", "HuaweiTSC"), "zh"),
    ],
)
@pytest.mark.slow
def test_agrees_with_sacrebleu_on_wmt22(command, compare, data, pair, systems, tokenize):
    from sacrebleu.metrics import BLEU
    from sacrebleu.significance import PairedTest

    folder = data / "mt/wmt22" / pair
    outputs = {name: folder / f"hyp.{name}.txt" for name in systems}
    for name, path in outputs.items():
        files = ("--predictions", path, "--references", folder / "ref.A.txt")
        scores = command("score", *files, "--metrics=cjk_bleu", "--output", name, "--json").scores
    (ours,) = compare(*systems, "--resamples", 2000)
    metric = BLEU(tokenize=tokenize, references=[read_lines(folder / "ref.A.txt")])
    named = [(name, read_lines(path)) for name, path in outputs.items()]
    before, after = PairedTest(named, {"BLEU": metric}, None, "bs", n_samples=2000)()[1]["BLEU"]
    print(pair, ours, after)
    assert ours["difference"] == pytest.approx(after.score - before.score, abs=1e-9)
    assert (scores["bleu_high"] - scores["bleu_low"]) / 2 == pytest.approx(after.ci, rel=0.12)
    # Three standard errors of the difference of two estimates from 2,000 draws.
    noise = 3 * (2 * after.p_value * (1 - after.p_value) / 2000) ** 0.5 + 0.001
    assert ours["p_sacrebleu"] == pytest.approx(after.p_value, abs=noise)
    assert ours["significant"] == (after.p_value < 0.05)


def test_a_name_means_its_score_before_its_metric(compare, store, corpus):
    clips = [{"audio": a, "reference_audio": b} for a, b in zip(AUDIO, PROMPTS, strict=True)]
    speech, text = store("speech", clips, "--metrics", "duration_ratio"), store("text", corpus())

    def tested(run, *flags):
        return [found["key"] for found in compare(run, run, *flags)]

    assert tested(speech, "--keys", "duration_ratio") == ["duration_ratio"]
    assert len(tested(speech, "--metrics", "duration_ratio")) == 3
    assert tested(text, "--keys", "error_rate") == ["cer", "wer"]


def test_the_latex_has_a_papers_names_and_units(command, compare, store, corpus):
    runs = store("poor", corpus(60, 0.5)), store("good", corpus(60, 0.1, seed=1))
    [found] = compare(*runs, "--keys", "wer")
    before, after = (f"{100 * found[side]:.1f}" for side in ("baseline_score", "system_score"))
    latex = command("compare", *runs, "--keys", "wer", "--format", "latex").out
    assert " & poor & good & Difference & " in latex
    assert rf"WER (\%) $\downarrow$ & {before} & {after} & $-$" in latex and r"\dagger" in latex


def test_no_escape_code_reaches_the_terminal(command, store, corpus, capsys):
    code = "\x1b]0;title\x07\x9b2J\u202e"
    column = f"room{code}"
    marked = [
        {**row, "id": row["id"] + code, "predictions": f"{code[1:]} a", column: f"{at % 2}{code}"}
        for at, row in enumerate(corpus(4))
    ]
    rows = [{**row, "speaker": code} for row in marked]
    flags = ("--by", column, "--resample-by", column, "--set", "normalize=none")
    runs = [store(f"{name}{code}", rows, "--metrics", "error_rate", *flags) for name in "ab"]
    shown = [
        command(name, *runs, "--by", column, "--format", shape)
        for name in ("compare", "table")
        for shape in FORMATS
    ]
    shown.append(command("score", "manifest.jsonl", *flags, "--error-report", "-"))
    assert {finished.code for finished in shown} == {0}
    run = speechgauge.score(rows, "error_rate", by=column, normalize="none", error_report="-")
    texts = [capsys.readouterr().out, *(finished.out + finished.err for finished in shown)]
    texts += [speechgauge.table(runs, format=shape, by=column) for shape in FORMATS]
    texts += [show(own) for own in (run, speechgauge.compare(runs)) for show in (str, repr)]
    assert all(text and not set(text) & set("\x1b\x07\x9b\u202e") for text in texts)
    assert json.loads(speechgauge.table(runs, format="json"))["scores"][0]["system"] == runs[0]


def test_other_texts_are_compared_only_if_they_are_each_systems_own(command, compare):
    def words(text):
        return len(text.split())

    for name, texts in {"a": ["one", "two", "three"], "b": ["un", "deux", "tr ois"]}.items():
        speechgauge.score({"text": texts}, words, output=name)
        speechgauge.score({"text": texts, "sources": list("123")}, words, output=f"from-{name}")
    for name in ("compare", "table"):
        refused = command(name, "a", "b")
        assert refused.code == 2 and "different text in 3 items" in refused.err
        assert "--own-text" in refused.err and command(name, "a", "b", "--own-text").code == 0
    assert "--own-text" in speechgauge.write_report(["a", "b"]).read_text("utf-8")
    assert "--own-text" not in speechgauge.write_report(["a", "b"], own_text=True).read_text(
        "utf-8"
    )
    assert compare("from-a", "from-b")[0]["difference"] == pytest.approx(1 / 3)


def test_a_lag_is_compared_only_on_the_items_that_have_it_in_both(command, compare):
    # YAAL leaves out a trace that writes nothing before its source ends.
    for name, firsts in {"a": [200, 400, 900], "b": [300, 500, 1000]}.items():
        trace = {"prediction": "a b", "reference": "a b", "source_length": 1000}
        lines = [json.dumps({**trace, "delays": [first, 1000]}) for first in firsts]
        Path("log.jsonl").write_text("\n".join(lines))
        assert command("score", "--traces", "log.jsonl", "--output", name).code == 0
    yaal, laal = compare("a", "b", "--keys", "yaal,laal")
    assert (yaal["baseline_score"], yaal["system_score"]) == (500, 400)
    assert (yaal["difference"], yaal["verdict"]) == (None, "not tested")
    assert laal["difference"] == pytest.approx(400 / 3)
    assert "yaal: not compared" in speechgauge.write_report(["a", "b"]).read_text("utf-8")
    table = command("table", "a", "b", "--keys", "yaal", "--json")
    assert "yaal: not compared" in table.err and "--common-items" in table.err
    assert not any(cell["best"] for cell in json.loads(table.out)["scores"])
    [yaal] = compare("a", "b", "--keys", "yaal", "--common-items")
    assert (yaal["difference"], yaal["items"]) == (100, 2)
    assert "Scores on 2 to 3 items." in command("table", "a", "b", "--keys=yaal").out
    table = systems_table(named_runs(["a", "b"]), Design(["yaal", "laal"]), common_items=True)
    yaal, laal = table.rankings
    assert [score.value for score in yaal.scores.values()] == [300, 400]
    assert (yaal.tests["b"].difference, yaal.best) == (100, {"a"})
    assert laal.tests["b"].difference == pytest.approx(400 / 3)
    assert table.remarks[:2] == ["Scores on 3 items.", "YAAL rests on 2 items."]


def test_many_tests_need_no_more_resamples(command, store, corpus):
    runs = store("poor", corpus(60, 0.5)), store("good", corpus(60, 0.1, seed=1))
    found = json.loads(
        command("compare", *runs, "--by", "speaker", "--resamples=100", "--json").out
    )
    assert len(found["comparisons"]) == 15 and all(
        own["significant"] for own in found["comparisons"]
    )
    assert json.loads(command("compare", *runs, "--by", "id", "--json").out)["resamples"] == 1000


def test_a_shard_does_not_pass_for_the_whole_run(command, store, corpus):
    runs = [store(f"r{seed}", corpus(seed=seed), "--shard", "1/2") for seed in (0, 1)]
    for name in ("compare", "table"):
        refused = command(name, *runs)
        assert refused.code == 2 and "r0 is only shard 1/2" in refused.err
        assert command(name, *runs, "--common-items").code == 0


def test_a_report_never_draws_items_where_speakers_were_asked_for(command, store, corpus):
    for name in "ab":
        store(name, [{key: row[key] for key in row if key != "speaker"} for row in corpus()])
    store("c", corpus(seed=1))
    assert command("report", "a", "b", "c", "--resample-by", "speaker").code == 0
    page = Path("report.html").read_text("utf-8")
    assert "b is not tested against a. a: There is no column" in page
    assert "Paired bootstrap that draws 4 speakers" in page
