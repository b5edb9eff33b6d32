"""What all the voice models must do."""

import logging
import os
import random
import shutil
import time

import numpy as np
import pytest
import soxr
import torch

from speechgauge import BadItemsError
from speechgauge.audio import clip, recordings
from speechgauge.metrics.registry import scorer_class
from speechgauge.models.runtime import FITTING, full_precision, park_models
from speechgauge.models.voice.clap import Clap
from speechgauge.models.voice.listener import equal_windows
from speechgauge.models.voice.speakers import XVectorEncoder
from support import random_models
from support.samples import AUDIO, PROMPTS
from support.scoring import cosine, noise, notes, read, scored, scores

MODELS = {
    "utmos": ("utmos", "utmos_model", random_models.utmos),
    "wavlm": ("speaker_sim", "speaker_model", random_models.xvector),
    "resemblyzer": ("speaker_sim", "speaker_model", lambda folder: "resemblyzer"),
    "emotion2vec": ("emotion2vec_sim", "emotion_model", random_models.emotion2vec),
    "clap": ("para_event_f1", "event_model", random_models.clap),
}
SPEECH = [(16_000, read(path)[6000:16_000]) for path in AUDIO[:2]]


class Model:
    def __init__(self, which, folder):
        self.name, option, write = MODELS[which]
        self.options = {option: write(folder)}
        self.key = "para_fidelity" if which == "clap" else self.name

    def values(self, audio, **options):
        columns = {"audio": audio, "reference_audio": [SPEECH[1]] * len(audio)}
        return scores(self.name, **columns, **self.options, **options)[f"{self.key}_per_item"]


@pytest.fixture(params=MODELS)
def model(request, model_folder):
    return Model(request.param, model_folder)


def global_state():
    root = logging.getLogger()
    return (
        (random.getstate(), np.random.get_state()[1].tobytes(), np.random.get_state()[2]),
        (torch.get_rng_state().tolist(), torch.get_num_threads(), torch.is_grad_enabled()),
        (root.level, list(root.handlers), torch.get_float32_matmul_precision()),
        # Importing torch's compiler, as transformers does, sets this one.
        {**os.environ, "TORCHINDUCTOR_CACHE_DIR": ""},
    )


def test_global_state_is_neither_read_nor_changed(model, fresh_cache, monkeypatch):
    monkeypatch.setattr("speechgauge.models.runtime._MODELS", {})
    before = global_state()
    first = model.values(SPEECH[:1])
    assert global_state() == before
    torch.manual_seed(7)
    np.random.seed(7)
    with torch.autocast("cpu", dtype=torch.bfloat16):
        again = model.values(SPEECH[::-1], cache=False)
    assert again[1] == pytest.approx(first[0], abs=1e-6)


def test_short_and_silent_clips_are_named_before_a_model_is_looked_for(model, tmp_path):
    scorer = scorer_class(model.name)
    clips = [(16_000, noise(scorer.shortest - 1)), SPEECH[0], (16_000, np.zeros(16_000))]
    model.options = dict.fromkeys(model.options, tmp_path)
    with pytest.raises(BadItemsError) as raised:
        model.values(clips)
    assert "audio is too short" in raised.value.problems.pop("0")
    assert raised.value.problems == ({"2": "audio is silent"} if scorer.needs_voice else {})


def test_the_shortest_clip_has_a_score(model):
    shortest = scorer_class(model.name).shortest
    assert np.isfinite(model.values([(16_000, SPEECH[0][1][:shortest])])).all()


def test_bfloat16_is_used_and_signed_and_stays_near(model, monkeypatch):
    # A processor without it emulates it, with the same results.
    monkeypatch.setattr("speechgauge.models.devices.supports", lambda *_: True)
    columns = {"audio": SPEECH[:1], "reference_audio": SPEECH[1:], **model.options}
    exact, rough = (scores(model.name, **columns, precision=p) for p in ("float32", "bfloat16"))
    assert 0 < abs(rough[model.key] - exact[model.key]) < 0.02
    assert "|precision:bfloat16" in rough[f"{model.name}_signature"]
    assert scores(model.name, **columns)[model.key] == exact[model.key]


def test_low_rates_get_one_warning():
    narrow = [(8000, read(path, 8000)) for path in AUDIO[:2]]
    columns = {"audio": [*narrow, *AUDIO[2:]], "reference_audio": PROMPTS}
    said = notes("speaker_sim", speaker_model="resemblyzer", **columns)
    assert said.count("below 16 kHz") == said.count("2 items with audio") == 1


