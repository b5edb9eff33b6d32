import librosa
import numpy as np
import pytest
import soxr

import speechgauge
from speechgauge.audio.spectra import mel_filters, mel_frames
from support.pairs import GARDEN, NOISY, pair_scores
from support.scoring import scored

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


def test_equals_dac():
    """The values are those of descript-audio-codec 1.0.0's two losses."""
    result = pair_scores("signal_distance", NOISY)
    assert result["si_sdr"] == pytest.approx(19.996723, abs=1e-4)
    assert result["mel_distance"] == pytest.approx(2.001990, abs=1e-4)


@pytest.mark.parametrize(("rate", "width", "mels"), [(8000, 512, 80), (44_100, 2048, 150)])
def test_the_mel_spectrogram_is_librosas(rate, width, mels):
    samples = np.tile(GARDEN, 3).astype(np.float32)
    how = {"n_fft": width, "hop_length": width // 4, "pad_mode": "reflect", "n_mels": mels}
    expected = librosa.feature.melspectrogram(y=samples, sr=rate, power=1, **how).T
    found = mel_frames(samples, mel_filters(rate, width, mels, 0, rate / 2), width // 4, 1)
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-6)


def test_si_sdr_hears_neither_level_nor_offset_nor_polarity():
    changed = pair_scores("signal_distance", 0.05 - NOISY / 3)["si_sdr"]
    assert changed == pytest.approx(pair_scores("signal_distance", NOISY)["si_sdr"], abs=1e-4)


def test_a_perfect_copy_has_finite_scores():
    result = pair_scores("signal_distance", GARDEN)
    assert (result["si_sdr"], result["mel_distance"]) == (100, 0)


def test_systems_at_other_rates_are_compared_only_at_one():
    def runs(**options):
        outputs = {str(r): (soxr.resample(NOISY, 16_000, r), r) for r in (8000, 16_000)}
        true = {"true_audio": [(GARDEN, 16_000)], **options}
        return {n: scored(["signal_distance"], audio=[own], **true) for n, own in outputs.items()}

    with pytest.raises(speechgauge.InputError, match="rate:8000 against rate:16000"):
        speechgauge.compare(runs())
    assert len(speechgauge.compare(runs(distance_rate=16_000)).to_pandas()) == 2
