import csv
import io
import json
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path

import numpy as np
import pytest

import speechgauge
from speechgauge.core.score import paper_decimals
from speechgauge.core.scorer import Key

AWKWARD = '=a|b_{c}&<i>50%\\input{x}$#~^"q"--[1]*'


@pytest.fixture
def cells(command):
    """The table's entries by group, key and system."""

    def run(*words):
        finished = command("table", *words, "--json")
        assert finished.code == 0, finished.err
        return {(c["group"], c["key"], c["system"]): c for c in json.loads(finished.out)["scores"]}

    return run


@pytest.fixture
def two(store, corpus):
    return store("poor", corpus(40, 0.5)), store("good", corpus(40, 0.1, seed=1))


def markdown_rows(text):
    lines = [line for line in text.splitlines() if line.startswith("| ")]
    return [re.split(r" (?<!\\)\| ", line[2:-2]) for line in lines]


def own(values, better="higher", **more):
    """A run of a metric of the user's, which has no title and no unit."""

    @speechgauge.define_metric(better=better)
    def rating(mos):
        return float(mos)

    return speechgauge.score({"mos": values}, [rating], progress=False, **more)


def test_it_has_the_scores_that_were_stored_and_the_tests_of_compare(command, cells, two):
    found = cells(*two)
    tests = json.loads(command("compare", *two, "--json").out)["comparisons"]
    for name in two:
        stored = speechgauge.open_run(name).scores
        for key, scale in (("bleu", 1), ("wer", 100)):
            ends = [found["", key, name][part] for part in ("score", "low", "high")]
            assert ends == pytest.approx([scale * stored[key + e] for e in ("", "_low", "_high")])
            assert found["", key, name]["best"] == (name == "good")
    assert [found["", t["key"], "good"]["p_corrected"] for t in tests] == [
        t["p_corrected"] for t in tests
    ]


def test_it_reads_as_a_paper_does(command, two):
    text = command("table", *two, "--format", "markdown", "--keys", "wer,bleu").out
    heading, _, poor, good = markdown_rows(text)
    assert heading == ["System", "WER (%) ↓", "BLEU ↑"]
    scores = speechgauge.open_run("poor").scores
    wer, low, high = (100 * scores[f"wer{end}"] for end in ("", "_low", "_high"))
    assert poor[:2] == ["poor", f"{wer:.1f} [{low:.1f}, {high:.1f}]"]
    assert all(re.fullmatch(r"\*\*[\d.]+\*\* \[[\d., ]+\]†", cell) for cell in good[1:])
    assert "40 items" in text and "significant difference from poor" in text
    assert scores["cjk_bleu_signature"] in text.replace("\\", "")
    assert speechgauge.table(list(two), format="markdown", keys="wer,bleu") == text


def test_wmt22_has_the_published_bleu(command, data):
    folder = data / "mt/wmt22/en-zh"
    for name in ("Online-B", "HuaweiTSC"):
        files = ("--predictions", folder / f"hyp.{name}.txt", "--references", folder / "ref.A.txt")
        command("score", *files, "--metrics=cjk_bleu", "--output", name)
    rows = csv.DictReader(io.StringIO(speechgauge.table(["Online-B", "HuaweiTSC"], format="csv")))
    assert [row["BLEU"] for row in rows] == ["49.1", "49.7"]


def test_one_run_is_enough_and_a_metric_needs_no_title():
    text = speechgauge.table({"mine": own([3, 4, 5, 4.5, 3.5] * 8)}, format="markdown")
    heading, _, row = markdown_rows(text)
    assert heading == ["System", "rating ↑"] and re.fullmatch(r"4\.00 ± 0\.\d\d", row[1])
    assert "†" not in text and "Bold" not in text


@pytest.mark.filterwarnings("ignore:With only 3 items")
def test_equal_scores_are_both_best_and_no_direction_has_no_best():
    values = {"a": [1, 2, 3], "b": [3, 2, 1.0001], "c": [0, 1, 2]}
    for better, best in (("higher", ["a", "b"]), ("lower", ["c"]), (None, [])):
        runs = {name: own(numbers, better) for name, numbers in values.items()}
        rows = markdown_rows(speechgauge.table(runs, format="markdown"))
        assert [row[0] for row in rows if "**" in row[1]] == best