@pytest.mark.parametrize("frames", [1, 99, 100, 101, 199, 200, 201, 1001])
def test_windows_cover_a_clip_and_none_is_short(frames):
    windows = equal_windows(np.arange(frames), 100)
    assert np.concatenate(windows).tolist() == list(range(frames))
    assert all(min(frames, 50) <= len(window) <= 100 for window in windows)


def test_a_long_clip_is_the_mean_of_its_windows_with_a_voice(model_folder, monkeypatch):
    monkeypatch.setattr(XVectorEncoder, "window_seconds", 1)
    heard, listen = [], XVectorEncoder.listen
    monkeypatch.setattr(XVectorEncoder, "listen", lambda *a: heard.extend(listen(*a)) or heard[-1:])
    long = np.concatenate([read(AUDIO[2])[:16_000], np.zeros(16_000), noise(16_000)])
    long = np.concatenate([long, read(AUDIO[1])[:16_000]])
    (value,) = Model("wavlm", model_folder).values([(16_000, long)], cache=False, batch_size=1)
    first, last, reference = heard
    assert value == pytest.approx(cosine(first + last, reference), abs=1e-6)


def test_metrics_share_each_reading_and_resampling(model_folder, tmp_path, monkeypatch):
    paths = [shutil.copy(path, tmp_path) for path in AUDIO[:2]]
    # Until its times have settled, a new file is not known by them.
    time.sleep(0.05)
    clip._SAMPLES.clear()
    reads, resamplings, decode, resample = [], [], recordings.Recording.blocks, soxr.resample
    monkeypatch.setattr(recordings.Recording, "blocks", lambda *a: reads.append(a) or decode(*a))
    monkeypatch.setattr(soxr, "resample", lambda *a: resamplings.append(a[2]) or resample(*a))
    models = [Model(which, model_folder) for which in ("wavlm", "emotion2vec", "clap")]
    options = {name: value for model in models for name, value in model.options.items()}
    options["event_detector"] = "threshold"
    names = [*(model.name for model in models), "duration_ratio"]
    scored(names, audio=paths, reference_audio=paths[::-1], cache=False, **options)
    assert len(reads) == 2
    assert resamplings.count(48_000) == 2
    assert resamplings.count(16_000) <= 2


def test_running_out_of_memory_shrinks_the_batch(model_folder, fresh_cache, monkeypatch, request):
    request.addfinalizer(FITTING.clear)
    model, clips = Model("clap", model_folder), [(48_000, noise(9000, at)) for at in range(3)]
    expected = model.values(clips)
    sizes, listen = [], Clap.listen

    def cramped(self, loaded, windows):
        sizes.append(len(windows))
        if len(windows) > 2:
            raise torch.OutOfMemoryError
        return listen(self, loaded, windows)

    monkeypatch.setattr(Clap, "listen", cramped)
    assert model.values(clips, cache=False, batch_size=4) == pytest.approx(expected, abs=1e-5)
    assert sizes[0] > 2 >= sizes[1]


def precisions():
    backends = torch.backends
    switches = backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn, backends.mkldnn.matmul
    return [switch.fp32_precision for switch in switches]


@pytest.mark.parametrize("asked", ["by Trainer's tf32", "by the older switch", "not at all"])
def test_a_training_loops_precision_is_set_aside_and_put_back(asked, monkeypatch, request):
    if asked == "by Trainer's tf32":
        monkeypatch.setattr(torch.backends, "fp32_precision", "tf32")
    elif asked == "by the older switch":
        torch.set_float32_matmul_precision("high")
        request.addfinalizer(lambda: torch.set_float32_matmul_precision("highest"))
    before = precisions()
    with full_precision():
        assert set(precisions()) <= {"none", "ieee"}
    assert precisions() == before


@pytest.mark.gpu
def test_the_gpu_gives_the_same_scores(model, tmp_path, monkeypatch):
    values = []
    for run, device in enumerate(["cpu", "cuda", "cuda"]):
        monkeypatch.setenv("SPEECHGAUGE_CACHE", str(tmp_path / str(run)))
        values.append(model.values(AUDIO, device=device))
        park_models()
    assert values[1] == pytest.approx(values[0], abs=1e-4)
    assert values[2] == pytest.approx(values[0], abs=1e-4)
