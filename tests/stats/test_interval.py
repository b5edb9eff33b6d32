"""A score's interval, against scipy's and against populations whose score is known."""

import json
import math

import numpy as np
import pytest
from scipy import stats

import speechgauge

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


def mean_of(values, **options):
    data = {"x": [float(value) for value in values], **options.pop("columns", {})}
    return speechgauge.score(data, "column:x", progress=False, **options).by_key["x"]


def scored(pairs, metric, **options):
    data = dict(
        zip(("predictions", "references"), map(list, zip(*pairs, strict=True)), strict=True)
    )
    return speechgauge.score(data, metric, lang="en", progress=False, **options).by_key


def test_five_perfect_sentences_leave_room_for_errors():
    perfect = [("the red train is slow today",) * 2] * 5
    wer, bleu = scored(perfect, "error_rate")["wer"], scored(perfect, "cjk_bleu")["bleu"]
    unseen = stats.beta.ppf(0.975, 0.5, 5)
    assert (wer.low, wer.high) == pytest.approx((0, unseen), abs=0.005)
    assert (bleu.low, bleu.high) == pytest.approx((100 - 100 * unseen, 100), abs=0.5)


@pytest.mark.parametrize(("right", "items"), [(1, 5), (10, 20), (49, 50), (300, 1000)])
def test_a_share_has_an_interval_between_jeffreys_and_the_exact_one(right, items):
    found = mean_of([1] * right + [0] * (items - right), resamples=20_000)
    jeffreys = stats.beta.interval(0.95, right + 0.5, items - right + 0.5)
    exact = stats.binomtest(right, items).proportion_ci()
    assert exact.low - 0.002 < found.low < jeffreys[0] + 0.002
    assert jeffreys[1] - 0.002 < found.high < exact.high + 0.002


@pytest.mark.parametrize(("items", "widest"), [(10, 1.5), (50, 1.25), (2000, 1.06)])
def test_a_mean_has_an_interval_a_little_wider_than_students(items, widest):
    values = np.random.RandomState(0).normal(4, 0.4, items)
    found, theirs = mean_of(values, resamples=5000), stats.ttest_1samp(values, 0)
    assert 0.99 < (found.high - found.low) / np.ptp(theirs.confidence_interval()) < widest


def test_an_interval_stays_in_the_range_of_its_score():
    ratings = mean_of([5] * 29 + [4])
    assert 4 <= ratings.low < ratings.value < ratings.high <= 5
    assert mean_of([0.001] * 11 + [50]).low > 0
    wrong = scored([("a b c d", "e f g h")] * 6, "error_rate")["wer"]
    assert 0 < wrong.low < wrong.high == 1
    # Insertions take an error rate past 1, and its interval too.
    looping = scored([("x " * n, "e f") for n in range(3, 9)], "error_rate")["wer"]
    assert 1 < looping.low < looping.value < looping.high
    assert scored([("x x x", "e")] * 5, "error_rate")["wer"].high > 3


def test_a_few_flawless_voices_do_not_rule_out_a_bad_one():
    highs = [mean_of([0] * 1000, columns={"speaker": np.arange(1000) % n}).high for n in (5, 20)]
    assert highs[0] > 0.3 and 0.01 < highs[1] < 0.05 > 10 * mean_of([0] * 1000).high


def test_a_column_of_counts_is_no_share_though_its_mean_is_under_1():
    assert mean_of([0] * 7 + [1, 1, 3]).high > 1.4


def test_one_zero_does_not_make_a_column_a_share():
    assert mean_of([0, *np.linspace(0.01, 0.012, 10)]).high <= 0.012


def test_a_count_of_0_has_an_interval_with_a_width():
    found = scored([("a b c", "a b c")] * 20, "error_rate")
    assert all(0 <= own.low <= own.value <= own.high > own.low for own in found.values())


