"""Each usage in multimetriceval's manual, apart from latency."""

import importlib
import json
import os
import shutil
import subprocess

import numpy as np
import pytest
import sacrebleu

import speechgauge
from speechgauge.compat import multimetric_eval as old
from support.samples import AUDIO, PROMPTS, TEXTS

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

TRANSLATIONS = {
    "zh": (["猫坐在垫子上。", "这是一个测试"], ["猫坐在地毯上。", "这是测试"]),
    "ja": (["猫がマットの上に座っている。"], ["猫はマットの上に座っている。"]),
    "ko": (["고양이가 매트 위에 앉아 있다."], ["고양이가 의자 위에 앉아 있다."]),
    "en": (["The cat sits on the mat."], ["The cat sat on the mat."]),
}
ENTRIES = [
    {
        "id": 7,
        "source_speech_path": "/theirs/a.flac",
        "source_text": "你好",
        "reference_text": "hi",
    },
    {"source_speech_path": "gone.flac", "source_text": "再见", "reference_text": "bye"},
]


@pytest.fixture(scope="module")
def model(model_folder):
    """The random-weight checkpoint of a metric's contract case."""

    def find(metric):
        options = importlib.import_module(f"cases.{metric}").case(model_folder)[1]
        return next(str(value) for name, value in options.items() if name.endswith("_model"))

    return find


@pytest.fixture(scope="module")
def wavlm(model_folder):
    from support import random_models

    return str(random_models.xvector(model_folder))


def folder_of(folder, clips):
    """Numbered so that alphabetical order would be the wrong one."""
    folder.mkdir()
    for number, clip in zip((2, 10, 11, 100), clips, strict=False):
        shutil.copy(clip, folder / f"{number}.flac")
    return str(folder)


def file_with(path, content):
    text = json.dumps(content) if path.suffix == ".json" else "".join(f"{x}\n" for x in content)
    path.write_text(text, encoding="utf-8")
    return str(path)


def paired_set(folder):
    (folder / "audio").mkdir(parents=True)
    shutil.copy(AUDIO[0], folder / "audio/a.flac")
    return file_with(folder / "dataset_paired.json", ENTRIES)


@pytest.mark.parametrize(
    ("lang", "tokenize"), [("zh", "zh"), ("ja", "ja-mecab"), ("ko", "ko-mecab"), ("en", "13a")]
)
def test_translation_scores_are_sacrebleu_s(lang, tokenize):
    references, predictions = TRANSLATIONS[lang]
    with old.TranslationEvaluator(use_comet=False) as evaluator:
        results = evaluator.evaluate_all(references, predictions, target_lang=lang)
    assert results == {
        "sacreBLEU": round(
            sacrebleu.corpus_bleu(predictions, [references], tokenize=tokenize).score, 4
        ),
        "chrF++": round(sacrebleu.corpus_chrf(predictions, [references], word_order=2).score, 4),
    }


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("a.txt", list),
        ("a.json", list),
        ("a.json", lambda texts: {"target_text": texts}),
        ("a.json", lambda texts: [{"target_text": text} for text in texts]),
    ],
)
def test_every_form_of_text_keeps_an_empty_line(tmp_path, name, shape):
    texts = ["你好吗朋友", "", "这是一个测试"]
    path = file_with(tmp_path / name, shape(texts))
    assert old.load_text_from_file_or_list(path) == texts
    evaluator = old.TranslationEvaluator(use_chrf=False, use_comet=False)
    assert evaluator.evaluate_all(path, texts, target_lang="zh") == {"sacreBLEU": 100}


def test_lines_are_trimmed_and_no_language_is_english(tmp_path):
    path = file_with(tmp_path / "a.txt", [" a b c d\t"])
    assert old.load_text_from_file_or_list(path) == ["a b c d"]
    longer = file_with(tmp_path / "b.txt", ["a b c d", "", " "])
    evaluator = old.TranslationEvaluator(use_chrf=False, use_comet=False)
    assert evaluator.evaluate_all(path, longer, target_lang=None) == {"sacreBLEU": 100}


