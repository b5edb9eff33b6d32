"""What all metrics of a pair do about delay, rates and pairs that cannot be scored."""

import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr

import speechgauge
from speechgauge import BadItemsError
from speechgauge.demo.damage import RATE
from support.pairs import GARDEN, NOISY, TRAIN, delayed, pair_scores
from support.samples import AUDIO
from support.scoring import noise, notes

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

KEYS = {"pesq": "pesq_nb", "stoi": "stoi", "signal_distance": "si_sdr", "mcd": "mcd"}
every_metric = pytest.mark.parametrize("metric", KEYS)
moment_by_moment = pytest.mark.parametrize("metric", ["pesq", "stoi", "signal_distance"])


@every_metric
def test_a_delay_is_removed_reported_and_signed(metric):
    late = pair_scores(metric, delayed(NOISY, 1234))
    assert late[KEYS[metric]] == pair_scores(metric, NOISY, align=False)[KEYS[metric]]
    assert late[f"{metric}_delay_ms_per_item"] == [77.125]
    assert "|align:yes|" in late[f"{metric}_signature"]


def test_without_align_a_delay_counts_and_is_still_reported():
    pair = {"audio": [(delayed(GARDEN, 1600), RATE)], "true_audio": AUDIO[:1]}
    assert "1 item late by 100.0 ms on average, removed" in notes("stoi", **pair)
    assert "100.0 ms on average, left in" in notes("stoi", **pair, align=False)
    result = pair_scores("stoi", delayed(GARDEN, 1600), align=False)
    assert (result["stoi"] < 0.4, "|align:no|" in result["stoi_signature"]) == (True, True)


@every_metric
@pytest.mark.parametrize("align", [True, False])
@pytest.mark.parametrize(
    ("output", "true", "cause"),
    [
        (TRAIN, GARDEN, "does not seem to say the same"),
        (noise(32_000), GARDEN, "does not seem to say the same"),
        (GARDEN, noise(32_000), "does not seem to say the same"),
        (np.zeros(32_000), GARDEN, "audio is silent"),
        (GARDEN, np.zeros(32_000), "true_audio is silent"),
        (GARDEN[8000:9000], GARDEN[8000:9000], "too short: it lasts 62 ms"),
        ((GARDEN, 4000), GARDEN, "rate of 4000 Hz"),
    ],
    ids=["words", "noise", "true noise", "silent", "true silent", "short", "rate"],
)
def test_a_pair_that_cannot_be_scored_is_a_bad_item(metric, output, true, cause, align):
    with pytest.raises(BadItemsError, match=cause):
        pair_scores(metric, output, true, align=align)


@moment_by_moment
@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (NOISY[:17_000], r"lacks \d.\d s of the speech"),
        (np.concatenate([TRAIN, NOISY]), r"has \d.\d s of speech that is not in"),
        (soxr.resample(GARDEN, 16_000, 19_000), "does not follow .*mcd takes other readings"),
    ],
    ids=["cut off", "after a prompt", "slower"],
)
def test_an_output_must_be_all_of_the_true_recording_and_no_more(metric, output, cause):
    with pytest.raises(BadItemsError, match=cause):
        pair_scores(metric, output)


def test_the_check_of_the_words_can_be_turned_off_and_that_is_signed():
    result = pair_scores("stoi", TRAIN, check_words=False)
    assert result["stoi"] < 0.4
    assert result["stoi_delay_ms_per_item"] == [None]
    assert "|check_words:no|" in result["stoi_signature"]
    with pytest.raises(BadItemsError, match="one clip is silent for as long as the other lasts"):
        pair_scores("stoi", delayed(GARDEN, 48_000), check_words=False, align=False)


@every_metric
def test_ten_minutes_are_refused_by_the_header(metric, tmp_path):
    soundfile.write(path := tmp_path / "talk.wav", np.zeros(600 * 8000), 8000)
    with pytest.raises(BadItemsError, match=r"lasts 600.0 s, over the limit of 90 s"):
        pair_scores(metric, path, path)


@pytest.mark.parametrize(
    ("metric", "least", "most"),
    [("pesq", 4.5, 4.6), ("stoi", 0.999, 1), ("signal_distance", 30, 100), ("mcd", 0, 0.3)],
)
@pytest.mark.parametrize("rate", [22_050, 48_000])
def test_a_clip_at_another_rate_is_still_itself(metric, least, most, rate):
    other = soxr.resample(GARDEN, RATE, rate), rate
    for output, true in ((other, GARDEN), (GARDEN, other)):
        assert least <= pair_scores(metric, output, true)[KEYS[metric]] <= most


def test_padded_batches_are_cut_to_their_lengths():
    batch, lengths = np.stack([np.pad(GARDEN, (0, 9000))] * 2), [len(GARDEN)] * 2
    given = {"audio": batch, "true_audio": batch, "lengths": lengths, "sampling_rate": RATE}
    module = speechgauge.load("signal_distance")
    with pytest.raises(speechgauge.InputError, match="Give true_lengths as well"):
        module.compute(**given)
    assert module.compute(**given, true_lengths=lengths)["mel_distance"] == 0


_UNGUARDED_SCRIPT = """
import multiprocessing, os, sys, threading, time
import numpy, soundfile, speechgauge

print("started", flush=True)
true, rate = soundfile.read(sys.argv[1])
noises = numpy.random.default_rng(0).normal(0, 0.01, (16, len(true)))
pairs = {"audio": [(true + noise, rate) for noise in noises], "true_audio": [(true, rate)] * 16}

def score():
    print(round(speechgauge.load("stoi").compute(**pairs)["estoi"], 9), flush=True)

score()
child = multiprocessing.get_context("fork").Process(target=score, daemon=True)
child.start()
child.join()
threading.Thread(target=lambda: (threading.main_thread().join(), score())).start()
"""


@pytest.mark.slow
def test_workers_give_what_a_fork_and_a_last_thread_give_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    (script := tmp_path / "script.py").write_text(_UNGUARDED_SCRIPT)
    finished = subprocess.run(
        [sys.executable, script, AUDIO[0]], capture_output=True, text=True, timeout=200
    )
    started, *results = finished.stdout.split()
    assert (started, len(results), len(set(results))) == ("started", 3, 1), finished.stderr
