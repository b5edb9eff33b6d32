"""The alignment that merges compounds, against kaldialign's own counts."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kaldialign import batch_error_rate

import speechgauge
from speechgauge.text.alignment import Alignment
from speechgauge.text.compounds import align_compounds

WORDS = st.lists(st.sampled_from(["a", "b", "é", "ab", "bé", "abé", "aa", "a-b", "-"]), max_size=8)


def scores(reference, prediction, **options):
    options = {"lang": "en", "normalize": "none", "alignment": "compounds", **options}
    module = speechgauge.load("error_rate", per_item=True, **options)
    return module.compute(references=[reference], predictions=[prediction])


@settings(max_examples=2000)
@given(WORDS, WORDS)
def test_the_counts_are_kaldialigns(reference, prediction):
    theirs = batch_error_rate([reference], [prediction], merge_compounds=True)
    hits = theirs["ref_len"] - theirs["sub"] - theirs["del"]
    expected = [theirs["sub"], theirs["del"], theirs["ins"], hits]
    assert align_compounds(reference, prediction).counts() == expected


@settings(max_examples=500)
@given(WORDS, WORDS, st.booleans(), st.booleans())
def test_the_details_keep_the_counts_and_what_was_written(reference, prediction, hyphens, pairs):
    alignment = align_compounds(reference, prediction, hyphens=hyphens, pairs=pairs)
    runs = alignment.to_json(" ")
    assert Alignment.from_json(runs, " ").counts() == alignment.counts()
    if not (hyphens or pairs):
        assert " ".join(run["reference"] for run in runs).split() == reference
        assert " ".join(run.get("written", run["prediction"]) for run in runs).split() == prediction


def test_merged_words_are_shown_as_forgiven(command, tmp_path):
    (tmp_path / "pair.tsv").write_text(
        "references\tpredictions\na white paper on the roadmap\tthe whitepaper on the road map\n"
    )
    options = ("--set=normalize=none", "--set=alignment=compounds", "--lang=en")
    report = command("score", tmp_path / "pair.tsv", *options, "--error-report", "-").out
    assert "Forgiven: white paper = whitepaper (compound), roadmap = road map (compound)" in report
    assert "Scores: (#C #S #D #I) 5 1 0 0" in report
    assert "alignment:compounds+kaldialign-" in report


def test_a_joined_pair_is_one_word_and_shows_what_the_reference_had():
    result = scores("ab c d e", "a bc d x", alignment="compounds+pairs")
    assert result["wer"] == pytest.approx(1 / 3)
    first = result["error_rate_wer_alignment_per_item"][0][0]
    assert (first["reference"], first["written"]) == ("abc", "a bc")
    assert first["forgiven"] == "compound, joined from ab c"


def test_words_merge_in_mer_and_syllables_never():
    rates = ["mer", "cer_reading"]
    assert scores("打开 wi fi 吧", "打开 wifi 吧", lang="zh", error_rates=rates)["mer"] == 0
    merging, plain = (
        scores("西安", "先", lang="zh", error_rates=["cer", *rates], alignment=name)
        for name in ("compounds", "levenshtein")
    )
    assert [merging[rate] for rate in ("cer", *rates)] == [plain[rate] for rate in ("cer", *rates)]


@pytest.mark.parametrize(
    ("reference", "prediction"),
    [("a b " * 5001, "a c " * 5001), ("ab cd " * 4000, "abcd" * 25_000)],
    ids=["many words", "one long word"],
)
def test_what_is_too_long_is_refused_at_once(reference, prediction):
    start = time.process_time()
    with pytest.raises(speechgauge.BadItemsError, match="the limit is 10,000"):
        scores(reference, prediction, error_rates=["wer"])
    assert time.process_time() - start < 5


@pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
def test_a_loop_without_spaces_is_scored():
    assert scores("we laughed", "we " + "ha" * 20_000)["wer"] == 0.5