@pytest.mark.filterwarnings("error::speechgauge.SpeechgaugeWarning")
def test_lists_pair_line_by_line_and_folders_give_three_formats(wavlm, tmp_path):
    evaluator = old.SpeakerSimilarityEvaluator(wavlm_model_path=wavlm)
    lists = file_with(tmp_path / "a.txt", AUDIO[:2]), file_with(tmp_path / "b.txt", AUDIO[1::-1])
    pair = evaluator.evaluate_batch(*lists)["details"][0]
    assert (pair["ref"], pair["synth"]) == (AUDIO[0], AUDIO[1])
    folder = folder_of(tmp_path / "out", AUDIO[:1])
    (tmp_path / "out/preview.ogg").touch()
    assert len(evaluator.evaluate_batch(folder, folder)["details"]) == 1


def test_comet_and_bleurt_from_local_paths(model):
    columns = {"predictions": ["a cat"], "references": ["the cat"], "sources": ["die Katze"]}
    paths = {"comet_model": model("comet"), "bleurt_model": model("bleurt")}
    ours = speechgauge.combine(["comet", "bleurt"], **paths).compute(**columns)
    evaluator = old.TranslationEvaluator(
        False,
        False,
        True,
        True,
        paths["comet_model"],
        bleurt_path=paths["bleurt_model"],
        device="cpu",
    )
    results = evaluator.evaluate_all(["the cat"], ["a cat"], np.array(["die Katze"]))
    assert results == {"BLEURT": round(ours["bleurt"], 4), "COMET": round(ours["comet"], 4)}
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="COMET is left out"):
        assert list(evaluator.evaluate_all(["the cat"], ["a cat"])) == ["BLEURT"]


def test_failures_are_errors_of_the_old_types():
    evaluator = old.TranslationEvaluator(comet_model="/no/such/model")
    with pytest.raises(speechgauge.ModelError):
        evaluator.evaluate_all(["a"], ["a"], ["a"])
    with pytest.raises(ValueError, match="differ in length"):
        evaluator.evaluate_all(["a"], ["a", "b"])
    # With no advice about on_error, which these classes do not take.
    with pytest.raises(ValueError, match=r"item 1: predictions is None$"):
        evaluator.evaluate_all(["a", "b"], ["a", None], ["a", "b"])
    with pytest.raises(FileNotFoundError, match=r"gone\.txt"):
        evaluator.evaluate_all("gone.txt", ["a"])
    with pytest.raises(FileNotFoundError, match=r"gone\.json"):
        old.create_dataset_from_json("gone.json")


def test_speech_quality_keeps_the_old_normalisation(tmp_path):
    evaluator = old.SpeechQualityEvaluator(use_utmos=False, whisper_model="tiny")
    folder, texts = folder_of(tmp_path / "out", AUDIO[:2]), file_with(tmp_path / "t.txt", TEXTS[:2])
    assert [name[-7:] for name in old.load_audio_from_folder(folder)] == ["/2.flac", "10.flac"]
    # "twenty five" is heard as "25": two errors in fourteen words.
    assert evaluator.evaluate_all(folder, texts) == {"WER_Consistency": round(2 / 14, 4)}


@pytest.mark.parametrize(("lang", "key"), [("zh", "CER_Consistency"), ("th", "WER_Consistency")])
def test_the_language_chooses_the_key(lang, key):
    evaluator = old.SpeechQualityEvaluator(use_utmos=False, whisper_model="tiny")
    text = {"zh": "你好", "th": "สวัสดี"}[lang]
    assert evaluator.evaluate_all([(16000, [0.0] * 800)], [text], lang) == {key: 1}


