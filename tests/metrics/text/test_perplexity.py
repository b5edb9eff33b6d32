import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM, AutoTokenizer

import speechgauge
from speechgauge.models.checkpoints import find_checkpoint
from speechgauge.models.text.language_model import windows
from support import text_checkpoints as checkpoints

TEXTS = [
    "The cat sat on the mat.",
    "Hello there",
    "Rain fell all night, and by noon the river had risen.",
]


def perplexity(texts, **options):
    return speechgauge.load("perplexity", per_item=True, **options).compute(predictions=texts)


class Direct:
    """transformers' own loss, on one unpadded sequence at a time."""

    def __init__(self, name):
        folder = find_checkpoint(name, "perplexity_model").path
        self.model = AutoModelForCausalLM.from_pretrained(folder).eval()
        self.tokenizer = AutoTokenizer.from_pretrained(folder)

    def ids(self, text, start=True):
        first = [self.tokenizer.bos_token_id] * start
        return first + self.tokenizer.encode(text, add_special_tokens=False)

    def mean_loss(self, ids, context=1):
        labels = [-100] * context + ids[context:]
        with torch.no_grad():
            return self.model(torch.tensor([ids]), labels=torch.tensor([labels])).loss.item()


@pytest.fixture(scope="module")
def gpt2():
    return Direct("openai-community/gpt2")


@pytest.fixture
def tiny(model_folder):
    return checkpoints.causal(model_folder / "causal")


@pytest.mark.parametrize("start", [True, False])
def test_gpt2_equals_a_direct_calculation(gpt2, start):
    sequences = [gpt2.ids(text, start) for text in TEXTS]
    losses, sizes = [*map(gpt2.mean_loss, sequences)], [len(ids) - 1 for ids in sequences]
    result = perplexity(TEXTS, add_start_token=start)
    expected = math.exp(np.average(losses, weights=sizes))
    print(f"GPT-2: {result['perplexity']:.5f}, directly {expected:.5f}")
    assert result["perplexity"] == pytest.approx(expected, rel=1e-4)
    assert result["perplexity_per_item"] == pytest.approx(np.exp(losses), rel=1e-4)
    assert result["perplexity_mean"] == pytest.approx(np.exp(losses).mean(), rel=1e-4)
    assert result["perplexity_tokens_per_item"] == sizes


def test_gpt2_through_a_sliding_window(gpt2):
    ids = gpt2.ids(TEXTS[2])
    assert len(ids) == 14
    parts = [(ids[:8], 1), (ids[5:13], 3), (ids[10:], 3)]
    loss = sum(gpt2.mean_loss(part, context) * (len(part) - context) for part, context in parts)
    result = perplexity(TEXTS[2:], perplexity_window=8, perplexity_stride=5)
    assert result["perplexity"] == pytest.approx(math.exp(loss / 13), rel=1e-4)


def test_gpt2_reads_chinese_only_if_it_is_named():
    assert perplexity(["你好"], perplexity_model="openai-community/gpt2")["perplexity"] > 1
    with pytest.raises(speechgauge.OptionError, match="Set perplexity_model"):
        perplexity(["你好"])


def test_a_text_longer_than_the_context_is_scored_whole(tiny):
    direct, text = Direct(tiny), "他买了三本书" * 15
    ids = direct.ids(text)
    loss = 65 * direct.mean_loss(ids[:66]) + 25 * direct.mean_loss(ids[33:], 33)
    result = perplexity([text, "猫"], perplexity_model=tiny)
    assert result["perplexity_tokens_per_item"] == [90, 1]
    assert result["perplexity_per_item"][0] == pytest.approx(math.exp(loss / 90), rel=1e-4)


@given(st.integers(0, 60), st.integers(1, 9), st.integers(1, 9))
def test_windows_score_each_token_once_and_with_context(length, stride, overlap):
    parts = list(windows(0, range(length), stride + overlap, stride))
    assert [token for part in parts for token in part.ids[-part.scored :]] == [*range(1, length)]
    assert all(0 < part.scored < len(part.ids) <= stride + overlap for part in parts)


@pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
def test_an_empty_text_adds_nothing(tiny):
    alone, result = (perplexity(texts, perplexity_model=tiny) for texts in (["猫"], ["", "猫"]))
    assert result["perplexity"] == result["perplexity_mean"] == alone["perplexity"]
    assert math.isnan(result["perplexity_per_item"][0])
    assert math.isnan(perplexity([""], perplexity_model=tiny)["perplexity"])


def test_a_masked_model_is_refused(model_folder):
    with pytest.raises(speechgauge.ModelError, match="not a causal"):
        perplexity(["猫"], perplexity_model=checkpoints.encoder(model_folder / "encoder"))


@pytest.mark.parametrize("option", ["perplexity_window", "perplexity_stride"])
def test_windows_that_cannot_work_are_refused(tiny, option):
    with pytest.raises(speechgauge.OptionError, match=option):
        perplexity(["猫"], perplexity_model=tiny, **{option: 67})


@pytest.mark.gpu
def test_the_gpu_gives_the_same(tiny):
    on_cpu = perplexity(TEXTS, perplexity_model=tiny, device="cpu")["perplexity"]
    on_gpu = perplexity(TEXTS, perplexity_model=tiny, device="cuda", cache=False)["perplexity"]
    assert on_gpu == pytest.approx(on_cpu, rel=1e-4)