@pytest.mark.parametrize(
    ("values", "why"),
    [
        ([3, 4, 5] * 3, "needs 10 items"),
        ([3] * 12, "needs items that differ"),
        ([1], "needs 2 items"),
    ],
)
def test_a_score_without_an_interval_says_what_it_needs(values, why):
    run = speechgauge.score({"x": values}, "column:x", progress=False)
    assert math.isnan(run.scores["x_low"]) and math.isnan(run.scores["x_high"])
    assert why in run.notes[0] and why in repr(run).split("\n")[2]
    assert f"For x, an interval {why}." in speechgauge.table(run, format="markdown")


def test_the_interval_depends_on_the_seed_and_not_on_order_or_global_state():
    values = np.random.default_rng(0).normal(size=40)
    np.random.seed(5)
    first = mean_of(values, seed=1)
    assert np.random.random() == np.random.RandomState(5).random()
    again = mean_of(values[::-1], seed=1)
    assert (again.low, again.high) == (first.low, first.high)
    assert mean_of(values, seed=2).low != first.low


def test_many_small_languages_are_no_surer_than_their_items():
    languages = ["en", "de", "fr", "es", "it", "pt", "nl", "sv"]

    def own(x, lang):
        return x

    values = np.random.RandomState(0).normal(0, 1, 24)
    data = {"x": list(values), "lang": languages * 3}
    found = speechgauge.score(data, own, progress=False, resamples=5000).by_key["own"]
    error = math.sqrt(values.reshape(3, 8).var(axis=0, ddof=1).mean() / 24)
    assert 1 < (found.high - found.low) / (2 * stats.t.ppf(0.975, 16) * error) < 1.4


@pytest.mark.slow
@pytest.mark.parametrize("items", [5, 20, 200])
@pytest.mark.parametrize("name", ["librispeech", "ami"])
def test_it_holds_the_error_rate_of_real_transcripts(data, name, items):
    path = data / f"asr_outputs/en_{name}.whisper-large-v3.jsonl"
    whole = speechgauge.score(path, "error_rate", lang="en", confidence=False, progress=False)
    counts = whole.tables["error_rate"].fields["wer"]
    errors, words = counts[:, :3].sum(axis=1), counts[:, [0, 1, 3]].sum(axis=1)
    random, held = np.random.RandomState(items), []
    for _ in range(200):
        # Texts with each item's length and errors, which are quicker to score than its own.
        own = random.randint(len(counts), size=items)
        pairs = [
            ("x " * int(e) + "a " * int(n - e), "a " * int(n))
            for e, n in zip(errors[own], words[own], strict=True)
        ]
        wer = scored(pairs, "error_rate", normalize="none", error_rates="wer")["wer"]
        held.append(wer.low <= whole.scores["wer"] <= wer.high)
    assert np.mean(held) >= 0.92


@pytest.mark.slow
@pytest.mark.parametrize("items", [10, 30])
def test_it_holds_the_mean_of_a_skewed_score(items):
    random = np.random.RandomState(items)
    found = [mean_of(random.exponential(2, items)) for _ in range(400)]
    assert np.mean([own.low <= 2 <= own.high for own in found]) >= 0.92


@pytest.mark.slow
@pytest.mark.parametrize(("pair", "tokenize"), [("en-de", "13a"), ("en-zh", "zh")])
def test_bleus_width_is_sacrebleus(command, data, pair, tokenize):
    from sacrebleu.metrics import BLEU

    paths = [data / "mt/wmt22" / pair / name for name in ("hyp.Online-B.txt", "ref.A.txt")]
    done = command("score", "--predictions", paths[0], "--references", paths[1], "--json")
    ours = json.loads(done.out)["scores"]
    outputs, references = (path.read_text("utf-8").removesuffix("\n").split("\n") for path in paths)
    theirs = BLEU(tokenize=tokenize).corpus_score(outputs, [references], n_bootstrap=5000)
    assert ours["bleu_high"] - ours["bleu_low"] == pytest.approx(2 * theirs._ci, rel=0.05)