def test_without_text_only_utmos_is_given(model, tmp_path):
    evaluator = old.SpeechQualityEvaluator(
        utmos_model_path=tmp_path, utmos_ckpt_path=model("utmos")
    )
    ours = speechgauge.load("utmos", utmos_model=model("utmos")).compute(audio=AUDIO[:1])
    assert evaluator.evaluate_all(AUDIO[0]) == {"UTMOS": round(ours["utmos"], 4)}


def test_speaker_similarity_with_both_models(wavlm):
    evaluator = old.SpeakerSimilarityEvaluator("both", wavlm_model_path=wavlm)
    results = evaluator.evaluate_batch(ref_wav_paths=PROMPTS, synth_wav_paths=AUDIO)
    for kind, name in (("wavlm", wavlm), ("resemblyzer", "resemblyzer")):
        ours = speechgauge.load("speaker_sim", speaker_model=name).compute(
            audio=AUDIO, reference_audio=PROMPTS
        )
        assert results[f"average_{kind}_similarity"] == ours["speaker_sim"]
    single = evaluator.evaluate(ref_wav_path=PROMPTS[1], synth_wav_path=AUDIO[1])
    assert results["details"][1] == {"ref": PROMPTS[1], "synth": AUDIO[1], "score": single}
    with pytest.raises(ValueError, match="model_type"):
        old.SpeakerSimilarityEvaluator("ecapa")


def test_emotion_in_both_modes_and_every_input_form(model, tmp_path):
    ours = speechgauge.load("emotion2vec_sim", emotion_model=model("emotion2vec_sim")).compute(
        audio=AUDIO, reference_audio=PROMPTS, per_item=True
    )
    heard = ours["emotion2vec_sim_predicted_per_item"]
    wrong = "sad" if heard[3] != "sad" else "angry"
    labels = ["exc", heard[1].upper(), heard[2], wrong]
    evaluator = old.EmotionEvaluator(model("emotion2vec_sim"), custom_label_map={"exc": heard[0]})
    fidelity = {"Emotion2Vec_Cosine_Similarity": round(ours["emotion2vec_sim"], 4)}
    accuracy = {"Audio_Emotion_Accuracy": 0.75}
    sources, targets = folder_of(tmp_path / "src", PROMPTS), folder_of(tmp_path / "tgt", AUDIO)
    assert evaluator.evaluate_all(source_audio=sources, target_audio=targets) == fidelity
    assert evaluator.evaluate_all(targets, reference_labels=labels, verbose=False) == accuracy
    for suffix in (".txt", ".json"):
        inputs = enumerate((PROMPTS, AUDIO, labels))
        files = [file_with(tmp_path / f"{at}{suffix}", cells) for at, cells in inputs]
        assert evaluator.evaluate_all(*files) == fidelity | accuracy


def test_paralinguistic_switches(model):
    clap = model("para_event_f1")
    ours = speechgauge.load("para_event_f1", event_model=clap, event_threshold=0.2).compute(
        audio=AUDIO[:2], reference_audio=PROMPTS[:2]
    )
    f1 = {"Event_Retention_F1": round(ours["para_event_f1"], 4)}
    both = {"Paralinguistic_Fidelity_Cosine": round(ours["para_fidelity"], 4), **f1}
    for fidelity, expected in ((True, both), (False, f1)):
        evaluator = old.ParalinguisticEvaluator(fidelity, clap_model_path=clap)
        assert evaluator.evaluate_all(PROMPTS[:2], AUDIO[:2]) == expected


def test_a_data_set_from_json(tmp_path):
    dataset = old.create_dataset_from_json(paired_set(tmp_path))
    assert (len(dataset), dataset.ids) == (2, [7, "sample_1"])
    assert (dataset.source_texts, dataset.reference_texts) == (["你好", "再见"], ["hi", "bye"])
    assert dataset[0]["source_speech_path"] == str(tmp_path / "audio/a.flac")
    assert dataset.verify_audio_files() == {
        "total": 2,
        "found": 1,
        "missing": 1,
        "missing_files": [str(tmp_path / "audio/gone.flac")],
    }