@pytest.mark.parametrize(
    ("unit", "scores", "margins", "places"),
    [
        ("%", [2.108, 1.9], [0.13], 2),
        ("%", [0.004], [], 2),
        ("%", [0, 0], [0], 2),
        ("", [49.1], [1.0], 1),
        ("", [49.1], [0.03], 2),
        ("", [0.712], [0.004], 3),
        ("", [9.996], [], 1),
        ("", [-0.00012], [float("nan")], 6),
        ("", [4.1], [1e-16], 2),
        ("ms", [1834.2], [25], 0),
    ],
)
def test_digits_follow_the_score_and_its_margin(unit, scores, margins, places):
    assert paper_decimals(Key("k", "", unit=unit), scores, margins) == places


def test_lags_are_in_the_unit_of_their_source(command):
    trace = {"prediction": "a b", "reference": "a b", "source_length": 4, "delays": [2, 4]}
    Path("log").write_text(json.dumps(trace))
    for kind, unit in (("speech", "ms"), ("text", "source words")):
        command("score", "--traces", "log", "--set", f"source_type={kind}", "--output", kind)
        heading = markdown_rows(speechgauge.table(kind, format="markdown", keys="al,ap"))[0]
        assert heading == ["System", f"AL ({unit}) ↓", "AP ↓"]


def test_languages_get_columns_whether_scored_together_or_apart(command, cells, store, corpus):
    for seed, name in enumerate(("old", "new")):
        english = [{**row, "lang": "en"} for row in corpus(12, 0.6 - seed / 2, seed)]
        said = ("今天下雪", "今天下雨")[seed]
        chinese = [
            {
                "id": f"z{at}",
                "lang": "zh",
                "predictions": said,
                "references": "今天下雨" + "了" * at,
            }
            for at in range(4)
        ]
        for suffix, rows in (("", english + chinese), ("-en", english), ("-zh", chinese)):
            store(name + suffix, rows, "--metrics", "error_rate")
    together = cells("old", "new", "--by", "lang")
    apart = cells("old-en", "new-en", "new-zh", "old-zh", "--by=lang", "--names=old,new,new,old")
    assert ("en", "wer", "new") in apart and ("zh", "wer", "new") not in apart
    assert {at: together[at]["score"] for at in apart} == {
        at: c["score"] for at, c in apart.items()
    }
    assert apart["en", "wer", "new"]["significant"] and together["en", "wer", "new"]["significant"]
    assert apart["zh", "cer", "old"]["p_corrected"] is None
    means = [together[group, "cer", "old"]["score"] for group in ("en", "zh", "all")]
    assert means[2] == pytest.approx(sum(means[:2]) / 2)
    assert "--by lang shows them" in command("table", "old", "new").err
    assert "--by lang" in command("table", "old", "--keys", "wer").err


@pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
def test_the_caption_says_which_scores_are_means_over_languages():
    texts = {"predictions": ["a b", "a c", "a d", "下雪"], "references": ["a b"] * 3 + ["下雨"]}
    data = {**texts, "lang": ["en", "en", "en", "zh"], "mos": [1, 1, 1, 5]}
    run = speechgauge.score(data, "error_rate,column:mos", progress=False)
    assert run.scores["mos"] == 2
    both, alone = (speechgauge.table(run, keys=keys) for keys in ("cer,mos", "cer"))
    assert "is the plain mean of theirs, except for mos, where all items count alike." in both
    assert "is the plain mean of theirs." in alone


def test_a_score_that_a_run_lacks_is_a_dash(command, store, corpus, two):
    store("truth", corpus(40, 0), "--metrics", "error_rate")
    rows = markdown_rows(
        command("table", "truth", *two, "--format=markdown", "--keys=bleu,wer").out
    )
    assert rows[2][:2] == ["truth", "–"]
    # The baseline has no BLEU, so nothing differs from it there.
    assert [["†" in cell for cell in row[1:]] for row in rows[3:]] == [[False, True]] * 2


