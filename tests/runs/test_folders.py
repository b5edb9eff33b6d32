import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from speechgauge.core.errors import ModelError
from speechgauge.engine import chunks
from speechgauge.metrics.recognition.error_rate import ErrorRate
from speechgauge.metrics.translation.overlap import Bleu
from support.samples import AUDIO, PROMPTS


@pytest.fixture
def measured(monkeypatch):
    """Makes chunks of five, and lists the ids that error_rate measures."""
    monkeypatch.setattr(chunks, "_TEXT_CHUNK", 5)
    ids, measure = [], ErrorRate.measure

    def spy(self, items):
        ids.extend(item["id"] for item in items)
        return measure(self, items)

    monkeypatch.setattr(ErrorRate, "measure", spy)
    return ids


def lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def test_a_folder_holds_what_was_printed_and_each_item(score, corpus, files):
    rows = corpus()
    printed = score(rows, "--output", "run")
    assert printed.scores == score(rows).scores
    assert not any(key.endswith("_per_item") for key in printed.scores)
    assert json.loads(files("run")["scores.json"]) == json.loads(printed.out)
    assert json.loads(files("run")["run.json"])["format_version"] == 1
    assert lines("run/inputs.jsonl") == rows
    listed = score(rows, "--set", "per_item=true").scores
    items = lines("run/items/error_rate.jsonl")
    assert [item["scores"]["wer"] for item in items] == listed["wer_per_item"]
    assert score(rows, "--set", "per_item=true", "--output", "run").scores == listed


@pytest.mark.parametrize(
    ("change", "flags", "said"),
    [
        ({"predictions": "other"}, (), "inputs"),
        ({"id": "renamed"}, (), "inputs"),
        ({}, ("--set", "tokenize=char"), "tok:13a against tok:char"),
        ({}, ("--metrics", "cjk_chrf"), "metrics"),
        ({}, ("--shard", "1/2"), "shard"),
    ],
)
def test_a_different_run_is_refused(score, store, corpus, files, change, flags, said):
    rows = corpus()
    before = files(store("run", rows))
    rows[3].update(change)
    refused = score(rows, "--output", "run", *flags)
    assert refused.code == 2 and said in refused.err
    assert files("run") == before
    store("run", rows, *flags, "--overwrite")
    assert files("run") == files(store("fresh", rows, *flags))


def test_the_same_run_measures_nothing_again(store, corpus, files, measured):
    before = files(store("run", corpus()))
    measured.clear()
    store("run", corpus(), "--set", "device=cpu", "--set", "batch_size=3", "--no-cache")
    assert measured == [] and files("run") == before


def test_new_settings_for_the_result_reuse_the_rows_and_say_so(score, store, corpus, measured):
    store("run", corpus())
    measured.clear()
    again = score(corpus(), "--output", "run", "--by", "speaker")
    assert measured == [] and "rewritten" in again.err
    assert len(json.loads(Path("run/scores.json").read_text())["groups"]["speaker"]) == 4


def test_audio_counts_by_its_content_and_not_its_place(score, store):
    rows = [{"id": "a", "audio": "a.flac", "reference_audio": PROMPTS[0]}]
    flags = ("--metrics", "duration_ratio")
    shutil.copy(AUDIO[0], "a.flac")
    store("run", rows, *flags)
    store("run", [{**rows[0], "audio": AUDIO[0]}], *flags)
    shutil.copy(AUDIO[1], "a.flac")
    assert "different run" in score(rows, "--output", "run", *flags).err


def test_other_files_are_never_replaced(score, corpus):
    Path("mine").mkdir()
    Path("mine/scores.json").write_text("mine")
    for place in ("mine", "mine/scores.json"):
        assert score(corpus(), "--output", place, "--overwrite").code == 2
    assert Path("mine/scores.json").read_text() == "mine"


_KILLED_IN_THE_THIRD_CHUNK = """
import os, signal, sys
from speechgauge.cli.main import main
from speechgauge.metrics.recognition.error_rate import ErrorRate
from speechgauge.engine import chunks

chunks._TEXT_CHUNK, measure = 5, ErrorRate.measure
ErrorRate.measure = lambda self, items: (
    os.kill(os.getpid(), signal.SIGKILL) if items[0]["id"] == "u10" else measure(self, items)
)
main(sys.argv[1:])
"""


def test_a_killed_run_resumes_to_the_same_files(command, store, corpus, files, measured):
    whole = files(store("whole", corpus()))
    words = ["score", "manifest.jsonl", "--metrics", "cjk_bleu,error_rate", "--output", "run"]
    killed = subprocess.run([sys.executable, "-c", _KILLED_IN_THE_THIRD_CHUNK, *words])
    assert killed.returncode == -signal.SIGKILL
    assert "not finished" in command("compare", "whole", "run").err
    measured.clear()
    assert "already holds 25 of 48 rows" in command(*words).err
    assert measured == [f"u{number}" for number in range(10, 24)]
    assert files("run") == whole


def test_scores_are_printed_even_if_the_disk_fills_at_the_end(score, store, corpus, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    store("run", corpus())
    monkeypatch.setattr(os, "fsync", full)
    unsaved = score(corpus(), "--output", "run", "--by", "speaker")
    assert unsaved.code == 1 and "No space left" in unsaved.err
    assert len(json.loads(unsaved.out)["groups"]["speaker"]) == 4


def test_a_metric_whose_model_failed_is_added_later(
    score, store, corpus, files, measured, monkeypatch
):
    def missing(self):
        raise ModelError("The model is not here.")

    with monkeypatch.context() as patch:
        patch.setattr(Bleu, "signature", missing)
        partial = score(corpus(), "--output", "run")
    assert partial.code == 1 and list(json.loads(partial.out)["errors"]) == ["cjk_bleu"]
    measured.clear()
    whole = files(store("run", corpus()))
    assert measured == [] and whole == files(store("whole", corpus()))
    monkeypatch.setattr(Bleu, "signature", missing)
    assert score(corpus(), "--output", "run").code == 1
    assert files("run") == whole


def test_bad_items_of_every_metric_are_listed_together(score, corpus):
    rows = [{**row, "audio": AUDIO[0], "reference_audio": PROMPTS[0]} for row in corpus(3)]
    rows[0]["predictions"], rows[2]["audio"] = None, "absent.wav"
    refused = score(rows, "--metrics", "cjk_bleu,duration_ratio", "--output", "run")
    assert refused.code == 2 and "item u0" in refused.err and "item u2" in refused.err
    assert not Path("run").exists()


def test_a_newer_format_is_refused(command, score, store, corpus):
    path = Path(store("run", corpus()), "run.json")
    path.write_text(json.dumps({"format": "speechgauge-run", "format_version": 2}))
    for refused in (command("report", "run"), score(corpus(), "--output", "run")):
        assert refused.code == 2 and "Upgrade speechgauge" in refused.err


@pytest.mark.parametrize("name", ["run.json", "scores.json", "inputs.jsonl", "rows/cjk_bleu.jsonl"])
def test_a_damaged_file_is_refused(command, store, corpus, name):
    path = Path(store("run", corpus()), name)
    whole = path.read_bytes()
    for damaged in (whole[:-20], b"".join(whole.splitlines(True)[:-1]), b"", b"[1]", b"\xff"):
        path.write_bytes(damaged)
        refused = command("merge", "run")
        assert refused.code == 2 and refused.err.startswith("error: run"), damaged[-30:]
