"""The same data gives the same scores, whichever way it comes in."""

import json
from pathlib import Path

import pytest
import sacrebleu
from gradio_client import Client, handle_file
from trainer.training import small_trainer

import speechgauge
from speechgauge.app.choices import CHOICES
from speechgauge.app.serving import launch
from speechgauge.cli.app import app_of
from speechgauge.compat.multimetric_eval import SpeechQualityEvaluator, TranslationEvaluator
from speechgauge.trainer import AudioEvaluationCallback
from support.samples import AUDIO, TEXTS, TINY

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

METRICS = ["cjk_bleu", "cjk_chrf", "cer_consistency"]
# The drop-in has the one normaliser.
OPTIONS = {"lang": "en", "asr_model": TINY, "normalize": "multimetriceval", "cache": True}
KEYS = ("bleu", "chrf", "wer_consistency")


def through_the_app(rows, folder):
    names = [{**row, "audio": Path(row["audio"]).name} for row in rows]
    (folder / "items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in names))
    files = [handle_file(path) for path in (folder / "items.jsonl", *AUDIO)]
    choices = [values[0] for name, values in CHOICES.items() if name not in OPTIONS]
    app = app_of(["overview"], OPTIONS)
    client = Client(launch(app, "127.0.0.1", None), verbose=False, download_files=folder)
    try:
        values = [files, METRICS, False, "en", *choices]
        [boxes] = [event.inputs for event in app.fns.values() if event.api_name == "overview"]
        values += [box.value for box in boxes[len(values) :]]
        _, downloads, _ = client.predict(*values, api_name="/overview")
    finally:
        client.close()
        app.close(verbose=False)
    return json.loads(Path(downloads["value"][0]).read_text())["scores"]


def through_the_trainer(rows, folder):
    def generate(model, examples):
        return {
            name: [example[f"own_{name}"] for example in examples]
            for name in ("audio", "predictions")
        }

    known = [
        {
            "own_audio": r["audio"],
            "own_predictions": r["predictions"],
            "text": r["text"],
            "references": r["references"],
        }
        for r in rows
    ]
    trainer = small_trainer(folder)
    AudioEvaluationCallback(generate, known, METRICS, confidence=True, **OPTIONS).attach(trainer)
    return {key.removeprefix("eval_"): value for key, value in trainer.evaluate().items()}


def test_six_ways_agree(frame, command, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "gradio"))
    frame = frame[["predictions", "references"]][:4].assign(audio=AUDIO, text=TEXTS)
    rows, columns = frame.to_dict("records"), frame.to_dict("list")
    frame.to_csv("items.csv", index=False)
    settings = [f"--set={name}={value}" for name, value in OPTIONS.items()]
    expected = command(
        "score", "items.csv", "--metrics", ",".join(METRICS), *settings, "--json"
    ).scores
    assert (
        expected["bleu"]
        == sacrebleu.corpus_bleu(columns["predictions"], [columns["references"]]).score
    )
    assert 0 < expected["wer_consistency"] < 0.5

    assert speechgauge.score(frame, METRICS, **OPTIONS).scores == expected
    assert speechgauge.combine(METRICS, confidence=True, **OPTIONS).compute(**columns) == expected
    assert through_the_app(rows, tmp_path) == expected
    numbers = {key: value for key, value in expected.items() if not isinstance(value, str)}
    assert numbers.items() <= through_the_trainer(rows, tmp_path).items()

    text = TranslationEvaluator(use_comet=False).evaluate_all(
        columns["references"], columns["predictions"]
    )
    speech = SpeechQualityEvaluator(use_utmos=False, whisper_model=TINY).evaluate_all(AUDIO, TEXTS)
    assert [text["sacreBLEU"], text["chrF++"], speech["WER_Consistency"]] == [
        round(expected[key], 4) for key in KEYS
    ]
