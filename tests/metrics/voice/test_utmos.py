import functools
import hashlib
import http.server
import json
import re
import threading
from dataclasses import replace
from pathlib import Path

import huggingface_hub
import pytest
import torch

from speechgauge import MissingDependencyError, ModelError, load
from speechgauge.core.corpus import Corpus
from speechgauge.engine.job import Task
from speechgauge.engine.plan import Plan
from speechgauge.metrics.voice.utmos import Utmos
from speechgauge.models.voice import utmos_strong
from support import random_models
from support.samples import AUDIO
from support.scoring import scores


@pytest.mark.slow
def test_equals_speechmos(data, model_folder):
    assert random_models.utmos_shapes() == json.loads((data / "utmos/shapes.json").read_text())
    expected = json.loads((data / "utmos/expected.json").read_text())
    weights = random_models.utmos(model_folder) / utmos_strong.RELEASE_FILE
    result = scores("utmos", audio=[data / name for name in expected], utmos_model=weights)
    assert result["utmos_per_item"] == pytest.approx(list(expected.values()), abs=1e-5)


@pytest.mark.parametrize(
    ("columns", "options", "named"),
    [
        ({}, {"lang": "Japanese"}, ["ja"]),
        ({"lang": ["zh", "en", "ko"]}, {}, ["ko, zh"]),
        ({"text": ["花园里开满了花"] * 3}, {}, ["zh"]),
        ({"text": ["The garden"] * 3}, {}, []),
        ({}, {"lang": "en-GB"}, []),
    ],
)
def test_another_language_gets_one_warning(columns, options, named, recwarn):
    Plan(Corpus({"audio": AUDIO[:3], **columns}), [Task(Utmos, options)])
    assert [re.search(r"For (.*), use", str(said.message))[1] for said in recwarn] == named


class Touches:
    """Unpickling this would create a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_files_that_are_not_the_weights_are_refused(tmp_path):
    shapes = random_models.utmos_shapes()
    # Views of one number, so that the files stay small.
    whole = {name: torch.zeros(1).expand(shape) for name, shape in shapes.items()}
    wrong = {
        "lacks the weights": {},
        r"lacks the weights judge_emb\.": {k: v for k, v in whole.items() if k != "judge_emb"},
        "wrong shape: judge_emb": {**whole, "judge_emb": torch.zeros(3000, 128)},
        "more layers": {**whole, "wav2vec2.encoder.layers.12.fc1.bias": torch.zeros(3072)},
        "holds no named weights": torch.zeros(3),
        "lacks the weights blstm": {"judge_emb": Touches(tmp_path / "touched")},
    }
    for number, (cause, stored) in enumerate(wrong.items()):
        torch.save(stored, tmp_path / f"{number}.pt")
        with pytest.raises(ModelError, match=cause):
            scores("utmos", audio=AUDIO[:1], utmos_model=tmp_path / f"{number}.pt")
    assert not (tmp_path / "touched").exists()
    with pytest.raises(ModelError, match="is not a torch checkpoint"):
        scores("utmos", audio=AUDIO[:1], utmos_model=AUDIO[0])
    with pytest.raises(ModelError, match=r"several \.pt files"):
        scores("utmos", audio=AUDIO[:1], utmos_model=tmp_path)


@pytest.fixture
def hub_copy(monkeypatch):
    """The content of each file of a stand-in for the Hub."""
    files = {}

    def hf_hub_download(repository, file, local_dir):
        Path(local_dir, "copy").write_bytes(files[repository, file])
        return f"{local_dir}/copy"

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hf_hub_download)
    return files


@pytest.fixture
def release(tmp_path, monkeypatch, hub_copy):
    """The file that a loopback server offers in the release's place."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SPEECHGAUGE_CACHE", str(tmp_path / "cache"))
        sources = (f"http://127.0.0.1:{server.server_port}/w", *utmos_strong.RELEASE.sources[1:])
        sha256 = hashlib.sha256(b"weights").hexdigest()
        stand_in = replace(utmos_strong.RELEASE, sources=sources, sha256=sha256)
        monkeypatch.setattr(utmos_strong, "RELEASE", stand_in)
        yield tmp_path / "w"
        server.shutdown()


def test_the_release_is_checked_kept_and_mended(release):
    with pytest.raises(ModelError, match=r"404.*Set utmos_model"):
        utmos_strong.find_utmos(None)
    release.write_bytes(b"weig")
    with pytest.raises(ModelError, match="wrong SHA-256"):
        utmos_strong.find_utmos(None)
    assert not list(release.parent.glob("cache/models/*"))

    release.write_bytes(b"weights")
    found = utmos_strong.find_utmos(None)
    assert found.identity == utmos_strong.find_utmos(str(release)).identity
    found.path.write_bytes(b"damaged")
    assert utmos_strong.find_utmos(None).path.read_bytes() == b"weights"
    release.unlink()
    assert utmos_strong.find_utmos(None) == found


def test_the_hub_copy_stands_in_for_the_release_under_the_same_hash(release, hub_copy):
    place = ("k2-fsa/TTS_eval_models", "mos/utmos22_strong_step7459_v1.pt")
    hub_copy[place] = b"other weights"
    with pytest.raises(ModelError, match=r"404.* or k2-fsa.*wrong SHA-256"):
        utmos_strong.find_utmos(None)
    hub_copy[place] = b"weights"
    found = utmos_strong.find_utmos(None)
    assert (found.path.read_bytes(), found.identity) == (b"weights", utmos_strong.RELEASE.identity)
    hub_copy.clear()
    assert utmos_strong.find_utmos(None) == found


@pytest.mark.parametrize("metric", ["utmos", "speaker_sim", "emotion2vec_sim", "cer_consistency"])
def test_a_missing_extra_is_named_before_anything_is_downloaded(metric, monkeypatch, tmp_path):
    monkeypatch.setenv("SPEECHGAUGE_CACHE", str(tmp_path))
    monkeypatch.setattr("speechgauge.models.checkpoints.find_spec", lambda name: None)
    with pytest.raises(MissingDependencyError, match="extra"):
        load(metric, lang="en").compute(audio=AUDIO[:1], reference_audio=AUDIO[:1], text=["a"])
