"""A window's vector in a padded batch is the one that it has alone."""

import numpy as np
import pytest
import torch
import transformers

from speechgauge.metrics.registry import scorer_class
from speechgauge.models import wav2vec2
from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.padding import padded_samples
from speechgauge.models.voice import clap, sim_o
from speechgauge.models.voice.listener import Loaded
from support import random_models
from support.samples import AUDIO
from support.scoring import read

# Unlike in length, level and offset, so that any statistic over the padding would show.
WINDOWS = [
    read(AUDIO[0])[4000:21_001] / 20,
    read(AUDIO[1]),
    read(AUDIO[2])[9000:14_200] + np.float32(0.05),
    read(AUDIO[3])[:30_079],
]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def listener(metric, device, **options):
    kind = scorer_class(metric)
    columns = {"audio": "audio", "reference_audio": "reference_audio"}
    given = {name: str(value) for name, value in options.items()}
    return kind(kind.with_defaults({**given, "device": device}), columns).listener


def small_sim_o(folder, device):
    """The real head on a WavLM of two layers. A slow test has the whole model."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sim_o, "_LAYERS", 2)
        shapes = {
            name: list(own.shape) for name, own in sim_o._empty_network().state_dict().items()
        }
        torch.save(random_models.sim_o(shapes), folder / "small_sim_o.pth")
        checkpoint = Checkpoint(folder / "small_sim_o.pth", "small-sim-o")
        model = sim_o.SimO(checkpoint, {"device": device, "precision": "float32"})
        model.model()
    return model


MODELS = {
    "utmos": lambda f, d: listener("utmos", d, utmos_model=random_models.utmos(f)),
    "audiobox": lambda f, d: listener("aesthetics", d),
    "sim-o": small_sim_o,
    "wavlm": lambda f, d: listener("speaker_sim", d, speaker_model=random_models.xvector(f)),
    "resemblyzer": lambda f, d: listener("speaker_sim", d, speaker_model="resemblyzer"),
    "emotion2vec": lambda f, d: listener(
        "emotion2vec_sim", d, emotion_model=random_models.emotion2vec(f)
    ),
    "clap": lambda f, d: listener("para_event_f1", d, event_model=random_models.clap(f)),
}


@pytest.fixture(params=["row by row", "as on a GPU"])
def _convolutions(request, monkeypatch):
    if request.param == "as on a GPU":
        monkeypatch.setattr(wav2vec2, "_ROW_BY_ROW", ())


@pytest.mark.usefixtures("_convolutions")
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", MODELS)
def test_no_window_changes_anothers_vector(model_folder, monkeypatch, name, device):
    model = MODELS[name](model_folder, device)
    monkeypatch.setattr(sim_o, "_LAYERS", 2)
    assert model.takes_batches(model.model())
    alone = np.array([model.run(model.listen, [window])[0] for window in WINDOWS])
    together = np.array(model.run(model.listen, WINDOWS))
    assert np.abs(together - alone).max() < 1e-4
    # The test could fail: heard as sound, the padding moves the vector.
    [padded] = model.run(model.listen, [np.pad(WINDOWS[0], (0, 20_000))])
    assert name == "resemblyzer" or np.abs(padded - alone[0]).max() > 1e-3


def tiny(family, **settings):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 64, "conv_dim": [16] * 7, "num_conv_pos_embedding_groups": 4}
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(**sizes, **settings, initializer_range=0.2)
    return getattr(transformers, f"{family}Model")(config).eval()


@pytest.mark.usefixtures("_convolutions")
@pytest.mark.parametrize("family", ["Wav2Vec2", "WavLM", "Hubert", "UniSpeechSat"])
@pytest.mark.parametrize("norm", ["group", "layer"])
@torch.inference_mode()
def test_frames_equal_those_of_transformers_on_each_window_alone(family, norm, recwarn):
    model = tiny(
        family, feat_extract_norm=norm, do_stable_layer_norm=norm == "layer", conv_bias=True
    )
    alone = [model(torch.tensor(window)[None]).last_hidden_state[0] for window in WINDOWS]
    assert wav2vec2.takes_padding(model.config)
    recwarn.clear()
    network = wav2vec2.ready_for_padding(model)
    output, mask = wav2vec2.through(network, *padded_samples(WINDOWS, "cpu"))
    for frames, own, expected in zip(output.last_hidden_state, mask, alone, strict=True):
        assert (frames[own] - expected).abs().max() < 1e-4
    assert not recwarn


def test_a_network_that_cannot_be_masked_takes_one_window_at_a_time(model_folder):
    assert not wav2vec2.takes_padding(tiny("Wav2Vec2", add_adapter=True).config)
    folder = random_models.xvector(model_folder, family="Data2VecAudio")
    model = listener("speaker_sim", "cpu", speaker_model=folder)
    model.options["batch_size"] = 8
    assert model.start().most == 1
    assert np.isfinite(model.run(model.listen, WINDOWS[:1])).all()


@pytest.mark.parametrize("truncation", ["fusion", "rand_trunc"])
@pytest.mark.parametrize("padding", ["repeatpad", "repeat", "pad"])
def test_claps_features_equal_transformers(truncation, padding):
    extractor = transformers.ClapFeatureExtractor(truncation=truncation, padding=padding)
    speech = read(AUDIO[0], 48_000)
    windows = [speech, speech[20_000:21_200], np.resize(speech, 480_000)]
    expected = [extractor(own, sampling_rate=48_000)["input_features"][0] for own in windows]
    processor = type("Processor", (), {"feature_extractor": extractor})
    found = clap._features(Loaded(None, processor), windows)
    assert np.abs(found.numpy() - np.array(expected)).max() < 1e-3
