import argparse
import collections
import json
import os
import random
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch

import speechgauge
from speechgauge.metrics.registry import known_options
from speechgauge.models.outputs import forget_outputs
from speechgauge.models.text import comet_regression
from speechgauge.models.weights import read_stored
from support import text_checkpoints as checkpoints
from support.text_checkpoints import ITEMS

EXPECTED = {"comet": checkpoints.COMET_SCORES, "bleurt": checkpoints.BLEURT_SCORES}
both = pytest.mark.parametrize("name", EXPECTED)


def score(name, model, items=ITEMS, **options):
    return speechgauge.load(name, **{f"{name}_model": model}, per_item=True, **options).compute(
        **items
    )


@pytest.fixture
def models(model_folder):
    return {name: getattr(checkpoints, name)(model_folder / name) for name in EXPECTED}


@pytest.fixture
def unloaded(fresh_cache, monkeypatch):
    monkeypatch.setattr("speechgauge.models.runtime._MODELS", {})


@pytest.fixture
def copy(models, tmp_path):
    return lambda name: Path(shutil.copytree(models[name], tmp_path / name))


@both
def test_scores_are_those_of_the_usual_package(name, models, fresh_cache):
    result = score(name, models[name])
    assert result[f"{name}_per_item"] == pytest.approx(EXPECTED[name], abs=1e-5)
    assert result[name] == pytest.approx(np.mean(EXPECTED[name]), abs=1e-5)


@both
def test_a_training_loops_autocast_changes_no_score(name, models, fresh_cache):
    with torch.autocast("cpu", dtype=torch.bfloat16):
        result = score(name, models[name])
    assert result[f"{name}_per_item"] == pytest.approx(EXPECTED[name], abs=1e-5)


@both
@pytest.mark.gpu
def test_the_gpu_gives_the_same(name, models, fresh_cache):
    result = score(name, models[name], device="cuda")
    assert result[f"{name}_per_item"] == pytest.approx(EXPECTED[name], abs=1e-4)


@both
def test_truncation_needs_the_option_also_from_the_cache(name, models):
    items = {**ITEMS, "predictions": ["猫" * 200, *ITEMS["predictions"][1:]]}
    for _ in range(2):
        with pytest.raises(speechgauge.BadItemsError, match=r"item 0: is too long.*truncate=true"):
            score(name, models[name], items)
        with pytest.warns(speechgauge.SpeechgaugeWarning, match="1 item too long"):
            result = score(name, models[name], items, truncate=True)
        assert "|truncate:yes" in result[f"{name}_signature"]
        assert result[f"{name}_truncated_per_item"] == [1, 0, 0, 0]


@both
def test_loading_leaves_the_random_state_alone(name, models, unloaded):
    before = random.getstate(), torch.get_rng_state().tolist()
    score(name, models[name])
    assert (random.getstate(), torch.get_rng_state().tolist()) == before


@pytest.mark.parametrize("name", [*EXPECTED, "bertscore", "perplexity"])
def test_a_missing_model_is_an_error_even_when_skipping(name, tmp_path):
    for model in (tmp_path / "absent", tmp_path):
        with pytest.raises(speechgauge.ModelError, match=f"{name}_model"):
            score(name, model, on_error="skip")


@pytest.mark.parametrize("column", ["sources", "references"])
def test_a_missing_column_is_an_error_even_when_skipping(column, models):
    items = {name: cells for name, cells in ITEMS.items() if name != column}
    for model in (None, models["comet"]):
        with pytest.raises(speechgauge.InputError, match=f"needs the column {column}"):
            score("comet", model, items, on_error="skip")


