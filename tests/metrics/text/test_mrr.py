import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import label_ranking_average_precision_score

import speechgauge


def mrr(predictions, references, **options):
    return speechgauge.load("mrr", **options).compute(
        predictions=predictions, references=references
    )


@given(st.lists(st.tuples(st.permutations(range(6)), st.integers(0, 5)), min_size=1, max_size=8))
def test_equals_scikit_learn_where_one_id_is_relevant(queries):
    rankings, relevant = map(np.array, zip(*queries, strict=True))
    expected = label_ranking_average_precision_score(np.eye(6)[relevant], -rankings.argsort())
    assert mrr(rankings, relevant)["mrr"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cutoff", "ranks"),
    [(None, [3, 2, None, None]), (3, [3, 2, None, None]), (2, [None, 2, None, None])],
)
def test_a_query_with_no_hit_within_the_cutoff_counts_0(cutoff, ranks):
    rankings = [["a", "a", "b"], ["c", "d", "e"], ["do", "c"], []]
    result = mrr(rankings, ["b", {"e", "d"}, "doc", ["a"]], cutoff=cutoff, per_item=True)
    assert result["mrr_rank_per_item"] == ranks
    assert result["mrr"] == pytest.approx(sum(1 / rank for rank in ranks if rank) / 4)


def test_an_id_is_the_same_as_text_or_number():
    assert mrr([[1, 0], ["1", "7"], '["a", 7]'], ["0", 7.0, "[7]"])["mrr"] == 0.5


def test_a_query_with_no_relevant_id_is_reported():
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="1 item with no relevant id"):
        assert mrr([["a"], ["a"]], [[], "a"])["mrr"] == 0.5


@pytest.mark.parametrize(
    "ranking",
    ["a b", "[a, b]", {"a"}, {"a": 1}, [0.9, 0.1], [float("inf")], [True], [None], [["a"]]],
)
def test_what_is_no_ranking_is_named(ranking):
    with pytest.raises(speechgauge.BadItemsError, match="item 1: predictions"):
        mrr([["a"], ranking], ["a", "a"])


def test_the_command_reads_lists_from_a_manifest(command, tmp_path):
    (tmp_path / "run.jsonl").write_text('{"predictions": [3, 1], "references": 1}\n')
    (tmp_path / "run.tsv").write_text('predictions\treferences\n["a", "b"]\tb\n')
    for name in ("run.jsonl", "run.tsv"):
        assert command("score", tmp_path / name, "--metrics", "mrr", "--json").scores["mrr"] == 0.5
