import math
import sys

import librosa
import numpy as np
import pytest
import soxr

from speechgauge import BadItemsError, MissingDependencyError
from speechgauge.metrics.reconstruction.mcd_variants import libraries
from support.pairs import GARDEN, NOISY, TRAIN, pair_scores
from support.samples import CLIPS
from support.scoring import scored

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

PAIRS = {"noisy": (NOISY, GARDEN), "voices": (CLIPS / "window.flac", CLIPS / "window_john.flac")}


def read_again(f0_times=1.0, slower=1.0):
    """GARDEN through the WORLD vocoder."""
    pyworld, _, _ = libraries()
    f0, envelope, aperiodicity = pyworld.wav2world(GARDEN, 16_000)
    return pyworld.synthesize(f0 * f0_times, envelope, aperiodicity, 16_000, 5 * slower)


def test_gives_versas_published_values(data):
    clips = (data / f"reconstruction/versa_{side}.wav" for side in ("output", "true"))
    result = pair_scores("mcd", *clips, align=False, mcd_variant="versa")
    found = result["mcd"], result["f0_rmse"], result["f0_corr"]
    assert found == pytest.approx((5.04523, 20.281, -0.07541), abs=1e-5)


@pytest.mark.parametrize(
    ("variant", "pair", "expected"),
    [
        ("espnet", "noisy", {"mcd": 11.264058, "f0_rmse": 0.2158315}),
        ("espnet", "voices", {"mcd": 10.773586, "f0_rmse": 0.6448719}),
        ("versa", "noisy", {"mcd": 13.018287, "f0_rmse": 84.492656, "f0_corr": 0.6699378}),
        ("pymcd", "noisy", {"mcd": 3.728084}),
        ("pymcd", "voices", {"mcd": 9.134654}),
    ],
)
def test_each_variant_gives_what_its_original_gave(variant, pair, expected):
    result = pair_scores("mcd", *PAIRS[pair], mcd_variant=variant, align=False, check_words=False)
    assert {key: result[key] for key in expected} == pytest.approx(expected, rel=1e-4)
    assert f"|variant:{variant}|" in result["mcd_signature"]


def test_the_standard_is_the_cards_recipe_with_librosas_warping():
    pyworld, pysptk, _ = libraries()
    output, cepstra = read_again(slower=1.3).astype(np.float32).astype(np.float64), []
    for samples in (output, GARDEN):
        envelope = pyworld.wav2world(samples, 16_000)[1]
        envelope = np.pad(envelope[:, :462], ((0, 0), (0, 51)), "edge")
        loud = 10 * np.log10(envelope.sum(axis=1) / envelope.sum(axis=1).mean()) > -20
        cepstra.append(pysptk.sp2mc(envelope[loud], 24, 0.42)[:, 1:].T)
    costs, path = librosa.sequence.dtw(*cepstra)
    expected = 10 * math.sqrt(2) / math.log(10) * costs[-1, -1] / len(path)
    result = pair_scores("mcd", output)
    assert result["mcd"] == pytest.approx(expected)
    assert result["mcd_delay_ms_per_item"] == [None]


def test_level_and_pauses_cost_nothing():
    assert pair_scores("mcd", GARDEN / 2)["mcd"] < 1e-3
    assert pair_scores("mcd", np.pad(GARDEN, 8000), align=False)["mcd"] < 0.2


def test_a_higher_voice_shows_in_hertz_and_keeps_the_contour():
    f0 = libraries()[0].wav2world(GARDEN, 16_000)[0]
    result = pair_scores("mcd", read_again(f0_times=1.2, slower=1.2))
    assert result["f0_rmse"] == pytest.approx(0.2 * f0[f0 > 0].mean(), rel=0.15)
    assert result["f0_corr"] > 0.85
    assert result["voicing_error"] < 0.15


def test_a_whisper_has_no_error_of_f0_and_is_not_counted_as_perfect():
    pair = {"true_audio": [GARDEN] * 2, "sampling_rate": 16_000}
    pyworld, _, _ = libraries()
    with pytest.MonkeyPatch.context() as patch:
        # DIO finds a stray F0 even in noise.
        track = pyworld.stonemask
        patch.setattr(pyworld, "stonemask", lambda x, *rest: track(x, *rest) * (x.max() > 0.1))
        run = scored(["mcd"], audio=[GARDEN / 10, NOISY], **pair)
    assert run.flat()["f0_rmse"] == pair_scores("mcd", NOISY)["f0_rmse"]
    assert (run.by_key["f0_rmse"].items, run.by_key["voicing_error"].items) == (1, 2)
    assert run.flat()["voicing_error"] > 0.3


def test_espnets_error_is_not_called_hertz():
    run = scored(
        ["mcd"], audio=[NOISY], true_audio=[GARDEN], sampling_rate=16_000, mcd_variant="espnet"
    )
    key = run.by_key["f0_rmse"].key
    assert (key.title, key.unit) == ("Log-F0 RMSE", "")


def test_a_pair_at_8_khz_is_scored_there():
    narrow = soxr.resample(GARDEN, 16_000, 8000), 8000
    result = pair_scores("mcd", narrow)
    assert (result["mcd"] < 0.1, "|rate:8000|" in result["mcd_signature"]) == (True, True)
    with pytest.raises(BadItemsError, match="ESPnet's recipe takes 16000"):
        pair_scores("mcd", narrow, mcd_variant="espnet")


def test_versa_does_not_warp_and_so_refuses_unlike_lengths():
    with pytest.raises(BadItemsError, match="too far apart for VERSA's recipe"):
        pair_scores("mcd", read_again(slower=1.4), mcd_variant="versa")


def test_an_output_that_begins_with_its_prompt_is_not_cut_to_fit():
    result = pair_scores("mcd", np.concatenate([TRAIN, GARDEN]), check_words=False)
    assert result["mcd"] > 3


def test_without_a_package_the_message_has_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyworld", None)
    with pytest.raises(MissingDependencyError, match=r"pip install pyworld.*'\.\[mcd\]'"):
        pair_scores("mcd", NOISY)


def test_versas_recipe_refuses_a_rate_that_would_abort_world():
    clip = np.repeat(GARDEN[:8000], 12), 192_000
    with pytest.raises(BadItemsError, match="rate of 192000 Hz, and VERSA's recipe takes 96000"):
        pair_scores("mcd", clip, clip, mcd_variant="versa")