@pytest.mark.parametrize("cache", [True, False])
def test_each_distinct_sentence_is_embedded_once(models, monkeypatch, fresh_cache, cache):
    forget_outputs()
    seen = collections.Counter()
    embed = comet_regression.Regression.embed

    def counting(self, texts, batch_size):
        seen.update(texts)
        return embed(self, texts, batch_size)

    monkeypatch.setattr(comet_regression.Regression, "embed", counting)
    texts = [f"{'猫' * (n % 9)}{'好' * (n // 9)}" for n in range(1, 151)]
    items = {"sources": ["Hello"] * 150, "predictions": texts, "references": texts[::-1]}
    score("comet", models["comet"], items, cache=cache)
    score("comet", models["comet"], {**items, "predictions": texts[::-1]}, cache=cache)
    assert seen == dict.fromkeys(["Hello", *texts], 1)


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


class Settings(dict):
    pass


def test_a_checkpoint_may_hold_objects_and_none_is_built(tmp_path):
    extras = {
        "callbacks": {Settings: MakesAFolder(tmp_path / "made"), "best": np.float64(0.5)},
        "loops": [argparse.Namespace(a=1), collections.deque([1]), {1}, Path("a"), np.ones(2)],
        "hyper_parameters": Settings(checkpoints.COMET_SETTINGS),
    }
    result = score("comet", checkpoints.comet(tmp_path / "comet", extras))
    assert result["comet_per_item"] == pytest.approx(EXPECTED["comet"], abs=1e-5)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("how", [{"pickle_protocol": 4}, {"_use_new_zipfile_serialization": False}])
def test_other_forms_of_pickle_run_no_code_either(tmp_path, how):
    stored = {"weight": torch.arange(3.0), "other": MakesAFolder(tmp_path / "made")}
    torch.save(stored, tmp_path / "weights.bin", **how)
    assert read_stored(tmp_path / "weights.bin")["weight"].tolist() == [0, 1, 2]
    assert not (tmp_path / "made").exists()


def test_settings_may_hold_objects_and_none_is_built(copy, tmp_path):
    folder = copy("comet")
    with (folder / "hparams.yaml").open("a") as file:
        file.write(f"other: !!python/object/apply:os.mkdir ['{tmp_path / 'made'}']\n")
    assert score("comet", folder)["comet_per_item"] == pytest.approx(EXPECTED["comet"], abs=1e-5)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("name", "file"), [("comet", "checkpoints/model.ckpt"), ("bleurt", "pytorch_model.bin")]
)
def test_overwriting_the_file_leaves_a_loaded_model_whole(name, file, models, copy, unloaded):
    folder = copy(name)
    score(name, folder, {column: ["猫"] for column in ITEMS})
    (folder / file).write_bytes(bytes((folder / file).stat().st_size))
    assert score(name, models[name])[f"{name}_per_item"] == pytest.approx(EXPECTED[name], abs=1e-5)


@both
def test_the_default_model_is_found_by_its_hub_id(name, models, tmp_path, monkeypatch, fresh_cache):
    repository = known_options()[f"{name}_model"].default
    root = tmp_path / f"models--{repository.replace('/', '--')}"
    shutil.copytree(models[name], root / "snapshots" / ("a" * 40))
    (root / "refs").mkdir()
    (root / "refs/main").write_text("a" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    result = score(name, None)
    assert result[f"{name}_per_item"] == pytest.approx(EXPECTED[name], abs=1e-5)
    assert f"model:{repository}@aaaaaaaaaaaa" in result[f"{name}_signature"]


def test_the_checkpoint_file_stands_for_its_folder(models):
    assert score("comet", f"{models['comet']}/checkpoints/model.ckpt") == score(
        "comet", models["comet"]
    )


def test_the_encoders_files_may_lie_beside_the_checkpoint(tmp_path):
    folder = Path(checkpoints.comet(tmp_path / "comet", pretrained_model="/not/here"))
    with pytest.raises(speechgauge.ModelError, match=r"config\.json of /not/here.*beside"):
        score("comet", folder)
    shutil.copytree(folder / "encoder", folder, dirs_exist_ok=True)
    assert score("comet", folder)["comet_per_item"] == pytest.approx(EXPECTED["comet"], abs=1e-5)


def test_settings_that_contradict_the_checkpoint_are_reported(copy):
    settings = copy("comet") / "hparams.yaml"
    settings.write_text(settings.read_text().replace("sparsemax", "softmax"))
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="differ in layer_transformation"):
        result = score("comet", settings.parent)
    assert result["comet_per_item"] != pytest.approx(EXPECTED["comet"], abs=1e-4)


