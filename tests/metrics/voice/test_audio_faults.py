import copy
import shutil
import subprocess
import tracemalloc

import numpy as np
import pyloudnorm
import pytest
import soundfile

import speechgauge
from support import damage
from support.samples import AUDIO, PROMPTS, TEXTS
from support.scoring import noise, read, scores

GARDEN = read(AUDIO[0])


def faults(clips, rate=16_000, **arguments):
    return scores("audio_faults", audio=[(rate, samples) for samples in clips], **arguments)


@pytest.fixture
def librispeech(data):
    return [read(path) for path in sorted(data.glob("speech_en/*/*.flac"))]


@pytest.mark.parametrize("harm", damage.DAMAGE, ids=lambda harm: harm.__name__)
def test_damage_to_real_speech_is_found(librispeech, harm):
    random = np.random.RandomState(1)
    result = faults([harm(samples, 16_000, random) for samples in librispeech[::2]])
    assert result[f"fault_{damage.DAMAGE[harm]}"] >= 0.9


def test_read_speech_raises_few_alarms(librispeech):
    assert faults(librispeech)["fault_any"] <= 0.05


@pytest.mark.parametrize("rate", [8000, 22_050, 48_000])
def test_pipers_speech_raises_none_at_any_rate(rate):
    assert faults([read(path, rate) for path in {*AUDIO, *PROMPTS}], rate)["fault_any"] == 0


def test_a_voice_that_stops_dead_is_cut_off_only_by_a_step_or_the_clips_end():
    # Whole periods, so that it ends as the wave comes to 0.
    vowel = np.sin(2 * np.pi * np.arange(4000) / 80) / 4
    word = np.concatenate([vowel / 10, vowel])
    words = np.concatenate([word, np.zeros(1600), word])
    at_a_peak, at_zero = words[:-19], words[:-40]
    clips = [np.pad(words, (0, 4800)), np.pad(at_a_peak, (0, 4800)), at_a_peak, at_zero]
    assert faults(clips)["fault_cut_off_per_item"] == [0, 1, 1, 1]


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
@pytest.mark.parametrize("rate", [16_000, 22_050])
def test_espeaks_endings_are_no_cuts(tmp_path, rate):
    clips = []
    for text in (*TEXTS, "Yes.", "Hello.", "It is a cat."):
        subprocess.run(["espeak-ng", "-w", tmp_path / "a.wav", text], check=True)
        clips.append(read(tmp_path / "a.wav", rate))
    assert faults(clips, rate)["fault_cut_off"] == 0


def test_each_fault_has_its_place():
    paused = np.concatenate([GARDEN[:16_000], np.zeros(40_000), GARDEN[16_000:]])
    clipped = np.concatenate([GARDEN, np.clip(12 * GARDEN, -1, 1), GARDEN])
    padded = np.pad(GARDEN[:8000], (0, 30_000))
    result = faults([paused, clipped, padded, GARDEN])
    [pause], [flat], [cut], none = result["audio_faults_fault_times_per_item"]
    about = lambda seconds: pytest.approx(seconds, abs=0.3)  # noqa: E731
    assert pause == {"fault": "long_pause", "start": about(1), "end": about(3.5)}
    assert flat == {"fault": "clipped", "start": about(2.4), "end": about(4.5)}
    assert (cut, none) == ({"fault": "cut_off", "start": 0.5, "end": 0.5}, [])
    assert result["fault_any"] == 0.75


@pytest.mark.parametrize("sign", [1, -1])
def test_clipping_on_one_side_is_found(sign):
    clips = [sign * np.minimum(GARDEN, ceiling) for ceiling in (0.3, 0.1, 0.05)]
    assert faults(clips)["fault_clipped"] == 1


def test_thresholds_are_options_and_are_signed():
    paused = [np.insert(GARDEN, 16_000, np.zeros(16_000))]
    assert faults(paused)["fault_long_pause"] == 0
    result = faults(paused, long_pause=0.8)
    assert result["fault_long_pause"] == 1
    assert "|long_pause:0.8|" in result["audio_faults_signature"]


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_loudness_is_that_of_bs_1770(rate):
    clips = [read(path, rate) for path in AUDIO]
    expected = [pyloudnorm.Meter(rate).integrated_loudness(samples) for samples in clips]
    measured = faults(clips, rate)["audio_faults_loudness_lufs_per_item"]
    assert measured == pytest.approx(expected, abs=0.3)


