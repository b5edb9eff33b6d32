import shutil

import numpy as np
import pytest

from speechgauge import ModelError, OptionError
from speechgauge.metrics.recognition.cer_consistency import CerConsistency
from speechgauge.models.asr import backends
from speechgauge.models.checkpoints import Checkpoint
from support import random_models
from support.samples import AUDIO
from support.scoring import altered, noise, read, scores


def transcripts(folder, audio=AUDIO, **options):
    columns = {"predictions": audio, "references": ["你好"] * len(audio)}
    result = scores("cer_consistency", **columns, asr_model=folder, **options)
    return result["cer_consistency_transcript_per_item"]


@pytest.mark.parametrize("network", ["Paraformer", "BiCifParaformer", "SeacoParaformer"])
def test_equals_funasr(model_folder, funasr_generate, network):
    folder = random_models.paraformer(model_folder, network=network)
    own = funasr_generate(folder, list(map(read, AUDIO)), frontend_conf={"dither": 0.0})
    expected = [output["text"].replace(" ", "") for output in own]
    assert len(set(expected)) == len(AUDIO)
    assert [t.replace(" ", "") for t in transcripts(folder, asr_backend="funasr")] == expected


def test_the_layout_picks_the_back_end(model_folder, tmp_path):
    folder = shutil.copytree(random_models.paraformer(model_folder), tmp_path / "copy")
    (folder / "config.json").write_text("{}")
    assert transcripts(folder, cache=False) == transcripts(folder, asr_backend="funasr")
    with pytest.raises(OptionError, match="set asr_backend to funasr"):
        transcripts(folder, asr_backend="transformers")


def test_the_default_is_paraformer_zh(model_folder, monkeypatch):
    folder = random_models.paraformer(model_folder)
    monkeypatch.setattr(backends, "find_checkpoint", lambda name, *a, **k: Checkpoint(folder, name))
    for given in ({"asr_backend": "funasr"}, {"asr_model": "paraformer-zh"}):
        recogniser = backends.get_recogniser(CerConsistency.with_defaults({**given, "lang": "zh"}))
        assert recogniser.signature()["asr_model"] == "funasr/paraformer-zh"
        with pytest.raises(OptionError, match="does not know the language 'ja'"):
            backends.get_recogniser(CerConsistency.with_defaults({**given, "lang": "ja"}))


def test_hearing_nothing_gives_an_empty_transcript(model_folder, tmp_path):
    def deafen(weights):
        weights["predictor.cif_output.bias"][:] = -50

    folder = altered(random_models.paraformer(model_folder), tmp_path / "deaf", "model.pt", deafen)
    clips = [AUDIO[0], (16_000, noise(100)), (16_000, np.zeros(16_000))]
    assert transcripts(folder, clips) == ["", "", ""]


@pytest.mark.parametrize("lost", ["am.mvn", "tokens.json", "config.yaml"])
def test_a_missing_file_is_an_error(model_folder, tmp_path, lost):
    folder = shutil.copytree(random_models.paraformer(model_folder), tmp_path / "copy")
    (folder / lost).unlink()
    with pytest.raises(ModelError, match=lost):
        transcripts(folder)


def test_missing_weights_are_an_error(model_folder, tmp_path):
    folder = altered(
        random_models.paraformer(model_folder),
        tmp_path / "part",
        "model.pt",
        lambda weights: weights.popitem(),
    )
    with pytest.raises(ModelError, match="lacks the weights"):
        transcripts(folder)


@pytest.mark.gpu
def test_the_gpu_gives_the_same_transcripts(model_folder, fresh_cache):
    folder = random_models.paraformer(model_folder)
    assert transcripts(folder, device="cuda", cache=False) == transcripts(folder, device="cpu")
