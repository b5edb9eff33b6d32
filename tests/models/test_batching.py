from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from speechgauge import ModelError
from speechgauge.models import batching
from speechgauge.models.batching import Batching, by_memory, in_batches


@pytest.fixture(autouse=True)
def _nothing_remembered(monkeypatch):
    monkeypatch.setattr(batching, "FITTING", {})


def batches_of(lengths, limits, fails=lambda batch: None):
    """Those that were tried. Each input is its own length."""
    tried = []

    def run(batch):
        tried.append(batch)
        if error := fails(batch):
            raise error
        return batch

    assert in_batches(run, lengths, lengths, limits) == lengths
    return tried


@given(st.lists(st.integers(1, 600), max_size=40), st.none() | st.integers(1, 9), st.integers(1, 2))
def test_batches_hold_like_lengths_and_results_keep_their_order(lengths, size, workers):
    limits = Batching("a", "cpu", 32, room=4096, busy=256, workers=workers).as_asked(size)
    batches = sorted(batches_of(lengths, limits), key=lambda batch: (min(batch), max(batch)))
    assert [length for batch in batches for length in sorted(batch)] == sorted(lengths)
    assert all(len(b) <= size if size else len(b) * max(b) <= 4096 for b in batches)


def test_a_busy_batch_takes_no_much_shorter_input():
    limits = Batching("a", "cpu", 32, busy=200)
    assert batches_of([50, 95, 100, 10, 91], limits) == [[95, 100, 91], [50, 10]]
    assert len(batches_of([50, 95, 100, 10, 91], replace(limits, padded_to=100))) == 1


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError(),
        RuntimeError("MPS backend out of memory"),
        MemoryError(),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED"),
    ],
)
def test_a_halved_batch_is_remembered_for_its_model_by_its_size(error):
    def sizes(model, lengths):
        tried = batches_of(lengths, Batching(model, "cpu", 4), lambda b: sum(b) > 20 and error)
        return [len(batch) for batch in tried]

    assert sizes("a", [10] * 4) == [4, 2, 2]
    assert sizes("a", [10] * 4) == [2, 2]
    assert sizes("a", [5] * 4) == [4]
    assert sizes("b", [10] * 4) == [4, 2, 2]


def test_one_input_that_does_not_fit_is_a_message_and_other_errors_pass():
    with pytest.raises(ModelError, match="one item does not fit in the free memory of cuda:0"):
        batches_of([1, 2, 3], Batching("a", "cuda:0", 4), lambda batch: MemoryError())
    with pytest.raises(RuntimeError, match="shapes"):
        batches_of([1, 2, 3], Batching("b", "cpu", 4), lambda batch: RuntimeError("shapes"))


def test_batches_of_audio_follow_the_free_memory(monkeypatch):
    def clips_at_once(gigabytes, device):
        monkeypatch.setattr(batching, "free_memory", lambda device: gigabytes * 1e9)
        limits = by_memory(Batching("a", device), 16_000, megabytes_a_second=20)
        return len(batches_of([5 * 16_000] * 500, limits)[0])

    assert [clips_at_once(free, "cuda:0") for free in (0.01, 2, 8, 70)] == [1, 10, 40, 160]
    assert clips_at_once(70, "cpu") == 2
