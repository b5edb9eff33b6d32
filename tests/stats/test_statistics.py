import numpy as np
import pytest
from scipy import stats

from speechgauge.core.errors import InputError
from speechgauge.core.measurements import Measurements, Row, concatenate
from speechgauge.stats.bootstrap import intervals


def mean(totals):
    return {"mean": totals["value"] / totals["items"]}


def fields(values):
    return {"value": values, "items": np.ones(len(values))}


def table(ids, rows, signature="same"):
    return Measurements("metric", signature, {}, {}).with_rows(ids, rows)


def test_the_interval_agrees_with_scipy():
    values = np.random.default_rng(0).exponential(size=300)
    theirs = stats.bootstrap([values], np.mean, method="percentile", random_state=0)
    ours = intervals(fields(values), mean, 9999, seed=1)["mean"]
    assert ours == pytest.approx(tuple(theirs.confidence_interval), abs=0.01)


def test_the_interval_depends_on_the_seed_and_not_on_order_or_global_state():
    values = np.random.default_rng(0).normal(size=40)
    np.random.seed(5)
    first = intervals(fields(values), mean, 200, seed=1)
    assert np.random.random() == np.random.RandomState(5).random()
    assert intervals(fields(values[::-1]), mean, 200, seed=1) == first
    assert intervals(fields(values), mean, 200, seed=2) != first


def test_tables_with_differing_fields_add_up():
    joined = concatenate(
        [table(["a", "b"], [Row({"x": 1}), "broken"]), table(["c"], [Row({"x": 2, "y": [1, 2]})])]
    )
    assert joined.skipped == {"b": "broken"}
    assert joined.totals()["x"] == 3
    assert joined.totals()["y"].tolist() == [1, 2]


def test_repeated_ids_and_differing_signatures_are_refused():
    one = table(["a"], [Row({"x": 1})])
    with pytest.raises(InputError, match="more than once: a"):
        concatenate([one, one])
    with pytest.raises(InputError, match="not scored alike"):
        concatenate([one, table(["b"], [Row({"x": 1})], "other")])
