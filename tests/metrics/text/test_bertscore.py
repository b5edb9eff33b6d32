import math
import shutil

import numpy as np
import pytest

import speechgauge
from speechgauge.models.checkpoints import find_checkpoint
from support import text_checkpoints as checkpoints

MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
KEYS = ("bertscore_precision", "bertscore_recall", "bertscore_f1")
PREDICTIONS = ["今天天气真好", " The cat sat on the mat. ", "猫が好きです", "오늘은 비가 와요 😀"]
REFERENCES = [
    ["今天天气很好", "今天是好天气"],
    ["A cat is on the mat."],
    ["犬が好きだ"],
    ["오늘 비가 온다"],
]


def bertscore(predictions, references, **options):
    module = speechgauge.load("bertscore", per_item=True, **options)
    return module.compute(predictions=predictions, references=references)


def assert_equals_the_package(model, layer, predictions=PREDICTIONS, **options):
    from bert_score import BERTScorer

    folder = str(find_checkpoint(model, "bertscore_model").path)
    theirs = BERTScorer(model_type=folder, num_layers=layer, nthreads=0, device="cpu")
    for idf in (False, True):
        if idf:
            theirs._idf = True
            theirs.compute_idf([text for texts in REFERENCES for text in texts])
        expected = np.array(theirs.score(predictions, REFERENCES))
        result = bertscore(predictions, REFERENCES, bertscore_model=model, idf=idf, **options)
        ours = np.array([result[f"{key}_per_item"] for key in KEYS])
        print(f"{model}, idf={idf}: largest difference {np.abs(ours - expected).max():.1e}")
        assert ours == pytest.approx(expected, abs=1e-4)
        assert [result[key] for key in KEYS] == pytest.approx(expected.mean(axis=1), abs=1e-4)


@pytest.fixture
def own_models(monkeypatch):
    """Large models are let go after the test."""
    monkeypatch.setattr("speechgauge.models.runtime._MODELS", {})


@pytest.fixture
def tiny(model_folder):
    return {"bertscore_model": checkpoints.encoder(model_folder / "encoder"), "bertscore_layer": 2}


def test_the_default_equals_the_package_on_real_weights(own_models):
    assert speechgauge.load("bertscore").inputs_description.count(MULTILINGUAL)
    assert_equals_the_package(MULTILINGUAL, 9)


@pytest.mark.real_weights
@pytest.mark.parametrize(
    ("model", "known_as"),
    [
        ("FacebookAI/roberta-base", "roberta-base"),
        ("FacebookAI/xlm-roberta-base", "xlm-roberta-base"),
        ("distilbert/distilbert-base-uncased", "distilbert-base-uncased"),
        ("google-t5/t5-small", "t5-small"),
    ],
)
def test_other_models_equal_the_package_at_its_layer(model, known_as, own_models):
    from bert_score.utils import model2layers

    assert_equals_the_package(model, model2layers[known_as])


def test_named_layers_are_the_packages():
    from bert_score.utils import model2layers

    from speechgauge.models.text.token_matching import _LAYER_BY_NAME

    theirs = {name.rpartition("/")[2]: layer for name, layer in model2layers.items()}
    assert _LAYER_BY_NAME.items() <= theirs.items()


def test_a_long_text_is_cut_as_by_the_package_and_reported(tiny, tmp_path):
    from transformers import AutoTokenizer

    # The package takes its limit from the tokenizer alone.
    folder = shutil.copytree(tiny["bertscore_model"], tmp_path / "encoder")
    limit = checkpoints.POSITIONS
    AutoTokenizer.from_pretrained(folder, model_max_length=limit).save_pretrained(folder)
    predictions = ["今天好猫" * 40, *PREDICTIONS[1:]]
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="1 item too long"):
        assert_equals_the_package(str(folder), 2, predictions, bertscore_layer=2, truncate=True)
        assert bertscore(predictions, REFERENCES, **tiny, truncate=True)["bertscore_truncated"] == 1
    with pytest.raises(speechgauge.BadItemsError, match="too long"):
        bertscore(predictions, REFERENCES, **tiny)


def test_an_empty_prediction_scores_0(tiny):
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="1 item with an empty text"):
        result = bertscore([" ", "猫"], ["猫", ["", "猫"]], **tiny)
    assert result["bertscore_f1_per_item"] == pytest.approx([0, 1])


def test_idf_that_leaves_no_weight_gives_nan(tiny):
    with pytest.warns(speechgauge.SpeechgaugeWarning) as notes:
        result = bertscore(["好猫"], ["猫"], idf=True, **tiny)
    assert [math.isnan(result[key]) for key in KEYS] == [False, True, True]
    assert any("in every reference" in str(note.message) for note in notes)


def test_the_signature_tells_one_idf_from_another(tiny):
    def signature(references):
        return bertscore(["猫", "好"], references, idf=True, **tiny)["bertscore_signature"]

    assert signature(["猫", "好"]) == signature(["好", "猫"]) != signature(["猫", "书"])


def test_the_layer_of_an_unknown_model(tiny):
    with pytest.raises(speechgauge.OptionError, match="Set bertscore_layer"):
        bertscore(["猫"], ["好"], bertscore_model=tiny["bertscore_model"])
    with pytest.raises(speechgauge.OptionError, match="at most 3"):
        bertscore(["猫"], ["好"], **{**tiny, "bertscore_layer": 4})


def test_a_folder_without_a_tokenizer_is_refused(tiny, tmp_path):
    folder = shutil.copytree(
        tiny["bertscore_model"], tmp_path / "m", ignore=shutil.ignore_patterns("tok*", "vocab*")
    )
    with pytest.raises(speechgauge.ModelError, match="tokenizer"):
        bertscore(["猫"], ["好"], bertscore_model=folder)


@pytest.mark.gpu
def test_the_gpu_gives_the_same(tiny):
    on_cpu = bertscore(PREDICTIONS, REFERENCES, device="cpu", **tiny)["bertscore_f1"]
    on_gpu = bertscore(PREDICTIONS, REFERENCES, device="cuda", cache=False, **tiny)["bertscore_f1"]
    assert on_gpu == pytest.approx(on_cpu, abs=1e-4)
