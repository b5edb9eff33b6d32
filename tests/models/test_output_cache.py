import subprocess
import sys

import numpy as np
import pytest
import soundfile
from huggingface_hub import snapshot_download

import speechgauge
from speechgauge.audio.cells import read_clip
from speechgauge.models.cache import outputs_for, read_output, write_output
from speechgauge.models.checkpoints import find_checkpoint
from support.samples import AUDIO, TINY


class Model:
    def __init__(self):
        self.seen = 0

    def __call__(self, clips):
        self.seen += len(clips)
        return [{"start": clip.samples()[:4], "frames": clip.facts().frames} for clip in clips]


def test_outputs_are_keyed_by_content_and_recipe(fresh_cache):
    samples, rate = soundfile.read(AUDIO[0], dtype="int16")
    clips = [read_clip(cell, {}) for cell in (AUDIO[0], (rate, samples), AUDIO[1])]
    model = Model()
    fresh = outputs_for(clips, "one", model, disk=True)
    cached = outputs_for(clips, "one", model, disk=True)
    assert model.seen == 2
    assert all(np.array_equal(a["start"], b["start"]) for a, b in zip(fresh, cached, strict=True))
    outputs_for(clips, "two", model, disk=True)
    assert model.seen == 4


def test_without_the_disk_nothing_is_written_or_read(fresh_cache):
    write_output("key", {"from": "disk"}, disk=True)
    before = sorted(fresh_cache.glob("outputs/*/*"))
    assert read_output("key", disk=False) is None
    write_output("other", {"from": "memory"}, disk=False)
    assert read_output("other", disk=False) == {"from": "memory"}
    assert sorted(fresh_cache.glob("outputs/*/*")) == before


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-3], lambda b: b"", lambda b: b.replace(b"yes", b"not")]
)
def test_a_damaged_entry_is_a_miss(fresh_cache, damage):
    write_output("key", {"text": "yes"}, disk=True)
    [file] = fresh_cache.glob("outputs/*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert read_output("key", disk=True) is None


def test_an_unwritable_cache_warns_and_scoring_goes_on(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SPEECHGAUGE_CACHE", str(tmp_path / "file"))
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="cannot be written"):
        write_output("key", {"text": "kept"}, disk=True)
    assert read_output("key", disk=True) == {"text": "kept"}


WRITER = """
from speechgauge.models.cache import write_output
for turn in range(100_000):
    write_output("key", {"text": "ab"[turn % 2] * 200_000}, disk=True)
    if not turn:
        print(flush=True)
"""


def test_readers_see_whole_entries_while_writers_race_and_are_killed(fresh_cache):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE) for _ in range(2)
    ]
    try:
        for writer in writers:
            writer.stdout.readline()
        seen = {read_output("key", disk=True)["text"] for _ in range(200)}
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
    assert seen | {read_output("key", disk=True)["text"]} <= {"a" * 200_000, "b" * 200_000}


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