def test_unlike_runs_are_refused_and_common_items_are_common_to_all(command, cells, store, corpus):
    rows = corpus()
    store("whole", rows)
    store("fewer", rows[2:])
    store("skips", [*rows[:-1], {**rows[-1], "predictions": None}], "--set", "on_error=skip")
    store("char", rows, "--set", "tokenize=char")
    for other, said in (("fewer", "--common-items"), ("skips", "skipped"), ("char", "tok:char")):
        refused = command("table", "whole", other)
        assert refused.code == 2 and said in refused.err and not refused.out
    found = cells("whole", "fewer", "skips", "--common-items", "--keys", "bleu")
    expected = speechgauge.open_run(store("common", rows[2:-1])).scores["bleu"]
    assert [cell["score"] for cell in found.values()] == pytest.approx([expected] * 3)
    assert "Scores on 23 items" in command("table", "skips").out
    with pytest.raises(speechgauge.OptionError, match="'latex'"):
        speechgauge.table("whole", format="latx")


def test_names_stay_text(command, two):
    runs = dict(zip((AWKWARD, "[red]系统\x1b[2J"), two, strict=True))
    assert AWKWARD in speechgauge.table(runs) and "[red]系统\\x1b[2J" in speechgauge.table(runs)
    assert speechgauge.table(runs, output="table.csv") == Path("table.csv").read_text("utf-8")
    rows = list(csv.reader(io.StringIO(Path("table.csv").read_text("utf-8"))))
    assert rows[1][0] == f"'{AWKWARD}" and len({len(row) for row in rows}) == 1

    from markdown_it import MarkdownIt

    html = MarkdownIt().enable("table").render(speechgauge.table(runs, format="markdown"))
    assert unescape(re.search(r"<td[^>]*>([^<]*)</td>", html)[1]) == AWKWARD
    assert "XeLaTeX" in speechgauge.table(runs, format="latex")


@pytest.mark.parametrize("packages", ["", r"\usepackage{booktabs,graphicx}"])
def test_the_latex_compiles(command, two, packages):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex or pdftotext is not installed")
    words = (*two, "--names", f"{AWKWARD},[b]", "--keys", "wer")
    assert command("table", *words, "--by", "speaker", "--output", "table.tex").code == 0
    assert command("compare", *words, "--output", "tests.tex").code == 0
    body = r"\begin{document}\input{table}\noindent\input{tests}\end{document}"
    Path("paper.tex").write_text(rf"\documentclass{{article}}{packages}{body}")
    made = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, input=b"")
    assert made.returncode == 0, made.stdout
    assert not packages or b"Overfull" not in made.stdout.split(b"tests.tex")[0]
    page = subprocess.run(["pdftotext", "paper.pdf", "-"], capture_output=True, text=True).stdout
    assert page.count(r"&<i>50%\input{x}$#") == 3 and "WER (%)" in page


def test_an_unranked_row_is_neither_best_nor_tested(command, cells, store, corpus, two):
    runs = (*two, store("true", corpus(40, 0, seed=2)))
    found = cells(*runs, "--unranked", "true")
    assert [found["", "wer", name]["best"] for name in runs] == [False, True, False]
    assert found["", "wer", "true"]["p_corrected"] is None
    assert found["", "wer", "good"] == cells(*two)["", "wer", "good"]
    assert cells(runs[2], *two, "--unranked", "true") == found
    assert "No row is called 'tru'" in command("table", *runs, "--unranked", "tru").err


@pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
def test_the_caption_counts_the_items_that_were_skipped():
    run = own(["1", "2", "nan", "4"], on_error="skip")
    text = speechgauge.table({"ours": run}, format="markdown")
    assert "Scores on 3 items. Left out: 1 item of ours that could not be scored." in text


@pytest.mark.parametrize(
    ("options", "title"),
    [
        ({"lang": "en"}, "chrF++"),
        ({"lang": "zh"}, "chrF"),
        ({"lang": "en", "word_order": 0}, "chrF"),
    ],
)
@pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
def test_chrf_with_words_is_headed_as_papers_head_it(options, title):
    run = speechgauge.score({"predictions": ["a b"], "references": ["a c"]}, "cjk_chrf", **options)
    assert json.loads(speechgauge.table(run, format="json"))["scores"][0]["title"] == title


