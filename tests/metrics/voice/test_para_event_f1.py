import math
import shutil

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from speechgauge import ModelError
from speechgauge.metrics.registry import known_options
from speechgauge.models.voice.clap import Clap
from support import random_models
from support.samples import AUDIO, PROMPTS
from support.scoring import noise, read, scored, scores

EVENTS = sorted(known_options()["events"].default)
TONE = np.sin(np.arange(96_000, dtype=np.float32) / 9) / 2


def tensor_of(output):
    return output if torch.is_tensor(output) else output.pooler_output


def one_clip_calls(folder, clips):
    """The clips' embeddings, and their cosines with the events."""
    model = transformers.ClapModel.from_pretrained(folder)
    processor = transformers.ClapProcessor.from_pretrained(folder)
    with torch.no_grad():
        texts = processor.tokenizer(EVENTS, padding=True, return_tensors="pt")
        texts = tensor_of(model.get_text_features(**texts))
        extract = processor.feature_extractor
        inputs = [extract(clip, sampling_rate=48_000, return_tensors="pt") for clip in clips]
        sounds = torch.cat([tensor_of(model.get_audio_features(**one)) for one in inputs])
    return sounds.numpy(), (sounds @ texts.T).numpy()


def widest_gap(cosines):
    """A threshold that no cosine is near, with a fair share of them on each side."""
    ordered = np.sort(cosines.ravel())[cosines.size // 4 : -cosines.size // 4]
    at = np.diff(ordered).argmax()
    return float(ordered[at : at + 2].mean())


@pytest.mark.parametrize("fused", [True, False])
def test_equals_one_clip_calls_of_transformers(model_folder, fused):
    folder = random_models.clap(model_folder, fused=fused)
    clips = [read(AUDIO[0], 48_000), TONE, noise(30_000), read(AUDIO[1], 48_000), TONE / 500]
    sounds, cosines = one_clip_calls(folder, clips)
    threshold = widest_gap(cosines)
    found = [{e for e, c in zip(EVENTS, row, strict=True) if c > threshold} for row in cosines]
    assert len(set(map(frozenset, found))) > 1

    cells = [(48_000, clip) for clip in clips]
    columns = {"audio": cells[:-1], "reference_audio": cells[1:]}
    result = scores("para_event_f1", **columns, event_model=folder, event_threshold=threshold)
    fidelity = (sounds[:-1] * sounds[1:]).sum(axis=1)
    assert result["para_fidelity_per_item"] == pytest.approx(fidelity, abs=1e-5)
    assert result["para_event_f1_events_per_item"] == list(map(sorted, found[:-1]))
    assert result["para_event_support"] == sum(map(len, found[1:]))


@pytest.mark.real_weights
def test_the_released_clap_equals_one_clip_calls_of_transformers(data):
    paths = [*sorted(data.glob("events/sounds_*")), *sorted(data.glob("ravdess/*/*.wav"))]
    sounds, cosines = one_clip_calls(
        known_options()["event_model"].default, [read(p, 48_000) for p in paths]
    )
    found = [[e for e, c in zip(EVENTS, row, strict=True) if c > 0.2] for row in cosines]
    assert any(found)

    columns = {"audio": paths[:-1], "reference_audio": paths[1:]}
    result = scores("para_event_f1", **columns, event_detector="threshold")
    fidelity = (sounds[:-1] * sounds[1:]).sum(axis=1)
    assert result["para_fidelity_per_item"] == pytest.approx(fidelity, abs=1e-5)
    assert result["para_event_f1_events_per_item"] == found[:-1]


def test_the_formulas_on_known_events(model_folder, fresh_cache, monkeypatch):
    # Each clip's length picks its events: a, b, both, none.
    vectors = {1000: [1, 0, 0], 2000: [0, 1, 0], 3000: [0.6, 0.8, 0], 4000: [0.199, 0, 0.98]}
    monkeypatch.setattr(Clap, "listen", lambda *a: [np.array(vectors[len(w) // 3]) for w in a[2]])
    monkeypatch.setattr(Clap, "describe", lambda _, texts: np.eye(3)[:2])

    def summary(outputs, references):
        return scored(
            ["para_event_f1"],
            audio=[(16_000, noise(1000 * at)) for at in outputs],
            reference_audio=[(16_000, noise(1000 * at)) for at in references],
            events="b, a,a",
            event_detector="threshold",
            event_model=random_models.clap(model_folder),
        )

    result = summary([1, 1, 1, 4, 2], [1, 2, 3, 4, 4]).flat()
    assert result["para_event_f1_per_item"] == [1, 0, 2 / 3, 1, 0]
    assert result["para_event_micro_f1"] == 2 * 2 / (4 + 4)
    assert result["para_event_support"] == 4
    assert result["para_event_f1_signature"].endswith(
        "window:10s|events:a,b|event_threshold:0.2|interval:bayes-1"
    )

    nothing = summary([4], [4])
    assert nothing.scores["para_event_f1"] == 1
    assert math.isnan(nothing.scores["para_event_micro_f1"])
    assert "The support is 0" in nothing.notes[0]


def test_a_long_clip_has_the_events_of_all_its_windows(model_folder):
    folder = random_models.clap(model_folder)
    halves = [np.resize(TONE, 400_000), noise(400_000)]
    sounds, cosines = one_clip_calls(folder, halves)
    # Between the two halves' cosines with the event on which they differ most.
    event = np.ptp(cosines, axis=0).argmax()
    threshold = float(cosines[:, event].max() - np.ptp(cosines[:, event]) / 10)
    result = scores(
        "para_event_f1",
        audio=[(48_000, np.concatenate(halves))],
        reference_audio=[(48_000, halves[0])],
        event_model=folder,
        event_threshold=threshold,
    )
    assert EVENTS[event] in result["para_event_f1_events_per_item"][0]
    mean = sounds.mean(axis=0)
    assert result["para_fidelity"] == pytest.approx(mean @ sounds[0] / np.linalg.norm(mean))


def test_a_missing_tokenizer_is_an_error(model_folder, tmp_path):
    folder = shutil.copytree(random_models.clap(model_folder), tmp_path / "copy")
    for name in ("vocab.json", "merges.txt"):
        (folder / name).unlink()
    with pytest.raises(ModelError, match="tokenizer"):
        scores("para_event_f1", audio=AUDIO, reference_audio=PROMPTS, event_model=folder)


def test_constants_may_be_missing_and_weights_may_not(model_folder, tmp_path):
    whole = random_models.clap(model_folder)
    stored = load_file(whole / "model.safetensors")

    def fidelity_without(*parts):
        folder = shutil.copytree(whole, tmp_path / parts[0])
        kept = {name: w for name, w in stored.items() if not any(part in name for part in parts)}
        save_file(kept, folder / "model.safetensors")
        return fidelity(folder)

    def fidelity(folder):
        columns = {"audio": AUDIO[:1], "reference_audio": [(48_000, TONE)]}
        result = scores("para_event_f1", **columns, event_model=folder, event_threshold=0)
        return result["para_fidelity"], result["para_event_f1_events_per_item"]

    value, events = fidelity_without("_ids", "relative_position_index", "num_batches")
    assert (pytest.approx(value), events) == fidelity(whole)
    with pytest.raises(ModelError, match="lacks the weights audio_projection"):
        fidelity_without("audio_projection")
