import numpy as np
import pytest

from support.scoring import noise, notes, scores


def test_ratios_and_shares_include_their_bounds():
    ratios = [0.5, 0.6, 0.8, 1.0, 1.2, 1.4, 1.5]
    # 0.3 s, which no float holds exactly, and at another rate than the outputs.
    result = scores(
        "duration_ratio",
        audio=[(16_000, noise(round(4800 * ratio))) for ratio in ratios],
        reference_audio=[(44_100, noise(13_230))] * 7,
    )
    assert result["duration_ratio_per_item"] == ratios
    assert result["duration_ratio"] == pytest.approx(1.0)
    assert result["duration_within_20_per_item"] == [0, 0, 1, 1, 1, 0, 0]
    assert result["duration_within_40"] == 5 / 7


def test_silence_has_a_length_and_a_warning():
    columns = {"audio": [(16_000, np.zeros(800))], "reference_audio": [(16_000, noise(1600))]}
    assert scores("duration_ratio", **columns)["duration_ratio"] == 0.5
    assert "1 item with a silent clip" in notes("duration_ratio", **columns)
