import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import numpy as np
import pytest
import soundfile
from huggingface_hub import snapshot_download

import speechgauge
from speechgauge.audio.cells import read_clip
from speechgauge.models.batching import Batching
from speechgauge.models.cache import read_pin, write_pin
from speechgauge.models.checkpoints import find_checkpoint
from speechgauge.models.loop import Loop
from speechgauge.models.outputs import STORE, read_outputs, through_cache, write_outputs
from support.samples import AUDIO, TINY


def stored(key):
    return read_outputs([key], disk=True).get(key)


def store(key, output):
    write_outputs({key: output}, disk=True)


def test_outputs_are_keyed_by_content_and_recipe(fresh_cache):
    samples, rate = soundfile.read(AUDIO[0], dtype="int16")
    clips = [read_clip(cell, {}) for cell in (AUDIO[0], (rate, samples), AUDIO[1])]
    seen = []

    def outputs(recipe):
        return Loop(
            recipe,
            cut=lambda clip: [clip.samples()],
            start=lambda: Batching(recipe, "cpu"),
            run=lambda windows: seen.extend(windows) or windows,
            join=lambda clip, windows: {"middle": windows[0][9000:9004]},
            disk=True,
        ).outputs(clips)

    fresh, cached = outputs("one"), outputs("one")
    assert len(seen) == 2
    assert all(np.array_equal(a["middle"], b["middle"]) for a, b in zip(fresh, cached, strict=True))
    outputs("two")
    assert len(seen) == 4


def test_a_batch_opens_the_store_once_to_look_and_once_to_keep(fresh_cache, monkeypatch):
    store("key", {})
    opened, connect = [], sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: opened.append(a) or connect(*a, **k))
    numbers = list(range(1200))
    keys, expected = [*map(str, numbers)], [{"n": n} for n in numbers]
    assert through_cache(numbers, keys, lambda new: [{"n": n} for n in new], disk=True) == expected
    assert through_cache(numbers, keys, None, disk=True) == expected
    assert len(opened) == 3


def test_the_oldest_entries_make_way(fresh_cache, monkeypatch):
    monkeypatch.setenv("SPEECHGAUGE_CACHE_GB", "0.0002")
    keys = [f"key {at}" for at in range(300)]
    for start in range(0, 300, 20):
        write_outputs({key: {"text": "x" * 3000} for key in keys[start : start + 20]}, disk=True)
        assert (fresh_cache / "outputs" / STORE).stat().st_size <= 200_000
    left = read_outputs(keys, disk=True)
    assert len(left) > 40 and left.keys() == set(keys[-len(left) :])
    monkeypatch.setenv("SPEECHGAUGE_CACHE_GB", "0")
    store("last", {})
    assert not read_outputs([*keys, "last"], disk=True)


@pytest.mark.parametrize("limit", ["2GB", "-1", "nan", "inf"])
def test_a_limit_that_is_no_size_is_refused_before_the_model_runs(fresh_cache, monkeypatch, limit):
    monkeypatch.setenv("SPEECHGAUGE_CACHE_GB", limit)
    with pytest.raises(speechgauge.OptionError, match="SPEECHGAUGE_CACHE_GB must be a number"):
        through_cache(["input"], ["key"], None, disk=True)


def test_without_the_disk_nothing_is_written_or_read(fresh_cache):
    store("key", {"from": "disk"})
    before = (fresh_cache / "outputs" / STORE).read_bytes()
    write_outputs({"other": {"from": "memory"}}, disk=False)
    assert read_outputs(["key", "other"], disk=False) == {"other": {"from": "memory"}}
    assert (fresh_cache / "outputs" / STORE).read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b[: len(b) // 2],
        lambda b: b"",
        lambda b: b"no database" * 99,
        lambda b: b[:100] + bytes(len(b) - 100),
        lambda b: b.replace(b"yes", b"not"),
        lambda b: b.replace(b"CREATE TABLE", b"CREATE T\xc1BLE"),
    ],
)
def test_damage_is_a_miss_and_the_cache_then_works_again(fresh_cache, damage, recwarn):
    store("key", {"text": "yes"})
    file = fresh_cache / "outputs" / STORE
    file.write_bytes(damage(file.read_bytes()))
    assert stored("key") is None
    store("key", {"text": "again"})
    assert stored("key") == {"text": "again"} and not recwarn


