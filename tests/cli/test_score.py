import json
import shutil
import subprocess
import sys

import pytest

import speechgauge
from support.samples import AUDIO, TEXTS, TINY

PREDICTIONS = ["今天天气真好", "", "2018年開工。"]
REFERENCES = ["今天天气很好", "你好", "二零一八年开工"]


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


@pytest.fixture
def line_files(tmp_path):
    predictions, references = (
        write(tmp_path / "h.txt", PREDICTIONS),
        write(tmp_path / "r.txt", REFERENCES),
    )
    return ["score", "--predictions", predictions, "--references", references]


def test_json_holds_what_compute_returns(command, line_files):
    done = command(*line_files, "--json")
    suite = speechgauge.combine(["cjk_bleu", "cjk_chrf", "error_rate"], confidence=True)
    assert done.scores == suite.compute(predictions=PREDICTIONS, references=REFERENCES)
    assert "cjk_bleu, cjk_chrf, error_rate" in done.err


def test_the_table_shows_scores_intervals_and_signatures(command, line_files):
    done = command(*line_files, "--metrics", "error_rate", "--set", "normalize=basic")
    row = next(line for line in done.out.splitlines() if line.startswith("cer "))
    assert f"{8 / 15:.2%}" in row
    assert " to " in row
    assert "normalize:basic" in done.out


def test_a_folder_and_a_manifest_give_the_same(command, tmp_path):
    (tmp_path / "out").mkdir()
    for name, clip in zip(("2.flac", "10.flac"), AUDIO, strict=False):
        shutil.copy(clip, tmp_path / "out" / name)
    rows = [
        {"audio": f"out/{n}.flac", "text": text} for n, text in zip((2, 10), TEXTS, strict=False)
    ]
    options = ["--lang", "en", "--set", f"asr_model={TINY}", "--json"]
    manifest = command("score", write(tmp_path / "m.jsonl", map(json.dumps, rows)), *options)
    text = write(tmp_path / "text.txt", TEXTS[:2])
    folder = command("score", "--audio", tmp_path / "out", "--text", text, "--in-order", *options)
    assert folder.scores == manifest.scores
    assert folder.scores["wer_consistency"] == 0


def test_a_missing_model_leaves_the_other_scores(command, tmp_path):
    rows = [{"audio": AUDIO[0], "predictions": TEXTS[0], "references": TEXTS[0]}]
    manifest = write(tmp_path / "m.jsonl", map(json.dumps, rows))
    done = command("score", manifest, "--lang", "en", "--set", "asr_model=./nowhere", "--json")
    assert done.code == 1
    assert json.loads(done.out)["scores"]["chrf"] == 100
    assert "Set asr_model to a local path" in done.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--lang", "xx"], "Unknown language 'xx'"),
        (["--set", "normalise=basic"], "Did you mean 'normalize'"),
        (["--set", "normalize"], "option=value"),
        (["--metrics", "blue"], "Unknown metric 'blue'"),
        (["--metrics", "cer_consistency"], "is not a file"),
        (["--sources", "gone.txt"], "gone.txt"),
    ],
)
def test_bad_input_exits_2_with_a_message(command, line_files, words, message):
    done = command(*line_files, *words)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def imported_by(*words):
    command = [sys.executable, "-X", "importtime", "-m", "speechgauge", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_the_command_imports_only_what_the_job_needs(line_files, tmp_path):
    heavy = {"evaluate", "datasets", "torch", "transformers"}
    assert not imported_by("--help") & {*heavy, "numpy", "rich"}
    assert not imported_by(*line_files) & heavy
    manifest = write(tmp_path / "m.jsonl", [json.dumps({"audio": AUDIO[0], "text": TEXTS[0]})])
    speech = [
        "score",
        manifest,
        "--lang",
        "en",
        "--set",
        f"asr_model={TINY}",
        "--set",
        "device=cpu",
    ]
    assert not imported_by(*speech) & heavy
    assert "ctranslate2" not in imported_by(*speech)


def test_a_log_of_traces_is_not_taken_for_a_manifest(command, tmp_path):
    trace = {"prediction": "ja", "reference": "ja", "delays": [300], "source_length": 900}
    refused = command("score", write(tmp_path / "instances.log", [json.dumps(trace)]))
    assert refused.code == 2 and "--traces" in refused.err