@pytest.mark.parametrize("name", ["zh-en-littleprince", "materials2", "flores200_f5_audio"])
def test_a_named_set_loads_from_its_local_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert name in old.list_datasets()
    assert not old.get_dataset_info(name)["is_downloaded"]
    paired_set(tmp_path / "datasets" / name)
    assert old.load_dataset(name).audio_paths[0] == str(
        tmp_path / "datasets" / name / "audio/a.flac"
    )
    assert old.get_dataset_info(name)["num_samples"] == 2


def test_a_set_that_was_never_published_says_so(tmp_path):
    with pytest.raises(ValueError, match=r"never published.*flores_audio"):
        old.load_dataset("materials2", cache_dir=tmp_path)


def test_ravdess(data, tmp_path):
    (tmp_path / "RAVDESS").symlink_to(data / "ravdess")
    dataset = old.load_dataset("RAVDESS", cache_dir=tmp_path)
    assert dataset.verify_audio_files()["found"] == 16
    assert (dataset[0]["emotion"], dataset.source_texts[0]) == (
        "neutral",
        "Kids are talking by the door",
    )


ORIGINAL = """
import json, sys, types
from transformers import ClapModel, ClapProcessor, Wav2Vec2FeatureExtractor, WavLMForXVector
# Only its UTMOS uses torchaudio, which does not load beside a CPU torch.
sys.modules["torchaudio"] = types.ModuleType("torchaudio")
# It calls CLAP's processor with a later name for audios, and scores 0 when that fails.
process = ClapProcessor.__call__
ClapProcessor.__call__ = lambda self, audio=None, **more: process(self, audios=audio, **more)
import multimetric_eval as old
given = json.load(sys.stdin)
exec(given.pop("calls"))
json.dump(calls(old, **given), open(sys.argv[1], "w"))
"""
CALLS = """
def calls(old, translations, texts, audio, prompts, wavlm, clap, index):
    results = {}
    for lang, (references, predictions) in translations.items():
        evaluator = old.TranslationEvaluator(use_comet=False)
        results[lang] = evaluator.evaluate_all(references, predictions, target_lang=lang)
    quality = old.SpeechQualityEvaluator(use_utmos=False, whisper_model="tiny")
    # The original fetches Whisper from OpenAI. It is given whisper-tiny's transcripts instead.
    quality._transcribe = lambda _: [texts[0], "Our train leaves in 25 minutes."]
    results["wer"] = quality.evaluate_all(audio, ["The gar-den's full!", texts[1]])
    speakers = old.SpeakerSimilarityEvaluator(wavlm_model_path=wavlm)
    results["speaker"] = speakers.evaluate(prompts[0], audio[0])
    events = old.ParalinguisticEvaluator(clap_model_path=clap)
    results["events"] = events.evaluate_all(prompts, audio)
    dataset = old.create_dataset_from_json(index)
    results["dataset"] = [dataset.ids, dataset[0], dataset.verify_audio_files()]
    return results
"""


@pytest.mark.upstream
def test_results_equal_the_original_s(model, wavlm, tmp_path):
    given = {
        "translations": TRANSLATIONS,
        "texts": TEXTS,
        "audio": AUDIO[:2],
        "prompts": PROMPTS[:2],
    }
    given |= {"wavlm": wavlm, "clap": model("para_event_f1"), "index": paired_set(tmp_path)}
    command = [os.environ["SPEECHGAUGE_UPSTREAM_PYTHON"], "-c", ORIGINAL, tmp_path / "out.json"]
    subprocess.run(command, input=json.dumps({**given, "calls": CALLS}), text=True, check=True)
    theirs = json.loads((tmp_path / "out.json").read_text())
    namespace = {}
    exec(CALLS, namespace)
    ours = namespace["calls"](old, **given)
    assert ours.pop("dataset") == theirs.pop("dataset")
    assert ours == {name: pytest.approx(scores, abs=1.1e-4) for name, scores in theirs.items()}
