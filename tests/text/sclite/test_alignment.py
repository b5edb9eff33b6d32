"""The bit-parallel alignment and the banded network alignment, against a plain full table."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechgauge.core.errors import BadItem
from speechgauge.text.alignment import Alignment, align, mixed_units
from speechgauge.text.sclite import sequences as sclite_alignment
from speechgauge.text.sclite.markup import Markup
from speechgauge.text.sclite.networks import align_networks
from speechgauge.text.sclite.sequences import align_as_sclite

texts = st.text("abc", max_size=25)


def by_full_table(reference, prediction):
    best = {}
    for i in range(len(reference) + 1):
        for j in range(len(prediction) + 1):
            moves = []
            if i and j:
                same = reference[i - 1] == prediction[j - 1]
                moves.append((best[i - 1, j - 1], 0 if same else 4, "C" if same else "S"))
            moves += [(best[i, j - 1], 3, "I")] if j else []
            moves += [(best[i - 1, j], 3, "D")] if i else []
            ways = [(cost + more, steps + step) for (cost, steps), more, step in moves]
            best[i, j] = min(ways, key=lambda way: way[0], default=(0, ""))
    return best[len(reference), len(prediction)][1]


@given(texts, texts, texts)
def test_equals_the_full_table(shared, reference, prediction):
    pair = shared + reference + shared[:3], shared + prediction + shared[:3]
    assert align_as_sclite(*pair).steps == by_full_table(*pair)


@pytest.mark.parametrize("block", [1, 3, 7])
def test_blocks_and_the_band_change_nothing(monkeypatch, block):
    monkeypatch.setattr(sclite_alignment, "_BLOCK", block)
    monkeypatch.setattr(sclite_alignment, "_SHORT_MASK", block)
    random = Random(block)
    for _ in range(200):
        reference = "".join(
            random.choices("abcde"[: random.randint(2, 5)], k=random.randint(0, 45))
        )
        keep = random.choice([0, 3, 20])
        prediction = "".join(random.choice([u] * keep + ["", "a", "bc"]) for u in reference)
        pair = random.sample([reference, prediction[random.choice([0, 0, 12]) :]], 2)
        assert align_as_sclite(*pair).steps == by_full_table(*pair)


@given(texts, texts)
def test_a_network_with_one_reading_equals_the_full_table(reference, prediction):
    doubled = " ".join("{ a / a }" if unit == "a" else unit for unit in reference)
    networks = map(Markup().network, (doubled, " ".join(prediction)))
    assert align_networks(*networks).steps == by_full_table(reference, prediction)


@given(texts, texts, st.sampled_from([align, align_as_sclite]), st.sampled_from(["", " "]))
def test_details_give_the_alignment_back(reference, prediction, aligner, joint):
    alignment = aligner(list(reference), list(prediction))
    assert Alignment.from_json(alignment.to_json(joint), joint) == alignment


def test_sclite_trades_substitutions_for_a_hit():
    assert align("aaabb", "bbccc").counts() == [5, 0, 0, 0]
    assert align_as_sclite("aaabb", "bbccc").counts() == [0, 3, 3, 2]


def test_the_longest_text_with_few_errors():
    reference = "".join(Random(0).choices("abcdefghijklmnopqrstuvwxyz", k=200_000))
    prediction = "".join(reference[at : at + 99] + "?" for at in range(0, 200_000, 100))
    assert align_as_sclite(reference, prediction).counts() == [2000, 0, 0, 198_000]


def test_too_much_work_is_refused_with_the_limit():
    with pytest.raises(BadItem, match="limit of 10,000,000,000 cells"):
        align_as_sclite("a" * 200_000, "b" * 200_000)
    with pytest.raises(BadItem, match="limit of 30,000,000 cells"):
        align_networks(Markup().network("@ " + "a " * 6000), Markup().network("b " * 6000))


def test_mixed_units():
    units = mixed_units("我用iPhone 15，café ラーメン 한글 don't")
    assert " ".join(units) == "我 用 iPhone 15 ， café ラ ー メ ン 한 글 don't"