def timed(scale, seed):
    factors = np.random.RandomState(seed).normal(scale, scale / 10, 200)
    return speechgauge.score(
        {"rtf": list(factors), "right": [1] * 198 + [0] * 2}, "column:rtf,column:right"
    )


def test_only_an_even_interval_is_written_with_plus_and_minus():
    text = speechgauge.table({"mine": timed(0.2, 0)}, format="markdown")
    _, _, (_, rtf, right) = markdown_rows(text)
    assert re.fullmatch(r"0\.20\d ± 0\.00\d", rtf) and re.fullmatch(
        r"0\.99\d* \[0\.9\d+, [\d.]+\]", right
    )
    assert "± is half the width" in text and "Brackets hold the ends" in text


def test_a_column_gets_a_title_a_direction_and_its_decimals(command):
    for name, scale in (("slow", 0.2), ("fast", 0.1)):
        timed(scale, len(name)).save(name)
    flags = ("--titles", "rtf=RTF", "--better", "rtf=lower")
    text = command(
        "table", "slow", "fast", *flags, "--decimals", "4,rtf=2", "--format=markdown"
    ).out
    heading, _, slow, fast = markdown_rows(text)
    assert heading == ["System", "RTF ↓", "right"] and slow[2].startswith("0.9900 [")
    # An interval keeps as many decimals as it needs to show.
    assert slow[1] == "0.20 ± 0.003" and fast[1].startswith("**0.10** ± 0.00")
    how = {"titles": {"rtf": "RTF"}, "better": {"rtf": "lower"}}
    decimals = {"rtf": 2, "right": 4}
    assert text == speechgauge.table(["slow", "fast"], format="markdown", decimals=decimals, **how)
    assert (
        speechgauge.compare(["slow", "fast"], keys="rtf", **how).differences[0].verdict == "better"
    )
    assert "RTF, GPU" in command("table", "slow", "--titles", "rtf=RTF, GPU,right=Right").out
    assert command("report", "slow", "fast", *flags).code == 0
    assert ">better</b> in RTF" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--decimals=two", "takes 0 to 10"),
        ("--decimals=wer=-1", "takes 0 to 10"),
        ("--decimals=wre=1", "no run has a score 'wre'"),
        ("--better=wer=less", "wer=higher or wer=lower"),
        ("--titles=WER", "a key and a value"),
    ],
)
def test_a_style_that_cannot_be_meant_is_refused(command, two, flag, message):
    refused = command("table", *two, flag)
    assert refused.code == 2 and message in refused.err


def test_signatures_are_comments_in_latex_and_not_in_the_caption(two):
    latex = speechgauge.table(two, format="latex").split("\n")
    signature = speechgauge.open_run("poor").scores["error_rate_signature"]
    assert f"% {signature}" in latex
    assert not [line for line in latex if "speechgauge" in line and not line.startswith("%")]


def test_a_small_p_that_holm_leaves_unmarked_is_explained(command):
    noise = np.random.RandomState(0).normal(size=(3, 50))
    noise = (noise - noise.mean(axis=1, keepdims=True)) / noise.std(axis=1, keepdims=True)
    for name, values in zip(
        "abcd", [0 * noise[0], *(noise + np.c_[[0.32, 0.05, 0.05]])], strict=True
    ):
        speechgauge.score({"x": list(values)}, "column:x", output=name)
    for name in ("table", "compare"):
        told = command(name, *"abcd").out
        assert re.search(r"leaves unmarked: b's x \(p 0\.0[23]\d, corrected 0\.0[5-9]\d\)", told)
        assert "unmarked" not in command(name, *"ab").out
    assert "leaves unmarked" in speechgauge.write_report([*"abcd"]).read_text("utf-8")


def test_a_metric_that_skipped_every_item_leaves_the_others_their_table():
    data = {"good": [1.5, 2.5], "bad": ["x", "y"]}
    run = speechgauge.score(data, "column:good,column:bad", on_error="skip")
    made = json.loads(speechgauge.table(run, format="json"))
    assert [own["key"] for own in made["scores"]] == ["good"]
    assert made["notes"] == ["bad skipped every item of run."]