@pytest.mark.parametrize("snr", [0, 10, 20])
def test_the_snr_is_near_that_of_the_added_noise(snr):
    noisy = damage.with_noise(GARDEN, noise(len(GARDEN)), snr) / 2
    assert faults([noisy])["audio_faults_snr_db_per_item"] == [pytest.approx(snr, abs=3)]


def test_the_speaking_rate_is_in_words_or_characters():
    texts = [TEXTS[0], "花园里开满了黄色的花。", "정원에 노란 꽃이", "…"]
    result = faults([GARDEN] * 4, references=texts)
    rates = result["audio_faults_speaking_rate_per_item"]
    assert rates == [*(pytest.approx(count / 2.2, rel=0.1) for count in (7, 10, 7)), None]
    units = ["words/s", "characters/s", "characters/s", None]
    assert result["audio_faults_speaking_rate_unit_per_item"] == units


def test_clips_with_no_speech_are_never_called_sound():
    click, tone = np.eye(1, 16_000, 8000)[0], np.sin(np.arange(16_000) / 5) / 2
    empty = [np.zeros(16_000), np.zeros(1), np.full(16_000, 0.3), click]
    assert faults(empty)["fault_silent"] == 1
    others = [noise(16_000), tone, noise(1), noise(2), noise(100), noise(900)]
    assert faults(others)["fault_any"] == 1


def test_the_steps_of_8_bit_audio_are_not_clipping(librispeech):
    assert faults([np.round(128 * samples) / 128 for samples in librispeech])["fault_clipped"] == 0


@pytest.mark.filterwarnings("ignore:1 clip with channels")
def test_channels_that_cancel_are_not_silent():
    assert faults([np.stack([GARDEN, -GARDEN])]) == faults([GARDEN])


def test_clipping_in_one_channel_is_found():
    stereo = np.stack([GARDEN, np.clip(4 * GARDEN, -1, 1)], axis=1)
    assert faults([stereo])["audio_faults_faults_per_item"] == [["clipped"]]


@pytest.mark.parametrize("rate", [8000, 11_025, 22_050, 48_000])
def test_a_clip_of_any_length_gets_a_verdict(rate):
    clips = [noise(frames) for frames in (1, 2, 3, rate // 100, rate // 25 + 1, rate // 5)]
    padded = [np.pad(samples, (0, rate)) for samples in clips]
    assert faults([*clips, *padded], rate)["fault_any"] == 1


def test_the_size_of_the_blocks_changes_nothing(monkeypatch):
    speech = read(AUDIO[0], 22_050)
    clips = [np.concatenate([speech, np.zeros(50_000), np.clip(9 * speech[:9000], -1, 1), [0] * 9])]
    whole = faults(clips, 22_050)
    assert whole["audio_faults_faults_per_item"] == [["clipped", "cut_off", "long_pause"]]
    monkeypatch.setattr("speechgauge.audio.clip.BLOCK", 5000)
    assert faults(clips, 22_050) == whole


def test_a_long_clip_is_never_held_whole(tmp_path, monkeypatch):
    for name in ("clip.BLOCK", "clip._ROOM", "recordings.BLOCK", "faults._ZEROS_AT_ONCE"):
        monkeypatch.setattr(f"speechgauge.audio.{name}", 20_000)
    speech = read(AUDIO[0], 48_000)
    samples = np.concatenate([speech, np.zeros(120 * 48_000, np.float32), speech])
    soundfile.write(tmp_path / "long.flac", samples, 48_000)
    faults([GARDEN])
    tracemalloc.start()
    result = scores("audio_faults", audio=[tmp_path / "long.flac"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result["audio_faults_faults_per_item"] == [["long_pause"]]
    assert peak < samples.nbytes / 2


def test_it_runs_unasked_on_audio():
    run = speechgauge.score(
        {"audio": AUDIO, "reference_audio": PROMPTS}, speaker_model="resemblyzer"
    )
    assert run.scores["fault_any"] == 0


def test_a_batch_that_is_added_keeps_each_channel():
    speech, rate = soundfile.read(AUDIO[0], dtype="float32")
    other = np.resize(soundfile.read(AUDIO[1], dtype="float32")[0], len(speech))
    clip = (rate, np.stack([(speech * 8).clip(-1, 1), other], axis=1))
    module = speechgauge.load("audio_faults", per_item=True)
    at_once = module.compute(audio=[clip])
    module.add_batch(audio=[clip])
    assert at_once["fault_clipped"] == 1
    assert copy.deepcopy(module).compute() == module.compute() == at_once
