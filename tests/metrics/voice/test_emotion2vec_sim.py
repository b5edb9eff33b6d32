import argparse
import shutil

import numpy as np
import pytest

from speechgauge import BadItemsError, InputError, ModelError, OptionError
from speechgauge.metrics.voice.emotion2vec_sim import LabelNames, canonical
from speechgauge.models.voice.emotion2vec import Emotion2vec
from support import random_models
from support.samples import AUDIO, PROMPTS, TEXTS
from support.scoring import altered, cosine, noise, read, scores


@pytest.fixture
def folder(model_folder):
    return random_models.emotion2vec(model_folder)


def emotion(folder, audio=AUDIO, **arguments):
    return scores("emotion2vec_sim", audio=audio, emotion_model=folder, **arguments)


def always(folder, tmp_path, slot):
    """The model, made to predict one slot whatever it hears."""

    def favour(stored):
        stored["model"]["proj.bias"][slot] = 100

    return altered(folder, tmp_path / "always", "model.pt", favour)


@pytest.mark.parametrize("variant", ["as released", "no prefix", "unused slot"])
def test_equals_funasr(folder, funasr_generate, tmp_path, variant):
    def strip(stored):
        stored["model"] = {k.removeprefix("d2v_model."): v for k, v in stored["model"].items()}

    if variant == "no prefix":
        folder = altered(folder, tmp_path / "bare", "model.pt", strip)
    elif variant == "unused slot":
        folder = always(folder, tmp_path, 0)
        tokens = ["unuse_0", *random_models.EMOTION_TOKENS[1:]]
        (folder / "tokens.txt").write_text("\n".join(tokens) + "\n", encoding="utf-8")
    clips = [*map(read, AUDIO), noise(9000), np.sin(np.arange(9000, dtype=np.float32) / 9)]
    own = funasr_generate(folder, clips)
    labels = [out["labels"][np.argmax(out["scores"])] for out in own]
    assert len(set(labels)) > 1 or variant == "unused slot"

    cells = [(16_000, clip) for clip in clips]
    result = emotion(folder, cells, reference_audio=cells[::-1], labels=labels)
    cosines = [cosine(a["feats"], b["feats"]) for a, b in zip(own, own[::-1], strict=True)]
    assert result["emotion2vec_sim_per_item"] == pytest.approx(cosines, abs=1e-5)
    assert result["emotion2vec_sim_predicted_per_item"] == list(map(canonical, labels))
    assert result["emotion_accuracy"] == 1


def test_either_input_is_enough_and_both_cost_one_pass(folder, fresh_cache, monkeypatch):
    passes, listen = [], Emotion2vec.listen
    monkeypatch.setattr(Emotion2vec, "listen", lambda *a: passes.extend(a[2]) or listen(*a))
    both = emotion(folder, reference_audio=PROMPTS, labels=["sad"] * 4)
    # Text in references is for the other modules of a combination.
    labelled = emotion(folder, references=TEXTS, labels=["sad"] * 4)
    paired = emotion(folder, references=PROMPTS)
    assert len(passes) == len({*AUDIO, *PROMPTS})
    assert labelled["emotion_accuracy"] == both["emotion_accuracy"]
    assert paired["emotion2vec_sim"] == both["emotion2vec_sim"]
    assert "emotion2vec_sim" not in labelled
    assert "emotion_accuracy" not in paired
    with pytest.raises(InputError, match="needs the column labels, or audio"):
        emotion(folder)


def test_spellings_and_label_map(folder, tmp_path):
    labels = ["anger", " ANGRY", "生气", "生氣", "生气/angry", "Cross", np.int64(4), "Joy"]
    label_map = {"cross": "Anger", 4: "angry"}
    result = emotion(always(folder, tmp_path, 0), AUDIO * 2, labels=labels, label_map=label_map)
    assert result["emotion2vec_sim_label_per_item"] == ["angry"] * 7 + ["happy"]
    assert result["emotion_accuracy"] == 7 / 8
    assert "label_map:4=angry,cross=angry" in result["emotion2vec_sim_signature"]


def test_label_map_joins_classes_on_both_sides():
    names = LabelNames({"happy": "positive", "surprised": "positive", "angry": "anger"})
    assert names("Happiness") == names.of_token("吃惊/surprised") == "positive"
    assert names("anger") == names.of_token("生气/angry") == "angry"
    assert canonical("happy/sad") == "happy/sad"


def test_label_map_takes_any_spelling_for_its_emotion():
    names = LabelNames({"Disgust": "anger"})
    assert names("disgust") == names("厌恶") == names.of_token("厌恶/disgusted") == "angry"
    with pytest.raises(OptionError, match="gives fearful two different names"):
        LabelNames({"fear": "sad", "scared": "other"})


def test_a_training_checkpoint_may_hold_objects(folder, tmp_path):
    def add(stored):
        stored.update(cfg=argparse.Namespace(data=tmp_path), extra_state={"best": np.float64(1)})

    trained = altered(folder, tmp_path / "trained", "model.pt", add)
    expected = emotion(folder, reference_audio=PROMPTS)["emotion2vec_sim"]
    assert emotion(trained, reference_audio=PROMPTS)["emotion2vec_sim"] == pytest.approx(expected)


def test_labels_that_cannot_be_scored_are_named_before_the_model_runs(folder, monkeypatch):
    monkeypatch.setattr(Emotion2vec, "loop", None)
    with pytest.raises(BadItemsError) as raised:
        emotion(folder, labels=["calm", "sad", float("nan"), ""])
    problems = raised.value.problems
    assert problems.keys() == {"0", "2", "3"}
    assert "cannot output the label 'calm': map it with label_map" in problems["0"]


def test_a_model_with_fewer_labels_or_none(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    tokens = ["bored", *random_models.EMOTION_TOKENS[1:]]
    (copy / "tokens.txt").write_text("\n".join(tokens), encoding="utf-8")
    with pytest.raises(BadItemsError, match=r"1 item:\n  item 1: .* 'angry'"):
        emotion(copy, AUDIO[:2], labels=["Bored", "angry"])
    (copy / "tokens.txt").unlink()
    with pytest.raises(ModelError, match=r"no tokens\.txt"):
        emotion(copy, labels=["sad"] * 4)
    expected = emotion(folder, reference_audio=PROMPTS)["emotion2vec_sim"]
    assert emotion(copy, reference_audio=PROMPTS)["emotion2vec_sim"] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["proj.weight", "d2v_model.blocks.1.attn.qkv.weight"])
def test_missing_weights_are_an_error(folder, tmp_path, name):
    part = altered(folder, tmp_path / "part", "model.pt", lambda stored: stored["model"].pop(name))
    with pytest.raises(ModelError, match="lacks the weights"):
        emotion(part, reference_audio=PROMPTS)


def test_nan_never_becomes_a_label(folder, tmp_path):
    def spoil(stored):
        stored["model"]["proj.bias"][:] = float("nan")

    with pytest.raises(ModelError, match="not numbers"):
        emotion(altered(folder, tmp_path / "nan", "model.pt", spoil), labels=["angry"] * 4)
