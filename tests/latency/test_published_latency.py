"""Agreement with the scores that SimulEval, OmniSTEval and the StreamLAAL script gave."""

import json

import pytest

from support.samples import read_lines, read_tsv

QUICK = ("--json", "--set", "confidence=false", "--set", "word_order=0")


def omnisteval_scores(folder):
    """Under our names: "LongYAAL (CA)" is long_yaal_ca."""
    return {
        row["metric"][:-5].lower().replace("long", "long_") + "_ca" * ("(CA)" in row["metric"]): (
            float(row["value"])
        )
        for row in read_tsv(folder / "scores.tsv")
        if row["metric"].endswith(("(CU)", "(CA)"))
    }


def long_form(command, folder, *more):
    files = ("--segmentation", folder / "ref_segments.yaml", "--references")
    return command("score", "--traces", folder, *files, folder / "references.txt", *QUICK, *more)


def test_every_generated_case(data, latency):
    cases = [json.loads(line) for line in read_lines(data / "latency/cases.jsonl")]
    assert len(cases) == 150
    for case in cases:
        scores = latency([case["trace"]])
        expected = {k: float("nan") if v is None else v for k, v in case["expected"].items()}
        assert {key: scores[key] for key in expected} == pytest.approx(
            expected, abs=1e-3, nan_ok=True
        )


def test_short_form(data, command):
    folder = data / "latency/short_form"
    done = command("score", "--traces", folder, "--metrics", "simul_latency", *QUICK)
    expected = omnisteval_scores(folder)
    assert len(expected) == 10
    assert {key: done.scores[key] for key in expected} == pytest.approx(expected, abs=1e-4)
    assert "degenerate: 32.9%" in done.err
    assert "81.1%" in done.err


def test_characters_of_whole_talks(data, latency):
    folder = data / "latency/iwslt25_zh"
    scores = latency(read_lines(folder / "instances.log"), single_segments=True)
    [published] = read_tsv(folder / "scores.tsv")
    for key in ("LAAL", "AL", "AP", "DAL", "ATD"):
        assert scores[key.lower()] == pytest.approx(float(published[key]), abs=1e-3)
    assert "|unit:char" in scores["simul_latency_signature"]


def test_long_yaal_and_its_sentences(data, command):
    folder = data / "latency/long_form_de"
    scores = long_form(command, folder, "--lang", "de", "--set", "per_item=true").scores
    expected = {**omnisteval_scores(folder), "long_bleu": 22.6566, "long_chrf": 52.5444}
    assert len(expected) == 12
    assert {key: scores[key] for key in expected} == pytest.approx(expected, abs=1e-4)
    official = map(json.loads, read_lines(folder / "instances.resegmented.jsonl"))
    ours = [text for talk in scores["simul_latency_sentences_per_item"] for text in talk]
    assert ours == [sentence["prediction"] for sentence in official]


def test_long_yaal_without_the_language(data, command):
    scores = long_form(command, data / "latency/long_form_de").scores
    assert scores["long_yaal"] == pytest.approx(2934.0779, rel=0.005)


def test_stream_laal(data, command):
    scores = long_form(command, data / "latency/iwslt25_zh").scores
    assert scores["stream_laal"] == pytest.approx(2993.2075, abs=1e-3)
    assert scores["stream_laal_ca"] == pytest.approx(4499.6392, rel=0.007)
    # From omnisteval 0.1.10.
    assert scores["long_yaal"] == pytest.approx(3245.05, abs=0.01)