def test_a_store_that_stays_locked_is_waited_for_once(fresh_cache, monkeypatch):
    store("key", {})
    waits, connect = [], sqlite3.connect
    with closing(connect(fresh_cache / "outputs" / STORE)) as other:
        other.execute("BEGIN EXCLUSIVE")
        monkeypatch.setattr(
            sqlite3, "connect", lambda p, s, **k: waits.append(s) or connect(p, 0, **k)
        )
        with pytest.warns(speechgauge.SpeechgaugeWarning, match="locked"):
            assert through_cache([1], ["new"], lambda new: [{"n": 1}], disk=True) == [{"n": 1}]
        assert stored("key") is None
    assert stored("key") == {}
    assert waits == [10, 0, 0, 0]


def test_the_store_has_the_permissions_of_any_new_file(fresh_cache, request):
    request.addfinalizer(partial(os.umask, os.umask(0o002)))
    store("key", {})
    assert (fresh_cache / "outputs" / STORE).stat().st_mode & 0o777 == 0o664


def test_an_unwritable_cache_warns_and_scoring_goes_on(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SPEECHGAUGE_CACHE", str(tmp_path / "file"))
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="cannot be written"):
        store("key", {"text": "kept"})
    write_pin("model", {"revision": "abc"})
    assert (stored("key"), read_pin("model")) == ({"text": "kept"}, {"revision": "abc"})


WRITER = """
import time
from speechgauge.models.outputs import write_outputs
for turn in range(100_000):
    write_outputs({"key": {"text": "ab"[turn % 2] * 200_000}}, disk=True)
    if not turn:
        print(flush=True)
    time.sleep(0.002)
"""


def test_readers_see_whole_entries_while_writers_race_and_are_killed(fresh_cache):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE) for _ in range(2)
    ]
    try:
        for writer in writers:
            writer.stdout.readline()
        seen = {stored("key")["text"] for _ in range(100)}
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
    assert seen | {stored("key")["text"]} <= {"a" * 200_000, "b" * 200_000}


def test_a_local_model_is_named_by_its_content(tmp_path):
    identities = []
    for name, weights in (("a", b"1"), ("b", b"1"), ("b", b"2")):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "model.safetensors").write_bytes(weights)
        identities.append(find_checkpoint(str(tmp_path / name), "asr_model").identity)
    assert identities[0] == identities[1] != identities[2]


def test_a_downloaded_model_is_found_offline(tmp_path, monkeypatch):
    online = find_checkpoint(TINY, "asr_model")
    monkeypatch.setenv("SPEECHGAUGE_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    offline = find_checkpoint(TINY, "asr_model")
    assert offline.identity == online.identity and offline.path.samefile(online.path)
    with pytest.raises(speechgauge.ModelError, match="Set asr_model to a local path"):
        find_checkpoint("openai/no-such-model", "asr_model")


def test_a_download_that_broke_off_is_not_a_model(tmp_path, monkeypatch):
    """Without its generation_config.json, Whisper would load and decode otherwise."""
    whole = find_checkpoint(TINY, "asr_model").path
    root = tmp_path / "hub" / whole.parents[1].name
    partial = root / "snapshots" / whole.name
    partial.mkdir(parents=True)
    (root / "refs").mkdir()
    (root / "refs/main").write_text(whole.name)
    for file in whole.iterdir():
        if file.name != "generation_config.json":
            (partial / file.name).symlink_to(file)

    def break_off(*arguments, **options):
        if options.get("local_files_only"):
            return snapshot_download(*arguments, **options)
        raise ConnectionError("the connection was reset")

    monkeypatch.setenv("SPEECHGAUGE_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.snapshot_download", break_off)
    with pytest.raises(speechgauge.ModelError, match="connection was reset"):
        find_checkpoint(TINY, "asr_model")
    (partial / "generation_config.json").symlink_to(whole / "generation_config.json")
    assert find_checkpoint(TINY, "asr_model").path == partial
