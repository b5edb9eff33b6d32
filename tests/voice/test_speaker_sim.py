import math
import shutil
import sys

import numpy as np
import pytest
import torch
import transformers
from voice import random_models
from voice.scoring import altered, cosine, noise, notes, read, scores

from speechgauge import BadItemsError, ModelError
from speechgauge.audio.cells import read_clip
from speechgauge.core.measurements import Measurements, Row
from speechgauge.core.statistics import resampled_scores
from speechgauge.metrics.cosines import baseline, pair_values
from speechgauge.models.voice.resemblyzer_encoder import import_resemblyzer, resemblyzer_checkpoint
from support.samples import AUDIO, PROMPTS, read_tsv


def resemblyzer(audio, references, **options):
    options = {"speaker_model": "resemblyzer", **options}
    return scores("speaker_sim", audio=audio, reference_audio=references, **options)


def off_diagonal(matrix):
    return matrix[~np.eye(len(matrix), dtype=bool)]


def test_equals_resemblyzer_on_librispeech(data):
    rows = read_tsv(data / "speech_en/manifest.tsv")
    paths = [data / "speech_en" / row["path"] for row in rows]
    speakers = np.array([row["speaker"] for row in rows])
    # Each clip's reference is the same speaker's next one.
    partners = [at // 10 * 10 + (at + 1) % 10 for at in range(50)]
    assert (speakers == speakers[partners]).all()
    result = resemblyzer(paths, [paths[at] for at in partners])

    upstream = import_resemblyzer()
    encoder = upstream.VoiceEncoder("cpu", verbose=False)
    own = np.array([encoder.embed_utterance(upstream.preprocess_wav(read(p))) for p in paths])
    cosines = own @ own[partners].T
    assert result["speaker_sim_per_item"] == pytest.approx(cosines.diagonal(), abs=1e-5)
    assert result["speaker_sim_baseline"] == pytest.approx(off_diagonal(cosines).mean(), abs=1e-5)
    different = cosines[speakers[:, None] != speakers].mean()
    means = [result["speaker_sim"], result["speaker_sim_baseline"], different]
    assert means == pytest.approx([0.881, 0.594, 0.528], abs=5e-4), "docs/voice.md quotes these"


def test_the_stand_in_for_pkg_resources_does_not_stay():
    import_resemblyzer()
    assert getattr(sys.modules.get("pkg_resources"), "__spec__", "absent") is not None


def test_hum_is_no_voice():
    hum = (16_000, 0.01 * np.sin(np.arange(48_000) * 2 * np.pi * 50 / 16_000))
    with pytest.raises(BadItemsError, match="item 1: reference_audio has no voice"):
        resemblyzer(AUDIO[:2], [PROMPTS[0], hum])


def test_a_resemblyzer_weights_file(tmp_path):
    own = shutil.copy(resemblyzer_checkpoint().path, tmp_path / "own.pt")
    assert repr(resemblyzer(AUDIO, PROMPTS, speaker_model=own)) == repr(resemblyzer(AUDIO, PROMPTS))
    weights = torch.load(own, map_location="cpu")["model_state"]
    weights["linear.bias"] += 0.5
    torch.save({"model_state": weights}, tmp_path / "other.pt")
    other = resemblyzer(AUDIO, PROMPTS, speaker_model=tmp_path / "other.pt")
    assert other["speaker_sim"] != pytest.approx(resemblyzer(AUDIO, PROMPTS)["speaker_sim"])
    del weights["linear.bias"]
    torch.save({"model_state": weights}, tmp_path / "part.pt")
    with pytest.raises(ModelError, match=r"lacks the weights linear\.bias"):
        resemblyzer(AUDIO, PROMPTS, speaker_model=tmp_path / "part.pt")


@pytest.mark.parametrize("family", ["WavLM", "Wav2Vec2"])
@pytest.mark.filterwarnings("ignore:Support for mismatched key_padding_mask")
def test_equals_one_clip_calls_of_transformers(model_folder, family):
    folder = random_models.xvector(model_folder, family=family)
    model = transformers.AutoModelForAudioXVector.from_pretrained(folder)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)

    @torch.no_grad()
    def embed(path):
        inputs = extractor(read(path), sampling_rate=16_000, return_tensors="pt")
        return model(**inputs).embeddings[0].numpy()

    outputs, prompts = list(map(embed, AUDIO)), list(map(embed, PROMPTS))
    cosines = np.array([[cosine(a, b) for b in prompts] for a in outputs])
    assert np.ptp(cosines) > 1e-3
    result = scores("speaker_sim", audio=AUDIO, reference_audio=PROMPTS, speaker_model=folder)
    assert result["speaker_sim_per_item"] == pytest.approx(cosines.diagonal(), abs=1e-5)
    assert result["speaker_sim_baseline"] == pytest.approx(off_diagonal(cosines).mean(), abs=1e-5)


def test_a_model_without_its_head_is_refused(model_folder, tmp_path):
    folder = altered(
        random_models.xvector(model_folder),
        tmp_path / "headless",
        "pytorch_model.bin",
        lambda weights: weights.pop("feature_extractor.weight"),
    )
    with pytest.raises(ModelError, match="lacks the weights feature_extractor"):
        scores("speaker_sim", audio=AUDIO, reference_audio=PROMPTS, speaker_model=folder)


@pytest.mark.parametrize("size", [1, 3])
def test_one_reference_leaves_no_mismatched_pair(size):
    columns = {"audio": AUDIO[:size], "reference_audio": PROMPTS[:1] * size}
    assert math.isnan(resemblyzer(*columns.values())["speaker_sim_baseline"])
    said = notes("speaker_sim", speaker_model="resemblyzer", **columns)
    assert "speaker_sim_baseline: undefined" in said
    assert ("same reference clip" in said) == (size > 1)


@pytest.mark.parametrize("size", [2, 5, 40])
def test_the_bootstrap_never_takes_a_repeated_item_for_a_mismatched_pair(size):
    # Each output equals its reference, and is at right angles to all the others.
    rows = [
        Row({"items": 1, **pair_values(one[None], one[None], read_clip((8000, noise(9, at)), {}))})
        for at, one in enumerate(np.eye(size))
    ]
    table = Measurements("", "", {}, {}).with_rows(list(map(str, range(size))), rows)
    values = resampled_scores(table.fields, lambda totals: {"b": baseline(totals)}, 200, 0)["b"]
    assert np.nanmax(np.abs(values)) == pytest.approx(0, abs=1e-12)
