"""sclite's alignment and the choice of units on plain text."""

import evaluate
import pytest

import speechgauge
from support.samples import ROOT


def compute(reference, prediction, **options):
    module = speechgauge.load("error_rate", **options)
    return module.compute(references=[reference], predictions=[prediction])


def counts(result, rate):
    return [result[f"{rate}_{n}"] for n in ("hits", "substitutions", "deletions", "insertions")]


def test_plain_text_has_no_markup():
    module = evaluate.load(str(ROOT / "metrics/error_rate"), alignment="sclite", normalize="none")
    result = module.compute(references=["a;b @ { c / d } (e) f-"], predictions=["a;x c e fg"])
    assert counts(result, "wer") == [1, 3, 5, 0]
    assert "|alignment:sclite|" in result["error_rate_signature"]
    assert "markup" not in result["error_rate_signature"]


@pytest.mark.parametrize("alignment", ["levenshtein", "sclite"])
def test_the_mixed_unit_leaves_the_other_rates_alone(alignment):
    pair = "我想喝 Latte。", "我要喝late"
    usual = compute(*pair, lang="zh", alignment=alignment)
    mixed = compute(*pair, lang="zh", alignment=alignment, error_rates=["mer", "cer"])
    assert not {"wer", "mer"} & usual.keys()
    assert counts(mixed, "mer") == [2, 2, 0, 0]
    assert mixed["cer"] == usual["cer"] == 2 / 8


def test_segmented_chinese_has_words_on_request():
    result = compute("我们 喜欢 音乐。", "我们 喜歡 音 乐", lang="zh", error_rates="wer")
    assert counts(result, "wer") == [2, 1, 0, 1]


def test_ignore_case_folds_ascii_only():
    result = compute("Hello É", "hELLO é", normalize="none", ignore_case=True)
    assert counts(result, "wer") == [1, 1, 0, 0]
    assert "ignore_case:yes" in result["error_rate_signature"]


def test_dropping_hyphens_leaves_words_alone():
    result = compute("age-old", "ageold", normalize="none", drop_hyphens=True)
    assert (result["cer"], result["wer"]) == (0, 1)


def test_a_normaliser_keeps_the_markup():
    options = {"markup": "nist", "alignment": "sclite", "optional_words": True, "fragments": True}
    result = compute("(Uh,) { 2 / a pair of } Th- cats!", "two the cats", lang="en", **options)
    assert counts(result, "wer") == [4, 0, 0, 0]


def test_an_item_over_the_limit_is_named_or_skipped():
    columns = {"references": ["a", "a" * 110_000], "predictions": ["a", "b" * 110_000]}
    module = speechgauge.load("error_rate", alignment="sclite", normalize="none")
    with pytest.raises(speechgauge.BadItemsError, match="item 1: is too long for sclite's"):
        module.compute(**columns)
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="Skipped 1"):
        assert module.compute(**columns, on_error="skip")["cer"] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alignment": "time"}, "time-mediated alignment and lexicon segmentation"),
        ({"fragments": True}, "fragments applies to TRN"),
        ({"error_rates": "cer_reading", "lang": "en"}, "Mandarin or Japanese"),
    ],
)
def test_options_that_cannot_be_met(options, message):
    with pytest.raises(speechgauge.OptionError, match=message):
        compute("a", "a", **options)
