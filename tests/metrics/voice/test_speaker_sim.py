import json
import math
import shutil
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from scipy.signal import lfilter

from speechgauge import BadItemsError, ModelError
from speechgauge.audio.cells import read_clip
from speechgauge.core.measurements import Measurements, Row
from speechgauge.metrics.voice.audio_model import baseline, pair_values
from speechgauge.metrics.voice.speaker_sim import (
    ONE_VOICE,
    SCALES,
    TWO_VOICES,
    UNSURE,
    SpeakerSimilarity,
)
from speechgauge.models import runtime
from speechgauge.models.outputs import forget_outputs
from speechgauge.models.voice import sim_o
from speechgauge.models.voice.speakers import import_resemblyzer, resemblyzer_checkpoint
from speechgauge.models.voice.speech_detection import has_speech
from speechgauge.stats.bootstrap import Sample, resampled
from support import random_models
from support.samples import AUDIO, PROMPTS, read_tsv
from support.scoring import altered, cosine, noise, notes, read, scores


def resemblyzer(audio, references, **options):
    options = {"speaker_model": "resemblyzer", **options}
    return scores("speaker_sim", audio=audio, reference_audio=references, **options)


def off_diagonal(matrix):
    return matrix[~np.eye(len(matrix), dtype=bool)]


@pytest.mark.slow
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
    assert means == pytest.approx([0.881, 0.594, 0.528], abs=5e-4), "the card quotes these"

    scale, pairs = SCALES["on_resemblyzer_scale"], np.triu_indices(50, 1)
    every, is_same = (own @ own.T)[pairs], (speakers[:, None] == speakers)[pairs]
    assert np.percentile(every[is_same], [5, 95]) == pytest.approx(scale.same, abs=5e-3)
    assert np.percentile(every[~is_same], [5, 95]) == pytest.approx(scale.different, abs=5e-3)


def test_one_pair_is_placed_on_the_models_scale():
    same, other = (resemblyzer(AUDIO[:1], [prompt]) for prompt in PROMPTS[:2])
    assert same["speaker_sim_voices_per_item"] == ["as alike as one speaker's clips"]
    assert other["speaker_sim_voices_per_item"] == ["unsure"]
    for result in (same, other):
        assert result["speaker_sim_scaled"] == pytest.approx((result["speaker_sim"] - 0.53) / 0.33)


def test_only_a_model_whose_errors_were_measured_gives_a_verdict():
    said = {name: [*map(own.verdict, (-1, 0.6, 1))] for name, own in SCALES.items()}
    assert said.pop("on_resemblyzer_scale") == [TWO_VOICES, UNSURE, ONE_VOICE]
    assert [*said.values()] == [[UNSURE] * 3] * 2


def test_no_actor_is_taken_for_another_person_nor_two_for_one(data):
    pairs = list(combinations(sorted(data.glob("ravdess/*/*.wav")), 2))
    said = resemblyzer(*zip(*pairs, strict=True))["speaker_sim_voices_per_item"]
    wrong = [TWO_VOICES if a.parent == b.parent else ONE_VOICE for a, b in pairs]
    assert wrong.count(TWO_VOICES) == 56
    assert not any(map(str.__eq__, said, wrong))


