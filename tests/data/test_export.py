import json
from pathlib import Path

import datasets
import pytest

import speechgauge
from speechgauge.data import exporting
from speechgauge.hub.uploading import dataset_files
from support.samples import AUDIO


def test_list_and_info_show_licences_and_download_nothing(command, server):
    listed = command("datasets", "list").out
    assert all(word in listed for word in ("cc-by-nc-sa-4.0", "cc-by-4.0", "unknown"))
    assert "not for commercial use" in command("datasets", "info", "ravdess").out
    info = json.loads(command("datasets", "info", "little_prince", "--json").out)
    assert info["license"] == "unknown"
    assert command("datasets", "info", "nothing").code == 2
    assert server.asked == []


def test_an_export_stands_alone(command, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "_BYTES_A_FILE", 1)
    folder = tmp_path / "export"
    assert command("datasets", "export", "ravdess", "--output", folder).code == 0
    assert len(dataset_files(folder)) == 1 + 3

    clips = datasets.load_dataset(str(folder), split="test", cache_dir=str(tmp_path / "stock"))
    assert isinstance(clips.features["audio"], datasets.Audio)
    assert clips[1]["labels"] == "disgusted"
    content = Path(AUDIO[1]).read_bytes()
    assert clips[1]["audio"] == {"bytes": content, "path": "03-01-07-01-02-02-12.wav"}
    metric = speechgauge.load("duration_ratio")
    assert metric.compute(audio=clips["audio"], reference_audio=AUDIO[:3])["duration_ratio"] == 1

    again = command("datasets", "export", "ravdess", "--output", folder)
    assert again.code == 2 and "already exists" in again.err


def test_an_export_is_a_manifest(command, tmp_path):
    folder = tmp_path / "export"
    command("datasets", "export", "flores_audio", "--config", "en-zh", "--output", folder)
    (tmp_path / "wav.scp").write_text(f"904 {AUDIO[3]}\n901 {AUDIO[0]}\n903 {AUDIO[2]}\n")
    (table,) = folder.glob("data/*.parquet")
    words = ("--audio", tmp_path / "wav.scp", "--metrics", "duration_ratio", "--json")
    assert command("score", table, *words).scores["duration_ratio"] == 1


def test_a_set_with_no_licence_is_not_uploaded_unless_told(command, tmp_path, copies):
    export = ("datasets", "export", "little_prince", "--output")
    assert "--allow-unlicensed" in command(*export, tmp_path / "a").err
    with pytest.raises(speechgauge.InputError, match="no licence"):
        dataset_files(tmp_path / "a")
    assert len(dataset_files(tmp_path / "a", allow_unlicensed=True)) == 2

    assert command(*export, tmp_path / "b", "--license", "mit").code == 2
    mine = (copies / "zh-en-littleprince.zip").rename(copies / "mine.zip")
    command(*export, tmp_path / "b", "--license", "mit", "--data-dir", mine)
    assert "license: mit" in dataset_files(tmp_path / "b")["README.md"].read_text()


def test_missing_audio_stops_an_export(command, tmp_path):
    entry = {"source_speech_path": "1.wav", "source_text": "s", "reference_text": "r"}
    (tmp_path / "set.json").write_text(json.dumps([entry]))
    words = ("--data-dir", tmp_path / "set.json", "--output", tmp_path / "export")
    finished = command("datasets", "export", "little_prince", *words)
    assert finished.code == 2 and "1.wav" in finished.err
    assert not (tmp_path / "export").exists()
