import math
import sys

import numpy as np
import pytest
import soxr

from speechgauge import BadItemsError, MissingDependencyError
from support.pairs import GARDEN, NOISY, pair_scores
from support.scoring import scored

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

NARROW = [(soxr.resample(own, 16_000, 8000), 8000) for own in (NOISY, GARDEN)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("pesq", {"pesq_wb": 1.08323, "pesq_nb": 1.60721}), ("versa", {"pesq_wb": 1.57227})],
)
def test_gives_the_published_values(data, name, expected):
    clips = (data / f"reconstruction/{name}_{side}.wav" for side in ("output", "true"))
    result = pair_scores("pesq", *clips, align=False)
    assert {key: result[key] for key in expected} == pytest.approx(expected, abs=1e-5)


def test_a_pair_at_8_khz_is_scored_there_and_in_the_narrow_band_only():
    import pesq

    expected = pesq.pesq(8000, NARROW[1][0], NARROW[0][0], "nb")
    for true in (NARROW[1], GARDEN):
        result = pair_scores("pesq", NARROW[0], true)
        assert result["pesq_nb"] == pytest.approx(expected, abs=1e-4)
        assert "pesq_wb" not in result
        assert "|rate:8000|" in result["pesq_signature"]


def test_among_mixed_rates_the_wide_band_rests_on_those_that_have_it():
    trues = [(GARDEN, 16_000)] * 2
    run = scored(["pesq"], audio=[NARROW[0], (NOISY, 16_000)], true_audio=trues)
    assert (run.by_key["pesq_wb"].items, run.by_key["pesq_nb"].items) == (1, 2)
    assert run.flat()["pesq_wb"] == pair_scores("pesq", NOISY)["pesq_wb"]
    assert "1 item below 16 kHz" in "".join(run.notes)


def test_a_true_recording_without_an_utterance_is_a_bad_item():
    blip = np.pad(GARDEN[8000:9200], 12_000)
    with pytest.raises(BadItemsError, match="PESQ finds no utterance"):
        pair_scores("pesq", blip, blip)


@pytest.mark.parametrize("code", [-1, -3, math.nan])
def test_an_error_code_is_never_added_up(monkeypatch, code):
    monkeypatch.setattr("pesq.pesq", lambda *arguments: code)
    with pytest.raises(BadItemsError, match="PESQ failed"):
        pair_scores("pesq", NOISY)


def test_more_utterances_than_the_itus_code_has_room_for_are_refused():
    words = np.tile(np.pad(GARDEN[4000:9000], (0, 4500)), 60)
    with pytest.raises(BadItemsError, match=r"60 stretches of speech.*limit of 45"):
        pair_scores("pesq", words, words)


def test_without_the_package_the_message_has_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pesq", None)
    with pytest.raises(MissingDependencyError, match=r"pip install pesq.*'\.\[pesq\]'"):
        pair_scores("pesq", NOISY)
