"""The user's files, inputs and earlier runs outlast every command."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import speechgauge
from speechgauge.core.errors import ModelError
from speechgauge.engine import chunks
from speechgauge.metrics.recognition.error_rate import ErrorRate
from speechgauge.metrics.translation.overlap import Bleu
from support.samples import AUDIO, PROMPTS
from support.stored_runs import assert_keeps

STORED = Path(__file__).parent / "version_1"
USERS_FILES = [
    ".lock",
    "parts/mine/notes.txt",
    "parts/mine/a.rows",
    "parts/error_rate/notes.txt",
    "items/mine.jsonl",
    "items/deep/error_rate.jsonl",
    "rows/.mine.tmp",
]


def write(name, text="mine"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


@pytest.fixture
def measured(monkeypatch):
    """Makes chunks of five, and lists what error_rate measures. It fails at any of ``fatal``."""
    monkeypatch.setattr(chunks, "_TEXT_CHUNK", 5)
    measure = ErrorRate.measure

    def spy(self, items):
        if any(item["id"] in spy.fatal for item in items):
            raise spy.error
        spy.ids += [item["id"] for item in items]
        return measure(self, items)

    spy.ids, spy.fatal, spy.error = [], [], ModelError("The model broke.")
    monkeypatch.setattr(ErrorRate, "measure", spy)
    return spy


def test_only_our_own_files_are_removed(command, store, corpus, files):
    store("run", corpus())
    for name in USERS_FILES:
        write(f"run/{name}")
    Path("run/parts/empty").mkdir()
    store("run", corpus())
    store("run", corpus(seed=1), "--metrics", "cjk_chrf", "--overwrite")
    assert command("score", "run", "--metrics", "cjk_bleu", "--output", "run").code == 0
    fresh = files(store("fresh", corpus(seed=1), "--metrics", "cjk_chrf,cjk_bleu"))
    assert files("run") == {**fresh, **dict.fromkeys(USERS_FILES, b"mine")}
    assert Path("run/parts/empty").is_dir()


@pytest.mark.parametrize("flags", [(), ("--devices", "cpu,cpu")])
@pytest.mark.parametrize(
    "names", [["scores.json"], ["inputs.jsonl"], ["run.json", "inputs.jsonl"], ["rows/a.jsonl"]]
)
def test_a_folder_that_is_no_run_keeps_its_files(score, corpus, names, flags):
    paths = [Path(write(f"mine/{name}")) for name in names]
    refused = score(corpus(), "--output", "mine", "--overwrite", *flags)
    assert refused.code == 2 and "mine is not a run folder" in refused.err
    assert {path for path in Path("mine").rglob("*") if path.is_file()} == set(paths)
    assert all(path.read_text() == "mine" for path in paths) and "Sharing" not in refused.err


def test_a_new_metric_replaces_no_file_of_its_name(command, store, corpus):
    store("run", corpus())
    write("run/items/cjk_chrf.jsonl")
    refused = command("score", "run", "--metrics", "cjk_chrf", "--output", "run", "--overwrite")
    assert refused.code == 2 and "cjk_chrf.jsonl is no file of the run" in refused.err
    assert Path("run/items/cjk_chrf.jsonl").read_text() == "mine"


def test_a_damaged_run_is_scored_again_with_overwrite(score, store, corpus, files):
    whole = files(store("run", corpus()))
    Path("run/run.json").write_bytes(whole["run.json"][:100])
    assert "--overwrite scores the run again" in score(corpus(), "--output", "run").err
    assert files(store("run", corpus(), "--overwrite")) == whole


@pytest.mark.parametrize("metrics", ["error_rate", "cjk_bleu,error_rate"])
def test_overwrite_keeps_the_old_run_if_a_model_fails(
    score, store, corpus, files, measured, metrics
):
    old = speechgauge.open_run(store("run", corpus())).scores
    measured.fatal, flags = ["u10"], ("--metrics", metrics, "--overwrite")
    failed = score(corpus(seed=1), "--output", "run", *flags)
    assert failed.code == 1 and "run keeps the run that it had" in failed.err
    assert speechgauge.open_run("run").scores == old
    measured.fatal, measured.ids = [], []
    replaced = files(store("run", corpus(seed=1), *flags))
    assert measured.ids == [f"u{number}" for number in range(10, 24)]
    assert replaced == files(store("fresh", corpus(seed=1), *flags))


def test_overwrite_keeps_the_old_run_if_a_model_is_missing(
    score, store, corpus, files, monkeypatch
):
    def missing(self):
        raise ModelError("The model is not here.")

    old = files(store("run", corpus()))
    monkeypatch.setattr(Bleu, "signature", missing)
    failed = score(corpus(seed=1), "--output", "run", "--overwrite")
    assert failed.code == 1 and "cjk_bleu could not be scored" in failed.err
    assert old.items() <= files("run").items()


def test_overwrite_keeps_the_old_run_if_an_item_is_bad(store, corpus, files):
    old = files(store("run", corpus()))
    with pytest.raises(speechgauge.BadItemsError):
        speechgauge.score(corpus(), lambda predictions: None, output="run", overwrite=True)
    assert files("run") == old


@pytest.mark.slow
def test_overwrite_with_devices_keeps_the_old_run_and_its_shards(score, store, corpus, files):
    old = files(store("run", corpus(), "--devices", "cpu,cpu"))
    shard, log = files("run/shards/2-of-2"), Path(write("run/logs/2-of-2.log"))
    broken = corpus(seed=1)
    broken[1]["predictions"] = None
    assert score(broken, "--output", "run", "--devices", "cpu,cpu", "--overwrite").code == 2
    assert (files("run"), files("run/shards/2-of-2"), log.read_text()) == (old, shard, "mine")
    single = files(store("single", corpus(seed=1)))
    how = {"output": "run", "devices": "cpu,cpu", "overwrite": True}
    speechgauge.score("manifest.jsonl", "cjk_bleu,error_rate", **how)
    assert files("run") == single


@pytest.mark.parametrize("error", [KeyboardInterrupt(), ModelError("The model broke.")])
def test_adding_a_metric_resumes(command, store, corpus, files, measured, error):
    old = speechgauge.open_run(store("run", corpus(), "--metrics", "cjk_bleu")).scores
    words = ("score", "run", "--metrics", "error_rate", "--output", "run")
    measured.fatal, measured.error = ["u10"], error
    assert command(*words).code in (1, 130)
    assert speechgauge.open_run("run").scores == old
    measured.fatal, measured.ids = [], []
    assert "already holds 10 of 24 rows" in command(*words).err
    assert measured.ids == [f"u{number}" for number in range(10, 24)]
    assert files("run") == files(store("whole", corpus()))


def test_adding_a_metric_holds_the_lock(command, store, corpus):
    store("run", corpus())
    rivals = []

    def length(predictions):
        rivals[:] = rivals or [command("merge", "run", "--by", "speaker", "--output", "run")]
        return len(predictions)

    speechgauge.score("run", length, output="run")
    assert rivals[0].code == 2 and "Another command is writing run" in rivals[0].err


def test_an_unfinished_run_of_an_earlier_release_resumes(store, corpus, files, measured):
    whole = files(store("run", corpus(), "--metrics", "error_rate"))
    for kind in ("rows", "items"):
        first = whole[f"{kind}/error_rate.jsonl"].decode().splitlines(keepends=True)[:5]
        write(f"run/parts/error_rate/{1:020}-0123abcd.{kind}", "".join(first))
        shutil.rmtree(f"run/{kind}")
    Path("run/scores.json").unlink()
    measured.ids = []
    assert files(store("run", corpus(), "--metrics", "error_rate")) == whole
    assert len(measured.ids) == 19


def spellings(name):
    Path("soft.md").symlink_to(Path(name).absolute())
    os.link(name, "hard.md")
    Path("here").symlink_to(".")
    return [name, Path(name).absolute(), "soft.md", "hard.md", f"here/{name}"]


@pytest.mark.parametrize(
    "victim", ["hyp.txt", "refs/a.txt", "clips/a.flac", "mine.py", "helper.py", "list.txt"]
)
def test_an_error_report_replaces_no_input(command, victim, monkeypatch):
    monkeypatch.delitem(sys.modules, "helper", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    write("hyp.txt", "a\tthe red train\n")
    write("refs/a.txt", "the slow train\n")
    write("helper.py", "lower = str.lower\n")
    write("mine.py", "import helper\n\ndef plain(text):\n    return helper.lower(text)\n")
    shutil.copy(AUDIO[0], write("clips/a.flac"))
    write("list.txt", "clips/a.flac\n")
    words = ["score", "--predictions", "hyp.txt", "--references", "refs", "--audio", "list.txt"]
    words += ["--metrics", "error_rate", "--set", "normalize=mine.py:plain", "--error-report"]
    before = Path(victim).read_bytes()
    for spelling in spellings(victim):
        refused = command(*words, spelling)
        assert refused.code == 2 and "which is the input" in refused.err, refused.err
        assert not refused.out and Path(victim).read_bytes() == before
    for place in (write("other.txt"), "clips/errors.txt", "clips/errors.txt"):
        assert command(*words, place).code == 0
        assert Path(place).read_text().startswith("Errors in words")


def test_an_error_report_replaces_no_file_that_an_option_names(command):
    trace = {"prediction": "a b", "reference": "a b", "delays": [1, 2], "source_length": 2}
    write("log.jsonl", json.dumps(trace))
    words = ["score", "--traces", "log.jsonl", "--set", "word_times=grids", "--error-report"]
    for victim in ("log.jsonl", write("grids/0.TextGrid")):
        assert "which is the input" in command(*words, victim).err


@pytest.mark.parametrize("name", ["run.json", "scores.json", "inputs.jsonl", "rows/cjk_bleu.jsonl"])
def test_no_output_replaces_a_file_of_a_run(command, score, store, corpus, files, name):
    before = files(store("run", corpus()))
    shutil.copytree("run", "other")
    for place in [*spellings(f"run/{name}"), f"other/{name}"]:
        for refused in (
            command("report", "run", "--output", place),
            command("table", "run", "--format=csv", "--output", place),
            command("compare", "run", "run", "--json", "--output", place),
            command("score", "run", "--metrics", "cjk_chrf", "--error-report", place),
        ):
            assert refused.code == 2 and "would replace" in refused.err and not refused.out
        for function in (speechgauge.write_report, speechgauge.table):
            more = {"format": "csv"} if function is speechgauge.table else {}
            with pytest.raises(speechgauge.OptionError, match="would replace"):
                function("run", output=place, **more)
    with pytest.raises(speechgauge.OptionError, match="a file of the run"):
        speechgauge.score(corpus(), "error_rate", error_report=f"other/{name}")
    assert files("run") == files("other") == before
    assert score(corpus(), "--output", "new", "--error-report", f"new/{name}").code == 2
    assert not Path("new").exists()


def test_other_names_in_a_run_folder_are_free(command, score, corpus):
    for _ in range(2):
        assert score(corpus(), "--output", "run", "--error-report", "run/errors.txt").code == 0
        assert command("table", "run", "--output", "run/table.json").code == 0
        assert command("table", "run", "--output", "scores.json").code == 0


def refusals(command, run, victim):
    before = Path(victim).read_bytes()
    done = [
        command("report", run, "--output", victim),
        command("table", run, "--format=csv", "--output", victim),
        command("compare", run, run, "--json", "--output", victim),
        command("score", run, "--metrics=cjk_rouge", "--output", run, "--error-report", victim),
    ]
    assert Path(victim).read_bytes() == before
    return [own.code == 2 and "which is the input" in own.err for own in done]


@pytest.mark.parametrize("victim", ["hyp.txt", "refs/a.txt"])
def test_no_output_replaces_what_a_stored_run_was_scored_from(command, victim):
    write("old/hyp.txt", "a\tthe red train\nb\tthe letter\n")
    write("old/refs/a.txt", "the slow train\n")
    write("old/refs/b.txt", "the letter\n")
    words = ["score", "--metrics=error_rate", "--predictions=old/hyp.txt", "--references=old/refs"]
    for shard in (1, 2):
        assert command(*words, f"--shard={shard}/2", "--output", shard).code == 0
    assert command("merge", 1, 2, "--output", "merged").code == 0
    assert command("score", "merged", "--metrics=cjk_chrf", "--output", "old/run").code == 0
    shutil.copytree("old/run", "far/away/alone")
    for run in ("merged", "old/run", "far/away/alone"):
        assert all(refusals(command, run, f"old/{victim}"))
    Path("old").rename("new")
    assert all(refusals(command, "new/run", f"new/{victim}"))
    for _ in range(2):
        assert command("table", "new/run", "--output", "new/refs/table.md").code == 0
    again = command(*(word.replace("old/", "new/") for word in words), "--output", "merged")
    assert again.code == 0 and "already holds 2 of 2 rows" in again.err


def test_a_run_in_memory_guards_its_manifest_but_no_namesake_of_its_language():
    write("m.csv", "id,predictions,references\nu1,a b,a c\n")
    run = speechgauge.score("m.csv", "error_rate", lang="en")
    with pytest.raises(speechgauge.OptionError, match="which is the input"):
        speechgauge.write_report(run, "m.csv")
    table = write("en/table.csv")
    speechgauge.table(speechgauge.score("m.csv", "error_rate", lang="en"), output=table)
    assert Path(table).read_text() != "mine"


def test_a_report_replaces_no_clip(command, store):
    shutil.copy(AUDIO[0], "a.flac")
    store("run", [{"audio": "a.flac", "reference_audio": PROMPTS[0]}], "--metrics=duration_ratio")
    refused = command("report", "run", "--output", "a.flac")
    assert refused.code == 2 and Path("a.flac").read_bytes() == Path(AUDIO[0]).read_bytes()


def test_a_run_replaces_none_of_its_inputs(command, store, corpus, files):
    before = files(store("run", corpus()))
    words = ("score", "run/inputs.jsonl", "--metrics", "cjk_chrf", "--overwrite", "--output")
    refused = command(*words, "run")
    assert refused.code == 2 and "which is the input run/inputs.jsonl" in refused.err
    assert files("run") == before and command(*words, "other").code == 0


def test_the_demo_replaces_no_run_of_the_users(command, store, corpus, files):
    before = files(store("runs/translation", corpus()))
    refused = command("demo", "--output", "runs")
    assert refused.code == 2 and "new or empty folder" in refused.err
    assert files("runs/translation") == before


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_an_output_may_be_a_pipe(score, corpus):
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert score(corpus(2), "--error-report", "pipe").code == 0
        assert pipe.read().startswith("Errors in words") and Path("pipe").is_fifo()


@pytest.mark.parametrize("name", ["normalize_standard_1", "normalize_default", "added_metric"])
def test_a_metric_is_added_to_a_run_of_an_earlier_release(command, name):
    stored = json.loads((shutil.copytree(STORED / name, Path("run")) / "scores.json").read_bytes())
    opened = speechgauge.open_run("run").scores
    assert_keeps(opened, stored["scores"])
    added = command("score", "run", "--metrics", "cjk_rouge", "--output", "run", "--json").scores
    assert "rouge1" in added and added == speechgauge.open_run("run").scores
    assert {key: added[key] for key in opened} == pytest.approx(opened)


def test_a_normaliser_that_is_gone_is_neither_inherited_nor_advised(capsys):
    rows = [{"predictions": "a b", "references": "a b", "audio": AUDIO[0], "text": "a b"}]
    new = speechgauge.score(rows, "error_rate", lang="en", output="old")
    description = json.loads(Path("old/run.json").read_bytes())
    stored = json.loads((STORED / "normalize_standard_1/run.json").read_bytes())
    write("old/run.json", json.dumps({**description, "tables": stored["tables"]}))
    with pytest.raises(speechgauge.InputError, match="Score old again with normalize=standard\\."):
        speechgauge.compare({"old": "old", "new": new})
    run = speechgauge.score("old", "cer_consistency", asr_model=lambda clips, lang: ["A b."])
    assert run.scores["wer_consistency"] == 0
    assert "normalize=standard-1, which this release does not have" in capsys.readouterr().err
