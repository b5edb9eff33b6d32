import pytest

from speechgauge.core.errors import InputError
from speechgauge.core.measurements import Measurements, Row, concatenate


def table(ids, rows, signature="same"):
    return Measurements("metric", signature, {}, {}).with_rows(ids, rows)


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
