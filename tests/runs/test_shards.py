import json
import shutil
from pathlib import Path

import pytest

from speechgauge.runs.folder.writing import RunWriter
from speechgauge.runs.slurm import minutes
from support.samples import AUDIO, PROMPTS


def shards(store, rows, count, *flags, name="part"):
    return [
        store(f"{name}{number}", rows, "--shard", f"{number}/{count}", *flags)
        for number in range(1, count + 1)
    ]


@pytest.mark.parametrize(("size", "count"), [(23, 3), (2, 3)])
def test_merged_shards_are_the_single_run_byte_for_byte(command, store, corpus, files, size, count):
    rows = [{**row, "lang": ("en", "de")[at % 5 == 0]} for at, row in enumerate(corpus(size))]
    rows[1]["predictions"] = None
    flags = ("--by", "speaker", "--set", "on_error=skip", "--set", "resamples=100")
    merged = command("merge", *shards(store, rows, count, *flags)[::-1], "--output", "merged")
    assert merged.code == 0, merged.err
    assert files("merged") == files(store("single", rows, *flags))


def test_shards_of_audio_merge_exactly(command, store, files):
    rows = [{"audio": a, "reference_audio": b} for a, b in zip(AUDIO, PROMPTS, strict=True)]
    flags = ("--metrics", "duration_ratio")
    command("merge", *shards(store, rows, 2, *flags), "--output", "run")
    merged = files("run")
    shutil.rmtree("run")
    assert merged == files(store("run", rows, *flags))


def test_shards_take_the_language_from_the_whole_corpus(command, score, store):
    texts = ["東京大学", "窓を閉めてください", "京都大学", "庭に花が咲いている"]
    rows = [{"predictions": text[1:], "references": text} for text in texts]
    assert command("merge", *shards(store, rows, 2), "--json").scores == score(rows).scores


def test_wrong_sets_of_shards_are_refused(command, store, corpus):
    parts = shards(store, corpus(), 3)
    third = ("--shard", "3/3")
    for folders, said in [
        (parts[:2], "missing: 3/3"),
        ([*parts, parts[1]], "2/3 is repeated"),
        ([*parts[:2], store("half", corpus(), "--shard", "2/2")], "not split alike"),
        ([*parts[:2], store("other", corpus(seed=1), *third)], "different inputs"),
        ([*parts[:2], store("short", corpus(21), *third)], "24 against 21"),
        ([*parts[:2], store("char", corpus(), *third, "--set", "tokenize=char")], "tok:char"),
        ([*parts[:2], store("seed", corpus(), *third, "--set", "seed=1")], "seed"),
    ]:
        refused = command("merge", *folders, "--output", "merged")
        assert refused.code == 2 and said in refused.err
        assert not Path("merged").exists()
    assert command("merge", *parts, "--output", parts[0], "--overwrite").code == 2


def test_after_an_item_is_mended_only_its_shard_runs_again(command, score, store, corpus):
    broken = corpus()
    broken[1]["predictions"] = None
    store("one", broken, "--shard", "1/2")
    assert score(broken, "--shard", "2/2", "--output", "two").code == 2
    store("two", corpus(), "--shard", "2/2")
    assert command("merge", "one", "two", "--json").scores == score(corpus()).scores


@pytest.mark.parametrize(
    "flags",
    [
        *(("--shard", spelling) for spelling in ("0/2", "3/2", "1", "1/0", "a/b")),
        ("--slurm", "0"),
        ("--slurm", "2"),
        ("--slurm", "2", "--shard", "1/2"),
        ("--partition", "gpu"),
        ("--devices", "tpu"),
    ],
)
def test_bad_flags_are_refused(score, corpus, flags):
    refused = score(corpus(4), *flags)
    assert refused.code == 2 and not refused.out


def test_time_limits_are_read_as_slurm_reads_them():
    spellings = ("90", "1:30", "2:00:00", "1-12", "1-0:30", "2-00:00:01")
    assert list(map(minutes, spellings)) == [90, 2, 120, 2160, 1470, 2881]


def test_devices_share_the_work_and_only_a_failed_one_runs_again(score, store, corpus, files):
    broken, flags = corpus(), ("--output", "run", "--devices", "cpu,cpu")
    broken[1]["predictions"] = None
    failed = score(broken, *flags)
    assert failed.code == 2 and "1 shard failed: 2/2" in failed.err and "item u1" in failed.err
    first = Path("run/shards/1-of-2/scores.json").stat().st_mtime_ns
    assert score(corpus(), *flags).code == 0
    assert Path("run/shards/1-of-2/scores.json").stat().st_mtime_ns == first
    assert files("run") == files(store("single", corpus()))
    assert "Sharing" not in score(corpus(), *flags).err
    assert "different run" in score(corpus(seed=1), *flags).err


def test_of_two_runs_that_start_together_one_gets_the_folder(score, store, corpus, monkeypatch):
    store("rival", corpus(seed=1))
    claim = RunWriter._claim

    def overtaken(self, description):
        shutil.copytree("rival", "run", dirs_exist_ok=True)
        return claim(self, description)

    monkeypatch.setattr(RunWriter, "_claim", overtaken)
    assert "different run" in score(corpus(), "--output", "run").err
    assert json.loads(Path("run/run.json").read_text()) == json.loads(
        Path("rival/run.json").read_text()
    )
