"""Simulated word error counts, for which the true rate and the true difference are known."""

import math
import os

import numpy as np
import pytest

from speechgauge.stats.bootstrap import Sample, percentile_interval, resampled_together
from speechgauge.stats.significance import expanded_interval, holm, paired_test

pytestmark = [pytest.mark.usefixtures("scratch_folder"), pytest.mark.slow]

# docs/compare.md gives the figures of a longer run.
TRIALS = int(os.environ.get("SPEECHGAUGE_TRIALS", "400"))
RESAMPLES, TRUE_RATE = min(1000, TRIALS), 0.2


def trials(items, speakers, *, by_speaker, gain=0.0):
    """The shares of trials whose interval holds the rate, holds the difference, and alarms."""
    random, held = np.random.RandomState(items + speakers), []
    speaker = np.arange(items) % speakers
    units, count = (speaker, speakers) if by_speaker else (np.arange(items), items)
    for seed in range(TRIALS):
        words = random.randint(5, 30, items)
        shared = random.uniform(-0.08, 0.08, speakers)[speaker] + TRUE_RATE
        rates = [shared + random.uniform(-0.05, 0.05, speakers)[speaker] - g for g in (0, gain)]
        errors = [random.binomial(words, rate) for rate in rates]
        samples = [Sample({"n": np.column_stack([e, words]) * 1.0}, _rate, units) for e in errors]
        a, b = (s["wer"] for s in resampled_together(samples, [count], RESAMPLES, seed))
        low, high = expanded_interval(a, count) if by_speaker else percentile_interval(a)
        test = paired_test((errors[1].sum() - errors[0].sum()) / words.sum(), b - a, count, seed)
        held.append((low <= TRUE_RATE <= high, test.low <= -gain <= test.high, test.p <= 0.05))
    shares = np.mean(held, axis=0)
    print(items, speakers, by_speaker, gain, shares)
    return shares


def _rate(totals):
    return {"wer": totals["n"][0] / totals["n"][1]}


@pytest.mark.parametrize(
    ("items", "speakers", "by_speaker"), [(200, 200, False), (20, 20, False), (200, 10, True)]
)
def test_coverage_and_false_alarms(items, speakers, by_speaker):
    score, difference, alarms = trials(items, speakers, by_speaker=by_speaker)
    # With 400 trials, the standard error of each share is 0.011.
    assert 0.91 <= score <= 0.98
    assert 0.92 <= difference <= 0.98
    assert 0.02 <= alarms <= 0.08


@pytest.mark.parametrize("items", [3, 5])
def test_few_items_raise_no_more_false_alarms(items):
    _, difference, alarms = trials(items, items, by_speaker=False)
    assert difference >= 0.92 and alarms <= 0.08


def test_a_true_difference_is_covered_and_found():
    _, difference, found = trials(200, 200, by_speaker=False, gain=0.04)
    assert 0.92 <= difference <= 0.98 and found > 0.9


def test_drawing_items_when_speakers_differ_raises_false_alarms():
    assert trials(200, 10, by_speaker=False)[2] > 0.12


def test_p_is_that_of_students_paired_test_for_a_mean():
    from scipy.stats import ttest_1samp

    differences = np.random.RandomState(1).normal(0.7, 1, 12)
    sample = Sample({"d": differences}, lambda t: {"mean": t["d"] / 12}, np.arange(12))
    (drawn,) = resampled_together([sample], [12], 20_000, 0)
    test = paired_test(differences.mean(), drawn["mean"], 12, 0)
    student = ttest_1samp(differences, 0)
    assert test.p == pytest.approx(student.pvalue, abs=0.015)
    assert (test.low, test.high) == pytest.approx(student.confidence_interval(), abs=0.05)


def test_two_items_that_differ_alike_prove_nothing():
    assert paired_test(0.5, np.full(1000, 0.5), 2, 0).p == 0.5


def test_holm():
    corrected = holm([0.01, 0.04, math.nan, 0.03, 0.005])
    assert corrected == pytest.approx([0.03, 0.06, math.nan, 0.06, 0.02], nan_ok=True)