TIME = np.arange(48_000) / 16_000
NO_SPEECH = {
    "hiss": noise(48_000),
    "bursts": noise(48_000) * (np.sin(4 * np.pi * TIME) > 0),
    "throbbing rumble": lfilter([0.1], [1, -0.99], noise(48_000)) * (1 + np.sin(20 * TIME)),
    "plucked notes": 0.3
    * np.sin(1500 * TIME * (1 + TIME // 0.25 % 3 / 4))
    * np.exp(TIME % 0.25 * -6),
}


@pytest.mark.parametrize("sound", NO_SPEECH)
@pytest.mark.parametrize("is_x_vector", [False, True])
def test_a_clip_with_no_speech_is_a_bad_item(sound, is_x_vector, model_folder):
    model = random_models.xvector(model_folder) if is_x_vector else "resemblyzer"
    clip = 16_000, NO_SPEECH[sound]
    with pytest.raises(BadItemsError, match=r"item 0: audio has no voice.*reference_audio has no"):
        resemblyzer([clip], [clip], speaker_model=model)


def test_quiet_or_noisy_or_late_speech_is_speech():
    speech = read(AUDIO[0])
    hiss = noise(len(speech))
    hiss *= speech.std() / hiss.std()
    assert all(map(has_speech, (speech / 100, speech + hiss, np.concatenate([hiss, hiss, speech]))))


def test_the_worst_window_shows_a_voice_that_drifts():
    own = np.concatenate([read(AUDIO[0]), read(AUDIO[2])])
    other = np.concatenate([read(AUDIO[1]), read(AUDIO[3]), read(PROMPTS[1])])
    pause = np.zeros(20 * 16_000)
    clips = [
        np.tile(own, 6),
        np.concatenate([*[own] * 5, other]),
        np.concatenate([own, pause, own]),
    ]
    result = resemblyzer([(16_000, clip) for clip in clips], PROMPTS[:1] * 3)
    assert min(result["speaker_sim_per_item"]) > 0.82
    steady, drifting, paused = result["speaker_sim_worst_per_item"]
    assert drifting < 0.75 < 0.82 < min(steady, paused)
    assert result["speaker_sim_worst"] == pytest.approx((steady + drifting + paused) / 3)
    assert result["speaker_sim_worst_window_per_item"][1][0]["end"] > 5 * len(own) / 16_000 + 5
    unheard = resemblyzer([(16_000, clips[1])], PROMPTS[:1], speaker_seconds=20)
    assert unheard["speaker_sim_worst"] > 0.82


def test_a_short_clip_is_its_own_worst_window():
    result = resemblyzer(AUDIO, PROMPTS)
    assert result["speaker_sim_worst_per_item"] == result["speaker_sim_per_item"]


def test_the_title_names_the_model():
    titles = [SpeakerSimilarity.keys_of([field])[0].title for field in (*SCALES, "cosine")]
    assert titles == ["SIM (WavLM-base)", "SIM-o", "SIM (Resemblyzer)", "SIM"]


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
    columns = {"audio": AUDIO, "reference_audio": PROMPTS}
    result = scores("speaker_sim", **columns, speaker_model=folder, batch_size=6, cache=False)
    assert "speaker_sim_scaled" not in result
    assert result["speaker_sim_per_item"] == pytest.approx(cosines.diagonal(), abs=1e-5)
    assert result["speaker_sim_baseline"] == pytest.approx(off_diagonal(cosines).mean(), abs=1e-5)


@pytest.mark.slow
def test_sim_o_equals_seed_tts_eval(data, tmp_path, monkeypatch):
    monkeypatch.setattr(runtime, "_MODELS", {})
    embeddings, embed = [], sim_o.embed
    monkeypatch.setattr(sim_o, "embed", lambda *a: embeddings.append(embed(*a)) or embeddings[-1])
    weights = tmp_path / "renamed_by_the_user.pth"
    shapes = json.loads((data / "simo/shapes.json").read_text())
    # The file has the real names. Its 1.3 GB are handed over in memory, to save writing them.
    torch.save({"model": dict.fromkeys(shapes, torch.zeros(1)), "best_valid_eer": 0.5}, weights)
    monkeypatch.setattr(sim_o, "read_weights", lambda _: random_models.sim_o(shapes))
    expected = json.loads((data / "simo/expected.json").read_text())
    pairs = expected["pairs"]
    columns = {name: [data / pair[name] for pair in pairs] for name in ("audio", "reference_audio")}
    result = scores("speaker_sim", **columns, speaker_model=weights, cache=False)
    assert result["speaker_sim_per_item"] == pytest.approx([p["cosine"] for p in pairs], abs=5e-6)
    gaps = np.abs(torch.cat(embeddings).numpy() - expected["embedding_of_first_audio"]).max(axis=1)
    assert gaps.min() < 2e-4
    # All in one padded batch.
    forget_outputs()
    result = scores("speaker_sim", **columns, speaker_model=weights, cache=False, batch_size=9)
    assert result["speaker_sim_per_item"] == pytest.approx([p["cosine"] for p in pairs], abs=5e-6)
    assert len(embeddings[-1]) > 1


def test_sim_o_with_missing_weights_is_refused(tmp_path):
    path = tmp_path / sim_o.SIM_O.file
    torch.save({"model": {"feature_extract.model.mask_emb": torch.zeros(1024)}}, path)
    with pytest.raises(ModelError, match=r"lacks the weights bn\.bias"):
        scores("speaker_sim", audio=AUDIO, reference_audio=PROMPTS, speaker_model=path)


def test_only_the_first_seconds_are_heard_when_asked():
    first = read(AUDIO[0])[:32_000]
    two_voices = [(16_000, np.concatenate([first, read(AUDIO[1])]))]
    assert resemblyzer(two_voices, [(16_000, first)])["speaker_sim"] < 0.95
    result = resemblyzer(two_voices, [(16_000, first)], speaker_seconds=2)
    assert result["speaker_sim"] == pytest.approx(1)
    assert result["speaker_sim_signature"].endswith("|first:2s|speech:silero-6|interval:bayes-1")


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
def test_one_reference_leaves_no_mismatched_pair(size, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    columns = {"audio": AUDIO[:size], "reference_audio": PROMPTS[:1] * size}
    assert math.isnan(resemblyzer(*columns.values())["speaker_sim_baseline"])
    assert not notes("speaker_sim", speaker_model="resemblyzer", **columns)
    rows = [",".join(pair) for pair in zip(*columns.values(), strict=True)]
    Path("pairs.csv").write_text("\n".join(["audio,reference_audio", *rows]))
    options = ("--metrics", "speaker_sim", "--set", "speaker_model=resemblyzer", "--output", "run")
    shown = command("score", "pairs.csv", *options, "--full")
    assert "1 for the same (0.78 to 0.94)" in shown.out
    assert command("report", "run").code == 0
    assert "speaker_sim_baseline" not in shown.out + shown.err + Path("report.html").read_text()


@pytest.mark.parametrize("size", [2, 5, 40])
def test_the_bootstrap_never_takes_a_repeated_item_for_a_mismatched_pair(size):
    # Each output equals its reference, and is at right angles to all the others.
    rows = [
        Row({"items": 1, **pair_values(one[None], one[None], read_clip((8000, noise(9, at)), {}))})
        for at, one in enumerate(np.eye(size))
    ]
    table = Measurements("", "", {}, {}).with_rows(list(map(str, range(size))), rows)
    sample = Sample(table.fields, lambda totals: {"b": baseline(totals)}, np.arange(size)[:, None])
    assert np.nanmax(np.abs(resampled([sample], 200, 0)[0]["b"])) == pytest.approx(0, abs=1e-9)


def test_a_speaker_who_weighs_more_is_not_paired_with_their_own_copy():
    # Six speakers at right angles, five items each: 20 pairs of each speaker have cosine 1.
    speakers = np.repeat(np.arange(6), 5)
    voices, ones = np.eye(6)[speakers], np.ones(30)
    fields = dict.fromkeys(["items", "self_pairs", "self_cosine"], ones)
    fields |= dict.fromkeys(["output", "reference", "reference_bits"], voices)

    def alike_pairs(totals):
        return {"pairs": baseline(totals) * (totals["items"] ** 2 - totals["self_pairs"])}

    [drawn] = resampled([Sample(fields, alike_pairs, speakers[:, None])], 200, 0)
    assert drawn["pairs"] == pytest.approx(120)
