"""One metric twice in a run, with different options."""

import json
from pathlib import Path

import pytest

import speechgauge
from speechgauge import OptionError
from speechgauge.core.corpus import Corpus
from speechgauge.trainer.scoring import score_everywhere
from support.samples import AUDIO, TEXTS

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
TWICE = ("--metrics", "cjk_chrf,plain=cjk_chrf", "--set", "plain.word_order=0")


def without_label(scores):
    return {k.removeprefix("plain_"): v for k, v in scores.items() if k.startswith("plain_")}


def test_each_gives_what_it_gives_alone(score, corpus):
    rows = [{**row, "lang": ("en", "de")[at % 2]} for at, row in enumerate(corpus())]
    flags = ("--by", "speaker", "--set", "per_item=true")
    both = json.loads(score(rows, *TWICE, *flags).out)
    usual = json.loads(score(rows, "--metrics=cjk_chrf", *flags).out)
    plain = json.loads(score(rows, "--metrics=cjk_chrf", "--set=word_order=0", *flags).out)
    assert usual["scores"]["chrf"] != plain["scores"]["chrf"]
    assert both["scores"].items() >= usual["scores"].items()
    assert without_label(both["scores"]) == plain["scores"]
    for part in (lambda own: own["groups"]["speaker"]["s1"], lambda own: own["languages"]["de"]):
        assert without_label(part(both)["scores"]) == part(plain)["scores"]


def test_both_are_stored_shared_out_added_and_compared(command, store, corpus, files):
    store("a", corpus(), *TWICE)
    store("shared", corpus(), *TWICE, "--devices", "cpu,cpu")
    assert files("shared") == files("a")
    store("b", corpus(noise=0.1), "--metrics=cjk_chrf")
    refused = command("score", "b", "--metrics=cjk_chrf", "--set=word_order=0")
    assert refused.code == 2 and "other=cjk_chrf" in refused.err
    assert command("score", "b", "--metrics=plain=cjk_chrf", *TWICE[2:], "--output=b").code == 0
    found = speechgauge.compare(["a", "b"]).records()
    assert [(own["key"], own["verdict"]) for own in found] == [
        ("chrf", "better"),
        ("plain_chrf", "better"),
    ]
    assert "\nplain: cjk_chrf|" in command("table", "a", "b", "--full").out
    assert "| chrF++ ↑ | chrF (plain) ↑ |" in command("table", "a", "b", "--format=markdown").out


def test_two_recognisers_in_python_and_in_the_report():
    def saying(text):
        return {"asr_model": lambda clips, lang: [text] * len(clips)}

    def same(good_cer_consistency_transcript, bad_cer_consistency_transcript):
        return good_cer_consistency_transcript == bad_cer_consistency_transcript

    metrics = {
        "good": ("cer_consistency", saying(TEXTS[0])),
        "bad": ("cer_consistency", saying("zebra")),
        "": same,
    }
    data = {"audio": AUDIO[:1], "text": TEXTS[:1]}
    for scores in (
        speechgauge.combine(metrics, lang="en").compute(**data),
        (run := speechgauge.score(data, metrics, lang="en")).scores,
    ):
        assert (scores["good_wer_consistency"], scores["bad_wer_consistency"]) == (0, 1)
        assert scores["same"] == 0 and "bad_cer_consistency_signature" in scores
    assert run.to_pandas().bad_cer_consistency_transcript[0] == "zebra"
    speechgauge.write_report(run)
    assert '["heard (bad)","zebra"]' in Path("report.html").read_text("utf-8")


def test_a_metrics_own_option_wins_over_one_for_all():
    metrics = {"raw": ("error_rate", {"normalize": "none"}), "clean": "error_rate"}
    texts = {"predictions": ["hello world"], "references": ["Hello, world."]}
    for_all = {"lang": "en", "normalize": "standard"}
    for scores in (
        speechgauge.score(texts, metrics, **for_all).scores,
        speechgauge.combine(metrics, **for_all).compute(**texts),
        speechgauge.combine(metrics).compute(**texts, **for_all),
        score_everywhere(speechgauge.combine(metrics), Corpus(texts), [0], for_all),
    ):
        assert (scores["raw_wer"], scores["clean_wer"]) == (1, 0)


def test_what_is_added_does_not_take_a_labelled_metrics_options(corpus):
    run = speechgauge.score(corpus(), ["cjk_bleu", ("raw=error_rate", {"normalize": "none"})])
    assert "normalize:none" in run.by_key["raw_wer"].signature
    assert "normalize:standard" in speechgauge.score(run, "error_rate").by_key["wer"].signature


@pytest.mark.parametrize(
    ("metrics", "options", "said"),
    [
        (["cjk_chrf", ("cjk_chrf", {"word_order": 0})], {}, "Give one a label"),
        ("a=cjk_chrf,A=cjk_chrf", {}, "Give one a label"),
        ({"../x": "cjk_chrf"}, {}, "A label has only letters"),
        ("plain=cjk_chrf", {"plane.word_order": 0}, "Did you mean 'plain'"),
        ("plain=cjk_chrf", {"plain.asr_model": "x"}, "asr_model cannot be set for cjk_chrf alone"),
        ("plain=cjk_chrf", {"plain.seed": 1}, "seed cannot be set for cjk_chrf alone"),
    ],
)
def test_mistakes_are_named(corpus, metrics, options, said):
    with pytest.raises(OptionError, match=said):
        speechgauge.score(corpus(), metrics, **options)
