import json
import math
import random
import runpy
from types import SimpleNamespace

import datasets
import evaluate
import jiwer
import numpy as np
import pytest
import sacrebleu
import soundfile
import torch
from trainer.training import ranks, scripted, small_trainer
from transformers import EarlyStoppingCallback, TrainerCallback

import speechgauge
from speechgauge.trainer import AudioEvaluationCallback
from speechgauge.trainer.direction import find_key
from support.samples import AUDIO, ROOT, TEXTS, TINY

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


def example(name):
    return SimpleNamespace(**runpy.run_path(str(ROOT / "examples" / name)))


class Tracker(TrainerCallback):
    def __init__(self):
        self.logs = []

    def on_log(self, args, state, control, logs=None, **kwargs):
        self.logs.append(dict(logs))


def test_seq2seq_scores_equal_the_libraries_on_the_decoded_text(tmp_path):
    script = example("train_seq2seq.py")
    trainer = script.build_trainer(tmp_path)
    trainer.train()
    output = trainer.predict(trainer.eval_dataset)
    assert (output.label_ids == -100).any()
    tokenizer = trainer.data_collator.tokenizer
    texts = tokenizer.batch_decode(output.predictions.clip(0), skip_special_tokens=True)
    references = list(script.PAIRS.values())
    assert output.metrics["test_bleu"] == pytest.approx(
        sacrebleu.corpus_bleu(texts, [references]).score
    )
    words = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation()])
    assert output.metrics["test_wer"] == pytest.approx(jiwer.wer(words(references), words(texts)))
    history = [entry["eval_cer"] for entry in trainer.state.log_history if "eval_cer" in entry]
    assert not trainer.args.greater_is_better
    assert trainer.state.best_metric == min(history)


@pytest.mark.parametrize(
    ("logged", "better"),
    [
        ("eval_cer", "lower"),
        ("eval_dev_wer_high", "lower"),
        ("asr_bleu", "higher"),
        ("al", "lower"),
    ],
)
def test_direction_of_a_logged_name(logged, better):
    assert find_key(logged)[1].better == better


def test_audio_scores_reach_trackers_and_choose_the_checkpoint(tmp_path):
    tracker = Tracker()
    trainer = small_trainer(
        tmp_path,
        callbacks=[tracker, EarlyStoppingCallback(5)],
        metric_for_best_model="cer_consistency",
        load_best_model_at_end=True,
    )
    silence, broken = (16000, np.zeros(8000)), (16000, np.full(8000, np.nan))
    # The first is perfect on its one good clip, but must not win by that.
    generate = scripted([AUDIO[0], broken], [AUDIO[0], AUDIO[3]], [AUDIO[0], silence])
    stock = evaluate.combine(
        [evaluate.load(str(ROOT / "metrics/cer_consistency"), lang="en", asr_model=TINY)]
    )
    rows = [{"sentence": TEXTS[0]}, {"sentence": TEXTS[3]}]
    AudioEvaluationCallback(generate, rows, stock, columns={"text": "sentence"}).attach(trainer)
    trainer.train()

    logs = [entry for entry in tracker.logs if "eval_cer_consistency" in entry]
    assert [entry["eval_cer_consistency_skipped"] for entry in logs] == [1, 0, 0]
    assert [entry["eval_cer_consistency_silent"] for entry in logs[1:]] == [0, 1]
    assert math.isnan(logs[0]["eval_cer_consistency"])
    assert all(type(value) in (int, float) for entry in logs for value in entry.values())
    assert trainer.state.best_model_checkpoint.endswith("checkpoint-2")


