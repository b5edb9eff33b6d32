import functools
import hashlib
import http.server
import json
import threading

import pytest
import torch
from voice import random_models
from voice.scoring import scores

from speechgauge import ModelError
from speechgauge.models.voice import utmos_strong
from support.samples import AUDIO


def test_equals_speechmos(data, model_folder):
    assert random_models.utmos_shapes() == json.loads((data / "utmos/shapes.json").read_text())
    expected = json.loads((data / "utmos/expected.json").read_text())
    weights = random_models.utmos(model_folder) / utmos_strong.RELEASE_FILE
    result = scores("utmos", audio=[data / name for name in expected], utmos_model=weights)
    assert result["utmos_per_item"] == pytest.approx(list(expected.values()), abs=1e-5)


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
def release(tmp_path, monkeypatch):
    """The file that a loopback server offers in the release's place."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SPEECHGAUGE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(utmos_strong, "RELEASE_URL", f"http://127.0.0.1:{server.server_port}/w")
        monkeypatch.setattr(utmos_strong, "RELEASE_SHA256", hashlib.sha256(b"weights").hexdigest())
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
