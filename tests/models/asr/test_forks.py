"""A worker that is forked after a model's first use scores rightly, or is refused at once."""

import json
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import speechgauge
from speechgauge.audio.cells import read_clip
from speechgauge.core.memory import Recent
from speechgauge.metrics.registry import scorer_class
from speechgauge.models import devices, runtime
from speechgauge.models.asr.backends import get_recogniser
from speechgauge.models.voice.listener import Loaded
from support.samples import AUDIO, TEXTS, TINY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are not forked there")


def in_a_fork(work):
    """What ``work`` returns there, or the message of its refusal."""
    context = multiprocessing.get_context("fork")
    results = context.Queue()

    def report():
        try:
            results.put(work())
        except speechgauge.SpeechgaugeError as error:
            results.put(str(error))

    child = context.Process(target=report)
    child.start()
    try:
        return results.get(timeout=120)
    finally:
        child.kill()
        child.join()


def test_whisper_hears_in_a_child_and_then_in_its_parent(fresh_cache):
    module = speechgauge.load(
        "cer_consistency", lang="en", asr_model=TINY, device="cpu", cache=False
    )

    def wer(at):
        return module.compute(audio=[AUDIO[at]], text=[TEXTS[at]])["wer_consistency"]

    assert [wer(0), in_a_fork(lambda: wer(1)), wer(1)] == [0, 0, 0]


@pytest.mark.slow
def test_every_back_end_on_all_cores_in_every_kind_of_worker():
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    words = [sys.executable, Path(__file__).with_name("forking.py"), TINY, AUDIO[1], AUDIO[0]]
    printed = subprocess.check_output(words, env=environment, timeout=600)
    found = json.loads(printed.splitlines()[-1])
    assert list(found) == ["pool", "loader", "map", "parent"]
    assert list(found.values()) == [[pytest.approx(found["parent"][0]), *[TEXTS[0]] * 3]] * 4


@pytest.mark.slow
def test_word_times_that_need_the_parents_numba_are_refused(fresh_cache):
    given = {"lang": "en", "asr_model": TINY, "asr_backend": "openai-whisper", "device": "cpu"}
    recogniser = get_recogniser(scorer_class("cer_consistency").with_defaults(given))
    recogniser.time_words([read_clip(AUDIO[0], {})])
    if "numba.np.ufunc.omppool" not in sys.modules:
        pytest.skip("numba does not use OpenMP here")
    refusal = in_a_fork(lambda: recogniser.time_words([read_clip(AUDIO[1], {})]))
    assert '"spawn", or set asr_backend=auto' in refusal


def test_the_parents_gpu_is_refused(monkeypatch):
    monkeypatch.setitem(runtime._MODELS, ("any", "cuda:0"), Loaded(None))
    assert '"spawn", or set device=cpu' in in_a_fork(lambda: devices.resolve_device("cuda"))


def test_a_lock_that_was_held_at_the_fork_is_free():
    recent = Recent(1)
    with recent._lock:
        assert in_a_fork(lambda: recent.put("key", 7) or recent.get("key")) == 7


def test_a_child_and_its_parent_keep_their_own_added_audio():
    def level(audio):
        return audio.array.max()

    module = speechgauge.load(level, per_item=True)

    def levels(peak):
        module.add(audio=(8000, np.linspace(0, peak, 100)))
        return module.compute()["level_per_item"]

    module.add(audio=(8000, np.linspace(0, 0.25, 100)))
    assert [in_a_fork(lambda: levels(0.5)), levels(0.75)] == [[0.25, 0.5], [0.25, 0.75]]