def test_a_codec_is_judged_by_the_data_sets_own_recordings(tmp_path):
    speech = [soundfile.read(path)[0] for path in AUDIO[:2]]
    hiss = [np.random.default_rng(0).normal(0, 0.1, len(own)) for own in speech]
    steps = [[s + n for s, n in zip(speech, hiss, strict=True)], speech, hiss]
    generate = scripted(*([(16000, np.pad(own, (160, 0))) for own in step] for step in steps))
    trainer = small_trainer(tmp_path, metric_for_best_model="stoi", load_best_model_at_end=True)
    rows, names = [{"audio": path} for path in AUDIO[:2]], ["stoi", "signal_distance"]
    AudioEvaluationCallback(generate, rows, names, columns={"true_audio": "audio"}).attach(trainer)
    trainer.train()
    noisy, perfect, only_noise = (log for log in trainer.state.log_history if "eval_stoi" in log)
    assert 0.5 < noisy["eval_stoi"] < 0.9
    assert (perfect["eval_stoi"], perfect["eval_si_sdr"]) == pytest.approx((1, 100))
    assert math.isnan(only_noise["eval_stoi"])
    assert trainer.state.best_model_checkpoint.endswith("checkpoint-2")


def test_a_later_checkpoint_cannot_win_by_skipping(tmp_path):
    trainer = small_trainer(tmp_path, metric_for_best_model="cer")
    outputs = [["ab", "cx"], ["ab", None], [None, None]]
    generate = scripted(*({"predictions": texts} for texts in outputs))
    rows = [{"references": "ab"}, {"references": "cd"}]
    AudioEvaluationCallback(generate, rows, ["error_rate"], on_error="skip").attach(trainer)
    trainer.train()
    logged = [entry["eval_cer"] for entry in trainer.state.log_history if "eval_cer" in entry]
    assert logged[:2] == [0.25, 0]
    assert math.isnan(logged[2])
    assert trainer.state.best_metric == 0.25


@pytest.mark.parametrize("bad_step", [1, 2, 3])
@pytest.mark.parametrize("chosen", ["cer", "chrf"])
def test_one_bad_item_makes_the_scores_nan_and_training_goes_on(tmp_path, chosen, bad_step):
    outputs = [["ab", "xx"], ["ab", "cx"]]
    outputs.insert(bad_step - 1, ["ab", None])
    trainer = small_trainer(tmp_path, metric_for_best_model=chosen, load_best_model_at_end=True)
    generate = scripted(*({"predictions": texts} for texts in outputs))
    rows = [{"references": "ab"}, {"references": "cd"}]
    modules = ["error_rate", "cjk_chrf"]
    AudioEvaluationCallback(generate, rows, modules, confidence=True).attach(trainer)
    with pytest.warns(speechgauge.SpeechgaugeWarning, match='NaN. on_error="skip"'):
        trainer.train()
    logged = [entry for entry in trainer.state.log_history if "eval_cer" in entry][bad_step - 1]
    numbers = {key: value for key, value in logged.items() if not math.isnan(value)}
    counts = {"eval_error_rate_skipped": 1, "eval_cjk_chrf_skipped": 1}
    assert numbers == {**counts, "epoch": bad_step, "step": bad_step}
    assert trainer.state.best_model_checkpoint.endswith("-2" if bad_step == 3 else "-3")


def test_a_module_keeps_the_on_error_that_it_was_loaded_with(tmp_path):
    tone = np.sin(np.arange(8000))
    rows = [{"reference_audio": (8000, tone)}] * 2

    def scores(on_error):
        trainer = small_trainer(tmp_path)
        generate = scripted([(8000, tone), (8000, tone * np.nan)])
        module = speechgauge.load("duration_ratio", on_error=on_error)
        AudioEvaluationCallback(generate, rows, module).attach(trainer)
        return trainer.evaluate()

    assert math.isnan(scores(None)["eval_duration_ratio"])
    assert scores("skip")["eval_duration_ratio"] == 1
    with pytest.raises(speechgauge.BadItemsError, match="item 1"):
        scores("raise")


def test_training_is_the_same_with_and_without_evaluating(tmp_path):
    def generate(model, examples):
        scale = random.random() + np.random.random()
        return [(16000, scale * torch.randn(8000)) for _ in examples]

    plain = small_trainer(tmp_path / "plain")
    plain.train()
    scored = small_trainer(tmp_path / "scored")
    rows = [{"reference_audio": AUDIO[0]}]
    AudioEvaluationCallback(generate, rows, ["duration_ratio"]).attach(scored)
    scored.train()
    assert torch.equal(plain.model.weight, scored.model.weight)


