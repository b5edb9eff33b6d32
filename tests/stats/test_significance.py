"""The paired test, against scipy's and on systems whose true difference is known."""

import math

import numpy as np
import pytest
from scipy import stats

import speechgauge
from speechgauge.stats.significance import holm

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


def compared(before, after, columns=(), **options):
    data = ({"x": [*map(float, own)], **dict(columns)} for own in (before, after))
    runs = [speechgauge.score(own, "column:x", progress=False, confidence=False) for own in data]
    [found] = speechgauge.compare(runs, **options).differences
    return found


@pytest.mark.parametrize(("items", "gain"), [(3, 1), (12, 0.7), (60, 0.8)])
def test_it_is_students_paired_test_for_a_mean(items, gain):
    before, after = np.random.RandomState(1).normal([[0], [gain]], 1, (2, items))
    found, student = compared(before, after, resamples=20_000), stats.ttest_rel(after, before)
    assert math.log(found.p) == pytest.approx(math.log(student.pvalue), rel=0.05)
    width = np.ptp(student.confidence_interval())
    assert (found.low, found.high) == pytest.approx(student.confidence_interval(), abs=0.01 * width)


def test_items_that_differ_alike_have_the_sign_tests_p_and_an_interval_with_a_width():
    assert compared([1, 2], [1.5, 2.5]).p == 0.5
    found = compared([1, 2, 3, 4], [2, 3, 4, 5])
    assert found.p == stats.binomtest(4, 4).pvalue and found.low < 1 < found.high
    assert compared(range(found.units_needed), range(1, found.units_needed + 1)).significant


@pytest.mark.parametrize("after", [[1, 0], [1, 1, 1, 1, 0], [1] * 5])
def test_two_shares_differ_by_at_most_the_whole(after):
    found = compared([0] * len(after), after)
    assert -1 <= found.low < found.difference <= found.high <= 1


def test_an_undecided_test_says_how_many_units_would_decide_it():
    # Cohen's table: a paired difference of 0.2 standard deviations needs 199 pairs.
    noise = stats.zscore(np.random.RandomState(0).normal(size=30), ddof=1)
    found = compared(np.zeros(30), 0.2 + noise, resamples=20_000)
    assert not found.significant and 195 <= found.units_needed <= 210
    assert found.to_decide == f"about {found.units_needed} items"
    assert compared(np.zeros(30), 2 + noise).units_needed is None
    assert compared(noise, noise).units_needed is None
    assert compared(np.zeros(30), 1e-4 + noise).to_decide == "over 1,000,000 items"


@pytest.mark.slow
@pytest.mark.parametrize(("items", "speakers"), [(5, 5), (20, 20), (200, 10)])
def test_equal_systems_raise_false_alarms_about_once_in_twenty(items, speakers):
    random, speaker = np.random.RandomState(items), np.arange(items) % speakers
    alarms, of_items = [], []
    for _ in range(500):
        rates = random.uniform(0.1, 0.3, (2, speakers))[:, speaker]
        systems = random.binomial(20, rates) / 20
        alarms.append(compared(*systems, {"speaker": list(speaker)}).significant)
        of_items.append(compared(*systems).significant)
    assert 0.02 <= np.mean(alarms) <= 0.08
    assert items == speakers or np.mean(of_items) > 0.12


def test_holm():
    corrected = holm([0.01, 0.04, math.nan, 0.03, 0.005])
    assert corrected == pytest.approx([0.03, 0.06, math.nan, 0.06, 0.02], nan_ok=True)