@pytest.mark.skipif(find_spec("comet") is not None, reason="the extra is installed")
@pytest.mark.parametrize("architecture", ["unified_metric", "xcomet_metric"])
def test_other_architectures_name_the_extra(tmp_path, architecture):
    model = checkpoints.comet(tmp_path / "comet", class_identifier=architecture)
    with pytest.raises(speechgauge.ModelError, match=rf"{architecture}.*speechgauge\[comet\]"):
        score("comet", model)


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("comet", "encoder.model.encoder.layer.1.output.dense.weight"),
        ("comet", "layerwise_attention.scalar_parameters.2"),
        ("comet", "estimator.ff.6.weight"),
        ("comet", "estimator.ff.3.bias"),
        ("bleurt", "classifier.weight"),
        ("bleurt", "bleurt.encoder.embedding_projection.bias"),
    ],
)
def test_a_missing_weight_is_never_filled_in(copy, name, lost):
    folder = copy(name)
    file = folder / {"comet": "checkpoints/model.ckpt", "bleurt": "pytorch_model.bin"}[name]
    stored = torch.load(file)
    del stored.get("state_dict", stored)[lost]
    torch.save(stored, file)
    with pytest.raises(speechgauge.ModelError, match="lacks"):
        score(name, folder)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        *(("comet", f) for f in ("checkpoints/model.ckpt", "hparams.yaml", "encoder/config.json")),
        ("comet", "encoder/tokenizer.json"),
        *(("bleurt", file) for file in ("pytorch_model.bin", "config.json", "spm.model")),
    ],
)
def test_a_damaged_or_absent_file_is_a_clear_error(copy, name, file):
    folder = copy(name)
    whole = (folder / file).read_bytes()
    for content in (whole[: len(whole) // 2], b"", None):
        (folder / file).unlink() if content is None else (folder / file).write_bytes(content)
        with pytest.raises(speechgauge.ModelError, match=f"{name}_model"):
            score(name, folder)


def test_a_configuration_with_too_few_layers_is_refused(copy):
    file = copy("bleurt") / "config.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "num_hidden_layers": 2}))
    with pytest.raises(speechgauge.ModelError, match="no place for"):
        score("bleurt", file.parent)


def test_the_text_metrics_combine(models, model_folder):
    options = {
        **{f"{name}_model": model for name, model in models.items()},
        "bertscore_model": checkpoints.encoder(model_folder / "encoder"),
        "bertscore_layer": 3,
        "perplexity_model": checkpoints.causal(model_folder / "causal"),
    }
    names = ["cjk_bleu", "cjk_rouge", "comet", "bleurt", "bertscore", "perplexity"]
    with pytest.warns(speechgauge.SpeechgaugeWarning):
        together = speechgauge.combine(names, **options).compute(**ITEMS)
        apart = [speechgauge.load(name, **options).compute(**ITEMS) for name in names]
    assert together == {key: value for result in apart for key, value in result.items()}


@pytest.mark.real_weights
def test_comet_gives_the_values_of_evaluates_example():
    items = {
        "sources": [
            "Dem Feuer konnte Einhalt geboten werden",
            "Schulen und Kindergärten wurden eröffnet.",
        ],
        "predictions": ["The fire could be stopped", "Schools and kindergartens were open"],
        "references": ["They were able to control the fire.", "Schools and kindergartens opened"],
    }
    assert score("comet", None, items)["comet_per_item"] == pytest.approx([0.839, 0.972], abs=6e-4)


@pytest.mark.real_weights
def test_bleurt_gives_the_values_of_its_model_card():
    items = {
        "predictions": ["a bird chirps by the window", "this looks like a random sentence"],
        "references": ["a bird chirps by the window", "this is a random sentence"],
    }
    result = score("bleurt", None, items)
    assert result["bleurt_per_item"] == pytest.approx([0.99905, 0.79302], abs=1e-4)
