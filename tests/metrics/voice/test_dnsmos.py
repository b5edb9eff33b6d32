import subprocess
import sys

import numpy as np
import pytest

from speechgauge import BadItemsError
from speechgauge.models.voice.dnsmos_onnx import SCALES, covering_starts, upstream_starts
from support.samples import AUDIO
from support.scoring import noise, notes, read, scores

# Repeated three times over, 1.15 s fill one window.
SHORT = read(AUDIO[0])[6000:24_400]


@pytest.mark.filterwarnings("ignore:1 clip with a large DC offset")
@pytest.mark.parametrize("windows", ["all", "upstream"])
def test_gives_versas_published_values(data, windows):
    clips = [data / "dnsmos/versa_test2.wav"]
    result = scores("dnsmos", audio=clips, dnsmos_level="peak", dnsmos_windows=windows)
    assert ("|method:2|" in result["dnsmos_signature"]) == (windows == "all")
    assert result["dnsmos_ovrl"] == pytest.approx(1.45261, abs=1e-4)
    assert result["dnsmos_p808"] == pytest.approx(2.09430, abs=1e-4)


@pytest.mark.real_weights
def test_equals_speechmos_on_librispeech(data):
    from speechmos import dnsmos

    paths = sorted(data.glob("speech_en/*/*.flac"))
    result = scores("dnsmos", audio=paths, dnsmos_windows="upstream")
    upstream = [dnsmos.run(read(path), 16_000) for path in paths]
    for scale in SCALES:
        expected = [clip[f"{scale}_mos"] for clip in upstream]
        assert result[f"dnsmos_{scale}_per_item"] == pytest.approx(expected, abs=1e-4)


def test_upstreams_windows_have_its_gap():
    assert upstream_starts(36 * 16_000) == [at * 16_000 for at in (*range(7), 24, 25, 26)]


@pytest.mark.parametrize("length", [144_160, 144_161, 160_160, 175_999, 576_000, 2_100_001])
def test_the_default_windows_hear_every_sample(length):
    starts = covering_starts(length)
    assert (starts[0], starts[-1] + 144_160) == (0, length)
    assert all(0 < step <= 16_000 for step in np.diff(starts))


def test_noise_in_the_last_second_is_heard_by_default():
    clean = np.resize(read(AUDIO[0]), 160_000)
    noisy = np.concatenate([clean[:145_000], 2 * noise(15_000)])
    clips = [(16_000, clean), (16_000, noisy)]
    first, second = scores("dnsmos", audio=clips)["dnsmos_ovrl_per_item"]
    assert second < first - 0.03
    first, second = scores("dnsmos", audio=clips, dnsmos_windows="upstream")["dnsmos_ovrl_per_item"]
    assert second == first


@pytest.mark.slow
def test_a_stretch_that_upstream_skips_is_told_of():
    clips = [(16_000, np.resize(SHORT, 20 * 16_000))]
    said = notes("dnsmos", audio=clips, dnsmos_windows="upstream")
    assert "1 item with a stretch that was not heard" in said


def test_noise_lowers_the_score_and_the_level_counts_unless_scaled():
    clips = [(16_000, samples) for samples in (SHORT, SHORT / 30, SHORT + noise(len(SHORT)) / 3)]
    clean, quiet, noisy = scores("dnsmos", audio=clips)["dnsmos_ovrl_per_item"]
    assert noisy < clean - 0.5
    assert abs(quiet - clean) > 0.01
    scaled = scores("dnsmos", audio=clips[:2], dnsmos_level="peak")["dnsmos_ovrl_per_item"]
    assert scaled[0] == pytest.approx(scaled[1], abs=1e-3)
    assert "beyond full scale" in notes("dnsmos", audio=[(16_000, SHORT * 4)])


def test_silence_and_scraps_are_refused():
    clips = [(16_000, np.zeros(16_000)), (16_000, SHORT[:100]), (16_000, np.zeros(0))]
    with pytest.raises(BadItemsError, match=r"(?s)0: audio is silent.*1: audio is too short.*2: "):
        scores("dnsmos", audio=clips)


def test_neither_it_nor_audio_faults_imports_torch():
    script = f"""
import sys, soundfile, speechgauge
clip = soundfile.read({AUDIO[0]!r}, frames=18_400)
run = speechgauge.score(dict(audio=[clip]), metrics=["dnsmos", "audio_faults"], cache=False)
assert "dnsmos_ovrl" in run.scores and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
