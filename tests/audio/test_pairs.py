"""Finding a pair's delay, and telling whether its clips say the same."""

import itertools

import numpy as np
import pytest
import soxr

from speechgauge.audio.cells import read_clip
from speechgauge.audio.pairs import Pair
from speechgauge.demo.damage import hissing
from support.pairs import GARDEN, NOISY, TRAIN, delayed, with_new_phases


def pair(output, true=GARDEN):
    return Pair(*(read_clip(own, {"sampling_rate": 16_000}) for own in (output, true)))


@pytest.mark.parametrize("frames", [0, 1, -1, 37, 320, -400, 8000, 40_000])
@pytest.mark.parametrize("output", [NOISY, -GARDEN / 9, hissing(GARDEN, -8) / 3], ids="abc")
def test_a_kept_waveform_gives_the_delay_to_the_sample(output, frames):
    assert pair(delayed(output, frames)).delay == frames / 16_000


@pytest.mark.parametrize("frames", [0, 100, -300, 5000])
def test_new_phases_give_it_to_a_millisecond(frames):
    found = pair(delayed(with_new_phases(GARDEN), frames)).delay
    assert found == pytest.approx(frames / 16_000, abs=1e-3)


@pytest.mark.parametrize("frames", [101, -101])
@pytest.mark.parametrize("finer", ["output", "true"])
def test_a_delay_between_the_coarser_clips_samples_is_removed_whole(finer, frames):
    fine = delayed(soxr.resample(GARDEN, 16_000, 48_000), frames), 48_000
    both = pair(fine) if finer == "output" else pair(GARDEN, fine)
    output, true = both.in_step(16_000, both.delay)
    assert np.std(output - true) < np.std(true) / 30


def test_a_repeated_sentence_is_not_taken_for_a_delay():
    true = np.tile(GARDEN, 8)
    assert pair(delayed(hissing(true, 20), 50), true).delay == 50 / 16_000


def test_a_tone_has_no_delay():
    tone = np.sin(np.arange(16_000) / 5) / 4
    assert pair(hissing(tone, 10), tone).delay == 0


def test_other_words_have_no_delay():
    for length in (16_000, 24_000, None):
        assert pair(TRAIN[:length], GARDEN[:length]).delay is None
    assert not pair(TRAIN).has_same_words


@pytest.mark.parametrize("start", [GARDEN, with_new_phases(GARDEN)], ids=["kept", "new phases"])
def test_a_shared_start_is_not_enough(start):
    assert pair(np.concatenate([start[:14_000], TRAIN[14_000 : len(GARDEN)]])).delay is None


def test_shared_hiss_is_not_enough():
    hiss = np.random.default_rng(0).normal(0, 0.003, 36_000)
    assert pair(TRAIN[:36_000] + hiss, GARDEN[:36_000] + hiss).delay is None


def test_dropouts_leave_the_delay():
    output = GARDEN * (np.arange(len(GARDEN)) // 4000 % 2)
    assert pair(delayed(output, 80)).delay == 80 / 16_000


@pytest.mark.parametrize("hertz", [210, 300, 400, 440])
def test_two_tones_have_none_and_steady_hiss_has_its_own(hertz):
    first, second = (np.sin(np.arange(32_000) * f * np.pi / 8000) / 4 for f in (hertz, 200))
    assert pair(first, second).delay is None
    hiss = np.random.default_rng(0).normal(0, 0.1, 32_000)
    assert pair(delayed(hiss, hertz), hiss).delay == hertz / 16_000


def test_speech_beyond_the_others_ends_is_measured_and_silence_is_not():
    assert pair(np.pad(NOISY, 24_000)).spare_speech == (0, 0)
    assert pair(hissing(np.pad(GARDEN, 24_000), 10)).spare_speech == (0, 0)
    assert pair(NOISY[:-1600]).spare_speech == (0, 0)
    assert pair(NOISY[:16_000]).spare_speech == (0, pytest.approx(1, abs=0.3))
    assert pair(np.concatenate([TRAIN, GARDEN])).spare_speech == (pytest.approx(2.5, abs=0.3), 0)


def test_a_lost_word_counts_unless_a_delay_pushed_it_out():
    true = np.concatenate([TRAIN, GARDEN[:30_000]])
    assert pair(true[:-7000], true).spare_speech == (0, pytest.approx(0.3, abs=0.05))
    assert pair(true, true[:-7000]).spare_speech == (pytest.approx(0.3, abs=0.05), 0)
    assert pair(delayed(true, 7000)[:-7000], true).spare_speech == (0, 0)


def test_every_real_codec_follows_its_own_sentence_and_no_other(data):
    trues = sorted(data.glob("codecs/reference/*"))
    for output, true in itertools.product(sorted(data.glob("codecs/[alp]*/*")), trues[:3]):
        delay = pair(output, true).delay
        if output.name != true.name:
            assert delay is None
        else:
            # AudioDec makes new phases, and its waveforms agree best anywhere from 5 to 35 ms.
            expected = 0.009 if output.parent.name == "audiodec_8" else 0
            assert delay == pytest.approx(expected, abs=0.0015)


def test_one_sentence_in_eight_emotions_has_the_same_words(data):
    for actor in data.glob("ravdess/Actor_*"):
        first, *others = sorted(actor.iterdir())
        assert all(pair(other, first).has_same_words for other in others)
