"""Runs that users hold. If one fails here, mend the code: these folders are never rewritten."""

import json
import shutil
from pathlib import Path

import pytest

import speechgauge
from speechgauge.core import signature
from speechgauge.metrics.registry import scorer_class
from speechgauge.runs.folder import layout as run_format
from support.stored_runs import assert_keeps

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("version_1/*/run.json"))


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.fixture
def later_release(monkeypatch):
    """Has another version, and neither the libraries nor the models that signed the runs."""
    for module in (signature, run_format):
        monkeypatch.setattr(module, "__version__", "99.0")
    for name in speechgauge.list_metrics():
        for method in ("signature", "measure"):
            monkeypatch.setattr(scorer_class(name), method, None)


def test_every_metric_has_a_stored_run():
    """For a new metric: python tests/runs/keep_run.py NAME"""
    stored = {name for folder in FOLDERS for name in read(folder / "run.json")["metrics"]}
    assert stored >= set(speechgauge.list_metrics())


def test_a_run_of_a_normaliser_that_is_gone_is_not_compared_with_a_new_one(command):
    old = Path(__file__).parent / "version_1/standard_1"
    scored = command("score", old / "inputs.jsonl", "--metrics", "error_rate", "--output", "new")
    assert scored.code == 0
    refused = command("compare", old, "new")
    assert refused.code == 2
    assert "Score standard_1 again with normalize=standard" in " ".join(refused.err.split())


@pytest.mark.parametrize("form", ["short", "long"])
def test_a_stored_latency_run_is_found_complete_by_its_command(command, form):
    shutil.copytree(Path(__file__).parent / f"version_1/{form}_form_log", "run")
    stored = read(Path("run/scores.json"))["scores"]
    words = ["score", "--traces=run/instances.log", "--metrics=simul_latency", "--output=run"]
    if form == "long":
        words += ["--segmentation=run/segments.json", "--references=run/references.txt"]
    again = command(*words, "--json")
    assert again.scores["rtf"] == stored["rtf"] and "already holds 2 of 2 rows" in again.err
    log = Path("run/instances.log")
    log.write_text(log.read_text().replace("[500,", "[400,"))
    assert "a different run" in command(*words).err


def test_stored_intervals_are_worked_out_again_and_the_folder_is_not_touched(command):
    folder = Path(__file__).parent / "version_1/normalize_standard_1"
    stored, run = read(folder / "scores.json")["scores"], speechgauge.open_run(folder)
    assert run.scores["wer_low"] != stored["wer_low"] and run.scores["wer"] == stored["wer"]
    assert run.scores["wer_high"] == run.by_key["wer"].high > stored["wer_high"]
    assert (
        run.scores["error_rate_signature"] == f"{stored['error_rate_signature']}|interval:bayes-1"
    )
    assert command("merge", folder, "--json").scores == run.scores
    assert read(folder / "scores.json")["scores"] == stored


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_later_release_gives_the_stored_result(command, later_release, folder):
    stored = read(folder / "scores.json")
    del stored["notes"]
    assert command("merge", folder, "--output", "copy").code == 0
    assert_keeps(read(Path("copy/scores.json")), stored)
    compared = command("compare", folder, "copy", "--json", "--resamples", 100)
    assert {found["difference"] for found in json.loads(compared.out)["comparisons"]} - {None} == {
        0
    }
    assert command("report", folder).code == 0
    if folder.name == "speech":
        assert "data:audio/" in Path("report.html").read_text("utf-8")