def test_audio_columns_and_several_eval_sets(tmp_path):
    rows = [{"labels": torch.zeros(4)}]
    trainer = small_trainer(tmp_path, eval_dataset={"a": rows, "b": rows})
    dataset = datasets.Dataset.from_dict({"source": AUDIO[:2]}).cast_column(
        "source", datasets.Audio()
    )
    calls = []

    def first_half(model, examples):
        calls.append(len(examples))
        return [(16000, e["source"]["array"][: len(e["source"]["array"]) // 2]) for e in examples]

    AudioEvaluationCallback(
        first_half, dataset, "duration_ratio", columns={"reference_audio": "source"}
    ).attach(trainer)
    assert trainer.evaluate()["eval_duration_ratio"] == pytest.approx(0.5, abs=1e-3)
    assert calls == [2]


def test_generate_may_reuse_a_file_name(tmp_path):
    def generate(model, examples):
        soundfile.write(tmp_path / "out.wav", np.sin(np.arange(examples[0]["frames"])), 8000)
        return [tmp_path / "out.wav"]

    rows = [{"frames": n, "reference_audio": (8000, np.sin(np.arange(n)))} for n in (4000, 8000)]
    trainer = small_trainer(tmp_path)
    AudioEvaluationCallback(generate, rows, "duration_ratio", generate_batch_size=1).attach(trainer)
    assert trainer.evaluate()["eval_duration_within_20"] == 1


def test_generate_may_return_a_padded_batch_with_its_lengths(tmp_path):
    trainer = small_trainer(tmp_path)
    rows = [{"reference_audio": (8000, np.sin(np.arange(n)))} for n in (4000, 8000)]
    generate = scripted(
        {"audio": np.sin(np.arange(16_000)).reshape(2, -1), "lengths": [4000, 8000]}
    )
    AudioEvaluationCallback(generate, rows, "duration_ratio", sampling_rate=8000).attach(trainer)
    assert trainer.evaluate()["eval_duration_ratio"] == 1


def test_the_data_sets_own_audio_is_not_what_is_scored(tmp_path):
    real, half = ((8000, np.sin(np.arange(frames))) for frames in (8000, 4000))
    trainer = small_trainer(tmp_path)
    rows = [{"audio": real, "reference_audio": real}]
    generate = scripted({"predictions": [half]})
    AudioEvaluationCallback(generate, rows, "duration_ratio").attach(trainer)
    assert trainer.evaluate()["eval_duration_ratio"] == 0.5


def test_a_callback_that_was_not_attached_says_so(tmp_path):
    callback = AudioEvaluationCallback(scripted(), [{"text": "a"}], ["duration_ratio"])
    with pytest.raises(speechgauge.InputError, match="attach"):
        small_trainer(tmp_path, callbacks=[callback]).train()


RANK = """
import json, runpy, sys
trainer = runpy.run_path(sys.argv[1])["build_trainer"](sys.argv[2])
trainer.train()
with open(f"{sys.argv[2]}/rank{trainer.args.process_index}.json", "w") as file:
    json.dump(trainer.state.log_history, file)
"""


def our_scores(history):
    return [
        {key: value for key, value in entry.items() if "consistency" in key or "duration" in key}
        for entry in history
        if "eval_wer_consistency" in entry
    ]


@pytest.mark.slow
def test_two_processes_see_the_scores_of_one(tmp_path):
    with ranks(2, "-c", RANK, ROOT / "examples/train_audio.py", tmp_path):
        single = example("train_audio.py").build_trainer(tmp_path / "single")
        single.train()
    expected = our_scores(single.state.log_history)
    assert len(expected) == 2
    for rank in "01":
        assert our_scores(json.loads((tmp_path / f"rank{rank}.json").read_text())) == expected
