import numpy as np
import pytest
import soxr
from pystoi import stoi

from speechgauge import BadItemsError
from support.pairs import GARDEN, NOISY, pair_scores

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


def test_gives_versas_published_value_on_its_two_noises(data):
    clips = [data / f"reconstruction/versa_{side}.wav" for side in ("output", "true")]
    assert pair_scores("stoi", *clips, align=False)["stoi"] == pytest.approx(0.007625, abs=1e-6)
    with pytest.raises(BadItemsError, match="nothing in common"):
        pair_scores("stoi", *clips)


@pytest.mark.parametrize("rate", [8000, 10_000, 16_000, 44_100])
def test_equals_pystoi(rate):
    output, true = (soxr.resample(own, 16_000, rate) for own in (NOISY, GARDEN))
    result = pair_scores("stoi", (output[:-300], rate), (true, rate))
    expected = [stoi(true[:-300], output[:-300], rate, extended) for extended in (False, True)]
    assert [result["stoi"], result["estoi"]] == pytest.approx(expected, abs=1e-6)
    assert f"|rate:{min(rate, 10_000)}|" in result["stoi_signature"]


def test_too_little_speech_is_a_bad_item_and_not_pystois_tiny_score():
    word = np.pad(GARDEN[8000:12_000], 12_000)
    with pytest.raises(BadItemsError, match="under 400 ms of speech"):
        pair_scores("stoi", word, word)


def test_a_dropout_scores_the_same_each_time_and_the_random_state_is_kept():
    output = NOISY.copy()
    output[12_000:24_000] = 0
    found = set()
    for seed in (1, 2):
        np.random.seed(seed)
        found.add(pair_scores("stoi", output)["estoi"])
        assert np.random.random() == np.random.RandomState(seed).random()
    assert len(found) == 1
